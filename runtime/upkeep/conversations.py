"""Where conversations are kept besides Handrail's tables: checkpoints, and Aegra's copies."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, copy_checkpoint, empty_checkpoint

from handrail.checkpoints.saver import open_saver
from handrail.graph.wiring import wire
from handrail.runtime.workspace import Workspace
from handrail.storage.people import Person
from handrail.storage.sql import Database, marks
from handrail.storage.sqlite import THREADS_FILE, SqliteDatabase


class Conversations:
    """Stored threads. Every method blocks. Hold a thread's lease while you change it."""

    def __init__(self, saver: BaseCheckpointSaver[Any], db: Database, loop: BlockingPortal) -> None:
        self._saver, self._db, self._run = saver, db, loop.call
        self._reader = wire().compile(saver)
        self._on_postgres = not isinstance(db, SqliteDatabase)
        self._has_aegra = self._on_postgres and bool(db.value("SELECT to_regclass('thread_ttl')"))

    def messages(self, thread_id: str) -> list[BaseMessage]:
        config: RunnableConfig = {"configurable": {"thread_id": thread_id}}
        return list(self._run(self._reader.aget_state, config).values.get("messages", []))

    def delete(self, thread_id: str) -> None:
        self._run(self._saver.adelete_thread, thread_id)
        if self._has_aegra:  # its runs go with it
            self._db.execute("DELETE FROM thread WHERE thread_id = ?", thread_id)

    def compact(self, thread_id: str) -> None:
        """Replace a thread's checkpoints, which each hold only new messages, by one with all."""
        config: RunnableConfig = {"configurable": {"thread_id": thread_id, "checkpoint_ns": ""}}
        newest = self._run(self._saver.aget_tuple, config)
        state = self._run(self._reader.aget_state, config)
        if newest is None or state.next:
            return
        whole = copy_checkpoint(newest.checkpoint)
        whole["id"] = empty_checkpoint()["id"]
        whole["channel_values"]["messages"] = state.values.get("messages", [])
        versions = whole["channel_versions"]
        versions["messages"] = self._saver.get_next_version(max(versions.values()), None)
        self._run(self._saver.aput, config, whole, newest.metadata, versions)  # with no parent
        with self._db.transaction() as transaction:
            for table in ("checkpoints", "checkpoint_writes" if self._on_postgres else "writes"):
                sql = f"DELETE FROM {table} WHERE thread_id = ? AND checkpoint_id <> ?"
                transaction.execute(sql, thread_id, whole["id"])
            if self._on_postgres:
                kept = [f"{channel} {version}" for channel, version in versions.items()]
                transaction.execute(
                    "DELETE FROM checkpoint_blobs WHERE thread_id = ?"
                    f" AND channel || ' ' || version NOT IN ({marks(kept)})",
                    thread_id,
                    *kept,
                )

    def drop_old_runs(self, cutoff: str) -> None:
        """Delete Aegra's old runs, which each copy their thread, and old threads that never ran."""
        if not self._has_aegra:
            return
        ended = "updated_at < ? AND status NOT IN ('pending', 'running')"
        batch = (
            f"DELETE FROM runs WHERE run_id IN (SELECT run_id FROM runs WHERE {ended} LIMIT 500)"
        )
        while self._db.execute(batch, cutoff):  # in batches, as turns wait for each
            pass
        self._db.execute(
            "DELETE FROM thread WHERE updated_at < ?"
            " AND NOT EXISTS (SELECT 1 FROM threads WHERE id = thread_id)",
            cutoff,
        )

    def drop_copies_of(self, person: Person) -> None:
        if self._has_aegra:
            self._db.execute("DELETE FROM thread WHERE user_id = ?", person.identity)

    def scrub(self) -> None:
        if isinstance(self._db, SqliteDatabase):
            self._db.scrub()


@contextmanager
def open_conversations(workspace: Workspace) -> Iterator[Conversations]:
    """Open the stored threads. The saver gets a loop of its own, as the callers block."""
    url = workspace.settings.postgres_url
    with start_blocking_portal() as loop, ExitStack() as exits:
        opening = open_saver(workspace.home, url)
        saver = exits.enter_context(loop.wrap_async_context_manager(opening))
        db = workspace.db
        if not url:
            db = exits.enter_context(closing(SqliteDatabase(workspace.home / THREADS_FILE)))
        yield Conversations(saver, db, loop)
