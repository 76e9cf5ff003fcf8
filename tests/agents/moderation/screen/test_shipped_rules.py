import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.agents.moderation.screen import MAX_TEXT_CHARS, Level, Scene, Triage
from handrail.storage.errors import InputError


@pytest.mark.parametrize("scene", Scene)
def test_a_superlative_with_a_lure_is_rejected_in_every_scene(shipped, scene):
    judgement = shipped.judge("全网最低价，加微信拿内部渠道资源", scene)

    assert (judgement.outcome, judgement.level) == (Triage.REJECT, Level.HIGH)
    found = {(hit.category, hit.text) for hit in judgement.hits}
    assert {("advertising_law", "全网最低价"), ("contact_luring", "加微信")} <= found
    assert 'Advertising-law superlative: "全网最低价"' in judgement.reasons
    assert any(r.startswith("Contact luring") and "加微信" in r for r in judgement.reasons)


@pytest.mark.parametrize(
    "lure",
    [
        *["加 V信", "薇❤", "v x", "加ＶＸ", "加\u200b微\u200d信", "加*微*信", "加，微，信"],
        *["加🌹微🌹信", "加a微b信", "加丨微丨信", "聯繫微信", "加ⓥⓧ", "加🆅🆇", "加νх", "加ᴠx"],
        *[
            "加v\u0336x",
            "➕薇",
            "+V 看图",
            "伽威信",
            "加我扣扣",
            "加\u3164微\u3164信",
            "加 wei xin",
        ],
        *["企鹅号：八七六五四三二", "QQ 87654321", "微信号：shop_2046", "加微\n信", "V❤ shop88"],
        *["一三九二二七七八八六六", "壹叁玖 贰贰柒柒 捌捌陆陆", "139二二77八八66", "13922778八66"],
        *["①③⑨②②⑦⑦⑧⑧⑥⑥", "❶❸❾❷❷❼❼❽❽❻❻", "1 3 9 2 2 7 7 8 8 6 6", "139.2277.8866"],
        *["139-2277-8866", "１３９２２７７８８６６", "https://deals.example.org/a", "deals点com"],
        *[
            "deals (dot) com",
            "ｗｗｗ．deals．ｃｎ",
            "DM me on Telegram",
            "WhatsApp +44 7700 900123",
        ],
        *["t.me/deals", "call (415) 555-0134", "add me on WhatsApp", "message me on wh4tsapp"],
        *["q q 87654321", "w h a t s a p p me"],
        *[
            "add me on w.h.a.t.s.a.p.p",
            "w-h-a-t-s-a-p-p:+44 7700 900123",
            "DM me on t e l e g r a m",
        ],
        *["text me on wh@ts.app", "add me on whatsaaaapp", "find me on k_i_k"],
        "four one five five five five zero one three four",
    ],
)
def test_a_lure_is_held_however_it_is_written(shipped, lure):
    judgement = shipped.judge(f"好货 {lure} 快来")

    assert judgement.outcome in (Triage.GREY, Triage.REJECT)
    assert "contact_luring" in {hit.category for hit in judgement.hits}


@pytest.mark.parametrize(
    "text",
    [
        *["这是我吃过最好吃的面", "用微信支付很方便", "参加微信活动送的", "瑜伽微信群里推荐的"],
        *["辣椒没有加，微信付的款", "安徽信誉不错的店", "珍珠很QQ，好喝", "微信100元红包到了"],
        *["订单号 202613922778866001 还没到", "2026-09-27 12:30 送到的", "一二三四五六七八九十"],
        *["can we chat tomorrow?", "my TV x box broke", "the signal is weak", "luv ❤", "", " "],
    ],
)
def test_ordinary_text_has_no_hit_and_nobody_vouches_for_it(shipped, text):
    judgement = shipped.judge(text)
    assert judgement == (Triage.UNVOUCHED, 0, (), (), False) and judgement.level is Level.LOW


def test_a_customer_may_say_what_a_seller_may_not(shipped):
    assert shipped.judge("全网最低", "comment").level is Level.LOW
    assert shipped.judge("全網最低", "product").level is Level.HIGH
    assert shipped.judge("最好吃的饼干", "product").level is Level.MEDIUM
    assert shipped.judge("最好不要暴晒", "product").level is Level.LOW


def test_an_allowed_phrase_does_not_excuse_a_lure_beside_it(shipped):
    [hit] = shipped.judge("参加微信活动请加微信").hits
    assert (hit.start, hit.end) == (7, 10)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    before=st.text("好ﬁ㍿😀\u200b\ud800é⑩ ", max_size=12),
    filler=st.text("*~ \u200b\ufe0f😀·", max_size=3),
    lure=st.sampled_from(["加微信", "13922778866"]),
)
def test_a_hit_points_into_the_original_text(shipped, before, filler, lure):
    written = (filler if lure == "加微信" else "\u200b").join(lure)
    [hit] = shipped.judge(f"{before}，{written}，好").hits
    assert (hit.start, hit.text) == (len(before) + 1, written)


def test_the_longest_text_is_judged_and_a_longer_one_refused(shipped):
    flood = ("加微信 " * MAX_TEXT_CHARS)[:MAX_TEXT_CHARS]
    assert len(shipped.judge(flood).hits) == 20
    with pytest.raises(InputError, match="limit is 20,000"):
        shipped.judge(flood + "!")


def test_a_batch_keeps_its_order_and_refuses_an_unknown_scene_at_once(shipped):
    outcomes = [judgement.outcome for judgement in shipped.judge_many(["好吃", "加V信"], "Post")]
    assert outcomes == [Triage.UNVOUCHED, Triage.REJECT]
    with pytest.raises(InputError, match="post, comment, message, product"):
        shipped.judge_many([], "review")
