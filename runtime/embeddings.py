"""Where embeddings come from: the provider, the local model, or nowhere."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from handrail.graph.model.faults import failure_of
from handrail.graph.model.profiles import address_of, profile_for
from handrail.storage.errors import SetupError
from handrail.storage.extras import require_extra
from handrail.storage.sql import to_json
from handrail.tools.ranking import Embedder, EmbeddingFailed

if TYPE_CHECKING:
    import httpx2
    import numpy as np
    from numpy.typing import NDArray

_BATCH = 10  # DashScope's limit, and it may hide behind any gateway
_MAX_CHARS = 2000
_TIMEOUT_SECONDS, _RETRY_SECONDS = 10, 0.5


def embedder_for(spec: str | None, base_url: str | None, api_key: str | None) -> Embedder | None:
    """`spec` is `local`, `none` or a provider's model. Nothing is fetched yet."""
    spec = (spec or "").strip()
    if spec.lower() in ("", "none"):
        return None
    if spec.lower() == "local":
        require_extra("local", "The local embedding model", "gguf", "huggingface_hub", "tokenizers")
        from handrail.runtime.local_model.embedding import LocalEmbedder
        from handrail.runtime.local_model.hub import Hub, models_folder

        return LocalEmbedder(models_folder(), Hub())
    if not base_url:
        raise SetupError(
            f"HANDRAIL_EMBEDDING_MODEL is {spec!r}, a provider's model: "
            "set HANDRAIL_BASE_URL too, or write `local` or `none`."
        )
    require_extra("embeddings", "HANDRAIL_EMBEDDING_MODEL", "numpy")
    return ProviderEmbedder(spec, base_url, api_key or "")


class ProviderEmbedder:
    """Any OpenAI-compatible `/embeddings` endpoint."""

    def __init__(self, model: str, base_url: str, api_key: str) -> None:
        self.name = f"{model} at {urlsplit(base_url).netloc.rpartition('@')[2]}"
        self._model, self._profile, self._api_key = model, profile_for(base_url), api_key
        self._address = address_of(base_url, self._profile, api_key)

    def prepare(self) -> None:
        self._client  # noqa: B018  (making it reads files)

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        import numpy as np

        rows = []
        try:
            for start in range(0, len(texts), _BATCH):
                rows += self._vectors([text[:_MAX_CHARS] for text in texts[start : start + _BATCH]])
            vectors = np.array(rows, np.float32).reshape(len(rows), -1)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if len(vectors) != len(texts) or not (np.isfinite(lengths) & (lengths > 0)).all():
                raise ValueError("The response lacks a usable vector for some text.")
        except Exception as error:  # the client's types, and whatever a malformed response trips
            failure = failure_of(error, self._profile, self._api_key)
            raise EmbeddingFailed(f"Can't embed with {self._model}: {failure}") from None
        vectors /= lengths
        return vectors

    def _vectors(self, texts: list[str]) -> list[list[float]]:
        from handrail.graph.model.client import body_of, url_of

        body = {"model": self._model, "input": texts, "encoding_format": "float"}
        url, content = url_of(self._address, "embeddings"), to_json(body).encode(errors="replace")
        response = self._client.post(url, content=content)
        if response.status_code == 429 or response.is_server_error:
            time.sleep(_RETRY_SECONDS)
            response = self._client.post(url, content=content)
        return [each["embedding"] for each in body_of(response, "data")["data"]]

    @cached_property
    def _client(self) -> "httpx2.Client":
        import httpx2

        from handrail.graph.model.client import confine_key, headers_for

        return httpx2.Client(
            headers=headers_for(self._address),
            timeout=_TIMEOUT_SECONDS,
            follow_redirects=True,
            event_hooks={"request": [confine_key]},
        )
