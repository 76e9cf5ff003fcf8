"""The console in Chromium, against a real server with sign-in."""

import re

import pytest
from playwright.sync_api import expect

from handrail.storage import people
from support.company import LARGE
from support.model import ORDER, SECOND, call, cancel
from support.moderation import HIGH
from support.pages import PHONE, check_accessibility, decide, english_in, press, send
from support.server import REPOSITORY
from support.services import wait_until

pytestmark = pytest.mark.browser


def hold_a_comment(company):
    people.save(company.db, people.Person("mod", company.tenant, roles=frozenset({"moderator"})))
    company.post("mod", "/moderation/content", content_id="c-1", text=HIGH).raise_for_status()


def test_an_employee_asks_a_notified_manager_approves_and_the_receipt_arrives(
    visit, company, notifications
):
    company.model.will(cancel(), "Noted.")
    employee = visit("zhangsan", "/console/#/chat")
    send(employee, f"Please cancel {ORDER}")
    expect(employee.locator("section.pending")).to_contain_text("Waiting for approval")

    [notice] = wait_until(notifications, "the notification")
    manager = visit("wangwu", notice.splitlines()[-1])
    expect(manager.get_by_label("Details")).to_contain_text(f"Please cancel {ORDER}")
    expect(manager.get_by_label("Details")).to_contain_text("CANCELLED")
    decide(manager, "Approve")

    expect(employee.get_by_text("Receipt: Done")).to_be_visible()
    expect(manager.get_by_label("Details")).to_contain_text("Nothing is waiting")
    assert company.refunds() == [(ORDER, "")]


def test_a_request_that_no_conversation_made_is_decided_like_any_other(visit, company):
    asked = company.post("zhangsan", "/approvals", tool="cancel_order", args={"order_no": ORDER})
    manager = visit("wangwu", f"/console/#/inbox/{asked.json()['id']}")
    expect(manager.get_by_label("Details")).to_contain_text("张三")
    expect(manager.locator("blockquote")).to_have_count(0)
    decide(manager, "Approve")

    assert wait_until(company.refunds, "the refund") == [(ORDER, "")]


def test_of_two_approvers_at_once_the_second_is_told_who_was_first(visit, company):
    company.request_cancel()
    first, second = visit("wangwu"), visit("zhaoliu")
    for page in (first, second):
        press(page, "Approve")

    press(first.get_by_role("dialog"), "Approve")
    wait_until(company.refunds, "the refund")
    press(second.get_by_role("dialog"), "Approve")

    expect(second.locator("#toasts")).to_contain_text("yours was not recorded")
    expect(second.get_by_label("Details")).to_contain_text("approved by 王五")
    assert company.refunds() == [(ORDER, "")]


def test_the_keyboard_rejects_with_a_reason_goes_on_and_approves_an_edit(visit, company):
    rejected, _ = company.request_cancel(), company.request_cancel(SECOND)
    page = visit("wangwu")
    expect(page.get_by_role("heading", name=re.compile(ORDER))).to_be_visible()

    page.keyboard.press("r")
    page.get_by_role("dialog").get_by_label("Reason").fill("It is on its way")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", name=re.compile(SECOND))).to_be_visible()
    page.keyboard.press("e")
    page.get_by_role("dialog").get_by_label(re.compile("^reason", re.I)).fill("Ordered twice")
    press(page, "Review")
    press(page.get_by_role("dialog", name="Approve it as edited?"), "Approve")

    assert wait_until(company.refunds, "the refund") == [(SECOND, "Ordered twice")]
    assert company.action(rejected).state == "rejected"


def test_a_new_request_appears_by_itself_and_may_need_two_people(visit, company):
    first = visit("wangwu")
    expect(first.get_by_label("Details")).to_contain_text("Nothing is waiting")

    request = company.request_cancel(LARGE)
    decide(first, "Approve")
    expect(first.locator("#toasts")).not_to_be_empty()
    assert company.action(request).state == "pending"
    decide(visit("zhaoliu"), "Approve")

    assert wait_until(company.refunds, "the refund") == [(LARGE, "")]


def test_an_unknown_outcome_is_settled(visit, company):
    request = company.lose_track_of_a_purchase()

    decide(visit("wangwu", "/console/#/inbox?queue=unknown"), "It happened")

    wait_until(lambda: company.action(request).state == "done", "the outcome")


def test_markup_from_a_user_or_the_model_stays_text(visit, company):
    markup = "<img src=x onerror=alert()><u>hi</u>"
    company.say(markup, markup)
    company.say(f"Cancel {ORDER} {markup}", cancel(reason=markup))
    inbox, chat = visit("wangwu"), visit("zhangsan", "/console/#/chat")
    chat.get_by_role("link", name=re.compile("^<img")).click()

    for page in (inbox, chat):
        expect(page.get_by_text(markup).last).to_be_visible()
        expect(page.locator("u, img[src=x]")).to_have_count(0)


def test_a_wrong_token_is_refused_and_signing_out_closes_the_console(visit, company):
    page = visit(None)
    page.get_by_label("Token").fill("hr_wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not accepted")

    page = visit("wangwu")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    assert page.request.get("/api/inbox").status == 401


def test_a_sign_in_that_gave_no_roles_says_why(visit, company):
    page = visit("zhangsan")
    page.goto("/console/?sign_in=too_many_groups#/chat")

    expect(page.get_by_role("alert")).to_contain_text("too many groups")


def test_it_works_on_a_phone_in_chinese(visit, company):
    company.request_cancel()
    page = visit("wangwu", viewport=PHONE, locale="zh-CN")

    page.locator("a.entry").click()
    expect(page.get_by_role("heading", name=re.compile("取消订单"))).to_be_visible()
    assert page.evaluate("() => document.documentElement.scrollWidth") <= PHONE["width"]
    decide(page, "批准")

    assert wait_until(company.refunds, "the refund") == [(ORDER, "")]


def test_a_chinese_page_has_no_english_but_names_from_code(visit, company):
    company.say("花了多少？", call("made_up"), "花了 77,123.45 元。", "不知道。")
    turn = company.db.value("SELECT trace_id FROM turns WHERE tenant = ?", company.tenant)
    company.say(f"取消 {ORDER}", cancel(), "好的。")
    page = visit("wangwu", locale="zh-CN", timezone_id="Asia/Shanghai")

    expect(page.locator(".changes")).to_contain_text(re.compile("已付款.*已取消"))
    press(page, "修改")
    assert english_in(page.get_by_role("dialog")) == set()
    page.goto(f"/console/#/audit/{turn}")
    expect(withheld := page.locator(".timeline > li", has_text="回复被拦截")).to_be_visible()
    assert english_in(withheld) == set()
    page.goto("/console/#/health")
    expect(page.get_by_text("未知工具")).to_be_visible()
    expect(page.get_by_text("时区划分")).to_have_count(0)


def test_the_manuals_page_of_an_agents_own_works(visit, company):
    [script] = re.findall("```js\n(.*?)```", (REPOSITORY / "docs/extending.md").read_text(), re.S)
    page = visit("wangwu")
    served = {"body": script, "content_type": "text/javascript"}
    page.route("**/agents/dispatch/index.js", lambda route: route.fulfill(**served))
    page.reload()
    page.get_by_role("link", name="Reception").click()
    expect(page.locator("main")).to_contain_text("Waiting: 0")

    company.request_cancel()

    expect(page.locator("main")).to_contain_text("Waiting: 1")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_passes_the_accessibility_check(visit, company, scheme):
    company.request_cancel()
    hold_a_comment(company)
    pages = [
        (None, "", "Token"),
        ("wangwu", "inbox", "What will change"),
        ("zhangsan", "chat", ORDER),
        ("wangwu", "audit", "Export"),
        ("wangwu", "health", "Backlog"),
        ("wangwu", "controls", "Give cover"),
        ("mod", "moderation", "Remove and penalise"),
    ]
    for user, name, text in pages:
        page = visit(user, f"/console/#/{name}", color_scheme=scheme, reduced_motion="reduce")
        expect(page.get_by_text(text).first).to_be_visible()
        check_accessibility(page)


def test_an_auditor_opens_a_refused_draft_in_the_timeline(visit, company):
    company.say("What did I spend?", "You spent <b>77,123.45</b> CNY.", "I don't know.")
    turn = company.db.value("SELECT trace_id FROM turns WHERE tenant = ?", company.tenant)

    page = visit("sunqi", f"/console/#/audit/{turn}")
    page.get_by_text("What the model wrote").first.click()

    expect(page.locator("details[open]")).to_contain_text("You spent <b>77,123.45</b> CNY.")
