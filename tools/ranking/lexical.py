"""BM25, in plain Python, so that a small agent needs neither numpy nor a download."""

from collections import defaultdict
from collections.abc import Sequence
from math import log

from handrail.tools.ranking.entries import Entry
from handrail.tools.ranking.terms import is_pair, terms

_SATURATION = 1.5
_LENGTH_PENALTY = 0.75
_DETAIL_WEIGHT = 0.5


class WordIndex:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._size = len(entries)
        counted = [_count(entry) for entry in entries]
        lengths = [sum(counts.values()) for counts in counted]
        mean_length = sum(lengths) / self._size if any(lengths) else 1
        self._postings: dict[str, dict[int, float]] = {}
        for index, (counts, length) in enumerate(zip(counted, lengths, strict=True)):
            damping = _SATURATION * (1 + _LENGTH_PENALTY * (length / mean_length - 1))
            for term, count in counts.items():
                self._postings.setdefault(term, {})[index] = count / (count + damping)

    def scores(self, question: str) -> list[float]:
        scores = [0.0] * self._size
        for term in dict.fromkeys(terms(question)):
            rarity = self._rarity(term)
            for index, weight in self._postings.get(term, {}).items():
                scores[index] += rarity * weight
        return scores

    def coverage(self, question: str) -> list[float]:
        """The share of the question that each entry holds, from 0 to 1. Rare words weigh most."""
        asked = dict.fromkeys(terms(question))
        # A pair that no entry holds is most likely no word, so its absence says nothing.
        weights = {t: self._rarity(t) for t in asked if t in self._postings or not is_pair(t)}
        whole = sum(weights.values())
        shares = [0.0] * self._size
        for term, weight in weights.items():
            for index in self._postings.get(term, ()):
                shares[index] += weight / whole
        # Lone characters meet by chance, so they count only beside a whole word.
        words = [term for term in asked if len(term) > 1] or asked
        holders = {index for word in words for index in self._postings.get(word, ())}
        return [share if index in holders else 0.0 for index, share in enumerate(shares)]

    def _rarity(self, term: str) -> float:
        holders = len(self._postings.get(term, ())) or 1
        return log((self._size + 1) / (holders + 0.5)) if self._size else 1


def _count(entry: Entry) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float)
    for term in terms("\n".join([entry.text, *entry.examples])):
        counts[term] += 1
    for term in terms(entry.details):
        counts[term] += _DETAIL_WEIGHT
    return counts
