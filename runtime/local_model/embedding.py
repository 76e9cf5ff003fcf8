"""Sentence embeddings on this machine: a small BERT encoder in numpy, so no torch is needed."""

import json
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray
from tokenizers import Tokenizer

from handrail.runtime.local_model.hub import Hub, announce, fetch_once
from handrail.storage.errors import SetupError
from handrail.tools.ranking import EmbeddingFailed

Floats = NDArray[np.float32]

_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
MAX_TOKENS = 256

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_WORD_TABLE = "embeddings.word_embeddings.weight"
_BATCH_TOKENS = 512  # keeps a batch's activations in the processor's cache


class LocalEmbedder:
    """Fetches and loads its model when first needed, so making one costs nothing."""

    def __init__(self, cache: Path, hub: Hub) -> None:
        self.name, self._cache, self._hub = _MODEL, cache, hub
        self._encoder: Encoder | None = None
        self._tried = False
        self._loading = threading.Lock()

    def prepare(self) -> None:
        if not self._tried:  # or every turn would wait for a hub that is down
            with suppress(EmbeddingFailed):
                self._loaded()

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._loaded().embed(texts)

    def _loaded(self) -> "Encoder":
        with self._loading:
            try:
                self._encoder = self._encoder or self._load()
            finally:
                self._tried = True
            return self._encoder

    def _load(self) -> "Encoder":
        try:
            folder = fetch_once(self.name, self._cache, self._fetch)
        except SetupError as error:
            raise EmbeddingFailed(str(error)) from error
        try:
            return Encoder(folder)
        except Exception as error:  # tokenizers raises the bare class
            raise EmbeddingFailed(
                f"Can't load the embedding model ({error}). Delete {folder} to fetch it anew."
            ) from error

    def _fetch(self, workshop: Path) -> Path:
        sizes, folder = self._hub.sizes(self.name), workshop / "model"
        announce(f"the embedding model {self.name}", sum(sizes.get(n, 0) for n in _FILES), workshop)
        for name in _FILES:
            self._hub.download(self.name, name, folder)
        return folder


class Encoder:
    """The forward pass of an XLM-RoBERTa model. A text's vector is that of its first token."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._width = config["hidden_size"]
        self._layers = config["num_hidden_layers"]
        self._heads = config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        self._first_position = config["pad_token_id"] + 1
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        with SafetensorsLocal(folder / "model.safetensors") as tensors:
            self._kind = gguf.GGMLQuantizationType[tensors[_WORD_TABLE].dtype]
            raw = {
                name: np.asarray(tensor.mmap_bytes()).reshape(*tensor.shape[:-1], -1)
                for name, tensor in tensors.items()
                if tensor.dtype == self._kind.name
            }
        # Nine tenths of the file. It stays on disk, and a text reads its few rows.
        self._word_table = raw.pop(_WORD_TABLE)
        self._weights = {name: gguf.dequantize(data, self._kind) for name, data in raw.items()}

    def embed(self, texts: Sequence[str]) -> Floats:
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        # Texts of one length share a batch, so there is no padding and no mask.
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        vectors = np.empty((len(texts), self._width), np.float32)
        for length, rows in by_length.items():
            step = _BATCH_TOKENS // length
            for start in range(0, len(rows), step):
                batch = rows[start : start + step]
                vectors[batch] = self._encode(np.array([tokens[row] for row in batch]))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _encode(self, ids: NDArray[np.int64]) -> Floats:
        positions = self._weights["embeddings.position_embeddings.weight"][self._first_position :]
        states = self._normalise(
            gguf.dequantize(self._word_table[ids], self._kind)
            + positions[: ids.shape[1]]
            + self._weights["embeddings.token_type_embeddings.weight"][0],
            "embeddings",
        )
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            states = self._add(states, self._attend(states, layer), f"{layer}.attention.output")
            inner = _gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states = self._add(states, inner, f"{layer}.output")
        return states[:, 0]

    def _attend(self, states: Floats, layer: str) -> Floats:
        query, key, value = (
            self._linear(states, f"{layer}.attention.self.{part}")
            .reshape(*states.shape[:2], self._heads, -1)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Floats = weights @ value / weights.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(1, 2).reshape(states.shape)

    def _add(self, states: Floats, update: Floats, name: str) -> Floats:
        return self._normalise(states + self._linear(update, f"{name}.dense"), name)

    def _linear(self, states: Floats, name: str) -> Floats:
        flat = states.reshape(-1, states.shape[-1])  # one large product beats a stack of small ones
        result: Floats = flat @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return result.reshape(*states.shape[:2], -1)

    def _normalise(self, states: Floats, name: str) -> Floats:
        centred: Floats = states - states.mean(axis=-1, keepdims=True)
        centred /= np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + self._epsilon)
        centred *= self._weights[f"{name}.LayerNorm.weight"]
        centred += self._weights[f"{name}.LayerNorm.bias"]
        return centred


def _gelu(x: Floats) -> Floats:
    """The tanh approximation, as numpy has no erf."""
    result: Floats = 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))
    return result
