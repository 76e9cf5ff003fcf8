"""Proposes counts, of rows, writes or what the answer lists, and bears out round thresholds."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from operator import le

from handrail.guards.derived.scene import Scene
from handrail.guards.derived.scopes import NONE, Scope, columns_like, signs_of
from handrail.guards.derived.terms import Term, count_of
from handrail.guards.evidence import Progress
from handrail.guards.figures.readings import Quantity, Role
from handrail.guards.figures.text import has_word
from handrail.guards.layout import Form
from handrail.guards.verdict import Supported
from handrail.guards.vocabulary import STATUS_OF, statuses_in

_WHOLE_LIST = re.compile(r" ?(?:[a-z]+|[^\x00-\x7f]{1,4})(?: in total)?\*{0,2}[:.,，。]")
_PART_OF_LIST = re.compile(r"(?:其中有?|of (?:which|them|these),? |的订单有|\b(?:top|first) |前)$")
_PART = re.compile(r"\bof (?:\S+ ){0,2}\W*\d|\bacross\b|其中|\d ?\w中")
_OWN_LIST = re.compile(r"(?:\bhere are (?:the |your )?|\bthe following |以下|下列|如下)\**$")
_PARAGRAPH_END = re.compile(r"(?<![:*])\n\n(?![\s\d|*•-])")
_ALL = re.compile(r"\b(?:all|both|every|each)\b(?! (?:the )?other)|[都均]")
_SOME = re.compile(r"\b(?:only|others?|one|two|three|four|five)\b|[有中]|^\W*(?:[|-]|\d)")
_RULE = re.compile(r"\b(?:will|can|must|may|should|if)\b|[将会可须需]|如果")
_REACH = 2000
_MOST_ITEMS = 100


def counts(scene: Scene, said: Quantity, near: list[Scope]) -> Iterator[Term]:
    figure, answer = scene.figure, scene.answer
    if said.role not in (Role.COUNT, Role.PLAIN):
        return
    clause = answer.words(*figure.titles, figure.clause)
    if scene.is_contested and figure.paths:  # only "1 pending" can be a count after all
        clause = "".join(answer.folded[figure.end : figure.clause[1]].split()[:1])
    is_part = _PART.search(answer.words(figure.vicinity(80)))
    for rows, doubt, name in near:
        is_meant = name in clause if scene.is_contested and figure.paths else is_part or not doubt
        if name and is_meant:
            yield count_of(len(rows), name, rows[0][0].name)
    results, meant = answer.lookup.results, statuses_in(clause)
    # Records that were read one by one, and keys such as period1 to period3.
    read = {(s.index.root.label, f.wordings[0]) for s in results for f in s.index.statuses[:1]}
    keys = (key[:-1] for s in results for key in s.index.document.keys if key[-1:].isdigit())
    for word, times in Counter((*(word for _, word in read), *keys)).items():
        if has_word(clause, word.strip("_")) or STATUS_OF.get(word) in meant:
            yield count_of(times, word)
    if said.role is Role.PLAIN or scene.is_contested:
        return
    for total in (scene.supported[m] for m in scene.nearest if m.passage is figure.passage):
        if parts := re.fullmatch(r"[-\d.]+(?: \+ [-\d.]+)+", total.working or ""):
            yield count_of(parts[0].count("+") + 1, parts[0])  # "2 claims, ¥641 in all"
    if _OWN_LIST.search(answer.folded, max(0, figure.start - 20), figure.start):
        below = answer.passages_after(figure.start, _MOST_ITEMS)
        indents = [each.indent for each in takewhile(lambda each: each.form is Form.ITEM, below)]
        yield count_of(indents.count(indents[0]) if indents else 0, "items listed")
    done = (write.tool for write in scene.evidence.writes if write.progress is Progress.DONE)
    yield from (count_of(times, tool) for tool, times in Counter(done).items())
    listed = [m for m in answer.between(*_listing(scene), figure.end) if m in scene.supported]
    for members in (
        {each.text for each in listed if each.is_identifier},
        {each.text for each in listed if each.is_subject and not each.identified},
    ):
        yield count_of(len(members), ", ".join(sorted(members)))


def counts_a_list(scene: Scene) -> bool:
    """Whether its noun is the key of a list. "Items" may also mean their quantities."""
    keys = {f.key for s in scene.answer.lookup.results[:1] for f in s.index.document.lengths}
    return scene.label.counted in keys - {"", "items"}


def true_bound(scene: Scene, said: Quantity) -> Supported | None:
    """A round threshold of the model's own, as in "three are over 30 days", if rows bear it out."""
    figure, answer = scene.figure, scene.answer
    clause, signs = answer.words(figure.clause), signs_of(scene, figure)
    if not signs or len(said.value.normalize().as_tuple().digits) > 2 or _RULE.search(clause):
        return None
    is_gap = said.role is Role.PERCENT and le in signs  # "A and B are within 2%"
    span = figure.vicinity(80) if is_gap else figure.clause
    words = (m for m in answer.between(*span, figure.start) if m.is_subject or not m.readings)
    named = {fact.record for word in words for _, fact in word.hits if fact.record.parent}
    is_none, is_all = NONE.search(clause), named or _ALL.search(clause)
    if not (is_none or is_all or _SOME.search(answer.words(figure.vicinity(80)))):
        return None  # "Orders over $50 ship free" tells of a rule, and of no rows
    for name, cells in columns_like(scene, Quantity(said.value) if is_gap else said).items():
        values = [value for (_, record), value in cells if not named or record in named]
        if is_gap and any(values):
            values = [(max(values) - min(values)) / max(map(abs, values)) * 100]
        holds = (signs[0](value, said.value) != bool(is_none) for value in values)
        is_near = any(value / 3 <= said.value <= value * 3 or not said.value for value in values)
        if is_near and (all if is_all or is_none else any)(holds):
            return Supported(cells[0][0][0].name, working=f"bound({name})")
    return None


def _listing(scene: Scene) -> tuple[int, int]:
    """Where the members of "two paid orders: A and B" stand.

    A bare "two orders" speaks of all there are, however many it goes on to name.
    """
    folded, figure = scene.answer.folded, scene.figure
    part = _PART_OF_LIST.search(folded, max(0, figure.start - 12), figure.start)
    if _WHOLE_LIST.match(folded, figure.end) and not part:
        return 0, 0
    end = _PARAGRAPH_END.search(folded, figure.end, figure.end + _REACH)
    return figure.end, end.start() if end else figure.end + _REACH
