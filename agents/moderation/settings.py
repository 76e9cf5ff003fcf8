"""Moderation's settings. Each is `HANDRAIL_MODERATION_` and its name in capitals."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated

from pydantic import Field, HttpUrl, SecretStr

from handrail.extending import DEFAULT_TENANT, FromEnvironment, Prices

Price = Annotated[Decimal, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class ModerationSettings(FromEnvironment):
    moderation_model: str | None = None
    moderation_prompt: str = "1"
    moderation_max_cost: Annotated[Decimal, Field(gt=0)] | None = None
    moderation_input_price: Price | None = None
    moderation_output_price: Price | None = None
    moderation_concurrency: int = Field(4, ge=1, le=64)

    moderation_vision_model: str | None = None
    moderation_image_hosts: str = ""
    moderation_pass_unjudged_images: bool = False

    moderation_complaints: int = Field(3, ge=1)
    moderation_complaint_minutes: float = Field(60, gt=0, le=60 * 24 * 366)
    moderation_audit_share: Share = 0.01

    moderation_webhook_url: HttpUrl | None = None
    moderation_webhook_secret: SecretStr | None = None
    moderation_webhook_tenant: str = DEFAULT_TENANT

    moderation_canary: str | None = None
    """`agent`, or a prompt version."""
    moderation_canary_share: Share = 0.05

    def prices_over(self, general: Prices) -> Prices:
        own_input, own_output = self.moderation_input_price, self.moderation_output_price
        return Prices(
            general.input if own_input is None else own_input,
            general.output if own_output is None else own_output,
            general.cached_input if own_input is None else None,
        )


def chosen_model() -> str | None:
    return ModerationSettings.load().moderation_model


def folder_in(home: Path) -> Path:
    """The folder for the user's own rules, word lists, prompts and scorer."""
    return home / "moderation"
