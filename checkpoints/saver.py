"""The graph's checkpoints, which the CLI and the server share: a SQLite file, or PostgreSQL."""

import asyncio
import sqlite3
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    Checkpoint,
    CheckpointTuple,
    DeltaChannelHistory,
)
from langgraph.checkpoint.sqlite import SqliteSaver

from handrail.checkpoints.errors import StorageError
from handrail.checkpoints.histories import RemembersHistories
from handrail.checkpoints.sqlite import BUSY_SECONDS, faults, use_wal

T = TypeVar("T")

# Apart from the ledger's file, so that saving a checkpoint never waits for a write tool.
THREADS_FILE = "threads.db"
LOAN_KEY = "__handrail_loan"


def open_saver(
    home: Path, database_url: str | None = None
) -> AbstractAsyncContextManager[BaseCheckpointSaver[Any]]:
    if database_url:
        from handrail.checkpoints.postgres_saver import open_postgres_saver

        return open_postgres_saver(database_url)
    return _open_file(home / THREADS_FILE)


@dataclass
class Loan:
    """A thread's checkpoints in memory, for the run whose config holds this under `LOAN_KEY`."""

    thread_id: str
    latest: CheckpointTuple | None
    unsaved: list[Callable[[], object]] = field(default_factory=list)


class FileSaver(RemembersHistories, SqliteSaver):
    """One trip off the loop for each operation, where LangGraph's async saver makes four."""

    def __init__(self, path: Path) -> None:
        with _faults(path):
            connection = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False)
            use_wal(connection, path)
            # A power cut may then lose the last checkpoints. The ledger keeps every action.
            connection.execute("PRAGMA synchronous=NORMAL")
            SqliteSaver.__init__(self, connection)
            self.setup()
        self.lock = threading.RLock()  # type: ignore[assignment]
        self._path, self._worker = path, ThreadPoolExecutor(1, "checkpoints")
        self._commits_later = False

    def close(self) -> None:
        self._worker.shutdown()
        with self.lock:
            self.conn.close()

    def lend(self, thread_id: str) -> Loan:
        """For a run that saves only at its end, which then needs no trips of its own. It blocks."""
        with _faults(self._path):
            latest = self.get_tuple({"configurable": {"thread_id": thread_id, "checkpoint_ns": ""}})
        return Loan(thread_id, latest)

    def take_back(self, loan: Loan) -> None:
        """Save all that the run wrote, or none of it. It blocks."""
        with _faults(self._path), self.lock, self.conn:
            self._commits_later = True
            try:
                for save in loan.unsaved:
                    save()
            finally:
                self._commits_later = False

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with self.lock, super().cursor(transaction and not self._commits_later) as cursor:
            yield cursor

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if (loan := _loan_in(config)) and not config["configurable"].get("checkpoint_id"):
            return loan.latest
        return await self._run(self.get_tuple, config)

    async def alist(self, *args: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await self._run(lambda: [*self.list(*args, **options)]):
            yield found

    async def aput(
        self, config: RunnableConfig, checkpoint: Checkpoint, *args: Any, **options: Any
    ) -> RunnableConfig:
        await self._save(self.put, config, checkpoint, *args, **options)
        place = {key: config["configurable"][key] for key in ("thread_id", "checkpoint_ns")}
        return {"configurable": {**place, "checkpoint_id": checkpoint["id"]}}

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",  # LangGraph looks for this name
    ) -> None:
        if _loan_in(config) and all(value == [] for _, value in writes):
            return  # a step that added no message, which every later run would read again
        await self._save(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await self._run(self.delete_thread, thread_id)

    async def read_histories(
        self, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        return await self._run(self.get_delta_channel_history, config=config, channels=channels)

    async def _save(
        self, operation: Callable[..., object], config: RunnableConfig, *args: Any, **options: Any
    ) -> None:
        if loan := _loan_in(config):
            loan.unsaved.append(partial(operation, config, *args, **options))
        else:
            await self._run(operation, config, *args, **options)

    async def _run(self, operation: Callable[..., T], *args: Any, **options: Any) -> T:
        with _faults(self._path):
            call = partial(operation, *args, **options)
            return await asyncio.get_running_loop().run_in_executor(self._worker, call)


def _loan_in(config: RunnableConfig) -> Loan | None:
    """A graph that a tool runs inherits the config, and a server's client can set any key."""
    place = config["configurable"]
    loan = place.get(LOAN_KEY)
    is_its_own = isinstance(loan, Loan) and loan.thread_id == str(place["thread_id"])
    return loan if is_its_own and not place.get("checkpoint_ns") else None


@asynccontextmanager
async def _open_file(path: Path) -> AsyncIterator[SqliteSaver]:
    saver = await asyncio.to_thread(FileSaver, path)
    try:
        yield saver
    finally:
        await asyncio.to_thread(saver.close)


@contextmanager
def _faults(path: Path) -> Iterator[None]:
    """Only LangGraph's SQL runs here, so any other error is the file's fault too."""
    try:
        with faults(path):
            yield
    except sqlite3.DatabaseError as error:
        raise StorageError(f"Can't use {path}: {error}.") from error
