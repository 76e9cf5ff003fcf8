"""The model that runs when none is set: fetched once, served on loopback, and closely guided."""

import threading
from pathlib import Path
from weakref import WeakValueDictionary

from handrail.graph.model.client import OpenAICompatibleModel
from handrail.graph.model.exchange import ChatModel, Reply, Request
from handrail.graph.model.profiles import PROFILES
from handrail.runtime.local_model.adapter import guide
from handrail.runtime.local_model.embedding import LocalEmbedder
from handrail.runtime.local_model.hub import Hub, models_folder
from handrail.runtime.local_model.server import Server
from handrail.runtime.local_model.weights import find_weights
from handrail.storage.log import logger
from handrail.tools.executor import off_loop
from handrail.tools.ranking import Embedder, EmbeddingFailed

_LONGEST_REPLY = 400  # tokens; past this, a small model is repeating itself


class LocalModel:
    """`spec` is a GGUF file or a hub repository. Models with the same spec share one server."""

    def __init__(
        self, spec: str = "", *, temperature: float = 0.1, max_output_tokens: int = 1024
    ) -> None:
        longest = min(max_output_tokens, _LONGEST_REPLY)
        self._options = {"temperature": temperature, "max_tokens": longest}
        with _sharing:
            self._engine = _engines.setdefault(spec, _Engine(spec))

    @property
    def embedder(self) -> Embedder | None:
        return self._engine.embedder

    async def prepare(self) -> None:
        await (await self._client()).prepare()

    async def complete(self, request: Request) -> Reply:
        client = await self._client()

        async def generate(prompt: Request) -> Reply:
            options = {**self._options, **prompt.provider_options}
            return await client.complete(Request(prompt.messages, provider_options=options))

        return await guide(request, generate, self.embedder)

    async def _client(self) -> ChatModel:
        return await off_loop(self._engine.client, daemon=True)


class _Engine:
    """One model's server. Its lock is a thread's lock, as callers come from any event loop."""

    def __init__(self, spec: str) -> None:
        self._spec = spec
        self._server: Server | None = None
        self._starting = threading.Lock()
        self.embedder: Embedder | None = None

    def client(self) -> ChatModel:
        """Starts the server, or starts it again if it has died. It blocks."""
        with self._starting:
            if not (self._server and self._server.running):
                weights = find_weights(self._spec, models_folder(), Hub())
                self._server = server = Server(weights)
                self._client = OpenAICompatibleModel(
                    model=weights.stem,
                    base_url=f"{server.url}/v1",
                    api_key=server.key,
                    profile=PROFILES["llama.cpp"],
                )
                # Whoever names a file may have no way to the hub.
                if not Path(self._spec).expanduser().is_file():
                    self.embedder = self.embedder or _embedder()
            return self._client


# Weak, so that the server stops with the last LocalModel that uses it.
_engines: WeakValueDictionary[str, _Engine] = WeakValueDictionary()
_sharing = threading.Lock()


def _embedder() -> Embedder | None:
    embedder = LocalEmbedder(models_folder(), Hub())
    try:
        embedder.embed(["Hello"])
    except EmbeddingFailed as error:
        logger.warning("The local model will match questions to tools by words alone. %s", error)
        return None
    return embedder
