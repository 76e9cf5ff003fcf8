"""An answer that fails twice loses only its failing passages. On trial, it loses nothing."""

import pytest

from handrail.checkpoints import turns
from support.model import ORDER, SECOND, call

BOTH = [call("query_order", order_no=order) for order in (ORDER, SECOND)]
QUESTION = f"Tell me about {ORDER} and {SECOND}"
RIGHT = f"{ORDER} is ¥259.80."
HEADER = "| Order | Amount |\n|---|---|"
TABLE = f"{HEADER}\n| {ORDER} | ¥259.80 |"


@pytest.fixture(params=["whole", "streamed"])
def ask(request, office):
    async def ask_once(*replies, question=QUESTION):
        pieces = []
        office.model.will(*replies)
        listening = {"on_text": pieces.append} if request.param == "streamed" else {}
        turn = await office.ask(question, **listening)
        if listening and turn.status == "answered":
            assert "".join(pieces) == turn.answer
        assert "4,321" not in "".join(pieces) + repr((await office.state()).values)
        return turn

    return ask_once


def tickets(office):
    return office.db.value("SELECT COUNT(*) FROM handovers")


def events(office, turn):
    return turns.timeline(office.db, turn.trace_id)[0]["events"]


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        (f"{RIGHT} {SECOND} is ¥4,321. Anything else?", f"{RIGHT} […] Anything else?"),
        (f"{ORDER}是259.80元。{SECOND}是4,321元。", f"{ORDER}是259.80元。[…]"),
        (f"1. {SECOND}: ¥4,321\n2. {ORDER}: ¥259.80", f"1. […]\n2. {ORDER}: ¥259.80"),
        (f"{TABLE}\n| {SECOND} | ¥4,321 |\n\nOK?", f"{TABLE}\n| […] | |\n\nOK?"),
        (f"{RIGHT}\n\n| Order | Of ¥4,321 |\n|---|---|\n| {ORDER} | yes |", f"{RIGHT}\n\n[…]"),
    ],
)
async def test_only_the_failing_passage_is_left_out(office, ask, draft, shown):
    turn = await ask(BOTH, draft)

    answer, _, rest = turn.answer.partition("\n\n(I left out a part")
    assert (turn.status, turn.usage["rounds"], answer) == ("answered", 3, shown)
    assert "1299.00" in rest and tickets(office) == 0
    assert all(answer[f["start"] : f["end"]] == f["text"] for f in turn.figures) and turn.figures
    assert events(office, turn)[-1]["event"] == "left_out"
    assert (await office.state()).values["messages"][-1].response_metadata["handrail"]["left_out"]


async def test_a_misplaced_figure_is_replaced_by_the_records_own(ask):
    turn = await ask(BOTH, f"{RIGHT} {SECOND} is ¥259.80.")

    assert turn.answer.startswith(f"{RIGHT} […]")
    assert turn.answer.endswith(f"What I found:\n- {SECOND}: amount = 1299.00")


@pytest.mark.parametrize(("slip", "stands"), [("", True), (", or ¥4,321 if wrapped", False)])
async def test_a_total_goes_with_the_part_that_it_rested_on(ask, slip, stands):
    parts = f"2 gifts at ¥8.67 are ¥17.34, and 3 cards at ¥1.15 are ¥3.45{slip}."
    draft = f"{RIGHT} {parts} The total is ¥280.59. Delivery is ¥4,321."
    question = f"What do {ORDER}, 2 gifts at ¥8.67 and 3 cards at ¥1.15 cost?"

    turn = await ask(BOTH[:1], draft, question=question)

    assert turn.answer.startswith(RIGHT) and ("280.59" in turn.answer) is stands


async def test_of_a_long_list_the_row_that_was_left_out_is_shown(office, ask):
    dates = {"start_date": "2000-01-01", "end_date": "2999-01-01"}
    listed = await office.call("query_expense_records", user_id="zhangsan", **dates)
    rows = next(value for value in listed["data"].values() if isinstance(value, list))
    first, last = (next(iter(row.values())) for row in (rows[0], rows[-1]))
    draft = f"- {first}: ¥{rows[0]['amount']}\n- {last}: ¥4,321"

    turn = await ask(call("query_expense_records", user_id="zhangsan", **dates), draft)

    assert rows[-1]["amount"] in turn.answer.partition(last)[2]
    assert turn.answer.count(first) == 1


async def test_a_false_claim_is_left_out_and_called_one(ask):
    turn = await ask(BOTH, f"{RIGHT} I have cancelled it.")

    assert turn.answer.startswith(f"{RIGHT} […]") and "cancelled" not in turn.answer
    assert "a change that the records don't show" in turn.answer and "PAID" in turn.answer


@pytest.mark.parametrize(
    "draft",
    [
        "Sure! It costs ¥4,321. Anything else about the amount?",
        f"Your orders:\n\n{HEADER}\n| {ORDER} | ¥4,321 |",
        "好的。金额是4,321元。",
    ],
)
async def test_a_ticket_is_filed_when_nothing_useful_remains(office, ask, draft):
    turn = await ask(BOTH, draft)

    assert (turn.stop_reason, tickets(office)) == ("unsupported_figure", 1)


@pytest.mark.parametrize("again", ["", f"{TABLE}\n", f"Your orders:\n\n{TABLE}\n"])
async def test_a_streamed_table_goes_on_as_one_table_after_its_correction(office, again):
    row = f"| {SECOND} | ¥1,299.00 |"
    office.model.will(BOTH, f"Your orders:\n\n{TABLE}\n| {SECOND} | ¥4,321 |\n", again + row)

    turn = await office.ask(QUESTION, on_text=lambda _: None)

    assert turn.answer == f"Your orders:\n\n{TABLE}\n{row}"


async def test_with_no_round_left_for_a_correction_the_rest_still_stands(open_office):
    office = await open_office(max_rounds=2)
    office.model.will(BOTH, f"{RIGHT} {SECOND} is ¥4,321.")

    assert (await office.ask(QUESTION)).answer.startswith(f"{RIGHT} […]")


async def test_on_trial_a_wrong_answer_is_streamed_whole_and_recorded(open_office, caplog):
    office, pieces = await open_office(guards_trial=True), []
    draft = f"{SECOND} is ¥4,321. {RIGHT} Anything else?"
    office.model.will(BOTH, draft)

    turn = await office.ask(QUESTION, on_text=pieces.append)

    assert (turn.answer, turn.usage["rounds"]) == (draft, 2)
    assert len(pieces) > 1 and "".join(pieces) == draft
    assert "¥4,321" not in [figure["text"] for figure in turn.figures]
    recorded = events(office, turn)[-1]
    assert recorded["verdict"] == "trial_unsupported_figure" and "¥4,321" in recorded["detail"]
    assert [r.trace_id for r in caplog.records if r.msg == "guards_trial"] == [turn.trace_id]


async def test_on_trial_a_write_still_waits_and_its_receipt_is_still_told(open_office):
    office = await open_office(guards_trial=True)
    request = await office.request_cancel(then="Your order has been cancelled.")

    receipt = await office.app.reject(request, user="wangwu", reason="No")

    assert office.refunds() == [] and receipt.answer in str(await office.said())


@pytest.mark.parametrize("is_on", [False, True])
def test_doctor_says_when_the_guards_are_on_trial(command, monkeypatch, is_on):
    monkeypatch.setenv("HANDRAIL_GUARDS_TRIAL", str(is_on))

    assert ("on trial" in command.run("doctor", "--json")[1]) is is_on
