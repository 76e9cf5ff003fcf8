"""Settings, from the environment or `.env`. Each is `HANDRAIL_` and its name in capitals."""

import json
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    PrivateAttr,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from tzlocal import get_localzone

from handrail.graph.limits import Limits, Prices
from handrail.graph.model.profiles import PROFILES, Profile, profile_for
from handrail.runtime.shipped import DEFAULT_AGENT, SHIPPED
from handrail.storage.errors import SetupError
from handrail.storage.sql import POOL_SIZE

DEFAULT_PORT = 2024
LOCAL_MODEL_TIMEOUT = 300  # it reads its prompt on a CPU


def _request_fields(given: Any) -> Any:
    fields = json.loads(given) if isinstance(given, str) else given
    if isinstance(fields, dict) and (
        ours := fields.keys() & {"model", "messages", "input", "tools"}
    ):
        raise ValueError(f"{min(ours)} can't be set here")
    return fields


def _machines_zone() -> ZoneInfo:
    try:
        return get_localzone()
    except (ZoneInfoNotFoundError, ValueError):  # as for TZ=CST-8
        raise SetupError(
            "This machine's time zone has no name such as Asia/Shanghai. Set HANDRAIL_TIME_ZONE."
        ) from None


RequestFields = Annotated[dict[str, Any], NoDecode, BeforeValidator(_request_fields)]
Price = Annotated[Decimal, Field(ge=0)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class FromEnvironment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HANDRAIL_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        populate_by_name=True,
        protected_namespaces=(),
    )

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        if unknown := overrides.keys() - cls.model_fields.keys():
            raise SetupError(f"There is no setting {min(unknown)}.")
        try:
            return cls(**overrides)
        except UnicodeDecodeError:
            raise SetupError(f"{Path('.env').absolute()} is not UTF-8. Save it as UTF-8.") from None
        except ValidationError as error:
            fault = error.errors()[0]
            raise SetupError(f"HANDRAIL_{str(fault['loc'][0]).upper()}: {fault['msg']}.") from None


class AddressSettings(FromEnvironment):
    public_url: HttpUrl | None = None
    """Where people reach the server: for links in notifications, and behind a proxy."""


class Settings(FromEnvironment):
    home: Folder = Field(default_factory=lambda: user_data_path("handrail", appauthor=False))
    database_url: SecretStr | None = None
    database_pool_size: int = Field(POOL_SIZE, ge=4)
    time_zone: ZoneInfo = Field(default_factory=_machines_zone)
    agents: str = ""
    """Your own agents, as FILE.py:NAME, separated by commas."""
    serve_shipped: bool = True
    """Whether the shipped agents' tables, routes, pages and jobs are there beside your own."""
    documents: Folder | None = None
    """What search_policy reads, instead of `policies` in the data folder."""
    log_payloads: bool = False
    guards_trial: bool = False
    """The answer guards only record what they would have stopped."""

    model: str = "local"
    base_url: HttpUrl | None = None
    api_key: SecretStr | None = None
    provider: str | None = None
    stream: bool = False
    responses_api: bool = False
    extra_body: RequestFields = Field(default_factory=dict)
    """Fields to add to each model request. A null removes one."""
    embedding_model: str | None = None
    input_price: Price = Decimal(0)
    cached_input_price: Price | None = None
    cache_write_price: Price | None = None
    output_price: Price = Decimal(0)

    model_timeout: float | None = None
    tool_timeout: float | None = None
    turn_timeout: float | None = None
    max_rounds: int | None = None
    max_calls_per_tool: int | None = None
    max_writes: int | None = None
    max_output_tokens: int | None = None
    max_turn_tokens: int | None = None
    max_turn_cost: Decimal | None = None
    max_result_chars: int | None = None
    max_history_chars: int | None = None
    max_history_turns: int | None = None
    max_message_chars: int | None = None
    max_tools_offered: int | None = None

    dashscope_api_key: SecretStr | None = Field(None, validation_alias="DASHSCOPE_API_KEY")
    deepseek_api_key: SecretStr | None = Field(None, validation_alias="DEEPSEEK_API_KEY")
    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")

    _agents_models: dict[str, str] = PrivateAttr(default_factory=dict)

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """`NAME_model` chooses the model of the shipped agent NAME."""
        models = {name: overrides.pop(f"{name}_model", None) for name in SHIPPED}
        settings = super().load(**overrides)
        settings._agents_models = {name: model for name, model in models.items() if model}
        return settings

    @property
    def agent_specs(self) -> list[str]:
        """`agents`, each as FILE.py:NAME. The name is `agent` unless it is given."""
        given = filter(None, map(str.strip, self.agents.split(",")))
        return [with_agent_name(spec) for spec in given]

    @property
    def default_agent(self) -> str:
        """The name or spec of the agent that answers when none is named."""
        return DEFAULT_AGENT if self.serve_shipped else [*self.agent_specs, DEFAULT_AGENT][0]

    @property
    def profile(self) -> Profile:
        if self.provider is None:
            return profile_for(str(self.base_url or ""))
        name = self.provider.lower().replace("llamacpp", "llama.cpp")
        if name not in PROFILES:
            raise SetupError(f"HANDRAIL_PROVIDER is one of {', '.join(PROFILES)}, not {name!r}.")
        return PROFILES[name]

    @property
    def endpoint(self) -> str:
        if url := self.base_url or self.profile.default_url:
            return str(url)
        raise SetupError("Set HANDRAIL_BASE_URL to the provider's URL, or HANDRAIL_PROVIDER.")

    @property
    def key(self) -> str:
        """A provider's own variable is used for that provider alone."""
        secret = self.api_key or getattr(self, (self.profile.key_variable or "").lower(), None)
        return secret.get_secret_value().strip() if secret else ""

    @property
    def postgres_url(self) -> str | None:
        return self.database_url.get_secret_value() if self.database_url else None

    @property
    def prices(self) -> Prices:
        return Prices(
            self.input_price, self.output_price, self.cached_input_price, self.cache_write_price
        )

    def model_for(self, agent: str, own: str | None = None) -> str:
        """`own` is the model that a setting of that agent's own names."""
        return self._agents_models.get(agent) or own or self.model

    def limits_over(self, limits: Limits, model: object) -> Limits:
        changes = {
            name.removeprefix("max_"): value
            for name, value in self
            if value is not None and (name.startswith("max_") or name.endswith("_timeout"))
        }
        if is_local(model):
            changes.setdefault("model_timeout", max(limits.model_timeout, LOCAL_MODEL_TIMEOUT))
        elif isinstance(model, str) and (cap := self.profile.context_chars):
            changes.setdefault("history_chars", min(limits.history_chars, cap))
            changes.setdefault("result_chars", min(limits.result_chars, cap // 2))
        return replace(limits, **changes)


def with_agent_name(spec: str) -> str:
    """`shop.py` is short for `shop.py:agent`. A drive letter's colon begins no name."""
    source, _, name = spec.rpartition(":")
    return spec if source and name.isidentifier() else f"{spec}:agent"


def is_local(model: object) -> bool:
    return isinstance(model, str) and model.partition(":")[0] == "local"
