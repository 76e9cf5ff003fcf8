"""The forms in which models write replies and arguments, and in which users send messages."""

import json
from typing import Annotated

import pytest

from handrail import Agent, tool
from handrail.graph.model.exchange import Reply, Request
from handrail.graph.model.replies import read_stream, with_text_read
from handrail.tools.calls import CallFailed, parse_arguments
from support.model import ORDER, call, cancel

LOOK_UP = call("query_order", order_no=ORDER)


@tool(use_when="Asked.", not_when="Not asked.", returns="Stock.", requires="Nothing.")
def stock(skus: Annotated[list[str] | None, "Codes."] = None) -> dict:
    return {"asked": skus}


async def test_what_precedes_a_lone_think_tag_is_neither_shown_nor_run(open_office, both_ways):
    office = await open_office(**both_ways)
    office.model.will(f"Not <tool_call>{json.dumps(cancel())}</tool_call>\n</think>\n\nShall I?")

    assert (await office.ask(f"Could {ORDER} be cancelled?")).answer == "Shall I?"
    assert office.actions() == []


@pytest.mark.parametrize("written", [LOOK_UP, dict(reversed(LOOK_UP.items()))])
async def test_a_bare_object_as_the_whole_reply_is_a_call(office, written):
    office.model.will(json.dumps(written), "It is paid.")
    assert (await office.ask(f"Where is {ORDER}?")).answer == "It is paid."
    assert office.model.results[0]["data"]["status"] == "PAID"


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        (json.dumps(LOOK_UP), Request([])),
        (json.dumps(LOOK_UP), Request([], [stock], {"properties": {"name": {}}})),
        ('{"name": "Li Si", "team": "Sales"}', Request([], [stock])),
    ],
    ids=["no tools", "structured output", "no arguments"],
)
def test_other_objects_are_answers(text, asked):
    reply = with_text_read(Reply(text), asked)
    assert (reply.content, reply.calls) == (text, [])


def test_streamed_reasoning_is_joined_to_its_signature():
    kind = {"type": "reasoning.text", "index": 0}
    pieces = [{**kind, "text": "Let me "}, {**kind, "text": "see."}, {**kind, "signature": "s"}]
    choices = [{"delta": {"reasoning_details": [piece]}} for piece in pieces]
    reply = read_stream({"choices": [c]} for c in [*choices, {"finish_reason": "stop"}])
    assert reply.attached["reasoning_details"] == [
        {**kind, "text": "Let me see.", "signature": "s"}
    ]


@pytest.mark.parametrize(
    ("reply", "asked"),
    [
        (call("stock", skus='["A", "B"]'), ["A", "B"]),
        ({"name": "stock", "arguments": "null"}, None),
        ({"name": "stock", "arguments": json.dumps('{"skus": ["A"]}')}, ["A"]),
        ('<tool_call><function=stock><parameter=skus>["7"]</parameter></function>', ["7"]),
    ],
    ids=["list as text", "null", "encoded twice", "xml"],
)
async def test_arguments_written_as_text_reach_the_tool(open_office, reply, asked):
    office = await open_office(Agent(name="store", tools=[stock]))
    office.model.will(reply, "I have looked.")
    await office.ask("Look it up")
    assert office.model.results[0]["data"] == {"asked": asked}


ROW = {"type": "object", "properties": {"n": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("schema", "written", "read"),
    [
        ({"type": "integer"}, "5", 5),
        ({"type": "integer"}, "five", "five"),
        ({"type": "boolean"}, "False", False),
        ({"type": ["number", "null"]}, "null", None),
        ({"enum": [1, 2]}, "2", 2),
        ({"type": "string"}, "007", "007"),
        ({"type": "string"}, "[1]", "[1]"),
        ({"anyOf": [{"type": "number"}, {"type": "string"}]}, "1.10", "1.10"),
        ({}, "5", "5"),
        ({"type": "array", "items": ROW}, ['{"n": "1"}'], [{"n": 1}]),
        ({"type": "array", "items": True}, ["5"], ["5"]),
    ],
)
def test_text_is_decoded_only_where_the_schema_wants_none(schema, written, read):
    whole = {"type": "object", "properties": {"x": schema}}
    assert parse_arguments(json.dumps({"x": written}), whole) == {"x": read}


def test_an_amount_keeps_every_digit_where_its_schema_takes_text():
    either = {"anyOf": [{"type": "number"}, {"type": "string"}]}
    schema = {"properties": {"long": either, "short": either, "ratio": {"type": "number"}}}
    written = '{"long": 1.123456789012345678, "short": 19.90, "ratio": 0.10000000000000001}'
    read = {"long": "1.123456789012345678", "short": 19.9, "ratio": 0.1}
    assert parse_arguments(written, schema) == read


@pytest.mark.parametrize("written", ["[1e999]", "[NaN]", '["\\ud800"]', "[" * 30 + "]" * 30])
def test_decoded_text_is_held_to_the_rules_for_any_arguments(written):
    with pytest.raises(CallFailed):
        parse_arguments(json.dumps({"skus": written}), stock.parameters)


async def send(office, *blocks):
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    await office.graph.ainvoke({"messages": [{"role": "user", "content": blocks}]}, office.config())


async def test_a_messages_texts_stay_apart(office):
    await send(office, f"Status of {ORDER}", "2 minutes is all I have")
    assert office.model.requests[0]["messages"][-1]["content"].startswith(f"Status of {ORDER}\n\n2")
    assert await office.said() == ["Hello."]


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
        {"type": "file", "base64": "AAAA", "mime_type": "application/pdf"},
    ],
    ids=["image", "file"],
)
async def test_user_and_model_are_told_that_an_attachment_was_left_out(office, block):
    await send(office, "Is this receipt claimable?", block)

    notice, answer = await office.said()
    assert ("left out" in notice, answer) == (True, "Hello.")
    assert "left out" in office.model.heard and "AAAA" not in office.model.heard
    assert office.model.requests[0]["messages"][-1]["content"] == "Is this receipt claimable?"
