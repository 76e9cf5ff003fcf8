"""The agent's tools. Each takes an id, so the model can't alter what is checked."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from handrail import BusinessError, Param, Preview, ToolContext, tool
from handrail.agents.moderation.content import history
from handrail.agents.moderation.content.images import ImageFindings
from handrail.agents.moderation.content.store import Visibility
from handrail.agents.moderation.content.subject import ContentId, find_item, question_about
from handrail.agents.moderation.content.tickets import TICKETS, Kind, open_ticket, ticket_for
from handrail.agents.moderation.images.inspection import inspect_images
from handrail.agents.moderation.reasons import Reason
from handrail.agents.moderation.screen import screen_in
from handrail.agents.moderation.screen.judgement import level_of
from handrail.extending import Settings, off_loop

IMAGE_SECONDS = 120

_MOST_FINDINGS = 3
_EXAMPLES = {text: {"content_id": "C-7310"} for text in ("Review C-7310", "审核 C-7310")}


@tool(
    use_when="A review starts.",
    not_when="You have its result already.",
    returns="The rules' risk level and score for the item's text, and what they found.",
    requires="The content id.",
    examples=_EXAMPLES,
    group="content",
    progress={"en": "Checking the text…", "zh": "正在检查文本…"},
)
def check_text_risk(context: ToolContext, content_id: ContentId) -> dict[str, Any]:
    item = find_item(context, content_id)
    judgement = screen_in(context.home).judge(item.text, item.scene)
    result = _summary(judgement.risk_score, judgement.reasons)
    if judgement.addresses_reviewer:
        result["cannot_pass"] = Reason.INSTRUCTS()
    if context.question != question_about(item):  # asked by id alone, so the model has not read it
        result |= {"scene": item.scene, "images": len(item.images), "text": item.text}
        result |= {"category": item.category} if item.category else {}
    return result


@tool(
    use_when="A review starts, and the item has images. Call it together with the text check.",
    not_when="The item has no images.",
    returns="The risk level and score of its pictures, and of the words and QR codes in them.",
    requires="The content id.",
    examples=_EXAMPLES,
    group="content",
    progress={"en": "Checking the images…", "zh": "正在检查图片…"},
    timeout=IMAGE_SECONDS,
)
async def check_image_risk(context: ToolContext, content_id: ContentId) -> dict[str, Any]:
    item = await off_loop(find_item, context, content_id)
    if not item.images:
        return {"images": 0}
    settings = await off_loop(lambda: Settings.load(home=context.home))
    found = ImageFindings.joined(await inspect_images(context.db, item, settings, with_model=True))
    result = _summary(found.risk_score, found.findings)
    return result | ({"cannot_pass": found.gaps[0]} if found.gaps else {})


@tool(
    use_when="The text and image checks found nothing HIGH, and you have yet to decide.",
    not_when="A check was HIGH: the review is over.",
    returns="The author's violations, complaints about them and this item, and when it was posted.",
    requires="The content id.",
    examples=_EXAMPLES,
    group="content",
    progress={"en": "Reading the author's history…", "zh": "正在查看作者历史…"},
)
def get_content_meta(context: ToolContext, content_id: ContentId) -> dict[str, Any]:
    item = find_item(context, content_id)
    posted_at = datetime.fromisoformat(item.posted_at).astimezone(context.time_zone)
    meta = {
        "posted_at": f"{posted_at:%Y-%m-%d %H:%M}",
        "complaints": history.complaints_about(context.db, item),
        "author": history.history_of(context.db, item) if item.author_id else "unknown",
    }
    # Readers' words reach the model only about a held item, which no verdict of its can publish.
    if item.state is Visibility.HELD and (said := history.complaint_reasons(context.db, item, 5)):
        meta["complaint_reasons"] = [reason[:200] for reason in said]
    return meta


def preview_request(context: ToolContext, content_id: str) -> Preview:
    ticket = ticket_for(context.db, find_item(context, content_id))
    if ticket and ticket["decision"]:
        raise BusinessError(
            {
                "en": f"A moderator has already decided {content_id}, in {TICKETS.number(ticket)}.",
                "zh": f"审核员已在 {TICKETS.number(ticket)} 中处理了 {content_id}。",
            },
            "Give your verdict.",
        )
    return Preview(
        {"en": f"Ask a moderator to review {content_id}", "zh": f"请审核员复核 {content_id}"},
        facts={"content_id": content_id},
    )


@tool(
    use_when="You have checked the item, and still can't tell whether it breaks the rules.",
    not_when="You can decide, or have not checked it yet.",
    returns="The ticket's number. Asking again gives the same one.",
    requires="The content id, and what a moderator should look at.",
    examples={"Send C-7310 to a person": {"content_id": "C-7310", "reason": "It may be a joke."}},
    group="content",
    progress={"en": "Asking for a moderator…", "zh": "正在转人工…"},
    preview=preview_request,
    identity=["content_id"],
    transactional=True,
)
def request_human_review(
    context: ToolContext,
    content_id: ContentId,
    reason: Annotated[str, Field(max_length=300), Param("What is unclear, in one sentence.")] = "",
) -> dict[str, str]:
    ticket = open_ticket(context.db, find_item(context, content_id), Kind.REVIEW, reason)
    return {"ticket": TICKETS.number(ticket)}


def _summary(risk_score: int, findings: Sequence[str]) -> dict[str, Any]:
    level = level_of(risk_score)
    return {"level": level, "risk_score": risk_score, "findings": findings[:_MOST_FINDINGS]}
