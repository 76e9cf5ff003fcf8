"""The graph's checkpoints, which the CLI and the server share: a SQLite file, or PostgreSQL."""

import asyncio
import sqlite3
import threading
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple, DeltaChannelHistory
from langgraph.checkpoint.sqlite import SqliteSaver

from handrail.checkpoints.errors import StorageError
from handrail.checkpoints.histories import RemembersHistories
from handrail.checkpoints.sqlite import BUSY_SECONDS, use_wal

T = TypeVar("T")
Operation = Callable[[], Any]

# Apart from the ledger's file, so that saving a checkpoint never waits for a write tool.
THREADS_FILE = "threads.db"


def open_saver(
    home: Path, database_url: str | None = None
) -> AbstractAsyncContextManager[BaseCheckpointSaver[Any]]:
    if database_url:
        from handrail.checkpoints.postgres_saver import open_postgres_saver

        return open_postgres_saver(database_url)
    return _open_file(home / THREADS_FILE)


class _FileSaver(RemembersHistories, SqliteSaver):
    """LangGraph's async saver makes four trips to a thread for each operation. This makes one,
    and the writes that a run hands over at once share a trip and a commit."""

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
        self._gathering: dict[Hashable, tuple[list[Operation], asyncio.Task[Sequence[Any]]]] = {}
        self._commits_later = False

    def close(self) -> None:
        self._worker.shutdown()
        self.conn.close()

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with self.lock, super().cursor(transaction and not self._commits_later) as cursor:
            yield cursor

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._run(self.get_tuple, config)

    async def alist(self, *args: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await self._run(lambda: [*self.list(*args, **options)]):
            yield found

    async def aput(self, config: RunnableConfig, *args: Any, **options: Any) -> RunnableConfig:
        return await self._save(self.put, config, *args, **options)

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",  # LangGraph looks for this name
    ) -> None:
        await self._save(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await self._run(self.delete_thread, thread_id)

    async def read_histories(
        self, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        return await self._run(self.get_delta_channel_history, config=config, channels=channels)

    async def _save(
        self, operation: Callable[..., T], config: RunnableConfig, *args: Any, **options: Any
    ) -> T:
        """By thread, so that a write that fails takes no other conversation's with it."""
        key = (asyncio.get_running_loop(), config["configurable"]["thread_id"])
        if key not in self._gathering:
            self._gathering[key] = ([], asyncio.create_task(self._save_gathered(key)))
        operations, saving = self._gathering[key]
        place = len(operations)
        operations.append(partial(operation, config, *args, **options))
        return cast(T, (await asyncio.shield(saving))[place])

    async def _save_gathered(self, key: Hashable) -> Sequence[Any]:
        operations, _ = self._gathering.pop(key)
        return await self._run(self._all_or_none, operations)

    def _all_or_none(self, operations: Sequence[Operation]) -> Sequence[Any]:
        with self.lock, self.conn:
            self._commits_later = True
            try:
                return [operation() for operation in operations]
            finally:
                self._commits_later = False

    async def _run(self, operation: Callable[..., T], *args: Any, **options: Any) -> T:
        with _faults(self._path):
            call = partial(operation, *args, **options)
            return await asyncio.get_running_loop().run_in_executor(self._worker, call)


@asynccontextmanager
async def _open_file(path: Path) -> AsyncIterator[SqliteSaver]:
    saver = await asyncio.to_thread(_FileSaver, path)
    try:
        yield saver
    finally:
        await asyncio.to_thread(saver.close)


@contextmanager
def _faults(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise StorageError(f"Can't use {path}: {error}.") from error
