"""The graph's checkpoints, which the CLI and the server share: a SQLite file, or PostgreSQL."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    closing,
    contextmanager,
)
from pathlib import Path
from typing import Any

import aiosqlite
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from handrail.checkpoints.errors import StorageError
from handrail.checkpoints.sqlite import BUSY_SECONDS, use_wal

# Apart from the ledger's file, so that saving a checkpoint never waits for a write tool.
THREADS_FILE = "threads.db"


def open_saver(
    home: Path, database_url: str | None = None
) -> AbstractAsyncContextManager[BaseCheckpointSaver[Any]]:
    if database_url:
        from handrail.checkpoints.postgres_saver import open_postgres_saver

        return open_postgres_saver(database_url)
    return _open_file(home / THREADS_FILE)


class NamesFaults(BaseCheckpointSaver[str]):
    """Turns a driver's error about a full or lost database into a `StorageError`."""

    def faults(self) -> AbstractContextManager[None]:
        raise NotImplementedError

    async def aget_tuple(self, *args: Any, **options: Any) -> CheckpointTuple | None:
        with self.faults():
            return await super().aget_tuple(*args, **options)

    async def aput(self, *args: Any, **options: Any) -> Any:
        with self.faults():
            return await super().aput(*args, **options)

    async def aput_writes(self, *args: Any, **options: Any) -> None:
        with self.faults():
            await super().aput_writes(*args, **options)


class _FileSaver(NamesFaults, AsyncSqliteSaver):
    path: Path

    def faults(self) -> AbstractContextManager[None]:
        return _faults(self.path)


@asynccontextmanager
async def _open_file(path: Path) -> AsyncIterator[AsyncSqliteSaver]:
    await asyncio.to_thread(_create, path)
    async with aiosqlite.connect(path, timeout=BUSY_SECONDS) as connection:
        saver = _FileSaver(connection)
        saver.path = path
        with saver.faults():
            await saver.setup()
        yield saver


def _create(path: Path) -> None:
    with _faults(path), closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
        use_wal(connection, path)


@contextmanager
def _faults(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise StorageError(f"Can't use {path}: {error}.") from error
