import json

import numpy as np
import pytest
from safetensors.numpy import save
from tokenizers import Tokenizer, models, pre_tokenizers

from handrail.runtime.local_model.embedding import LocalEmbedder
from handrail.storage.errors import SetupError
from handrail.tools.ranking import EmbeddingFailed

WORDS = ["?", "dog", "bites", "man"]


def tiny_encoder():
    """A one-layer BERT with random weights, as the files of a hub repository."""
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    layer = "encoder.layer.0"
    tables = {"word": len(WORDS), "position": 512, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, 8) for name, rows in tables.items()}
    dense = ("attention.output", "intermediate", "output")
    attention = ("query", "key", "value")
    for name in [*(f"{n}.dense" for n in dense), *(f"attention.self.{n}" for n in attention)]:
        shapes |= {f"{layer}.{name}.weight": (8, 8), f"{layer}.{name}.bias": (8,)}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (8,), f"{name}.LayerNorm.bias": (8,)}
    random = np.random.default_rng(0)
    weights = {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    config = {
        "pad_token_id": 1,
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "layer_norm_eps": 1e-12,
    }
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": tokenizer.to_str().encode(),
        "model.safetensors": save(weights),
    }


class Hub:
    def __init__(self, drops=None):
        self.files = tiny_encoder()
        self.drops = drops
        self.downloads = 0

    def sizes(self, repository):
        return {"model.safetensors": 7_000_000, "unused.onnx": 10**9}

    def download(self, repository, filename, folder):
        if filename == self.drops:
            raise SetupError("The connection dropped.")
        self.downloads += 1
        (folder / filename).parent.mkdir(parents=True, exist_ok=True)
        (folder / filename).write_bytes(self.files[filename])
        return folder / filename


def test_the_model_is_fetched_at_first_use_once_with_its_size_stated(tmp_path, capsys):
    hub = Hub()
    embedder = LocalEmbedder(tmp_path, hub)
    assert hub.downloads == 0
    embedder.embed(["dog"])
    LocalEmbedder(tmp_path, hub).embed(["dog"])
    assert hub.downloads == len(hub.files)
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("7 MB")) == ("", 1)


def test_a_broken_download_is_not_taken_for_the_model(tmp_path):
    with pytest.raises(EmbeddingFailed, match="connection dropped"):
        LocalEmbedder(tmp_path, Hub(drops="model.safetensors")).embed(["dog"])
    assert LocalEmbedder(tmp_path, Hub()).embed(["dog"]).shape == (1, 8)


def test_a_damaged_model_says_what_to_delete(tmp_path):
    hub = Hub()
    hub.files["model.safetensors"] = hub.files["model.safetensors"][:-40]
    with pytest.raises(EmbeddingFailed, match="Delete"):
        LocalEmbedder(tmp_path, hub).embed(["dog"])


def test_a_vector_depends_on_word_order_and_not_on_its_batch(tmp_path):
    embedder = LocalEmbedder(tmp_path, Hub())
    texts = ["dog bites man", "man", "dog " * 5000, "dog man bites"]
    together = embedder.embed(texts)
    assert together == pytest.approx(np.vstack([embedder.embed([t]) for t in texts]), abs=1e-5)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1)
    assert not np.allclose(together[0], together[3], atol=1e-4)


def test_preparing_fetches_the_model_and_tries_a_failing_hub_only_once(tmp_path):
    hub = Hub(drops="model.safetensors")
    embedder = LocalEmbedder(tmp_path, hub)
    embedder.prepare()
    tried = hub.downloads
    embedder.prepare()
    assert hub.downloads == tried > 0

    hub.drops = None
    LocalEmbedder(tmp_path, hub).prepare()
    assert LocalEmbedder(tmp_path, hub=None).embed(["dog"]).shape == (1, 8)
