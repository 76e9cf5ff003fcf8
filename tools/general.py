"""The tools that every agent gets: honest arithmetic, and a way to give up."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Annotated, Literal

from pydantic import Field

from handrail.storage import handovers
from handrail.tools.context import ToolContext
from handrail.tools.definition import Tool, tool
from handrail.tools.errors import BusinessError
from handrail.tools.intent import UNDO, WITHDRAW
from handrail.tools.parameters import Param

Operation = Literal[
    "add", "subtract", "multiply", "divide", "percent", "average", "days_between", "add_days"
]
Operand = Annotated[str, Field(pattern=r"^(-?\d{1,18}(\.\d{1,10})?|\d{4}-\d\d-\d\d)$")]


@tool(
    use_when="An answer needs a sum, difference, product, ratio, number of days or date.",
    not_when="A result already holds the figure.",
    returns="The exact result.",
    requires="Operands that a result or the user gave, or constants such as 100.",
    examples={
        "What is 120.50 plus 80?": {"operation": "add", "operands": ["120.50", "80"]},
        "What percent of 800 is 60?": {"operation": "percent", "operands": ["60", "800"]},
        "What is 45 times 12?": {"operation": "multiply", "operands": ["45", "12"]},
        "算一下 900 减 35 等于多少": {"operation": "subtract", "operands": ["900", "35"]},
    },
    group="general",
    progress={"en": "Calculating…", "zh": "正在计算…"},
)
def calculate(
    operation: Annotated[
        Operation,
        Param("percent is first / second; days_between, first to second; add_days, date and days."),
    ],
    operands: Annotated[
        list[Operand],
        Field(min_length=2, max_length=50),
        Param("Plain numbers, or YYYY-MM-DD dates; not expressions.", figure=True),
    ],
) -> dict[str, str]:
    if operation in ("divide", "percent", "days_between", "add_days") and len(operands) != 2:
        raise BusinessError(f"{operation} takes two operands.", "Call it with two.")
    try:
        if operation == "days_between":
            first, second = map(date.fromisoformat, operands)
            return {"result": str((second - first).days)}
        if operation == "add_days":
            return {"result": str(date.fromisoformat(operands[0]) + timedelta(int(operands[1])))}
        with localcontext(prec=1500):  # enough for the largest product to stay exact
            return {"result": _arithmetic(operation, [Decimal(operand) for operand in operands])}
    except (ValueError, ArithmeticError):
        raise BusinessError(
            f"These operands don't suit {operation}.",
            "Use real dates and whole days where they are meant, numbers otherwise, and "
            "don't divide by zero.",
        ) from None


def _arithmetic(operation: Operation, numbers: list[Decimal]) -> str:
    first, *rest = numbers
    match operation:
        case "add":
            return f"{sum(rest, first):f}"
        case "subtract":
            return f"{first - sum(rest):f}"
        case "multiply":
            return f"{math.prod(rest, start=first):f}"
        case "percent":
            return f"{_rounded(first * 100 / rest[0], 2)}%"
        case "average":
            return _rounded(sum(rest, first) / len(numbers), 6)
        case _:
            return _rounded(first / rest[0], 6)


def _rounded(number: Decimal, places: int) -> str:
    return f"{number.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP).normalize():f}"


@tool(
    use_when="You are unsure, results conflict, or the user needs a person or what no tool does.",
    not_when="A tool or a question to the user would settle it.",
    returns="A ticket for a person. It ends your turn.",
    requires="Nothing.",
    examples={
        "Let me talk to a human": {"reason": "user_asked", "summary": "The user wants a person."},
        "转人工客服": {"reason": "user_asked"},
    },
    group="general",
    progress={"en": "Handing over to a person…", "zh": "正在转人工…"},
)
def hand_over(
    context: ToolContext,
    reason: Annotated[
        Literal["unsure", "out_of_scope", "conflicting_results", "user_asked"], Param("Why.")
    ],
    summary: Annotated[str, Field(max_length=1000), Param("What the person needs to know.")] = "",
) -> dict[str, str]:
    ticket = handovers.file(
        context.db, context.caller, context.thread_id, context.trace_id, reason, summary
    )
    return {"ticket": ticket["number"]}


@tool(
    name=WITHDRAW,
    use_when="The user no longer wants a request that still waits.",
    not_when="It was carried out.",
    returns="Whether it is withdrawn.",
    requires="Its id.",
    group="general",
)
def withdraw(request: Annotated[str, "Such as A-…"]) -> str:
    return request  # it comes with any write tool, and the ledger answers it


@tool(
    name=UNDO,
    use_when="The user wants a request that was carried out to be reversed.",
    not_when="It still waits.",
    returns="A new request, which puts back the exact old values.",
    requires="Its id.",
    group="general",
)
def undo(request: Annotated[str, "Such as A-…"]) -> str:
    return request  # it comes with any tool that can be reversed, and the ledger answers it


UNDONE_WORDS = ("undone", "reverted", "reversed", "restored", "已恢复", "已还原", "已回滚")
LEDGER_TOOLS = {tool.name: tool for tool in (withdraw, undo)}


def with_ledger_tools(tools: Sequence[Tool]) -> list[Tool]:
    """The tools, plus `withdraw` if any is a write, and `undo` if any can be reversed."""
    writes, reverses = any(tool.is_write for tool in tools), any(tool.undo for tool in tools)
    return [*tools, *[withdraw] * writes, *[undo] * reverses]


GENERAL_TOOLS = (calculate, hand_over)
