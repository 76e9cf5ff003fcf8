"""The canary: which way an item goes, and the variables by which the ways are compared."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from handrail import Prompt, SetupError
from handrail.agents.moderation.content.store import Item
from handrail.agents.moderation.settings import ModerationSettings, folder_in
from handrail.extending import Settings

_AGENT_CANARY = "agent"
_SHIPPED = Path(__file__).with_name("prompt")


class Arm(NamedTuple):
    name: str
    prompt: Prompt | None = None
    """With no prompt, the arm has no agent: its grey zone goes straight to people."""


class Arms(NamedTuple):
    main: Arm = Arm("main")
    model: str = ""
    canary: Arm | None = None
    share: float = 0
    trial: str | None = None
    """Names this canary at this share, so that the report compares only what ran together."""

    def for_item(self, item: Item) -> Arm:
        """An item's arm depends on its id alone, so a larger share keeps the canary's items."""
        if self.canary is None:
            return self.main
        digest = hashlib.sha256("/".join(item.key).encode()).digest()
        return self.canary if int.from_bytes(digest[:4]) < self.share * 2**32 else self.main

    def variables(self, arm: Arm, screen_version: str) -> dict[str, str]:
        if arm.prompt is None:
            return {"path": "rules", "rules": screen_version}
        agent = {"model": self.model, "prompt": arm.prompt.version}
        return {"path": "agent", "rules": screen_version, **agent}


def arms_of(settings: Settings, own: ModerationSettings) -> Arms:
    tried, share = own.moderation_canary, own.moderation_canary_share
    model = settings.model_for("moderation", own.moderation_model)
    usual = _prompt(own.moderation_prompt, settings.home)
    if tried is None:
        return Arms(Arm("main", usual), model)
    if tried == _AGENT_CANARY:
        main, canary = None, usual
    elif tried == own.moderation_prompt:
        raise SetupError(f"HANDRAIL_MODERATION_CANARY is {tried}, the prompt already in use.")
    else:
        main, canary = usual, _prompt(tried, settings.home)
    trial = f"{canary.name if main else tried} {share * 100:g}%"
    return Arms(Arm("main", main), model, Arm("canary", canary), share, trial)


def _prompt(version: str, home: Path) -> Prompt:
    """A version of the prompt is one file, ours or the user's."""
    own = folder_in(home) / "prompts"
    paths = {path.stem: path for folder in (_SHIPPED, own) for path in folder.glob("*.yaml")}
    if version not in paths:
        raise SetupError(
            f"There is no moderation prompt {version!r}: use {', '.join(sorted(paths))}, "
            f"or copy {_SHIPPED / '1.yaml'} into {own}."
        )
    try:
        return replace(Prompt.load(paths[version]), name=f"moderation/{version}")
    except ValueError as error:
        raise SetupError(str(error)) from None
