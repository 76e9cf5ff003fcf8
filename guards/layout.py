"""Cuts an answer into passages: sentences, list items and table rows."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from handrail.guards.figures.text import fold

_ITEM = re.compile(r"[ \t]*(?:[-*+•·–][ \t]|[•·]|\*{0,2}\d\d?(?:[.)]\*{0,2}[ \t]|、))")
_HEADING = re.compile(r"\s*(?:#{1,6} .*|\*\*[^*]+\*\*:?|.*:\**)\s*")
_SENTENCE_END = re.compile(
    r"(?:。|[!?](?<![\x00-\x7f].)|[!?](?=[^\x00-\x7f]))[”」)*]*+|[.!?][\"”')*]*+(?=\s)"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:(?<![/°\d])(?<!\d )[a-z]|no|mrs?|ms|dr|st|ave|vs|approx"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)|(?:^|[:;] )\W*\d\d?)$"
)
_CLAUSE_BREAK = re.compile(
    r"[;，|。]|,(?!\d{3})|\. |\b(?:and|but|while|whereas|or|with|so)\b|但|而|和"
)
_CLAUSE_REACH = 120
_WIDEST_ROW = 2000

Range = tuple[int, int]


class Form(Enum):
    SENTENCE = auto()
    ITEM = auto()
    ROW = auto()


@dataclass(eq=False)
class Passage:
    start: int
    end: int
    form: Form
    leader: "Passage | None"
    """The passage that it goes on from: the sentence before, a heading, or a table's header."""
    indent: int = -1
    labels: frozenset[str] = frozenset()
    """Of an item such as "- Price: 5": its label, and those of the items that it goes on from."""
    complete: bool = True
    """Whether text that is added to the answer can't be part of it."""

    def leaders(self, most: int) -> list["Passage"]:
        """The passages that it goes on from, nearest first. A table's row stands by itself."""
        leader = self.leader if most and self.form is not Form.ROW else None
        return [leader, *leader.leaders(most - 1)] if leader else []


def passages(answer: str) -> list[Passage]:
    """The sentences, list items and table rows of an answer. Each is `answer[start:end]`."""
    return passages_in(fold(answer))


def passages_in(folded: str) -> list[Passage]:
    passages: list[Passage] = []
    parents: list[Passage] = []  # the heading and the items that the next item may stand under
    after_gap = False
    for line in re.finditer(r"^.*$", folded, re.MULTILINE):
        text, last = line[0], passages[-1] if passages else None
        if not text.strip():
            after_gap = True
            continue
        if text.lstrip().startswith("|"):
            header = last.leader or last if last and last.form is Form.ROW else None
            passages.append(Passage(*line.span(), Form.ROW, None if after_gap else header))
        elif marker := _ITEM.match(text):
            passages.append(_item(line, marker.end(), parents, after_gap=after_gap))
        else:
            goes_on = last and last.form is Form.SENTENCE and not after_gap
            passages += _sentences(line, last if goes_on and not _HEADING.fullmatch(text) else None)
            parents = [passages[-1]]
        if line.end() == len(folded) and passages[-1].form is not Form.SENTENCE:
            passages[-1].complete = False
        after_gap = False
    return passages


def _item(line: re.Match[str], marker: int, parents: list[Passage], *, after_gap: bool) -> Passage:
    """An item goes on from its parent, or from "- Order: SO1" if it is "- Amount: 5"."""
    text, sibling = line[0], None
    indent = 2 * (len(text) - len(text.lstrip())) + (not text[:marker].strip(" \t*")[:1].isdigit())
    while parents and parents[-1].indent >= indent:
        sibling = parents.pop()
    item = Passage(*line.span(), Form.ITEM, parents[-1] if parents else None, indent)
    label, colon, _ = text[marker : marker + 32].partition(":")
    if colon and not any(map(str.isdigit, label)):
        item.labels = frozenset([label.strip(" *")])
        if sibling and sibling.labels and not after_gap and sibling.labels.isdisjoint(item.labels):
            item.leader = sibling
            item.labels |= sibling.labels if len(sibling.labels) < 30 else frozenset()
    parents.append(item)
    return item


def _sentences(line: re.Match[str], leader: Passage | None) -> list[Passage]:
    text, start, sentences = line.string, line.start(), []
    for stop in _SENTENCE_END.finditer(text, start, line.end()):
        lead = text[max(start, stop.start() - 12) : stop.start()]
        if stop[0][0] != "." or not _ABBREVIATION.search(lead):
            sentences.append(leader := Passage(start, stop.end(), Form.SENTENCE, leader))
            start = stop.end()
    if text[start : line.end()].strip():
        complete = line.end() < len(text)
        sentences.append(Passage(start, line.end(), Form.SENTENCE, leader, complete=complete))
    return sentences


def clause_around(folded: str, passage: Passage, start: int, end: int) -> Range:
    """Where the clause, or the table cell, that holds `folded[start:end]` begins and ends."""
    left, right = max(passage.start, start - _CLAUSE_REACH), min(passage.end, end + _CLAUSE_REACH)
    for found in _CLAUSE_BREAK.finditer(folded, left, start):
        left = found.end()
    following = _CLAUSE_BREAK.search(folded, end, right)
    return left, following.start() if following else right


def titles_over(folded: str, row: Passage, place: int) -> tuple[Range, ...]:
    """For a place in a table: where its column's header stands, and then its row's label."""
    if row.form is not Form.ROW or row.leader is None:
        return ()
    column = folded.count("|", row.start, min(place, row.start + _WIDEST_ROW))
    header = _cell(folded, row.leader, column)
    return (header, _cell(folded, row, 1)) if column > 1 else (header,)


def _cell(folded: str, row: Passage, column: int) -> Range:
    cells = folded[row.start : min(row.end, row.start + _WIDEST_ROW)].split("|")
    start = row.start + sum(len(cell) + 1 for cell in cells[:column])
    return start, start + len("".join(cells[column : column + 1]))
