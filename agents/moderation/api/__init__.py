"""Moderation's part of the JSON API."""

from fastapi import APIRouter

from handrail.agents.moderation.api import content, moderators

router = APIRouter(prefix="/moderation", tags=["moderation"])
router.include_router(content.router)
router.include_router(moderators.router)
