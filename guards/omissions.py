"""Finds the results of which the model saw only a part, so that the user can be told."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from handrail.guards.evidence import Evidence
from handrail.guards.verdict import Figure, Omission


def omissions(evidence: Evidence, figures: Sequence[Figure]) -> tuple[Omission, ...]:
    """Those of the present turn, but for a list whose full length the answer already gives."""
    stated = {figure.text.replace(",", "") for figure in figures}
    found = (
        omission
        for source in evidence.sources[evidence.turn_start :]
        if source.arguments is not None
        for omission in _omissions_in(source.text)
    )
    return tuple(each for each in dict.fromkeys(found) if str(each.total) not in stated)


def _omissions_in(result: str) -> Iterator[Omission]:
    """A result says that it is partial with `total_count` beside a list, or with `left_out`."""
    try:
        envelope: Any = (
            json.loads(result) if "total_count" in result or "left_out" in result else {}
        )
        data, left_out = envelope.get("data", envelope), envelope.get("left_out")
    except (ValueError, RecursionError, AttributeError):
        return
    if isinstance(data, dict) and isinstance(total := data.get("total_count"), int):
        shown = max((len(each) for each in data.values() if isinstance(each, list)), default=total)
        if shown < total:
            yield Omission(shown, total)
            return
    cuts = [cut for cut in left_out if isinstance(cut, dict)] if isinstance(left_out, list) else []
    counts = [(cut.get("shown"), cut.get("total_count")) for cut in cuts]
    lists = (Omission(*pair) for pair in counts if all(isinstance(n, int) for n in pair))
    if left_out:
        yield next(lists, Omission())
