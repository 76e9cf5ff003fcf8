import json
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from handrail import Agent, Param, tool
from support.model import call
from support.shop import DESCRIBED

OrderNo = Annotated[str, Param("An order's number.", identifier=True)]
Number = Annotated[int, Param("A line's number.", identifier=True)]


class Line(BaseModel):
    order_no: OrderNo = Field(alias="orderNo")
    note: str = ""
    units: Annotated[int, Param("How many.", figure=True)] = 1


@dataclass
class Parcel:
    orders: list[OrderNo] | None = None


class Entry(TypedDict):
    order_no: OrderNo


class Old(BaseModel):
    kind: Literal["old"]
    name: OrderNo


class New(BaseModel):
    kind: Literal["new"]
    name: str


Tagged = Annotated[Old | New, Field(discriminator="kind")]


def taking(hint):
    def ship(what: Annotated[hint, "What to ship."]):
        return "shipped"

    return tool(**DESCRIBED)(ship)


@pytest.mark.parametrize(
    ("hint", "value", "to_source"),
    [
        (list[Line], [{"orderNo": "A1", "note": "x"}, {"orderNo": "A2", "units": 3}], "A1 A2 3"),
        (Line | None, {"orderNo": "A1"}, "A1"),
        (Parcel, {"orders": ["A1", "A2"]}, "A1 A2"),
        (dict[str, Entry], {"first": {"order_no": "A1"}}, "A1"),
        (dict[OrderNo, int], {"A1": 2}, "A1"),
        (dict[Number, str], {"4": "x"}, "4"),
        (tuple[str, Line], ["x", {"orderNo": "A1"}], "A1"),
        (list[Tagged], [{"kind": "old", "name": "A1"}, {"kind": "new", "name": "x"}], "A1"),
    ],
)
def test_marks_count_at_any_depth_and_the_model_gets_a_whole_schema(hint, value, to_source):
    made = taking(hint)
    found = made.values_to_source(made.normalise({"what": value}))
    assert [text for _, _, text in found] == to_source.split()

    schema = json.dumps(made.parameters)
    assert "$defs" not in schema and "x-param" not in schema
    assert Draft202012Validator(made.parameters).is_valid({"what": value})


def test_a_nested_field_is_described_by_its_param():
    fields = taking(Line).properties["what"]["properties"]
    assert fields["orderNo"] == {"type": "string", "description": "An order's number."}


async def test_a_nested_identifier_that_nobody_gave_is_refused(open_office, model):
    office = await open_office(Agent(name="post", tools=[taking(list[Line])]))
    made_up, given = (call("ship", what=[{"orderNo": no}]) for no in ("SO7788", "SO1122"))
    model.will(made_up, given, "Noted.")
    await office.ask("Look at SO1122")

    refused, ran = model.results
    assert (refused["code"], ran["data"]) == (412, "shipped") and "what.orderNo" in refused["msg"]


@pytest.mark.parametrize("hint", [OrderNo, OrderNo | None])
def test_a_second_note_on_a_type_describes_it_and_keeps_the_flags_of_both(hint):
    @tool(**DESCRIBED)
    def ship(what: Annotated[hint, Param("The order to ship.", sensitive=True)]): ...

    assert ship.properties["what"]["description"] == "The order to ship."
    [(_, param, _)] = ship.values_to_source({"what": "SO1"})
    assert param.identifier and ship.private == ("what",)


def test_a_summary_leaves_out_an_argument_that_holds_a_sensitive_field():
    class Card(BaseModel):
        number: Annotated[str, Param("Its number.", sensitive=True)]

    @tool(write=True)
    def pay(cards: list[Card], amount: int):
        """Pay."""

    assert pay.preview(cards=[Card(number="4111")], amount=5).summary["en"] == "Run pay(amount=5)"
