"""Where notifications go, and who reads each place: notify.yaml, and HANDRAIL_NOTIFY_URL."""

import logging
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, get_args

import yaml
from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError, model_validator

from handrail.checkpoints.errors import SetupError
from handrail.checkpoints.people import DEFAULT_TENANT
from handrail.settings import FromEnvironment
from handrail.tools.definition import describe_faults

if TYPE_CHECKING:
    from apprise import Apprise

Event = Literal["request", "escalation", "outcome", "handover", "denials"]


class _NotifySettings(FromEnvironment):
    notify_url: SecretStr | None = None


class Channel(BaseModel):
    """With neither a role nor a user, it gets all of its tenant's notifications."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    url: SecretStr
    tenant: str = DEFAULT_TENANT
    role: str | None = None
    user: str | None = None
    events: tuple[Event, ...] = get_args(Event)
    language: Literal["en", "zh"] = "en"

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.role and self.user:
            raise ValueError("a channel is for a role or for a user, not both")
        if not self.service():
            raise ValueError("its url is not one that Apprise knows")
        return self

    def service(self) -> "Apprise":
        return _service(self.url.get_secret_value().strip())


@cache  # it remembers when it last sent, to keep to the service's rate limit
def _service(url: str) -> "Apprise":
    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        raise SetupError("Notifications need: pip install 'handrail[server]'.") from None
    logging.getLogger("apprise").disabled = True  # it quotes URLs, which hold secrets
    return Apprise([url], asset=AppriseAsset(app_id="Handrail", app_desc="Handrail"))


def read_channels(home: Path) -> dict[str, Channel]:
    """By name. A change to the file applies at once."""
    path = home / "notify.yaml"
    try:
        channels = _in_file(path, path.read_bytes())
    except FileNotFoundError:
        channels = {}
    return _in_settings() | channels


@lru_cache(maxsize=8)
def _in_file(path: Path, content: bytes) -> dict[str, Channel]:
    try:
        written = yaml.safe_load(content) or {}
    except yaml.YAMLError as error:  # its text would quote the line, and so a secret
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}," if mark else ""
        raise SetupError(f"{path}{place} is not valid YAML.") from None
    if not isinstance(written, dict):
        raise SetupError(f"{path} must map names to channels, each with a url.")
    return {str(name): _channel(fields, f"{path}, {name}") for name, fields in written.items()}


def _in_settings() -> dict[str, Channel]:
    url = _NotifySettings.load().notify_url
    return {"default": _channel({"url": url}, "HANDRAIL_NOTIFY_URL")} if url else {}


def _channel(fields: object, source: str) -> Channel:
    try:
        return Channel.model_validate(fields)
    except ValidationError as error:
        raise SetupError(f"{source}: {describe_faults(error)}.") from None
