import asyncio
import functools
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, Field, Json, SecretStr

from handrail import Agent, Param, Preview, SetupError, ToolContext, tool
from handrail.tools.definition import InvalidArguments
from support.shop import DESCRIBED

Sku = Annotated[str, Param("An item's code, not its name.", identifier=True)]


def reserve(
    context: ToolContext,
    sku: Sku,
    units: Annotated[int, Field(ge=1), "How many."] = 1,
    until: Annotated[date | None, "The last day."] = None,
    speed: Annotated[Literal["slow", "fast"], "How it ships."] = "slow",
    also: list[Sku] | None = None,
):
    return {"user": context.user_id, "sku": sku, "days": until and until.day}


def preview(sku):
    return Preview(f"Reserve {sku}")


def test_the_schema_comes_from_the_hints_and_holds_no_context():
    made = tool(**DESCRIBED)(reserve)
    sku = {"type": "string", "description": "An item's code, not its name."}
    assert made.wire["function"] == {
        "name": "reserve",
        "description": "Use when: Asked.\nNot when: Not asked.\nReturns: It.\nRequires: None.",
        "parameters": {
            "type": "object",
            "required": ["sku"],
            "properties": {
                "sku": sku,
                "units": {
                    "type": "integer",
                    "minimum": 1,
                    "default": 1,
                    "description": "How many.",
                },
                "until": {"type": "string", "format": "date", "description": "The last day."},
                "speed": {
                    "type": "string",
                    "enum": ["slow", "fast"],
                    "default": "slow",
                    "description": "How it ships.",
                },
                "also": {**sku, "type": "array", "items": {"type": "string"}},
            },
        },
    }
    assert made.identifiers == ("sku", "also")


def test_calls_that_mean_the_same_look_the_same():
    made = tool(**DESCRIBED)(reserve)
    assert made.normalise({"sku": 10248, "units": None}) == made.normalise(
        {"sku": " 10248 ", "units": "1", "speed": "slow"}
    )


class Card(BaseModel):
    holder: str = Field("", serialization_alias="name")
    pin: str = Field("", exclude=True)


@pytest.mark.parametrize(
    ("hint", "given", "received"),
    [
        (Annotated[int, AfterValidator(lambda yuan: yuan * 100)], 5, 500),
        (SecretStr, "hunter2", SecretStr("hunter2")),
        (Json[list[int]], "[1]", [1]),
        (Card, {"holder": "Amy", "pin": "12"}, Card(holder="Amy", pin="12")),
    ],
)
async def test_a_write_gets_its_value_converted_once_and_whole(open_office, hint, given, received):
    got = []

    @tool(**DESCRIBED, write=True)
    def pay(value: hint):
        got.append(value)

    office = await open_office(Agent(name="till", tools=[pay]))
    await office.approve((await office.app.request("pay", {"value": given}, user="zhangsan"))["id"])
    assert got == [received]


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({}, "sku: Field required"),
        ({"sku": None}, "sku: Input should be a valid string"),
        ({"sku": "K", "units": 0}, "units: Input should be greater than or equal to 1"),
        ({"sku": "K", "until": "hunter2"}, "until: Input should be a valid date"),
        ({"sku": "K", "context": "hunter2"}, "context: Extra inputs are not permitted"),
    ],
)
def test_a_bad_call_is_told_its_fault_without_its_value(arguments, fault):
    with pytest.raises(InvalidArguments, match=fault) as raised:
        tool(**DESCRIBED)(reserve).normalise(arguments)
    assert "hunter2" not in str(raised.value)


async def test_sync_async_and_decorated_tools_get_typed_values_and_the_caller(open_office):
    def logged(function):
        return functools.wraps(function)(lambda **arguments: function(**arguments))

    @tool(**DESCRIBED)
    @logged
    async def halve(schema: Annotated[Decimal, "An amount."]):
        await asyncio.sleep(0)
        return schema / 2

    renamed = tool(**DESCRIBED, name="hold")(reserve)
    office = await open_office(Agent(name="a", tools=[renamed, halve]))
    held = await office.call("hold", user="lisi", sku="K", until="2026-03-09")
    assert held["data"] == {"user": "lisi", "sku": "K", "days": 9}
    assert (await office.call("halve", schema="0.30"))["data"] == "0.15"


@pytest.mark.parametrize(
    "sign",
    [
        {"write": True},
        {"identity": ["sku"]},
        {"done_words": ["reserved"]},
        {"transactional": True},
        {"reconcile": lambda: True},
    ],
)
def test_any_sign_of_a_write_makes_one(sign):
    assert tool(reserve, **DESCRIBED, **sign).preview(sku="K").facts == {"sku": "K"}
    assert tool(**DESCRIBED, **sign, preview=preview)(reserve).is_write


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"name": "预订"}, "a name is 1 to 64 ASCII"),
        ({"use_when": "x" * 1024}, "over 1024 characters"),
        ({"use_when": " "}, "it needs a docstring or use_when"),
        ({"returns": ["it"]}, "returns takes a string"),
        ({"aproval": True}, "there is no option aproval"),
        ({"roles": "manager"}, "roles takes a list"),
        ({"timeout": 0}, "timeout is a number of seconds"),
        ({"progress": {"en": "Holding {item}"}}, "braces in progress"),
        ({"examples": ["Hold K"]}, "examples maps each question"),
        ({"examples": {"Hold K": "K"}}, "needs its arguments by name"),
        ({"examples": {"Hold K": {"item": "K"}}}, "the example 'Hold K' is invalid"),
        ({"preview": "Reserve it"}, "preview takes a function"),
        ({"preview": lambda item: None}, "its preview takes item, which is not one of"),
        ({"preview": preview, "reconcile": lambda key: None}, "its reconcile takes key"),
        ({"preview": preview, "identity": ["item"]}, "identity names item"),
        ({"preview": preview, "transactional": True, "reconcile": preview}, "never unknown"),
    ],
)
def test_a_faulty_option_is_refused(options, refusal):
    with pytest.raises(SetupError, match=refusal):
        tool(**{**DESCRIBED, **options})(reserve)


def test_optional_lists_of_models_may_nest():
    class Tax(BaseModel):
        rate: int | None = None

    class Line(BaseModel):
        taxes: list[Tax] | None = None

    @tool(**DESCRIBED)
    def order(lines: list[Line] | None = None): ...

    taxes = order.properties["lines"]["items"]["properties"]["taxes"]
    assert taxes["items"]["properties"] == {"rate": {"type": "integer"}}


class Tree(BaseModel):
    branches: list["Tree"]


def unhinted(sku): ...
def variadic(**skus: Sku): ...
def unreadable(sku: "Missing"): ...  # noqa: F821
def unsendable(lock: Annotated[asyncio.Lock, "A lock."]): ...
def endless(tree: Annotated[Tree, "A tree."]): ...


@pytest.mark.parametrize(
    ("function", "refusal"),
    [
        (unhinted, "parameter sku needs a name and a type hint"),
        (variadic, "parameter skus needs a name and a type hint"),
        (unreadable, "a type hint can't be read"),
        (unsendable, "type can't be sent as JSON"),
        (endless, "Tree holds itself"),
    ],
)
def test_a_faulty_parameter_is_refused(function, refusal):
    with pytest.raises(SetupError, match=f"Tool {function.__name__}: .*{refusal}"):
        tool(**DESCRIBED)(function)
