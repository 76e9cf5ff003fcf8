"""Ranking tools, or passages, for a question: by shared words and, with an embedder, by meaning."""

from handrail.tools.ranking.entries import Embedder, EmbeddingFailed, Entry, entry_for
from handrail.tools.ranking.ranker import Ranker

__all__ = ["Embedder", "EmbeddingFailed", "Entry", "Ranker", "entry_for"]
