"""Waking a thread, so that it gets its receipts and its task goes on.

LangGraph is loaded only once there is a thread to wake, as most sweeps and decisions have none.
"""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

from handrail.approvals import links
from handrail.approvals.action import Action
from handrail.checkpoints import threads
from handrail.checkpoints.threads import Thread
from handrail.graph.services import Services
from handrail.runtime.workspace import Workspace
from handrail.storage import people
from handrail.storage.errors import HandrailError, SetupError
from handrail.storage.log import log_error
from handrail.tools.executor import off_loop

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

    from handrail.graph.auth import TrustedUser


class Waker:
    """Runs a woken thread in this process. A server overrides `send`, to use its own queue."""

    def __init__(
        self, workspace: Workspace, saver: "BaseCheckpointSaver[Any] | None" = None
    ) -> None:
        self.workspace, self._saver = workspace, saver

    async def wake_for(self, actions: Sequence[Action]) -> None:
        """Wake the threads that are owed news of these actions. The sweeper retries a failure."""
        db = self.workspace.db
        for thread_id in await off_loop(links.threads_owed_news, db, actions) if actions else ():
            try:
                await self.wake(thread_id)
            except HandrailError as error:
                log_error("wake_failed", error, True, thread_id=thread_id)

    async def wake(self, thread_id: str) -> bool:
        """Run a thread with no message. False if it is gone, or its owner has been revoked."""
        from handrail.graph.auth import WAKE_ONLY, TrustedUser

        db = self.workspace.db
        thread = await off_loop(threads.get, db, thread_id)
        if thread is None or await off_loop(people.get, db, thread.tenant, thread.owner) is None:
            return False
        await self.send(thread, TrustedUser(thread.owners_identity, (WAKE_ONLY,)))
        return True

    async def send(self, thread: Thread, owner: "TrustedUser") -> None:
        from handrail.checkpoints.saver import open_saver
        from handrail.graph.entry import build_graph
        from handrail.runtime.turns import run_turn

        settings = self.workspace.settings
        opened = open_saver(settings.home, settings.postgres_url)
        async with nullcontext(self._saver) if self._saver else opened as saver:
            graph = build_graph(thread.agent, lambda: self._services_of(thread), saver)
            await run_turn(graph, thread.id, owner, None)

    def _services_of(self, thread: Thread) -> Services:
        """The services of the code that made the thread's requests, and not of a namesake's."""
        workspace = self.workspace
        for newest in links.of_thread(workspace.db, thread.id)[-1:]:
            with suppress(SetupError):  # the agent has moved since that request ended
                return workspace.services(workspace.agents.of_request(newest))
        return workspace.services(thread.agent)
