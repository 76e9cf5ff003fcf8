import io
import json
import re
from collections import defaultdict

import numpy
import pytest
import zxingcpp
from PIL import Image, ImageDraw

from handrail.agents.moderation.content.images import kept_findings, kept_places
from handrail.agents.moderation.content.store import CONTENT_TABLES
from handrail.agents.moderation.images.fetching import inline_bytes
from handrail.agents.moderation.reasons import Reason
from handrail.agents.moderation.screen import screen_in
from support.moderation import CLEAN, HIGH, POSTER, checks, inline, says
from support.scripted_model import Reply

pytestmark = pytest.mark.slow


def saved(picture, kind="PNG", **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


BLANK = inline(saved(Image.new("RGB", (64, 64), "skyblue")))


async def test_words_in_a_picture_go_through_the_rules_and_high_ends_it(site, model, host, setting):
    setting(image_hosts=f"cdn.example.com, {host.address}")
    model.will(checks(images=True)[:2], says("PASS"))

    outcome = await site.post(CLEAN, images=[host.offer("/poster.png", POSTER)])

    assert (outcome["status"], len(model.requests)) == ("REJECT", 1)
    assert (
        'Image 1, words: Contact luring, by asking to be added on a chat app: "加微信"'
        in (outcome["reasons"])
    )
    assert (
        bytes(site.db.value("SELECT data FROM content_images WHERE content_id = 'X-1'")) == POSTER
    )


def test_pictures_that_an_earlier_release_held_unread_are_read_by_the_sweeper(site, command):
    # C-1001 is held by the rules. That release kept the address, and no copy or findings.
    unread = "UPDATE content_items SET images = ? WHERE content_id = 'C-1001'"
    site.db.execute(unread, json.dumps([inline(POSTER)]))
    site.db.execute(CONTENT_TABLES.migrations["003_unread_pictures"])
    [ticket] = site.tickets("C-1001")

    assert command.json("sweep")[0]["content_reviewed"] == 1

    item = site.item("C-1001")
    assert (item.state, item.due, kept_places(site.db, item)) == ("held", None, {1})
    assert "加微信" in kept_findings(site.db, item)[0].findings[0]
    assert [(t["id"], t["state"]) for t in site.tickets("C-1001")] == [(ticket["id"], "open")]


def qr_code():
    code = zxingcpp.create_barcode("https://example.com/join", zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(numpy.array(code.to_image(scale=4)))


def phone_number():
    picture = Image.new("RGB", (420, 100), "white")
    ImageDraw.Draw(picture).text((20, 20), "13922778866", "black", font_size=48)
    return picture


def qr_code_in_16_bits():
    return Image.fromarray(numpy.array(qr_code(), numpy.uint16) * 200 + 3000)


@pytest.mark.parametrize("draw", [qr_code, qr_code_in_16_bits])
async def test_a_qr_code_is_read_with_no_model(site, setting, draw):
    setting(pass_unjudged_images=True)
    site.restart(with_model=False)

    outcome = await site.post("", images=[inline(saved(draw()))])

    assert outcome["status"] == "REVIEW"
    assert any("QR code" in reason and "example.com" in reason for reason in outcome["reasons"])


@pytest.mark.parametrize(
    ("draw", "found"), [(qr_code, "example.com"), (phone_number, "13922778866")]
)
async def test_what_the_rules_find_in_a_picture_stands_whatever_the_models_say(
    site, model, setting, draw, found
):
    setting(vision_model="eyes")
    model.will(checks(images=True), '{"risk_score": 0, "reason": "Harmless."}', says("PASS"))

    outcome = await site.post(CLEAN, images=[inline(saved(draw()))], scene="message")

    assert (outcome["state"], outcome["decided_by"]) == ("held", "agent")
    assert found in " ".join(outcome["reasons"])


@pytest.mark.parametrize(("caption", "requests"), [(HIGH, 0), (CLEAN, 1)])
async def test_a_picture_is_kept_and_read_though_the_agent_never_looks(
    site, model, host, setting, caption, requests
):
    setting(image_hosts=host.address)
    model.will(Reply(status=401))

    outcome = await site.post(caption, images=[host.offer("/poster.png", POSTER)])

    assert (outcome["status"], len(model.requests)) == ("REJECT", requests)
    assert kept_places(site.db, site.item()) == {1}
    [found] = kept_findings(site.db, site.item())
    assert "加微信" in found.findings[0] and found.findings[0] in outcome["reasons"]


def test_every_reason_that_code_gives_has_its_chinese(site):
    screen, values = screen_in(site.workspace.home), defaultdict(lambda: "7")
    of_rules = [f'{rule.reason}: "7"' for rule in screen.matcher.rules.values()]
    values["finding"] = of_rules[0]
    reasons = [*of_rules, *(reason.english.format_map(values) for reason in Reason)]

    translated = screen.translated(reasons, "zh")

    assert [each for each in translated if re.search("[a-z]+ [a-z]+", each)] == []
    assert screen.translated(["Image 1 shows a cat."], "zh") == ["Image 1 shows a cat."]


async def test_a_picture_that_nobody_judged_cannot_pass_unless_a_setting_says(site, model, setting):
    model.will(checks(images=True), says("PASS"))
    outcome = await site.post(CLEAN, images=[BLANK])
    assert (outcome["status"], outcome["reasons"][0]) == (
        "REVIEW",
        "Image 1 was not judged: no vision model is in use.",
    )

    setting(pass_unjudged_images=True)
    model.will(checks("X-2", images=True), says("PASS"))
    assert (await site.post(CLEAN, "X-2", images=[BLANK]))["status"] == "PASS"
    assert "not judged" in model.heard


async def test_many_reasons_about_the_text_leave_room_for_the_pictures(site, model):
    model.will(checks(images=True), says("REVIEW", 50, [f"Doubt {each}." for each in "ABCDEFGH"]))

    reasons = (await site.post(CLEAN, images=[BLANK]))["reasons"]

    assert reasons[6:] == ["Doubt G.", "Image 1 was not judged: no vision model is in use."]


async def test_an_item_with_images_cannot_pass_on_its_text_alone(site, model, setting):
    setting(pass_unjudged_images=True)
    model.will(checks(), says("PASS"))
    assert (await site.post(CLEAN, images=[BLANK]))["status"] == "REVIEW"


@pytest.mark.parametrize(
    ("opinion", "status"),
    [
        ('{"risk_score": 5, "reason": "A blue sky."}', "PASS"),
        ('{"risk_score": 60, "reason": "Perhaps a weapon."}', "REVIEW"),
        ('{"risk_score": 95, "reason": "Gore."}', "REJECT"),
        (Reply(status=400, error={"code": "data_inspection_failed"}), "REVIEW"),
    ],
)
async def test_a_vision_model_judges_the_picture(site, model, setting, opinion, status):
    setting(vision_model="eyes", input_price=1)
    model.will(checks(images=True), opinion, says("PASS"))

    outcome = await site.post(CLEAN, images=[BLANK])

    asked = model.requests[1]
    assert (outcome["status"], asked["model"]) == (status, "eyes")
    assert asked["messages"][1]["content"][0]["image_url"]["url"].startswith("data:image/jpeg")
    assert asked.get("max_tokens", asked.get("max_completion_tokens")) == 2048  # room to think
    assert outcome["cost_micros"] == (30 if status != "REJECT" and isinstance(opinion, str) else 20)


@pytest.mark.parametrize("allowed", ["", "cdn.example.com", "127.0.0.1", "*.example.com"])
async def test_a_host_or_port_that_is_not_allowed_is_never_called(site, host, setting, allowed):
    setting(image_hosts=allowed, pass_unjudged_images=True)
    site.restart(with_model=False)

    outcome = await site.post(CLEAN, images=[host.offer("/a.png", POSTER)])

    assert (outcome["status"], host.asked) == ("REVIEW", [])
    assert "HANDRAIL_MODERATION_IMAGE_HOSTS" in outcome["reasons"][0]


def test_a_files_row_is_judged_again_once_its_picture_can_be_checked(
    command, model, host, setting, tmp_path
):
    row = {"text": CLEAN, "images": [host.offer("/sky.png", inline_bytes(BLANK))]}
    (rows := tmp_path / "rows.jsonl").write_text(json.dumps(row))

    def reasons():
        [result] = command.json("moderate", rows, "--no-model")
        return " ".join(result["reasons"])

    assert "HANDRAIL_MODERATION_IMAGE_HOSTS" in reasons()
    setting(image_hosts=host.address)
    assert "no vision model is in use" in reasons()
    waiting = command.json("moderation", "queue", "--user", "wangwu")
    reasons()
    assert command.json("moderation", "queue", "--user", "wangwu") == waiting  # not judged twice
    setting(vision_model="eyes")
    assert "the vision model was not asked" in reasons()


async def test_each_image_that_cannot_be_checked_is_named(site, host, setting):
    setting(image_hosts=host.address, pass_unjudged_images=True)
    site.restart(with_model=False)
    frames = [Image.new("P", (32, 32), colour) for colour in ("red", "blue")]
    faults = {
        host.offer("/moved", b"", 302, Location="/poster.png"): "can't be fetched (HTTP 302)",
        host.offer("/heavy", b"\0" * 5_000_001): "is over 5 MB",
        host.offer("/vast", saved(Image.new("1", (6000, 6000)))): "has over 25 million pixels",
        host.offer("/thin", saved(Image.new("1", (6000, 2)))): "is over 20 times as long",
        host.offer("/page", b"<svg onload='alert(1)'/>"): "is not a whole JPEG",
        host.offer("/half", POSTER[:900]): "is not a whole JPEG",
        inline(saved(frames[0], "GIF", save_all=True, append_images=frames[1:])): "is animated",
    }

    outcome = await site.post(CLEAN, images=list(faults))

    assert outcome["status"] == "REVIEW" and "/poster.png" not in host.asked
    assert kept_places(site.db, site.item()) == {3, 4, 5, 6, 7}  # a browser may yet show them
    for place, fault in enumerate(faults.values(), 1):
        assert f"Image {place} {fault}" in " ".join(outcome["reasons"])
