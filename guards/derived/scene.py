"""A figure that is to be worked out, with the supported figures and the records around it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from handrail.guards.derived.terms import Term
from handrail.guards.evidence import Evidence
from handrail.guards.fields import Label
from handrail.guards.layout import Passage
from handrail.guards.mentions import Answer, Mention
from handrail.guards.records import Fact, Record
from handrail.guards.sources import Source
from handrail.guards.verdict import Supported

Row = tuple[Source, Record]


class Column(NamedTuple):
    fact: Fact
    """One of its cells."""
    total: Term
    parts: int
    is_object: bool
    """Whether it is no column of a list, but the members of one object."""


Sums = dict[object, list[Column]]

_FEW_WORDS = re.compile(r"(?:[^\w+×=]{0,5}\w{1,12}){0,4}")
_REACH = 2000  # characters on each side of a figure in which its parts are looked for
_MOST_MENTIONS, _MOST_RECORDS = 80, 12


@dataclass(frozen=True)
class Scene:
    figure: Mention
    label: Label
    answer: Answer
    evidence: Evidence
    supported: Mapping[Mention, Supported]
    is_contested: bool
    """Whether a record contradicts it, so that only the plainest workings can excuse it."""
    sums: Sums
    """The sums of each scope, which all the figures of an answer share."""

    @cached_property
    def words(self) -> str:
        """The words that may say how it was worked out."""
        figure = self.figure
        after = _FEW_WORDS.match(self.answer.folded, figure.end, figure.passage.end)
        close = figure.vicinity(120)[0], after.end() if after else figure.end
        return self.answer.words(*figure.titles, figure.clause if self.is_contested else close)

    @cached_property
    def nearest(self) -> list[Mention]:
        """The supported mentions around it: its own passage's first, and earlier before later."""
        at, passage = self.figure.start, self.figure.passage
        near = self.answer.between(at - _REACH, at + _REACH, at, _MOST_MENTIONS)
        return sorted(
            filter(self.supported.get, near),
            key=lambda m: (m.passage is not passage, max(at - m.start, 3 * (m.start - at))),
        )

    @cached_property
    def block(self) -> list[Passage]:
        """Its passage, and those that it goes on from."""
        block = [self.figure.passage]
        while (leader := block[-1].leader) and len(block) < 8:
            block.append(leader)
        return block

    @cached_property
    def subjects(self) -> list[Mention]:
        """The nearby identifiers and names, with those of its block first."""
        subjects = (each for each in self.nearest if each.is_subject)
        return sorted(subjects, key=lambda each: each.passage not in self.block)[:_MOST_RECORDS]

    @cached_property
    def records(self) -> dict[Row, int]:
        """The records of nearby names and figures, and the newest results, by how far off."""
        figures = [each for each in self.nearest if each.readings and each.paths]
        found: dict[Row, int] = {}
        for each in sorted((*self.subjects[:6], *figures[:3]), key=self.distance):
            for source, fact in each.hits[: 3 if each.is_subject else 1]:
                for up, record in enumerate(fact.record.lineage()):
                    found.setdefault((source, record), max(self.distance(each), min(up, 1)))
        for age, source in enumerate(self.answer.lookup.results[:_MOST_RECORDS]):
            is_fresh = age < (4 if source.place >= self.evidence.turn_start else 2)
            distance = 1 if is_fresh else 2 + age // 4
            row = source, source.index.root
            found[row] = min(distance, found.get(row, distance))
        return dict(sorted(found.items(), key=lambda pair: pair[1])[: 2 * _MOST_RECORDS])

    def distance(self, mention: Mention) -> int:
        return 0 if mention.passage is self.figure.passage else 2 - (mention.passage in self.block)
