"""Which label a text's terms point to, learnt in a moment from a few texts for each label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from handrail.local_model.words import COMMON_WORDS, stem

Terms = frozenset[str]

FILLER = {stem(word) for word in COMMON_WORDS} | set("的了吗呢吧啊请帮我你一下是有个")
_SMOOTHING = 0.5


class Likeness:
    """Ridge regression, which discounts what several labels share as counting words does not."""

    def __init__(self, labelled: Sequence[tuple[str, Terms]]) -> None:
        self._labels = list(dict.fromkeys(label for label, _ in labelled))
        self._texts = [terms for _, terms in labelled]
        self._known = frozenset().union(*self._texts)
        wanted = np.array([[label == own for label in self._labels] for own, _ in labelled], float)
        among = np.array([self._against_all(terms) for terms in self._texts])
        self._weights = np.linalg.solve(among + _SMOOTHING * np.eye(len(among)), wanted)

    def scores(self, terms: Terms) -> dict[str, float]:
        """Near 1 for a label's own text, and near 0 for an unrelated one."""
        scores = self._against_all(terms & self._known) @ self._weights
        return dict(zip(self._labels, scores.tolist(), strict=True))

    def _against_all(self, terms: Terms) -> NDArray[np.float64]:
        return np.array([cosine(terms, other) for other in self._texts])


def cosine(one: Terms, other: Terms) -> float:
    shared = one & other
    return float(_mass(shared) / (_mass(one) * _mass(other)) ** 0.5) if shared else 0.0


def _mass(terms: Terms) -> float:
    return sum(0.25 if term in FILLER else 1.5 if term[0] == "<" else 1.0 for term in terms)
