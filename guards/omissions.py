"""Finds the results of which the model saw only a part, so that the user can be told."""

from collections.abc import Iterator, Sequence
from operator import lt

from handrail.guards.evidence import Evidence
from handrail.guards.records import Record
from handrail.guards.verdict import Figure, Omission


def omissions(evidence: Evidence, figures: Sequence[Figure]) -> Iterator[Omission]:
    """Those of the present turn, but for a list whose full length the answer already gives.

    A result says that it is partial with `total_count` beside a list, or with `left_out`.
    `has_more` counts only in a tool's newest result, as the next page may have been read since.
    """
    stated = {figure.text.replace(",", "") for figure in figures}
    newest = {source.tool: source.root for source in evidence.sources[evidence.turn_start :]}
    for root in (source.root for source in evidence.sources[evidence.turn_start :]):
        cuts = [row for rows in root.lists for row in rows if row.kind == "left_out"]
        counted = next(filter(None, map(_counted, (root, *cuts))), None)
        may_have_more = "has_more" in root.flags or _value(root, "has_more") == "unknown"
        is_cut = counted or cuts or _value(root, "left_out")
        is_partial = is_cut or (may_have_more and root in newest.values())
        if is_partial and not (counted and str(counted.total) in stated):
            yield counted or Omission()


def _counted(record: Record) -> Omission | None:
    lengths = (fact.value for fact in record.lengths if fact.field != "left_out")
    shown = _value(record, "shown_count") or _value(record, "shown")
    counts = shown or max(lengths, key=int, default=""), _value(record, "total_count")
    is_counted = all(each.isdecimal() and len(each) < 20 for each in counts)
    return Omission(*map(int, counts)) if is_counted and lt(*map(int, counts)) else None


def _value(record: Record, key: str) -> str:
    return fact.value if (fact := record.fields.get((key,))) else ""
