"""How much of a streamed answer may be shown."""

import json
from itertools import pairwise

import pytest

from handrail.guards import Evidence, Progress, Write, WriteTool, check, releasable

ORDERS = [
    {"order_no": "SO1", "amount": "1237.50", "status": "PAID", "on": "2026-09-27"},
    {"order_no": "SO2", "amount": "40.00", "status": "PAID"},
    {"order_no": "SO3", "amount": "7.00", "status": "PAID"},
]


def releases(answer):
    """What a client is sent when the answer arrives a character at a time."""
    evidence = Evidence(tools=[WriteTool("cancel_order")])
    evidence.add_result(json.dumps(ORDERS), "call")
    evidence.writes.append(Write("cancel_order", Progress.DONE, {"order_no": "SO1"}))
    ends = [releasable(answer[:length], evidence) for length in range(len(answer) + 1)]
    assert ends == sorted(ends)
    cuts = sorted(set(ends))
    pieces = [answer[start:end] for start, end in pairwise(cuts)]
    return pieces, check(answer, evidence).passed


@pytest.mark.parametrize(
    "pieces",
    [
        ["SO1 is ¥1,237.50.", " It is from Sept. 27.", " Thanks!", " Bye"],
        ["SO1 金额 1237.50 元。", "还有别的吗？", "再见"],
        ["Orders:", "\n1. SO1: ¥1,237.50. Paid.", "\n2. SO2: ¥40", "\n"],
        ["| Order | Amount |", "\n|---|---|", "\n| SO2 | 40.00 |", "\n| SO3 | 7.00 |"],
        ["Hello.", " The total is ¥47:\n- ¥40", "\n- ¥7", "\nBye."],
        ["I cancelled these:\n- SO1\n\nThat is all.", " Bye."],
    ],
)
def test_whole_passages_are_released_once_they_can_be_judged(pieces):
    assert releases("".join(pieces)) == (pieces[:-1], True)


@pytest.mark.parametrize(
    "rest",
    [
        " SO2 is ¥1,237.50. Bye. ",
        " SO1 is ¥1,237.55. Bye. ",
        " SO2 has shipped. Bye. ",
        " I cancelled these:\n- SO1\n- SO2\n\nThat is all. ",
    ],
)
def test_no_part_of_a_wrong_passage_or_of_what_follows_is_released(rest):
    assert releases(f"Hello. SO3 is ¥7.{rest}") == (["Hello.", " SO3 is ¥7."], False)
