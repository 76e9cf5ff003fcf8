"""Moderation's part of the sweep. Each job is safe beside any number of other sweepers."""

import asyncio
import logging
from functools import lru_cache

from handrail import Job
from handrail.agents.moderation import outcomes, queue
from handrail.agents.moderation.content.store import CONTENT_LOCK, MODERATOR
from handrail.agents.moderation.funnel import Funnel
from handrail.agents.moderation.settings import ModerationSettings
from handrail.extending import (
    Notice,
    Webhook,
    Workspace,
    off_loop,
    on_loop,
    queue_notice,
    signing_key,
)

_OVERDUE = {
    "en": "Content that has waited over {hours} hours for a moderator, and is still held: {count}.",
    "zh": "有 {count} 条内容等待人工审核已超过 {hours} 小时，仍处于暂扣状态。",
}


@lru_cache(maxsize=1)
def funnel_of(workspace: Workspace) -> Funnel:
    """One funnel for the process, so that its limit on concurrency holds for the whole server."""
    return Funnel(workspace)


def review_content(workspace: Workspace) -> int:
    """The grey items that came by API, and those that complaints sent round again."""
    if not workspace.db.row("SELECT 1 FROM content_items WHERE due = 'api' LIMIT 1"):
        return 0
    return on_loop(_review_all, funnel_of(workspace))


def escalate_content(workspace: Workspace) -> int:
    with workspace.db.locking(CONTENT_LOCK) as db:
        overdue = queue.escalate(db)
        for tenant, count in overdue.items():
            facts = {"count": count, "hours": queue.ESCALATE_AFTER_HOURS}
            said = {language: sentence.format(**facts) for language, sentence in _OVERDUE.items()}
            notice = Notice(
                event="escalation",
                tenant=tenant,
                roles=[MODERATOR],
                about="",
                page="moderation",
                words=said.__getitem__,
            )
            queue_notice(db, notice, workspace.home)
    return sum(overdue.values())


def platform_webhook() -> Webhook | None:
    settings = ModerationSettings.load()
    if settings.moderation_webhook_url is None:
        return None
    return Webhook(
        kind="moderation_webhook",
        url=settings.moderation_webhook_url,
        key=signing_key(settings.moderation_webhook_secret, "HANDRAIL_MODERATION_WEBHOOK_SECRET"),
        tenant=settings.moderation_webhook_tenant,
        log="content_outcomes",
        payloads=lambda *asked: [one.model_dump(mode="json") for one in outcomes.since(*asked)],
        id_prefix="outcome",
    )


def send_outcomes(workspace: Workspace) -> int:
    webhook = platform_webhook()
    return webhook.deliver(workspace.db) if webhook else 0


def check_settings(workspace: Workspace) -> None:
    """A bad setting stops the server's start, and not somebody's first submission."""
    platform_webhook()
    if warning := funnel_of(workspace).unchosen_model:
        logging.getLogger("handrail").warning("model_not_chosen", extra={"detail": warning})


JOBS = (
    Job("content_reviewed", review_content, every_seconds=1),
    Job("content_escalated", escalate_content, every_seconds=30),
    Job("content_announced", send_outcomes),
)


async def _review_all(funnel: Funnel) -> int:
    """Each worker takes the oldest item that is free, so a slow one holds up no other."""

    async def work() -> int:
        count = 0
        while item := await off_loop(funnel.next_due):
            count += await funnel.finish(item) is not None
        return count

    counts = await asyncio.gather(*(work() for _ in range(funnel.concurrency)))
    return sum(counts)
