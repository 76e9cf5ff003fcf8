"""The graph's checkpoints: one SQLite file that the CLI and the server share."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import aiosqlite
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from handrail.checkpoints.sqlite import BUSY_SECONDS, use_wal


@asynccontextmanager
async def open_saver(home: Path, database_url: str | None = None) -> AsyncIterator[AsyncSqliteSaver]:
    # Apart from the ledger's file, so that saving a checkpoint never waits for a write tool.
    path = home / "threads.db"
    await asyncio.to_thread(_create, path)
    async with aiosqlite.connect(path, timeout=BUSY_SECONDS) as connection:
        saver = AsyncSqliteSaver(connection)
        await saver.setup()
        yield saver


def _create(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
        use_wal(connection, path)
