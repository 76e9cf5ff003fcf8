"""Moderation's part of the JSON API."""

from fastapi import APIRouter

from handrail.agents.moderation.api import content, tickets
from handrail.agents.moderation.content.store import MODERATOR
from handrail.checkpoints.people import Person

router = APIRouter()
router.include_router(content.router)
router.include_router(tickets.router)


def may_chat(person: Person) -> bool:
    """Its tools ask for a right to the item, not for a role, so they don't say whom it serves."""
    return MODERATOR in person.roles
