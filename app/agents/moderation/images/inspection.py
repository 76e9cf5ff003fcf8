"""From an item's images to findings. What could not be checked is a gap, and is never hidden."""

import asyncio
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from handrail.agents.moderation.content.images import charge_image, keep_image, kept_image
from handrail.agents.moderation.content.store import Item
from handrail.agents.moderation.images.fetching import Unreadable, fetch
from handrail.agents.moderation.images.vision import judge_picture
from handrail.agents.moderation.screen import MAX_TEXT_CHARS
from handrail.agents.moderation.screen.judgement import MEDIUM_FROM
from handrail.agents.moderation.screens import screen_in
from handrail.agents.moderation.settings import ModerationSettings
from handrail.checkpoints.errors import HandrailError
from handrail.checkpoints.log import log_error
from handrail.checkpoints.sql import Sql
from handrail.settings import Settings, is_local
from handrail.tools.executor import off_loop

if TYPE_CHECKING:
    from handrail.agents.moderation.images.reading import Reading

_QUOTE_CHARS = 60


@dataclass
class ImageFindings:
    risks: list[tuple[int, str]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """Each is a reason why the item can't pass."""

    @property
    def risk_score(self) -> int:
        return max((risk for risk, _ in self.risks), default=0)

    @property
    def findings(self) -> list[str]:
        return [finding for _, finding in sorted(self.risks, key=lambda pair: -pair[0])]


async def inspect_images(
    db: Sql, item: Item, settings: Settings, moderation: ModerationSettings, *, with_model: bool
) -> ImageFindings:
    model = moderation.moderation_vision_model if with_model else None
    found = ImageFindings()

    async def inspect(place: int) -> None:
        name = f"Image {place}"
        try:
            reading = await _read(db, item, place, moderation.moderation_image_hosts)
        except Unreadable as fault:
            found.gaps.append(f"{name} {fault}.")
            return
        except HandrailError:
            raise
        except Exception as error:  # a decoder's surprise must not stop the items behind this one
            log_error("image_failed", error, False, content_id=item.content_id)
            found.gaps.append(f"{name} could not be read.")
            return
        await off_loop(_apply_rules, found, name, reading, item.scene, settings)
        if reading.animated:
            found.gaps.append(f"{name} is animated, and only its first frame was checked.")
        if model and not is_local(model):  # the local adapter sends no pictures
            await ask(model, name, place, reading.small_jpeg)
        elif moderation.moderation_pass_unjudged_images:
            found.risks.append((0, f"{name}: the picture itself was not judged"))
        else:
            found.gaps.append(f"{name} was not judged: no vision model is in use.")

    async def ask(model: str, name: str, place: int, jpeg: bytes) -> None:
        answer = await judge_picture(settings, model, jpeg)
        prices = moderation.prices_over(settings.prices)
        cost = prices.micros(answer.input_tokens, answer.output_tokens)
        await off_loop(charge_image, db, item, place, cost)
        if opinion := answer.opinion:
            found.risks.append((opinion.risk_score, f"{name}, picture: {opinion.reason[:100]}"))
        else:
            found.gaps.append(f"{name} was not judged: the vision model failed ({answer.fault}).")

    await asyncio.gather(*(inspect(place) for place in range(1, len(item.images) + 1)))
    found.gaps.sort()
    found.risks.sort(key=lambda pair: pair[1].partition(",")[0])
    return found


async def _read(db: Sql, item: Item, place: int, hosts: str) -> "Reading":
    """The first copy is kept, so a moderator sees what was checked, even if its address changes."""
    try:
        module = await off_loop(import_module, "handrail.agents.moderation.images.reading")
    except ImportError:
        raise Unreadable("was not read: install 'handrail[images]'") from None
    kept = await off_loop(kept_image, db, item, place)
    data = bytes(kept["data"]) if kept else await fetch(item.images[place - 1], hosts)
    reading: Reading = await off_loop(module.read, data)
    await off_loop(keep_image, db, item, place, reading.media_type, data)
    return reading


def _apply_rules(
    found: ImageFindings, name: str, reading: "Reading", scene: str, settings: Settings
) -> None:
    screen = screen_in(settings.home).screen
    texts = [("words", reading.words), *(("QR code", code) for code in reading.qr_codes)]
    for part, text in texts:
        judgement = screen.judge(text[:MAX_TEXT_CHARS], scene)
        # A QR code exists to lead somewhere, and the rules can't tell where.
        risk = max(judgement.risk_score, MEDIUM_FROM if part == "QR code" else 0)
        quote = " ".join(text.split())[:_QUOTE_CHARS]
        for reason in judgement.reasons or [f'"{quote}"'] * bool(quote):
            found.risks.append((risk, f"{name}, {part}: {reason}"))
        if judgement.addresses_reviewer:
            found.gaps.append(f"{name} tries to instruct its reviewer.")
