import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from handrail.runtime.embeddings import embedder_for
from handrail.storage.errors import SetupError
from handrail.tools.ranking import EmbeddingFailed

KEY = "sk-not-a-real-key"


class StrictProvider(BaseHTTPRequestHandler):
    """As DashScope: strings only, ten at most, floats only. The model's name picks a failure."""

    is_throttled = itertools.cycle([True, False])

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        texts = request["input"]
        vectors = [[len(text), 1] for text in texts]
        vectors = {"short": vectors[1:], "zero": [[0, 0]] * len(texts)}.get(
            request["model"], vectors
        )
        status, body = 200, {"data": [{"embedding": vector} for vector in vectors]}
        if self.headers["authorization"] != f"Bearer {KEY}":
            status, body = 401, {"error": {"message": f"Bad {self.headers['authorization']}"}}
        elif self.path.partition("?")[0] != "/v1/embeddings":
            status, body = 404, {"error": {"message": "No such path"}}
        elif request["model"] == "busy" and next(self.is_throttled):
            status, body = 429, {"error": {"message": "Slow down"}}
        elif (
            len(texts) > 10
            or request["encoding_format"] != "float"
            or not all(isinstance(text, str) for text in texts)
        ):
            status, body = 400, {"error": {"message": "InvalidParameter"}}
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def url():
    with HTTPServer(("127.0.0.1", 0), StrictProvider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def test_many_texts_come_back_in_order_as_unit_vectors(url):
    vectors = embedder_for("text-embedding-v4", url, KEY).embed(["x" * n for n in range(1, 26)])
    assert vectors[:, 0] / vectors[:, 1] == pytest.approx(range(1, 26))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)


@pytest.mark.parametrize("ending", ["/chat/completions", "?api-version=2026-01-01"])
def test_a_url_as_a_portal_shows_it_serves_for_embeddings_as_for_chat(url, ending):
    assert embedder_for("any", url + ending, KEY).embed(["a"]).shape == (1, 2)


def test_a_throttled_request_is_tried_again(url):
    assert embedder_for("busy", url, KEY).embed(["a"]).shape == (1, 2)


def test_a_bad_key_is_named_but_not_shown(url):
    with pytest.raises(EmbeddingFailed, match="401") as failure:
        embedder_for("any", url, "sk-the-wrong-key").embed(["a"])
    assert "sk-the-wrong-key" not in str(failure.value)


@pytest.mark.parametrize("model", ["short", "zero"])
def test_a_response_without_a_vector_for_each_text_is_refused(url, model):
    with pytest.raises(EmbeddingFailed, match="lacks a usable vector"):
        embedder_for(model, url, KEY).embed(["a", "b"])


@pytest.mark.parametrize("spec", [None, "", "none", " None "])
def test_embeddings_can_be_turned_off(spec):
    assert embedder_for(spec, None, None) is None


def test_a_providers_model_needs_the_providers_url():
    with pytest.raises(SetupError, match="HANDRAIL_BASE_URL"):
        embedder_for("text-embedding-v4", None, KEY)


@pytest.mark.model
def test_the_local_model_pairs_meanings_across_languages():
    embedder = embedder_for("local", None, None)
    english = embedder.embed(["What may a hotel cost?", "Cancel my order", "Will it rain?"])
    chinese = embedder.embed(["住宿标准是多少", "取消我的订单", "明天天气怎么样"])
    assert (english @ chinese.T).argmax(axis=1).tolist() == [0, 1, 2]
