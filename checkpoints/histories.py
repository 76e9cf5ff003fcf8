"""Keeps a long thread as cheap to open as a short one.

Messages are stored as the writes of each checkpoint, and LangGraph reads them all again for every
run. A checkpoint's past never changes, so a run need only add what its parent wrote.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

from cachetools import TTLCache
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, DeltaChannelHistory

Histories = dict[str, DeltaChannelHistory]

THREADS_KEPT, SECONDS_KEPT = 256, 1800


class RemembersHistories(BaseCheckpointSaver[str]):
    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        place = config["configurable"]
        thread = (str(place["thread_id"]), place.get("checkpoint_ns", ""), *channels)
        wanted = place.get("checkpoint_id")
        known_at, histories = self._last_read.get(thread, (None, None))
        if histories and wanted != known_at:
            histories = await self._one_step_on(histories, known_at, config)
        if not histories:
            histories = dict(await self.read_histories(config, channels))
        if wanted:
            self._last_read[thread] = (wanted, histories)
        return histories

    async def read_histories(
        self, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        return await super().aget_delta_channel_history(config=config, channels=channels)

    @cached_property
    def _last_read(self) -> TTLCache[tuple[str, ...], tuple[str, Histories]]:
        return TTLCache(THREADS_KEPT, SECONDS_KEPT)

    async def _one_step_on(
        self, histories: Histories, known_at: str | None, config: RunnableConfig
    ) -> Histories | None:
        """None unless the known checkpoint is the parent, and holds no snapshot to start from."""
        child = await self.aget_tuple(config)
        at = child.parent_config if child else None
        if not at or at["configurable"]["checkpoint_id"] != known_at:
            return None
        parent = await self.aget_tuple(at)
        if not parent or histories.keys() & parent.checkpoint["channel_values"].keys():
            return None
        added = parent.pending_writes or ()
        return {
            channel: {**past, "writes": [*past["writes"], *(w for w in added if w[1] == channel)]}
            for channel, past in histories.items()
        }
