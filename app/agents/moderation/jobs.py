"""Moderation's part of the sweep. Each job is safe beside any number of other sweepers."""

import asyncio
from functools import lru_cache

from handrail.agents.moderation import queue, webhook
from handrail.agents.moderation.content.store import MODERATOR
from handrail.agents.moderation.funnel import Funnel
from handrail.agents.moderation.settings import ModerationSettings
from handrail.prompts import say
from handrail.runtime.notifications import queue_notice
from handrail.runtime.notifications.channels import read_channels
from handrail.runtime.notifications.notices import Notice
from handrail.runtime.workspace import Workspace
from handrail.tools.executor import off_loop, on_loop


@lru_cache(maxsize=1)
def funnel_of(workspace: Workspace) -> Funnel:
    """One for the process, so that its bound on concurrency is the server's."""
    return Funnel(workspace)


def review_content(workspace: Workspace) -> int:
    """The grey items that came by API, and those that complaints sent round again."""
    if not workspace.db.row("SELECT 1 FROM content_items WHERE due = 'api' LIMIT 1"):
        return 0
    return on_loop(_review_all, funnel_of(workspace))


def escalate_content(workspace: Workspace) -> int:
    def notice(tenant: str, count: int) -> Notice:
        facts = {"count": count, "hours": queue.ESCALATE_AFTER_HOURS}
        return Notice(
            event="escalation",
            tenant=tenant,
            roles=[MODERATOR],
            about="",
            page="moderation",
            words=lambda language: say(language, "notify.moderation", **facts),
        )

    channels = read_channels(workspace.home)
    with workspace.db.transaction() as db:
        overdue = queue.escalate(db)
        for tenant, count in overdue.items():
            queue_notice(db, notice(tenant, count), channels)
    return sum(overdue.values())


def send_outcomes(workspace: Workspace) -> int:
    return webhook.deliver(workspace.db, ModerationSettings.load())


async def _review_all(funnel: Funnel) -> int:
    """Each worker takes the oldest item that is free, so a slow one holds up no other."""

    async def work() -> int:
        count = 0
        while item := await off_loop(funnel.next_due):
            count += await funnel.finish(item) is not None
        return count

    counts = await asyncio.gather(*(work() for _ in range(funnel.concurrency)))
    return sum(counts)
