"""Who approves depends on the preview's facts."""

import pytest
import yaml

from handrail import Conflict, NotAllowed, SetupError
from support.model import ORDER, SECOND, cancel


def set_policy(office, **policy):
    written = yaml.safe_dump({"desk": {"cancel_order": policy}})
    (office.workspace.home / "policy.yaml").write_text(written)


async def test_a_small_refund_is_let_through_and_a_large_one_is_not(office):
    set_policy(office, rules=[{"under": {"refund": 300}, "approval": "none"}])
    office.model.will([cancel(), cancel(SECOND)], "Noted.")

    turn = await office.ask(f"Cancel {ORDER} and {SECOND}")

    assert (office.refunds(), turn.status) == ([ORDER], "paused")
    assert "Policy needed no approval" in turn.answer


@pytest.mark.parametrize(
    "condition", [{"under": {"refnd": 300}}, {"under": {"owner": 1}}, {"when": {"currency": "USD"}}]
)
async def test_a_rule_that_does_not_match_waives_nothing(office, condition):
    set_policy(office, rules=[{**condition, "approval": "none"}])

    await office.request_cancel()

    assert office.states() == ["pending"]


async def test_the_requester_confirms_with_a_plain_resume(office):
    set_policy(office, rules=[{"approval": "requester"}])
    request = await office.request_cancel()

    with pytest.raises(NotAllowed):
        await office.approve(request)
    await office.decide({"type": "approve"}, user="zhangsan")

    assert office.refunds() == [ORDER]


async def test_two_people_means_two_different_people(office):
    set_policy(office, rules=[{"people": 2}])
    request = await office.request_cancel()

    assert (await office.approve(request)).status == "paused"
    with pytest.raises(Conflict, match="another person"):
        await office.approve(request)
    assert office.refunds() == []

    await office.approve(request, user="zhaoliu")
    assert office.audit()[0]["approved_by"] == "wangwu, zhaoliu"


async def test_an_edit_voids_earlier_votes_and_decisions_still_on_their_way(office):
    set_policy(office, rules=[{"people": 2}])
    old = await office.request_cancel()
    await office.approve(old)

    edited = await office.app.edit(old, user="zhaoliu", args={"order_no": SECOND})
    new = edited.approvals[0]["id"]
    with pytest.raises(Conflict, match="has been edited"):
        await office.approve(old)
    pause = await office.decide({"type": "approve"})
    assert (office.refunds(), pause["action_requests"][0]["id"]) == ([], new)

    await office.approve(new)
    assert office.refunds() == [SECOND]


async def test_an_edit_above_the_editors_authority_waits_for_the_higher_role(office):
    set_policy(office, rules=[{"under": {"refund": 300}}, {"role": "finance"}])
    request = await office.request_cancel()

    turn = await office.app.edit(request, user="wangwu", args={"order_no": SECOND})
    assert (turn.status, await office.app.pending(user="wangwu")) == ("paused", [])

    await office.approve(turn.approvals[0]["id"], user="zhaoliu")
    assert office.refunds() == [SECOND]


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ("desk: {cancel_ordr: {}}", "cancel_ordr"),
        ("cancel_order: {rules: [{people: 2}]}", "under its agent"),
        ("desk: {cancel_order: {rules: [{peple: 2}]}}", "peple"),
        ("desk: {cancel_order: {escalate_to: a, escalate_after_hours: 30}}", "before the deadline"),
        ("desk: [", "must map"),
    ],
)
async def test_a_faulty_policy_file_is_refused_rather_than_ignored(office, written, fault):
    path = office.workspace.home / "policy.yaml"
    path.write_text(written)

    with pytest.raises(SetupError, match=fault):
        await office.ask("Hello")
    path.unlink()
