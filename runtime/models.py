"""From settings to a model."""

from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from handrail.graph.model.exchange import ChatModel, Reply, Request
from handrail.graph.model.quirks import Quirks
from handrail.graph.model.spans import complete_in_span
from handrail.runtime.settings import Settings, is_local
from handrail.storage.errors import SetupError
from handrail.storage.extras import require_extra
from handrail.tools.executor import off_loop
from handrail.tools.ranking import Embedder

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

_LOCAL = ("gguf", "huggingface_hub", "numpy", "tokenizers", "xllamacpp")


def name_of(model: "str | BaseChatModel") -> str:
    if isinstance(model, str):
        return model
    return str(getattr(model, "model_name", None) or getattr(model, "model", type(model).__name__))


@cache
def _quirks_of(endpoint: str, model: str, responses_api: bool) -> Quirks:
    """What an endpoint has refused, shared by the process so that each is learned only once."""
    return Quirks()


class LazyModel:
    """Imports its client when first needed, so that commands which ask no model start quickly."""

    def __init__(
        self, settings: Settings, model: "str | BaseChatModel", temperature: float, max_tokens: int
    ) -> None:
        has_provider = settings.base_url or settings.provider
        if model == "local" and has_provider and "model" not in settings.model_fields_set:
            raise SetupError("A provider is set, but no model: set HANDRAIL_MODEL.")
        self._settings, self._chosen = settings, model
        self._temperature, self._max_tokens = temperature, max_tokens
        self._model: ChatModel | None = None
        self.quirks = Quirks()
        if isinstance(model, str) and not is_local(model):
            self.quirks = _quirks_of(settings.endpoint, model, settings.responses_api)

    @property
    def embedder(self) -> Embedder | None:
        """Only the local model has one, and only once it has started."""
        return getattr(self._model, "embedder", None)

    async def prepare(self) -> None:
        await (await self._loaded()).prepare()

    async def complete(self, request: Request) -> Reply:
        chosen, provider = self._chosen, type(self._chosen).__name__
        if isinstance(chosen, str):
            provider = "llama.cpp" if is_local(chosen) else self._settings.profile.name
        return await complete_in_span(await self._loaded(), request, provider, name_of(chosen))

    async def _loaded(self) -> ChatModel:
        if self._model is None:
            built = await off_loop(self._build)
            self._model = self._model or built
        return self._model

    def _build(self) -> ChatModel:
        settings, model = self._settings, self._chosen
        options: dict[str, Any] = {"max_output_tokens": self._max_tokens}
        if isinstance(model, str) and is_local(model):
            require_extra(
                "local", "HANDRAIL_MODEL names no hosted model, and the local one", *_LOCAL
            )
            from handrail.runtime.local_model.chat import LocalModel

            return LocalModel(model.partition(":")[2], temperature=self._temperature, **options)
        options |= {"model": model, "stream": settings.stream, "quirks": self.quirks}
        if not isinstance(model, str):
            from handrail.graph.model.langchain import LangChainModel

            return LangChainModel(**options)
        options |= {
            "base_url": settings.endpoint,
            "api_key": settings.key,
            "profile": settings.profile,
            "temperature": self._temperature,
            "extra_body": settings.extra_body,
        }
        if settings.responses_api or urlsplit(settings.endpoint).path.endswith("/responses"):
            require_extra("langchain", "The Responses API", "langchain_openai")
            from handrail.graph.model.langchain import ResponsesModel

            return ResponsesModel(**options)
        from handrail.graph.model.client import OpenAICompatibleModel

        return OpenAICompatibleModel(**options)
