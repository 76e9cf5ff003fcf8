"""Which item a turn is about. Only the question's first line names it, never the item's text."""

import re
from typing import Annotated

from pydantic import Field

from handrail import BusinessError, Denied, Param, ToolContext
from handrail.agents.moderation.content.store import MODERATOR, Item, get_item
from handrail.extending import to_json

CONTENT_ID = r"[A-Za-z0-9](?:[A-Za-z0-9_.:-]{0,62}[A-Za-z0-9])?"
REVIEWER = "content_reviewer"
"""The role of the account that the funnel runs the agent as. It can read, and decide nothing."""

_MOST_CANDIDATES = 30

ContentId = Annotated[
    str, Field(max_length=64), Param("The id of the item under review.", identifier=True)
]


def question_about(item: Item) -> str:
    """The agent's question. The item's words are JSON on the second line, so they stay data."""
    content = {"text": item.text, "category": item.category, "images": len(item.images)}
    shown = {name: value for name, value in content.items() if value}
    return f"Review this {item.scene}, content_id: {item.content_id}\n{to_json(shown)}"


def item_under_review(context: ToolContext) -> Item | None:
    words = re.findall(CONTENT_ID, context.question.partition("\n")[0])
    # The last, as "Review" and "comment" might be some item's id too.
    found = (get_item(context.db, context.tenant, w) for w in words[::-1][:_MOST_CANDIDATES])
    return next(filter(None, found), None)


def find_item(context: ToolContext, content_id: str) -> Item:
    subject = item_under_review(context)
    if subject and subject.content_id != content_id:
        raise BusinessError(
            {
                "en": f"This review is of {subject.content_id} alone.",
                "zh": f"本次只审核 {subject.content_id}。",
            },
            "Use that content_id.",
        )
    item = subject or get_item(context.db, context.tenant, content_id)
    if item is None:
        raise BusinessError(
            {"en": f"There is no content {content_id}.", "zh": f"内容 {content_id} 不存在。"},
            "Don't guess another id.",
        )
    if context.roles.isdisjoint({MODERATOR, REVIEWER}) and item.submitted_by != context.user_id:
        raise Denied(
            {
                "en": "Only a moderator, or whoever submitted an item, may check it.",
                "zh": "只有审核员或提交者可以检查该内容。",
            }
        )
    return item
