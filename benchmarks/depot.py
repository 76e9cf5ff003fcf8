"""The agent that interfaces.py times. Its tools do next to nothing, so the time is Handrail's."""

from handrail import Agent, Done, Preview, Reversal, tool


def parts(count: int) -> list[dict[str, object]]:
    return [
        {"part_no": f"P{7000 + n}", "stock": 11 + 3 * n, "price": f"{20 + 7 * n}.45"}
        for n in range(count)
    ]


@tool
def list_parts(count: int) -> object:
    """List the first parts, with their stock and price."""
    return parts(count)


def _described(part_no: str, text: str) -> Preview:
    before = text.replace("brass", "steel")
    return Preview(f"Describe {part_no}", changes={"text": (before, text)})


@tool(preview=_described)
def describe(part_no: str, text: str) -> None:
    """Replace a part's description."""


def _reversed(done: Done) -> Reversal:
    return Reversal({**done.args, "amount": -done.args["amount"]}, expects={})


def restock(part_no: str, amount: int) -> None:
    """Add to a part's stock."""


POLICY = {
    "restock": {},
    "restock_confirmed": {"rules": [{"approval": "requester"}]},
    "restock_budgeted": {
        "rules": [{"approval": "none", "budget": [{"sum": "amount", "max": 10**12}]}]
    },
}
writes = [tool(name=name, write=True, undo=_reversed)(restock) for name in POLICY]
agent = Agent(name="depot", tools=[list_parts, describe, *writes], policy=POLICY)
