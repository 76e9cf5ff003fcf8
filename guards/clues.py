"""Works out which record a mention is about.

Every other mention in its passage is a clue: an identifier, a name, a time of departure. A passage
with no subject takes one from the heading or sentence before it, or from the dialogue.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby

from handrail.guards.fields import speaks_of
from handrail.guards.figures.readings import Role
from handrail.guards.layout import Form, Passage, header_over
from handrail.guards.mentions import Mention, Reader

# Words that turn from the record in hand to some other.
_ANOTHER = re.compile(
    r"\b(?:(?:an)?others?|else|different|also|instead|new|alternative\w*|than|rest|second|third"
    r"|next(?! (?:\w+day|week|month))|or|previous|original|your current|tomorrow|yesterday"
    r"|(?:cheap|low|high|earli|lat|larg|small|bigg)er)\b"
    r"|另|其[他它余]|别的|还有|更|比(?!较)|第[二三]|换|或|还是|[明昨]天"
)
# Words that speak of several records at once, or pick one out of them.
_SEVERAL = re.compile(
    r"\b(?:both|all|rang\w+|between|up to|start\w* (?:at|from)|most|least"
    r"|(?:cheap|low|high|earli|lat|larg|small|bigg|near|clos|fast)est)\b"
    r"|最[贵便高低早晚近新]|分别|都(?=[是在])"
)
TURNS_AWAY = re.compile(f"{_ANOTHER.pattern}|{_SEVERAL.pattern}")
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
_PASSAGES_BACK = 8
_TEXTS_BACK = 6
_LONGEST_EARLIER_TEXT = 600  # a longer text is seldom about one record


class Clues:
    def __init__(self, reader: Reader, dialogue: Sequence[str]) -> None:
        self._reader, self._dialogue = reader, dialogue
        self.doubted: set[Mention] = set()
        """Mentions already objected to, which are no clue to anything."""

    def to(self, mention: Mention) -> Iterator[list[Mention]]:
        """Groups of clues to a mention's record, the surest first. None if it may be any record."""
        reader, passage = self._reader, self._reader.passage_at(mention.start)
        if header := header_over(reader.folded, passage, mention.start):
            yield [each for each in reader.between(*header) if each.is_subject]
        start, end = self._stretch(mention, passage)
        clause = reader.clause_at(mention.start, mention.end)
        refers_back = passage.form is Form.SENTENCE and self.refers_back(mention)
        mentions = reader.between(start, end, mention.start)
        peers = [each for each in mentions if each.key == mention.key]
        clues = [each for each in mentions if each not in peers and self._is_clue(each, passage)]
        if refers_back:  # "its address is A, and nearby is B" does not give B's address
            clues = [each for each in clues if not each.is_subject or each.start < clause[1]]
        subjects = [clue for clue in clues if clue.is_subject]
        last_named = max((each.end for each in subjects if each.start < clause[1]), default=start)
        if _SEVERAL.search(reader.folded, last_named, clause[1] if subjects else end):
            return
        is_subject = not reader.folded[clause[0] : mention.start].strip() and clause[0] > start
        if _EXCEPT.search(reader.folded, start, mention.start) or (
            is_subject
            and last_named < clause[0]
            and _HAS_OWN_VERB.match(reader.folded, mention.end)
        ):
            return
        records = max(map(_variety, by_field(clues)), default=1)
        if _variety(peers) > records:  # some value is of a record that it does not name
            return
        if records > 1:
            clues = [each for same in by_field(clues) if _variety(same) == records for each in same]
            yield _paired(mention, peers, clues, clause)
            return
        if not subjects and start == passage.start and (refers_back or passage.form is Form.ITEM):
            yield self._inherited(mention, passage, clues)
        yield clues

    def subjects_before(self, place: int) -> Iterator[list[Mention]]:
        """The identifiers and names that lead up to a place, passage by passage, nearest first."""
        passage = self._reader.passage_at(place)
        for mentions in chain([self._reader.between(passage.start, place)], self._earlier(passage)):
            yield [each for each in mentions if each.is_subject or each.is_identifier]

    def refers_back(self, mention: Mention) -> bool:
        """Whether a sentence is about "it", or opens with the field: "The price is 5"."""
        if mention.is_identifier and not mention.quantity:
            return True  # a phone number is always somebody's
        start = max(self._reader.passage_at(mention.start).start, mention.start - _REACH)
        lead = self._reader.folded[start : mention.start]
        opening = " ".join(lead.split()[:4]) if lead.isascii() else lead[:8]
        opens_with_field = any(speaks_of(opening, fact) for _, fact in mention.hits)
        return opens_with_field or bool(_POINTS_BACK.search(lead))

    def _stretch(self, mention: Mention, passage: Passage) -> tuple[int, int]:
        """The part of a passage that is about the same record as the mention."""
        folded = self._reader.folded
        start = max(passage.start, mention.start - _REACH)
        end = min(passage.end, mention.end + _REACH)
        turns = _SIDES_OF_CHANGE if CHANGE.search(folded, start, end) else _ANOTHER
        for turn in turns.finditer(folded, start, mention.start):
            start = turn.end()
        following = turns.search(folded, mention.end, end)
        return start, following.start() if following else end

    def _is_clue(self, mention: Mention, passage: Passage) -> bool:
        if mention in self.doubted or not mention.key:
            return False
        is_proper = self._reader.is_capitalised(mention)
        if mention.is_subject:  # a short title, such as "After", is also an everyday word
            return is_proper or len(mention.text) > 5 or bool(mention.readings)
        if mention.readings:  # a figure that the user gave, or a bare number, shows no record
            said = mention.quantity
            bare = said and said.role is not Role.MONEY and not mention.labelled
            return not bare and not any(source.index.is_prose for source, _ in mention.hits)
        return is_proper or passage.form is not Form.SENTENCE

    def _inherited(self, mention: Mention, passage: Passage, clues: list[Mention]) -> list[Mention]:
        """The clues with those of earlier passages, back to a subject or to another record."""
        for earlier in self._earlier(passage):
            if subjects := [each for each in earlier if each.is_subject]:
                return subjects + clues
            details = [each for each in earlier if self._is_clue(each, passage)]
            if {each.key for each in (*clues, mention)} & {each.key for each in details}:
                break
            clues = clues + details
        return clues

    def _earlier(self, passage: Passage) -> Iterator[list[Mention]]:
        """The mentions of each passage that this one goes on from, and last the dialogue's."""
        reader = self._reader
        for _ in range(_PASSAGES_BACK):
            if passage.leader is None or passage.form is Form.ROW:
                break
            passage = passage.leader
            mentions = reader.between(passage.start, passage.end)
            named = [each for each in mentions if each.is_subject] or mentions[:1]
            start = max(passage.start, passage.end - _REACH)
            if TURNS_AWAY.search(reader.folded, named[-1].end if named else start, passage.end):
                return
            yield mentions
            if TURNS_AWAY.search(reader.folded, start, passage.end):
                return
        if passage is reader.passages[0]:
            yield self._topic

    @cached_property
    def _topic(self) -> list[Mention]:
        """What the dialogue last named, unless it has since turned to something else."""
        for text in reversed(self._dialogue[-_TEXTS_BACK:]):
            if len(text) > _LONGEST_EARLIER_TEXT:
                break
            earlier = Reader(text, self._reader.lookup)
            subjects = [each for each in earlier.mentions if each.is_subject or each.is_identifier]
            if TURNS_AWAY.search(earlier.folded, subjects[-1].end if subjects else 0):
                break
            if subjects:
                return subjects
        return []


def by_field(mentions: list[Mention]) -> list[list[Mention]]:
    ordered = sorted(mentions, key=lambda mention: mention.key)
    return [list(group) for _, group in groupby(ordered, key=lambda mention: mention.key)]


def _variety(mentions: list[Mention]) -> int:
    return len({mention.readings or mention.text for mention in mentions})


def _paired(
    mention: Mention, peers: list[Mention], clues: list[Mention], clause: tuple[int, int]
) -> list[Mention]:
    """Of "A costs 1, B costs 2" or "1 for A, 2 for B", the clues that go with one value."""
    ordered = sorted({mention, *peers, *clues}, key=lambda each: each.start)
    runs = [list(run) for _, run in groupby(ordered, key=lambda each: each in clues)]
    place = next(at for at, run in enumerate(runs) if mention in run)
    follows = ordered[0] not in clues and place + 1 < len(runs)
    partners = runs[place + 1 if follows else place - 1]
    return [clue for clue in clues if clue in partners or clause[0] <= clue.start < clause[1]]
