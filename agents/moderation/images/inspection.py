"""From an item's images to findings. What could not be checked is a gap, and is never hidden."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from handrail import HandrailError, Sql
from handrail.agents.moderation.content import images
from handrail.agents.moderation.content.images import ImageFindings
from handrail.agents.moderation.content.store import Item
from handrail.agents.moderation.images.fetching import Unreadable, fetch
from handrail.agents.moderation.images.vision import judge_picture
from handrail.agents.moderation.reasons import Reason
from handrail.agents.moderation.screen import MAX_TEXT_CHARS, screen_in
from handrail.agents.moderation.screen.judgement import MEDIUM_FROM
from handrail.agents.moderation.settings import ModerationSettings
from handrail.extending import Settings, is_local, language_of, log_error, off_loop

if TYPE_CHECKING:
    from handrail.agents.moderation.images.reading import Reading

_QUOTE_CHARS = 60
_TEMPORARY_GAPS = (Reason.OTHER_HOST, Reason.NOT_FETCHED, Reason.NO_READER, Reason.VISION_FAILED)


async def findings_for(db: Sql, item: Item, settings: Settings) -> list[ImageFindings]:
    """What was found in each image. If nothing has looked at them yet, the rules do now."""
    if not item.images:
        return []
    kept = await off_loop(images.kept_findings, db, item)
    return kept or await inspect_images(db, item, settings, with_model=False)


def needs_another_look(db: Sql, item: Item, settings: ModerationSettings) -> bool:
    """Whether an outage or a setting kept one of the item's images from being checked."""
    if not item.images:
        return False
    causes = [*_TEMPORARY_GAPS, *[Reason.VISION_UNSET] * bool(settings.moderation_vision_model)]
    gaps = ImageFindings.joined(images.kept_findings(db, item)).gaps
    return any(cause.values_in(gap) for cause in causes for gap in gaps)


async def inspect_images(
    db: Sql, item: Item, settings: Settings, *, with_model: bool
) -> list[ImageFindings]:
    """Keeps a copy of each image and what was found in it, for the moderator."""
    moderation = await off_loop(ModerationSettings.load)
    model = moderation.moderation_vision_model
    has_vision = model is not None and not is_local(model)  # the local adapter sends no pictures

    async def inspect(place: int) -> ImageFindings:
        try:
            reading = await _read(db, item, place, moderation.moderation_image_hosts)
        except Unreadable as fault:
            return ImageFindings(gaps=[fault.about(place)])
        except HandrailError:
            raise
        except Exception as error:  # a decoder's surprise must not stop the items behind this one
            log_error("image_failed", error, False, content_id=item.content_id)
            return ImageFindings(gaps=[Reason.UNREADABLE(place=place)])
        found = await off_loop(_by_rules, place, reading, item.scene, settings)
        if model and has_vision and with_model:
            await ask(model, place, reading.small_jpeg, found)
        elif moderation.moderation_pass_unjudged_images:
            found.risks.append((0, Reason.IMAGE_UNJUDGED(place=place)))
        else:
            gap = Reason.VISION_UNASKED if has_vision else Reason.VISION_UNSET
            found.gaps.append(gap(place=place))
        found.gaps = list(dict.fromkeys(found.gaps))
        return found

    async def ask(model: str, place: int, jpeg: bytes, found: ImageFindings) -> None:
        prices = moderation.prices_over(settings.prices)
        opinion, cost = await judge_picture(settings, model, prices, jpeg, language_of(item.text))
        await off_loop(images.charge_image, db, item, place, cost)
        if isinstance(opinion, str):
            found.gaps.append(Reason.VISION_FAILED(place=place, fault=opinion))
            return
        said = Reason.IMAGE_OPINION(place=place, opinion=opinion.reason[:100])
        found.risks.append((opinion.risk_score, said))
        if opinion.risk_score >= MEDIUM_FROM:  # the agent sees no picture, so can't overrule this
            found.gaps.append(Reason.IMAGE_FOR_PERSON(place=place))

    each = await asyncio.gather(*(inspect(place) for place in range(1, len(item.images) + 1)))
    await off_loop(images.keep_findings, db, item, each)
    return each


async def _read(db: Sql, item: Item, place: int, hosts: str) -> "Reading":
    """The first copy is kept, so a moderator sees what was checked, even if its address changes.

    It is kept before it is read, as a browser shows many a picture that can't be read here.
    """
    kept = await off_loop(images.kept_image, db, item, place)
    data = bytes(kept["data"]) if kept else await fetch(item.images[place - 1], hosts)
    if not kept:
        await off_loop(images.keep_image, db, item, place, data)
    try:
        module = await off_loop(import_module, "handrail.agents.moderation.images.reading")
    except ImportError:
        raise Unreadable(Reason.NO_READER) from None
    reading: Reading = await off_loop(module.read, data)
    await off_loop(images.set_media_type, db, item, place, reading.media_type)
    return reading


def _by_rules(place: int, reading: "Reading", scene: str, settings: Settings) -> ImageFindings:
    screen, found = screen_in(settings.home), ImageFindings()
    codes = [(Reason.IMAGE_CODE, code) for code in reading.qr_codes]
    for part, text in [(Reason.IMAGE_WORDS, reading.words), *codes]:
        judgement = screen.judge(text[:MAX_TEXT_CHARS], scene)
        # A QR code or contact details in a picture lead somewhere, and no model can tell where.
        stands = (
            part is Reason.IMAGE_CODE
            or any(hit.category == "contact_luring" for hit in judgement.hits)
            or screen.binding_risk(judgement.hits) >= MEDIUM_FROM
        )
        risk = max(judgement.risk_score, MEDIUM_FROM * stands)
        quote = " ".join(text.split())[:_QUOTE_CHARS]
        for finding in judgement.reasons or [f'"{quote}"'] * bool(quote):
            found.risks.append((risk, part(place=place, finding=finding)))
        if judgement.addresses_reviewer:
            found.gaps.append(Reason.IMAGE_INSTRUCTS(place=place))
        elif stands:
            found.gaps.append(Reason.IMAGE_FOR_PERSON(place=place))
    if reading.animated:
        found.gaps.append(Reason.IMAGE_ANIMATED(place=place))
    return found
