"""The moderation agent, for the grey zone. It advises, and code has the last word."""

from handrail import Agent, Limits, Prompt
from handrail.moderation.checks import check_image_risk, check_text_risk
from handrail.moderation.last_word import check_verdict, conclude
from handrail.moderation.prompts import for_scene
from handrail.moderation.verdict import Verdict
from handrail.tools.content.store import CONTENT_TABLES
from handrail.tools.content.tools import get_content_meta, request_human_review

moderation = Agent(
    name="moderation",
    prompt=for_scene(Prompt.shipped("moderation/1"), "any"),
    tools=[check_text_risk, check_image_risk, get_content_meta, request_human_review],
    tables=[CONTENT_TABLES],
    policy={"request_human_review": {"rules": [{"approval": "none"}]}},
    general_tools=[],  # what it can't finish becomes a moderation ticket, not a hand-over
    temperature=0.2,
    limits=Limits(output_tokens=600, calls_per_tool=3, message_chars=24_000, result_chars=24_000),
    output=Verdict,
    check_output=check_verdict,
    conclude=conclude,
)
