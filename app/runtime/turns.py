"""Waking a thread, so that it catches up with the ledger and gets its receipts."""

from handrail.checkpoints.saver import open_saver
from handrail.checkpoints.threads import Thread
from handrail.graph.entry import USER_KEY, WAKE_ONLY, TrustedUser, build_graph
from handrail.runtime.workspace import Workspace


def waker_of(thread: Thread) -> TrustedUser:
    """Its owner, with the right to do nothing but wake it."""
    return TrustedUser(f"{thread.tenant}/{thread.owner}", (WAKE_ONLY,))


async def wake_here(workspace: Workspace, thread: Thread) -> None:
    """In this process, on the checkpoints that the CLI and the server share."""
    async with open_saver(workspace.home, workspace.settings.postgres_url) as saver:
        graph = build_graph(thread.agent, lambda: workspace.services(thread.agent), saver)
        config = {"thread_id": thread.id, USER_KEY: waker_of(thread)}
        await graph.ainvoke({"messages": []}, {"configurable": config})
