"""Any saver, made to save only while a run holds the thread's lease."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointTuple

from handrail.checkpoints.histories import LastRead, RememberingSaver
from handrail.checkpoints.saver import FileSaver
from handrail.checkpoints.threads import HOLD, Hold
from handrail.storage.sqlite import SqliteDatabase
from handrail.tools.executor import off_loop

T = TypeVar("T")


class LeasedSaver(RememberingSaver):
    def __init__(self, saver: BaseCheckpointSaver[Any], last_read: LastRead, hold: Hold) -> None:
        self._checks_by_itself = isinstance(saver, FileSaver)
        if not isinstance(hold.db, SqliteDatabase):
            from handrail.checkpoints.postgres_saver import PooledSaver, checking_leases

            saver = checking_leases(saver, hold.db)
            self._checks_by_itself = isinstance(saver, PooledSaver)
        super().__init__(saver, last_read)
        self._hold = hold
        self._put_off: list[Callable[[], object]] | None = None

    @asynccontextmanager
    async def saving_at_end(self) -> AsyncIterator[None]:
        """LangGraph saves a turn in six calls or more. In a file, they become one transaction."""
        if not isinstance(self._saver, FileSaver):
            yield
            return
        self._put_off = saves = list[Callable[[], object]]()
        try:
            yield
        finally:
            self._put_off = None
            await self._holding(self._saver.save_together(saves))

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._holding(self._saver.aget_tuple(config))

    async def aput(
        self, config: RunnableConfig, checkpoint: Checkpoint, metadata: Any, new_versions: Any
    ) -> RunnableConfig:
        arguments = config, checkpoint, metadata, new_versions
        if self._put_off is not None:
            self._put_off.append(partial(self._saver.put, *arguments))
            return {"configurable": {**config["configurable"], "checkpoint_id": checkpoint["id"]}}
        await self._check()
        return await self._holding(self._saver.aput(*arguments))

    async def aput_writes(
        self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        arguments = config, writes, task_id, task_path
        if self._put_off is not None:
            self._put_off.append(partial(self._saver.put_writes, *arguments))
        else:
            await self._check()
            await self._holding(self._saver.aput_writes(*arguments))

    async def _check(self) -> None:
        """For a saver that may not be ours, such as one in memory."""
        if not self._checks_by_itself:
            await off_loop(self._hold.check)

    async def _holding(self, operation: Awaitable[T]) -> T:
        token = HOLD.set(self._hold)
        try:
            return await operation
        finally:
            HOLD.reset(token)
