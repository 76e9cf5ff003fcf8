"""The graph's checkpoints, which the CLI and the server share: a SQLite file, or PostgreSQL."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    CheckpointTuple,
    DeltaChannelHistory,
)
from langgraph.checkpoint.sqlite import SqliteSaver

from handrail.checkpoints.threads import HOLD, Hold
from handrail.storage.errors import StorageError
from handrail.storage.sqlite import BUSY_SECONDS, THREADS_FILE, faults, use_wal

T = TypeVar("T")


def open_saver(
    home: Path, database_url: str | None = None
) -> AbstractAsyncContextManager[BaseCheckpointSaver[Any]]:
    if database_url:
        from handrail.checkpoints.postgres_saver import open_postgres_saver

        return open_postgres_saver(database_url)
    return _open_file(home / THREADS_FILE)


class FileSaver(SqliteSaver):
    """LangGraph's SQLite saver, run off the loop, with its errors named as `StorageError`."""

    _commits_later = False

    def __init__(self, path: Path) -> None:
        with _faults(path):
            connection = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False)
            use_wal(connection, path)
            # A power cut may then lose the last checkpoints. The ledger keeps every action.
            connection.execute("PRAGMA synchronous=NORMAL")
            SqliteSaver.__init__(self, connection)
            self.setup()
        self._path, self._worker = path, ThreadPoolExecutor(1, "checkpoints")

    def close(self) -> None:
        self._worker.shutdown()
        with self.lock:
            self.conn.close()

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with super().cursor(transaction and not self._commits_later) as cursor:
            yield cursor

    async def save_together(self, saves: Sequence[Callable[[], object]]) -> None:
        """Make these calls of `put` and `put_writes` in one transaction: all of them, or none."""

        def save_all() -> None:
            self._commits_later = True
            try:
                with self.conn:
                    for save in saves:
                        save()
            finally:
                self._commits_later = False

        await self._run(save_all)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._run(self.get_tuple, config)

    async def alist(self, *args: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await self._run(lambda: [*self.list(*args, **options)]):
            yield found

    async def aput(self, *args: Any, **options: Any) -> RunnableConfig:
        return await self._run(self.put, *args, **options)

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",  # LangGraph looks for this name
    ) -> None:
        await self._run(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await self._run(self.delete_thread, thread_id)

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        return await self._run(self.get_delta_channel_history, config=config, channels=channels)

    async def _run(self, operation: Callable[..., T], *args: Any, **options: Any) -> T:
        with _faults(self._path):
            call = partial(operation, *args, **options)
            if hold := HOLD.get():
                call = partial(self._while_held, hold, call)
            # Shielded, as a cancel would drop a save that still waits for the worker.
            return await asyncio.shield(asyncio.wrap_future(self._worker.submit(call)))

    def _while_held(self, hold: Hold, call: Callable[[], T]) -> T:
        """Checks the lease, then saves or reads, all under the file's write lock.

        So a run that takes the lease after this check reads the thread only after this save.
        """
        with self.conn:
            self.conn.execute("BEGIN IMMEDIATE")
            hold.check()
            return call()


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
