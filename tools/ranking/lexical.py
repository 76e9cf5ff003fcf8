"""BM25, in plain Python, so that a small agent needs neither numpy nor a download."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import log

_SATURATION = 1.5
_LENGTH_PENALTY = 0.75


class Bm25:
    def __init__(self, documents: Sequence[Mapping[str, float]]) -> None:
        """Each document is the count of its terms."""
        self._size = len(documents)
        lengths = [sum(counts.values()) for counts in documents]
        spread = Counter(term for counts in documents for term in counts)
        mean_length = sum(lengths) / self._size if spread else 1
        self._postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, (counts, length) in enumerate(zip(documents, lengths, strict=True)):
            damping = _SATURATION * (1 + _LENGTH_PENALTY * (length / mean_length - 1))
            for term, count in counts.items():
                rarity = log((self._size + 1) / (spread[term] + 0.5))
                self._postings[term].append((index, rarity * count / (count + damping)))

    def scores(self, terms: Iterable[str]) -> list[float]:
        scores = [0.0] * self._size
        for term in dict.fromkeys(terms):
            for index, weight in self._postings.get(term, ()):
                scores[index] += weight
        return scores
