"""The JSON API. A new area is a module with a `router`, and a line in `ROUTERS`."""

from fastapi import APIRouter

from handrail.agents.moderation.api import content as moderation_content
from handrail.agents.moderation.api import tickets as moderation_queue
from handrail.server.api import approvals, audit, chat, handovers, health, inbox, metrics, session
from handrail.server.api.common import REFUSALS

ROUTERS = (
    session.router,
    inbox.router,
    approvals.router,
    handovers.router,
    chat.router,
    audit.router,
    health.router,
    metrics.router,
    moderation_content.router,
    moderation_queue.router,
)

router = APIRouter(prefix="/api", responses=REFUSALS)
for area in ROUTERS:
    router.include_router(area)
