"""From settings to a model."""

from handrail.checkpoints.errors import SetupError
from handrail.graph.model.exchange import ChatModel, Reply, Request
from handrail.settings import Settings, is_local
from handrail.tools.executor import off_loop


class LazyModel:
    """Imports its client when first needed, so that commands which ask no model start quickly."""

    def __init__(self, settings: Settings, name: str, temperature: float, max_tokens: int) -> None:
        has_provider = settings.base_url or settings.provider
        if name == "local" and has_provider and "model" not in settings.model_fields_set:
            raise SetupError("A provider is set, but no model: set HANDRAIL_MODEL.")
        self._settings, self._name = settings, name
        self._endpoint = None if is_local(name) else settings.endpoint
        self._temperature, self._max_tokens = temperature, max_tokens
        self._model: ChatModel | None = None

    async def prepare(self) -> None:
        await (await self._loaded()).prepare()

    async def complete(self, request: Request) -> Reply:
        return await (await self._loaded()).complete(request)

    async def _loaded(self) -> ChatModel:
        if self._model is None:
            built = await off_loop(self._build)
            self._model = self._model or built
        return self._model

    def _build(self) -> ChatModel:
        if self._endpoint is None:
            from handrail.local_model.chat import LocalModel

            return LocalModel(
                self._name.partition(":")[2],
                temperature=self._temperature,
                max_output_tokens=self._max_tokens,
            )
        from handrail.graph.model.client import OpenAICompatibleModel

        return OpenAICompatibleModel(
            model=self._name,
            base_url=self._endpoint,
            api_key=self._settings.key,
            profile=self._settings.profile,
            temperature=self._temperature,
            max_output_tokens=self._max_tokens,
            stream=self._settings.stream,
        )
