"""Keeps a long thread as cheap to open as a short one.

Messages are stored as the writes of each checkpoint, and LangGraph reads them all again for every
run. A checkpoint's past never changes, so a run need only add what was written since the last read.
"""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from cachetools import TTLCache
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    CheckpointTuple,
    DeltaChannelHistory,
    PendingWrite,
)

Histories = dict[str, DeltaChannelHistory]

THREADS_KEPT, SECONDS_KEPT = 256, 1800
_STEPS_BACK = 16  # other workers may have had the thread's last few runs


class LastRead(TTLCache[tuple[str, ...], tuple[str, Histories]]):
    """For each thread that was read lately: at which checkpoint, and its histories there."""

    def __init__(self) -> None:
        super().__init__(THREADS_KEPT, SECONDS_KEPT)


class RememberingSaver(BaseCheckpointSaver[Any]):
    """Any saver, such as a server's own, made to read only the new part of a history."""

    def __init__(self, saver: BaseCheckpointSaver[Any], last_read: LastRead) -> None:
        super().__init__(serde=saver.serde)
        self._saver, self._last_read = saver, last_read

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        place = config["configurable"]
        thread = (str(place["thread_id"]), place.get("checkpoint_ns", ""), *channels)
        wanted = place.get("checkpoint_id")
        known_at, histories = self._last_read.get(thread, (None, None))
        if histories and wanted != known_at:
            histories = await self._caught_up(histories, known_at, config)
        if not histories:
            read = await self._saver.aget_delta_channel_history(config=config, channels=channels)
            histories = dict(read)
        if wanted:
            self._last_read[thread] = (wanted, histories)
        return histories

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._saver.aget_tuple(config)

    def alist(self, *args: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        return self._saver.alist(*args, **options)

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self._saver.get_next_version(current, channel)

    async def _caught_up(
        self, histories: Histories, known_at: str | None, config: RunnableConfig
    ) -> Histories | None:
        """None unless the known checkpoint is a near ancestor, with no snapshot from there on."""
        added: list[PendingWrite] = []
        at = await self.aget_tuple(config)
        for _ in range(_STEPS_BACK):
            at = await self.aget_tuple(at.parent_config) if at and at.parent_config else None
            if not at or histories.keys() & at.checkpoint["channel_values"].keys():
                return None
            added[:0] = at.pending_writes or ()
            if at.checkpoint["id"] == known_at:
                return {
                    name: {**past, "writes": [*past["writes"], *(w for w in added if w[1] == name)]}
                    for name, past in histories.items()
                }
        return None
