"""Embedders whose sense of meaning is a short table, so that tests need no download."""

import numpy as np

from handrail.tools.ranking import EmbeddingFailed

TOPICS = (
    ("lodging", "hotel", "inn", "住宿"),
    ("weather", "umbrella", "rain", "天气"),
    ("order", "parcel", "订单"),
)


class TopicEmbedder:
    def __init__(self, name="topics", spare_columns=0):
        self.name = name
        self.spare_columns = spare_columns
        self.seen = []
        self.down = self.prepared = False

    def prepare(self):
        self.prepared = True

    def embed(self, texts):
        self.seen += texts
        if self.down:
            raise EmbeddingFailed("The provider is down.")
        rows = np.array([self._row(text.lower()) for text in texts], np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def _row(self, text):
        """As in a real model, texts with nothing in common still have a cosine well above 0."""
        topics = [any(word in text.split() for word in topic) for topic in TOPICS]
        return [*topics, 0.8, *[0] * self.spare_columns]
