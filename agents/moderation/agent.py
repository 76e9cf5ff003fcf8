"""The moderation agent, for the grey zone. It advises, and code has the last word."""

from dataclasses import replace

from handrail import Agent, Limits, Prompt
from handrail.agents.moderation.content.store import CONTENT_TABLES
from handrail.agents.moderation.extension import extension
from handrail.agents.moderation.last_word import check_verdict, conclude
from handrail.agents.moderation.tools import (
    check_image_risk,
    check_text_risk,
    get_content_meta,
    request_human_review,
)
from handrail.agents.moderation.verdict import Verdict


def for_scene(prompt: Prompt, scene: str) -> Prompt:
    """The blocks are rendered as one template, so what the first sets holds for all."""
    blocks = {
        language: {**texts, "role": f'{{% set scene = "{scene}" %}}{texts["role"]}'}
        for language, texts in prompt.blocks.items()
    }
    return replace(prompt, name=f"{prompt.name}/{scene}", blocks=blocks)


moderation = Agent(
    name="moderation",
    prompt=for_scene(Prompt.shipped("moderation/1"), "any"),
    tools=[check_text_risk, check_image_risk, get_content_meta, request_human_review],
    tables=[CONTENT_TABLES],
    extension=extension,
    policy={"request_human_review": {"rules": [{"approval": "none"}]}},
    general_tools=[],  # what it can't finish becomes a moderation ticket, not a hand-over
    temperature=0.2,
    limits=Limits(calls_per_tool=3, message_chars=24_000, result_chars=24_000),
    output=Verdict,
    check_output=check_verdict,
    conclude=conclude,
)
