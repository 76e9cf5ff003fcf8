"""One order from two kinds of evidence: shared words, and nearness in meaning."""

import logging
import threading
import time
from collections.abc import Sequence
from math import sqrt
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.tools.ranking.entries import Embedder, EmbeddingFailed, Entry
from handrail.tools.ranking.lexical import WordIndex

if TYPE_CHECKING:
    from handrail.tools.ranking.vectors import Meaning, VectorIndex

log = logging.getLogger(__name__)

Ranking = list[tuple[str, float]]

MAX_QUESTION_CHARS = 4000
_WORD_WEIGHT = 0.3  # against 1 for meaning
_STANDS_OUT = 2.4  # a score, in standard deviations
_REST_SECONDS = 60  # so that an outage delays one turn a minute, not every turn


class Ranker:
    """Orders entries for a question. With an embedder it blocks, and its first call embeds them."""

    def __init__(
        self, entries: Sequence[Entry], embedder: Embedder | None = None, cache: Path | None = None
    ) -> None:
        self._entries = tuple(entries)
        self._embedder = embedder
        self._cache = cache
        self._words = WordIndex(entries)
        self._vectors: VectorIndex | None = None
        self._building = threading.Lock()
        self._resting_until = 0.0

    def rank(self, question: str) -> Ranking:
        """Every key with its score, best first. If the embedder fails, words alone decide."""
        question = _bounded(question)
        return self._order(question, self._meaning(question))

    def matches(self, question: str, patience: float | None = None) -> Ranking:
        """As `rank`, but only the entries that bear on the question, which may be none.

        After `patience` seconds words alone decide, and the embedding goes on for later calls.
        """
        question = _bounded(question)
        meaning = self._meaning_within(question, patience)
        relevant = _leading(self._words.coverage(question), least=0.3, share_of_best=0.6)
        order = self._order(question, meaning)
        if meaning:
            relevant |= _leading(meaning.nearness, least=0.55, share_of_best=0.9)
            # A chatty question is less near to everything, so a clear first needs less.
            first = [entry.key for entry in self._entries].index(order[0][0])
            if order[0][1] >= _STANDS_OUT and meaning.nearness[first] >= 0.4:
                relevant.add(first)
        keys = {self._entries[at].key for at in relevant}
        return [pair for pair in order if pair[0] in keys]

    def rank_all(self, questions: Sequence[str]) -> list[Ranking]:
        """For measuring: embeds in batches, and raises `EmbeddingFailed` rather than fall back."""
        questions = [_bounded(question) for question in questions]
        if questions and (index := self._index()):
            return list(map(self._order, questions, index.compare(questions)))
        return [self._order(question, None) for question in questions]

    def _order(self, question: str, meaning: "Meaning | None") -> Ranking:
        scores = self._words.scores(question)
        if meaning:
            both = zip(_standardised(meaning.scores), _standardised(scores), strict=True)
            scores = [sense + _WORD_WEIGHT * words for sense, words in both]
        scored = [(entry.key, score) for entry, score in zip(self._entries, scores, strict=True)]
        return sorted(scored, key=lambda pair: -pair[1])

    def _meaning_within(self, question: str, seconds: float | None) -> "Meaning | None":
        if self._embedder is None:
            return None
        found: list[Meaning | None] = []
        worker = threading.Thread(target=lambda: found.append(self._meaning(question)), daemon=True)
        worker.start()
        worker.join(seconds)
        if not found:
            log.warning("Ranking by words alone, as %s is not ready.", self._embedder.name)
        return found[0] if found else None

    def _meaning(self, question: str) -> "Meaning | None":
        if not question or time.monotonic() < self._resting_until:
            return None
        try:
            index = self._index()
            return index.compare([question])[0] if index else None
        except EmbeddingFailed as error:
            log.warning("Ranking by words alone for %d seconds. %s", _REST_SECONDS, error)
            self._resting_until = time.monotonic() + _REST_SECONDS
            return None

    def _index(self) -> "VectorIndex | None":
        if self._embedder is None or not self._entries:
            return None
        from handrail.tools.ranking.vectors import VectorIndex

        with self._building:
            if self._vectors is None:
                self._vectors = VectorIndex(self._entries, self._embedder, self._cache)
            return self._vectors


def _bounded(question: str) -> str:
    """Half a surrogate pair, which JSON lets through, would trip a tokenizer."""
    return question.strip()[:MAX_QUESTION_CHARS].encode(errors="replace").decode()


def _leading(scores: Sequence[float], least: float, share_of_best: float) -> set[int]:
    bar = max(least, share_of_best * max(scores, default=0))
    return {at for at, score in enumerate(scores) if score >= bar}


def _standardised(scores: Sequence[float]) -> list[float]:
    """The scores in standard deviations from their mean, so that any two scales can be added."""
    mean = sum(scores) / len(scores)
    deviation = sqrt(sum((score - mean) ** 2 for score in scores) / len(scores))
    return [(score - mean) / deviation if deviation > 1e-9 else 0.0 for score in scores]
