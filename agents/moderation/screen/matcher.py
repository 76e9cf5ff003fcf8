"""Find the rules' hits: all words in one Aho-Corasick pass, all patterns in one RE2 pass."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from ahocorasick_rs import AhoCorasick

from handrail import SetupError
from handrail.agents.moderation.screen.boundaries import is_whole_word
from handrail.agents.moderation.screen.judgement import Hit, Scene
from handrail.agents.moderation.screen.normaliser import Normaliser, without_strays
from handrail.agents.moderation.screen.rulebook import Rulebook
from handrail.agents.moderation.screen.spelling import Speller

MAX_HITS_PER_RULE = 20

_EVERY_RULE = ""  # the owner of the phrases that are allowed everywhere
_NOT_ASCII = re.compile(r"(?<!\\)[^\x00-\x7f]")
_ESCAPE = re.compile(r"\\[pP]?.")
_WORD_EDGE = re.compile(r"^(?=[a-z0-9])|(?<=[a-z0-9])$")
_HOST = re.compile(r"[a-z0-9]\.[a-z]{2}")
_SYMBOLS = "$€£¥@#%+"
_SHORT_WORD = 6  # letters or digits; a longer word is itself even without its symbols
_PATTERN_MEMORY = 64 << 20

Span = tuple[int, int]


class _Owner(NamedTuple):
    """Whose phrase or pattern it is, and whether that rule allows it or looks for it."""

    rule_id: str
    allows: bool = False


Spans = defaultdict[_Owner, list[Span]]


class Matcher:
    def __init__(self, rulebook: Rulebook, normaliser: Normaliser) -> None:
        import re2  # it is in an extra

        self.rules = {rule.id: rule for rule in rulebook.rules}
        self._weights = {s: {r.id: r.weight_in(s) for r in rulebook.rules} for s in Scene}
        self._folded, self._compact = normaliser.folded, normaliser.compact
        self._options = re2.Options()
        self._options.log_errors = False
        self._options.case_sensitive = False
        self._options.max_mem = _PATTERN_MEMORY
        self._pattern_set: Any = re2.Set.SearchSet(self._options)
        self._patterns: list[tuple[Any, int, _Owner]] = []  # with the group that marks the hit

        phrases: dict[str, list[tuple[str, _Owner]]] = {}
        lists = {_Owner(_EVERY_RULE, allows=True): rulebook.allow}
        for rule in rulebook.rules:
            lists |= {_Owner(rule.id): rule.words, _Owner(rule.id, allows=True): rule.allow}
        for owner, words in lists.items():
            for word in dict.fromkeys(words):
                if not (folded := self._folded(word).strip()):
                    raise SetupError(f"Rule {owner.rule_id or 'allow'} has an empty phrase.")
                if _needs_its_symbols(folded, key := self._compact(folded)):
                    self._add_pattern(_WORD_EDGE.sub(r"\\b", re.escape(folded)), owner)
                else:
                    phrases.setdefault(key, []).append((folded, owner))
            for pattern in () if owner.allows else self.rules[owner.rule_id].patterns:
                self._add_pattern(pattern, owner)
        self._phrases = list(phrases.values())
        self._automaton = AhoCorasick(phrases, store_patterns=False)
        listed = {phrase for alike in self._phrases for phrase, owner in alike if not owner.allows}
        spelt = [_ESCAPE.sub(" ", p).lower() for rule in rulebook.rules for p in rule.patterns]
        self._speller = Speller([*listed, *(phrase.replace(" ", "") for phrase in listed), *spelt])
        try:
            self._pattern_set.Compile()
        except re2.error as error:
            raise SetupError("The rules' patterns are too large to run together.") from error

    def find(self, text: str, scene: Scene) -> tuple[Hit, ...]:
        """The hits that have weight in this scene, in the order of the text."""
        weights = self._weights[scene]
        found: Spans = defaultdict(list)
        # Every reading is as long as the folded text, so one way leads back from them all.
        folded = self._folded(text)
        respelt = self._speller.respelt(folded)
        for reading in dict.fromkeys([folded, respelt, without_strays(respelt)]):
            self._find_phrases(reading, weights, found)
        for reading in dict.fromkeys([folded, respelt]):
            self._find_patterns(reading, weights, found)
        if not found:
            return ()
        hits, original_span = [], self._folded.way_back(text)
        for (rule_id, allows), spans in found.items():
            if allows:
                continue
            allowing = [o for o in found if o.allows and o.rule_id in (rule_id, _EVERY_RULE)]
            if allowing:
                spans = _outside(spans, [span for owner in allowing for span in found[owner]])
            category, weight = self.rules[rule_id].category, weights[rule_id]
            for start, end in _merged([original_span(*span) for span in spans])[:MAX_HITS_PER_RULE]:
                hits.append(Hit(rule_id, category, start, end, text[start:end], weight))
        return tuple(sorted(hits, key=lambda hit: hit.start))

    def _find_phrases(self, text: str, weights: dict[str, int], found: Spans) -> None:
        matches = self._automaton.find_matches_as_indexes(self._compact(text), overlapping=True)
        if not matches:
            return
        original_span = self._compact.way_back(text)
        for index, first, last in matches:
            for phrase, owner in self._phrases[index]:
                if owner.allows or weights[owner.rule_id]:
                    start, end = original_span(first, last)
                    if owner.allows and _HOST.search(phrase) and text[start:end] not in phrase:
                        continue  # ex-ample.com is not example.com
                    if is_whole_word(phrase, text, start, end, self._folded):
                        found[owner].append((start, end))

    def _find_patterns(self, text: str, weights: dict[str, int], found: Spans) -> None:
        data = self._folded(text).encode()
        if not (indexes := self._pattern_set.Match(data)):
            return
        original_span = self._folded.way_back(text)
        for index in indexes:
            regex, group, owner = self._patterns[index]
            if owner.allows or weights[owner.rule_id]:
                found[owner] += [original_span(*span) for span in _matches(regex, group, data)]

    def _add_pattern(self, pattern: str, owner: _Owner) -> None:
        import re2

        faulty = f"Rule {owner.rule_id} has a pattern that"
        source = _NOT_ASCII.sub(lambda char: re.escape(self._folded(char[0])), pattern).encode()
        try:
            regex = re2.compile(source, self._options)
        except re2.error as error:
            problem = error.args[0].decode(errors="replace")
            raise SetupError(f"{faulty} RE2 refuses: {problem}") from error
        if regex.search(b""):
            raise SetupError(f"{faulty} matches an empty text: {pattern}")
        self._pattern_set.Add(source)
        self._patterns.append((regex, regex.groupindex.get(b"hit", 0), owner))


def _needs_its_symbols(word: str, compact: str) -> bool:
    """Symbols matter in some words: 🖕 is nothing else, and c++, 18+ and $hit change meaning."""
    if word[0] in _SYMBOLS or word[-1] in _SYMBOLS:
        return len(compact) <= _SHORT_WORD
    return len(compact) < 2 and compact != word


def _matches(regex: Any, group: int, data: bytes) -> Iterator[Span]:
    """RE2 counts in bytes, and these spans are in characters."""
    position = characters = 0
    while position < len(data) and (match := regex.search(data, position)):
        first, last = match.span(group)
        if first == last:
            first = last = max(match.end(), position + 1)
        start = characters + len(data[position:first].decode(errors="ignore"))
        characters = start + len(data[first:last].decode(errors="ignore"))
        if characters > start:
            yield start, characters
        position = last


def _outside(spans: list[Span], allowed: list[Span]) -> list[Span]:
    """The spans that no allowed phrase covers whole."""
    allowed.sort()
    starts = [start for start, _ in allowed]
    reach = [0, *accumulate((end for _, end in allowed), max)]
    return [(start, end) for start, end in spans if reach[bisect_right(starts, start)] < end]


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
