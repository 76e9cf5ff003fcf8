"""Entries as vectors, kept on disk text by text, so that only what changed is embedded again."""

import hashlib
import logging
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from handrail.tools.ranking.entries import Embedder, EmbeddingFailed, Entry

Floats = NDArray[np.float32]

log = logging.getLogger(__name__)

_TITLE_WEIGHT = 0.5
_BACKGROUND_WEIGHT = 0.75
_TEXTS_BETWEEN_SAVES = 50

# Each model has its own idea of a low cosine. These show where "nothing in common" lies.
_UNRELATED = (
    "Granite forms when magma cools slowly underground.",
    "The second movement opens with a solo for the oboe.",
    "Prune the roses before their buds begin to swell.",
    "候鸟每年秋天飞往南方的湿地过冬。",
    "三角形的内角之和等于两个直角。",
    "这幅山水画用淡墨描绘远处的云雾。",
)


@dataclass(frozen=True)
class Meaning:
    """A question against each entry."""

    scores: list[float]
    """For putting the entries in order."""
    nearness: list[float]
    """The cosine, scaled so that 0 is unrelated and 1 is the same."""


class VectorIndex:
    def __init__(self, entries: Sequence[Entry], embedder: Embedder, cache: Path | None) -> None:
        self._embedder = embedder
        self._cache = cache
        blends = [_blend(entry) for entry in entries]
        known = self._vectors([*(text for blend in blends for text, _ in blend), *_UNRELATED])
        # One point for each entry: the mean of its examples beat the nearest of them.
        points = np.array(
            [np.sum([weight * known[text] for text, weight in blend], axis=0) for blend in blends]
        )
        self._points = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-9)
        self._background = np.mean([known[text] for text in _UNRELATED], axis=0)

    def compare(self, questions: Sequence[str]) -> list[Meaning]:
        asked = self._embedder.embed(questions)
        self._require_one_size({asked.shape[1], self._points.shape[1]})
        cosines = asked @ self._points.T
        # A mean of many texts is near everything, and would crowd out entries with no examples.
        scores = cosines - _BACKGROUND_WEIGHT * (self._points @ self._background)
        floors = (asked @ self._background)[:, None]
        nearness = (cosines - floors) / (1 - floors).clip(1e-6)
        return list(map(Meaning, scores.tolist(), nearness.tolist()))

    def _vectors(self, texts: Sequence[str]) -> dict[str, Floats]:
        known = {text: vector for text in texts if (vector := self._load(text)) is not None}
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        for start in range(0, len(missing), _TEXTS_BETWEEN_SAVES):
            batch = missing[start : start + _TEXTS_BETWEEN_SAVES]
            fresh = dict(zip(batch, self._embedder.embed(batch), strict=True))
            self._save(fresh)
            known |= fresh
        self._require_one_size({len(vector) for vector in known.values()})
        return known

    def _require_one_size(self, sizes: set[int]) -> None:
        if len(sizes) > 1:
            advice = f"delete the old ones in {self._cache}" if self._cache else "start again"
            raise EmbeddingFailed(f"The vectors of {self._embedder.name} changed size: {advice}.")

    def _file_name(self, text: str) -> str:
        key = f"{self._embedder.name}\0{text}".encode(errors="replace")
        return f"{hashlib.sha256(key).hexdigest()[:32]}.npy"

    def _load(self, text: str) -> Floats | None:
        if self._cache is None:
            return None
        try:
            vector: Floats = np.load(self._cache / self._file_name(text), allow_pickle=False)
        except (OSError, ValueError, EOFError):  # absent or damaged: embed it again
            return None
        return vector

    def _save(self, vectors: dict[str, Floats]) -> None:
        if self._cache is None:
            return
        try:
            self._cache.mkdir(parents=True, exist_ok=True)
            draft = self._cache / f"draft-{uuid.uuid4().hex}.npy"
            for text, vector in vectors.items():
                np.save(draft, vector, allow_pickle=False)
                draft.replace(self._cache / self._file_name(text))
        except OSError as error:
            log.warning("Can't keep embeddings in %s: %s", self._cache, error)


def _blend(entry: Entry) -> list[tuple[str, float]]:
    parts = [(entry.text, 1.0), (entry.title, _TITLE_WEIGHT), *((e, 1.0) for e in entry.examples)]
    return [part for part in parts if part[0].strip()] or [(entry.key, 1.0)]
