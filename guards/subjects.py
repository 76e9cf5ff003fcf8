"""Works out which records a mention is about.

An identifier, a name, a date, a time or a proper word in its passage is a clue. A passage with no
subject takes one from the heading or sentence before it, or from the dialogue.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from handrail.guards.fields import Label, speaks_of
from handrail.guards.layout import Form, Passage
from handrail.guards.lookup import MOST_HITS
from handrail.guards.mentions import Answer, Mention
from handrail.guards.records import Record
from handrail.guards.statements import Statement

# Words that bring in some other record. In "SO1 is your new order" or "its new price" they don't.
_ANOTHER = re.compile(
    r"(?<!is your )(?<!is the )(?<!is a )(?<!'s )(?<!its )"
    r"\b(?:(?:an)?others?|else|different|instead|new|alternative\w*|than|rest|second|third"
    r"|next(?! (?:\w+day|week|month))|or|previous|original|your current|also (?:found|have|an?)"
    r"|(?:(?<![a-z] )|(?<=but )|(?<=and ))(?:tomorrow|yesterday)"
    r"|(?:cheap|low|high|earli|lat|larg|small|bigg)er)\b"
    r"|[另换或]|其[他它余次]|别的|还[有是](?! ?$)|更(?!新)|比(?!较)|第[二三]|(?<![\w ])[明昨]天"
)
# Words that give a clause a subject of its own: several records, or one picked out of them.
_SEVERAL = re.compile(
    r"\b(?:both|all|rang\w+|between|up to|start\w* (?:at|from)|most|least"
    r"|(?:cheap|low|high|earli|lat|larg|small|bigg|near|clos|fast)est)\b"
    r"|最[贵便高低早晚近新]|分别|都(?=[是在])"
)
_TURNS_AWAY = re.compile(f"{_ANOTHER.pattern}|{_SEVERAL.pattern}")
CHANGE = re.compile(r"\b(?:chang|switch|exchang|replac|swap|upgrad|updat|modif|mov)\w*|→|->|[改换]")
_SIDES_OF_CHANGE = re.compile(rf"{_ANOTHER.pattern}|\b(?:to|for|with|into)\b|→|->|[为成]")
_POINTS_BACK = re.compile(
    r"\b(?:it|its|they|their|them|this(?! (?:week|month|year))|that|he|she|his|her)\b"
    r"|[它他她该这此其](?!个?[月周])"
)
# After "apart from SO1", and in "and 800 was approved", a figure is not the named record's.
_EXCEPT = re.compile(r"\b(?:apart from|besides|except|unlike|other than|compared)\b|除了?|相比")
_HAS_OWN_VERB = re.compile(r"\W* (?:was|were|is|are|has|have)\b")
_REACH = 400  # characters on each side of a mention
_MOST_STEPS_BACK = 8  # passages, or texts of the dialogue
_LONGEST_EARLIER_TEXT = 600  # a longer text is seldom about one record


class Place(NamedTuple):
    """What the answer says that a mention is of."""

    label: Label
    records: frozenset[Record] = frozenset()
    """It is of one of these. Empty if it may be of any."""
    beside: tuple[Mention, ...] = ()
    """The other values of the same field that are given for those records."""


class Subjects:
    def __init__(self, answer: Answer) -> None:
        self._answer = answer

    def place_of(self, label: Label) -> Place:
        for clues, beside in self._clues_to(label.mention):
            if records := self._fitting(clues, label):
                return Place(label, records, tuple(beside))
        return Place(label)

    def last_named(self, said: Statement, is_fit: Callable[[Record], bool]) -> list[Record]:
        """The fit records named before it: in its clause, or else its passage or an earlier one."""
        answer, passage = self._answer, said.word.passage
        own = (answer.between(at, said.word.start) for at in (said.clause[0], passage.start))
        for mentions in chain(own, self._earlier(passage)):
            named = [m for m in mentions if m.is_identifier] or mentions
            records = (fact.record for each in named if each.is_subject for fact in each.hits)
            fit = list(filter(is_fit, dict.fromkeys(records)))
            if fit or any(m.is_identifier and not m.paths for m in named):  # one was never read
                return fit
        return []

    def _earlier(self, passage: Passage) -> Iterator[list[Mention]]:
        """The mentions of each passage that this one goes on from, and last the dialogue's."""
        answer, has_topic = self._answer, passage.form is Form.SENTENCE or passage.labels
        leaders = passage.leaders(_MOST_STEPS_BACK)
        for leader in leaders:
            mentions = answer.between(leader.start, leader.end)
            named = [each for each in mentions if each.is_subject] or mentions[:1]
            start = max(leader.start, leader.end - _REACH)
            if _TURNS_AWAY.search(answer.folded, named[-1].end if named else start, leader.end):
                return
            yield mentions
            if _TURNS_AWAY.search(answer.folded, start, leader.end):
                return
        if has_topic and answer.passages[0] in (passage, *leaders):
            yield self._topic

    def _clues_to(self, mention: Mention) -> Iterator[tuple[list[Mention], list[Mention]]]:
        """Groups of clues, the surest first, each with the like values that it also covers."""
        answer, passage = self._answer, mention.passage
        for header in mention.titles[:1]:
            yield [each for each in answer.between(*header) if each.is_subject], []
        start, end = self._stretch(mention)
        refers_back = passage.form is Form.SENTENCE and self._refers_back(mention)
        near = answer.between(start, end, mention.start)
        peers = [each for each in near if each is mention or _are_alike(each, mention)]
        clues = [each for each in near if each not in peers and _is_clue(each)]
        if refers_back:  # "its address is A, and nearby is B" does not give B's address
            clues = [m for m in clues if not m.is_subject or m.start < mention.clause[1]]
        has_subject = any(clue.is_subject for clue in clues)
        has_turned = any(each.is_subject for each in answer.between(passage.start, start))
        if (has_turned and not has_subject) or self._has_own_subject(mention, clues, start):
            return
        own, beside = _paired(mention, peers, clues)
        goes_on = start == passage.start and (refers_back or passage.form is Form.ITEM)
        if goes_on and not has_subject:
            yield self._inherited(mention, own), beside
        yield own, beside

    def _stretch(self, mention: Mention) -> tuple[int, int]:
        """The part of a passage that is about the same record as the mention."""
        folded, (start, end) = self._answer.folded, mention.vicinity(_REACH)
        if mention.titles:
            return start, end
        opened, closed = folded.rfind("(", start, mention.start), folded.find(")", mention.end, end)
        is_aside = folded.rfind(")", start, mention.start) < opened and closed > 0
        if is_aside and any(each.is_subject for each in self._answer.between(start, opened)):
            end = closed  # a bracket is about what stands before it
        turns = _SIDES_OF_CHANGE if CHANGE.search(folded, start, end) else _ANOTHER
        start = max([start, *(turn.end() for turn in turns.finditer(folded, start, mention.start))])
        end = mention.end + len(folded[mention.end : end].partition(";")[0])
        following = turns.search(folded, mention.end, end)
        return start, following.start() if following else end

    def _refers_back(self, mention: Mention) -> bool:
        """Whether a sentence is about "it", or opens with the field: "The price is 5"."""
        lead = self._answer.folded[mention.vicinity(_REACH)[0] : mention.start]
        opening = " ".join(lead.split()[:4]) if lead.isascii() else lead[:8]
        is_somebodys = mention.is_identifier and not mention.quantity  # as a phone number is
        opens_with_field = any(speaks_of(opening, fact) for fact in mention.hits[:20])
        return is_somebodys or opens_with_field or bool(_POINTS_BACK.search(lead))

    def _has_own_subject(self, mention: Mention, clues: list[Mention], start: int) -> bool:
        """Whether a clause that names no record is about others than its neighbours do."""
        folded, (left, right) = self._answer.folded, mention.clause
        if _EXCEPT.search(folded, start, mention.start):
            return True
        if any(left <= clue.start < right for clue in clues):
            return False
        is_after_clue = any(clue.start < left for clue in clues)
        opens_clause = left > start and not folded[left : mention.start].strip()
        is_several = _SEVERAL.search(folded, max(start, left) if is_after_clue else start, right)
        return bool(is_several or (opens_clause and _HAS_OWN_VERB.match(folded, mention.end)))

    def _inherited(self, mention: Mention, clues: list[Mention]) -> list[Mention]:
        """The clues with those of earlier passages, back to a subject or to another record."""
        for earlier in self._earlier(mention.passage):
            subjects = [each for each in earlier if each.is_subject and _is_clue(each)]
            # "- Last name: Lee" is one part of a name, and the items above it have the rest.
            if subjects and (subjects[0].identified or len(subjects[0].passage.labels) < 2):
                return subjects + clues
            if any(_are_alike(one, other) for one in (*clues, mention) for other in earlier):
                break
            clues = clues + list(filter(_is_clue, earlier))
        return clues

    def _fitting(self, clues: list[Mention], label: Label) -> frozenset[Record]:
        """The records that fit the clues. An identifier needs no details, but a name may."""
        ids, names, details = kinds = [dict[str, set[Record]]() for _ in range(3)]
        for clue in clues:
            if 0 < len(rows := _rows_of(clue, label)) <= MOST_HITS:
                kind = ids if clue.identified else names if clue.is_subject else details
                kind.setdefault(clue.hits[0].key, set()).update(rows)
        by_id, by_name, by_detail = (sorted(kind.values(), key=len) for kind in kinds)
        fitting = frozenset[Record]()
        for rows in by_id + by_name or by_detail:  # where two clues disagree, either may be meant
            fitting = fitting & rows or fitting | rows
        for rows in by_detail if names and not ids else ():
            fitting = fitting & rows or fitting
        return fitting

    @cached_property
    def _topic(self) -> list[Mention]:
        """What the dialogue last named, unless it has since turned to something else."""
        for said in reversed(self._answer.evidence.dialogue[-_MOST_STEPS_BACK:]):
            if len(said.text) > _LONGEST_EARLIER_TEXT:
                break
            earlier = Answer(said.text, self._answer.evidence, self._answer.lookup)
            subjects = [each for each in earlier.mentions if each.is_subject or each.is_identifier]
            if _TURNS_AWAY.search(earlier.folded, subjects[-1].end if subjects else 0):
                break
            if subjects:
                return subjects
        return []


def _rows_of(clue: Mention, label: Label) -> set[Record]:
    """The records, in or around the clue's, that have a field for the labelled mention."""
    named, paths = {fact.record for fact in clue.hits if fact.path}, label.mention.paths
    kin = (each for one in named for each in (*one.family[: 2 * MOST_HITS], *one.lineage()))
    rows = {record for record in kin if not record.fields.keys().isdisjoint(paths)}
    return rows | {record for record in named - rows if len(named) < 12 and label.named_in(record)}


def _is_clue(mention: Mention) -> bool:
    if not mention.paths and not mention.identified:
        return False
    if mention.is_subject:  # a short title, such as "After", is also an everyday word
        return mention.is_proper or len(mention.text) > 3 or bool(mention.readings)
    if mention.readings:  # a date that the user gave may be of no record yet
        is_the_users = not mention.titles and any(fact.source.is_prose for fact in mention.hits)
        return not (mention.quantity or is_the_users)
    return mention.is_proper or mention.passage.form is not Form.SENTENCE


def _are_alike(one: Mention, other: Mention) -> bool:
    """Whether two mentions may be values of one field."""
    kinds = [type(each.readings[0]) if each.readings else None for each in (one, other)]
    return kinds[0] is kinds[1] and not one.paths.isdisjoint(other.paths)


def _paired(
    mention: Mention, peers: list[Mention], clues: list[Mention]
) -> tuple[list[Mention], list[Mention]]:
    """In "A costs 1, B costs 2" or "1 for A, 2 for B": a value's clues, and their other values."""
    rivals = [one for one in clues if any(o.text != one.text and _are_alike(one, o) for o in clues)]
    ordered = sorted({mention, *peers, *rivals}, key=lambda each: each.start)
    runs = [list(run) for _, run in groupby(ordered, key=lambda each: each in rivals)]
    at = next(at for at, run in enumerate(runs) if mention in run)
    beside = [each for each in runs[at] if each is not mention]
    if not rivals or len(ordered) == len(rivals) + 1:
        return clues, beside
    partners = runs[at + 1 if ordered[0] not in rivals and at + 1 < len(runs) else at - 1]
    left, right = mention.clause
    return [c for c in clues if c in partners or (left <= c.start < right and c in rivals)], beside
