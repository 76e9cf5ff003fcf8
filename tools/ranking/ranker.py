"""One order from two kinds of evidence: shared words, and nearness in meaning."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from handrail.tools.ranking.entries import Embedder, Entry
from handrail.tools.ranking.lexical import Bm25
from handrail.tools.ranking.terms import terms


class Ranker:
    def __init__(
        self, entries: Sequence[Entry], embedder: Embedder | None = None, cache: Path | None = None
    ) -> None:
        self._keys = [entry.key for entry in entries]
        self._words = Bm25([Counter(terms(" ".join([e.text, *e.examples]))) for e in entries])
        self._embedder = embedder
        self._vectors = embedder.embed([e.text for e in entries]) if embedder and entries else None

    def rank(self, question: str) -> list[tuple[str, float]]:
        """Every key with its score, best first."""
        scores = self._words.scores(terms(question))
        if self._embedder and self._vectors is not None:
            nearness = self._vectors @ self._embedder.embed([question])[0]
            best = max(scores) or 1
            scores = [s / best + 4 * float(n) for s, n in zip(scores, nearness, strict=True)]
        return sorted(zip(self._keys, scores, strict=True), key=lambda pair: -pair[1])
