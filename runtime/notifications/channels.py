"""Where notifications go, and who reads each place: notify.yaml, and HANDRAIL_NOTIFY_URL."""

import logging
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import psutil
import yaml
from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError, model_validator

from handrail.runtime.notifications.robots import Robot, robot_at
from handrail.runtime.settings import FromEnvironment
from handrail.storage import clock, outbox
from handrail.storage.errors import HandrailError, SetupError
from handrail.storage.extras import missing_extra
from handrail.storage.people import DEFAULT_TENANT
from handrail.storage.sql import Sql
from handrail.storage.yaml_keys import RepeatedKey, UniqueKeyLoader
from handrail.tools.definition import describe_faults

if TYPE_CHECKING:
    from apprise import Apprise

Event = Literal["request", "escalation", "outcome", "handover", "denials"]
_FILE = "notify.yaml"


class _NotifySettings(FromEnvironment):
    notify_url: SecretStr | None = None
    notify_secret: SecretStr | None = None


class _Loader(UniqueKeyLoader):
    """Reads each value as it was typed: YAML would make 83 of the user id 0123."""


for _kind in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


class Channel(BaseModel):
    """A place for notifications. With neither a role nor a user, it gets all of its tenant's."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    url: SecretStr
    secret: SecretStr | None = None
    """For a DingTalk or Feishu robot that wants its messages signed."""
    tenant: str = DEFAULT_TENANT
    role: str | None = None
    user: str | None = None
    events: tuple[Event, ...] = get_args(Event)
    language: Literal["en", "zh"] = "en"

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.role and self.user:
            raise ValueError("a channel is for a role or for a user, not both")
        if self.model_fields_set & {"role", "user"} and not (self.role or self.user):
            raise ValueError("its role or user is empty. To get everything, leave that line out")
        robot = self.robot()
        if not (robot or _service(self._url)):
            raise ValueError("its url is neither a chat robot's nor one that Apprise knows")
        if self.secret and not (robot and robot.app.takes_secret):
            raise ValueError("a secret is for the url that DingTalk or Feishu gave")
        return self

    def send(self, db: Sql, title: str, body: str) -> None:
        """Send a message. It blocks, and raises unless the endpoint has taken the message."""
        if robot := self.robot():
            robot.app.rate.spend(db, robot.key)
            robot.send(f"Handrail: {title}\n{body}")  # a robot may ask for a keyword
        elif not _service(self._url).notify(body, title, body_format="text"):
            raise HandrailError("Its endpoint is out of reach, or refused the message.")

    def robot(self) -> Robot | None:
        url, service = self._url, _service(self._url)
        secret = self.secret.get_secret_value().strip() if self.secret else None
        # Apprise's short URLs for these two stand for robots as well.
        plugin: Any = service[0] if service else None
        if url.lower().startswith("dingtalk:") and plugin:
            url = plugin.notify_url.format(token=plugin.token)
            return robot_at(url, secret or plugin.secret, tuple(plugin.targets))
        if url.lower().startswith("wecombot:") and plugin:
            url = plugin.api_url
        return robot_at(url, secret)

    @property
    def _url(self) -> str:
        return self.url.get_secret_value().strip()


@cache  # Apprise remembers when it last sent, to keep to the service's rate limit
def _service(url: str) -> "Apprise":
    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        raise missing_extra("server", "Sending a notification") from None
    logging.getLogger("apprise").disabled = True  # it quotes URLs, which hold secrets
    # A redirect would take a token in a service's own header to another origin.
    asset = AppriseAsset(app_id="Handrail", app_desc="Handrail", http_redirects=False)
    return Apprise([url], asset=asset)


def read_channels(home: Path) -> dict[str, Channel]:
    """The channels by name. A change to the file applies at once."""
    path = home / _FILE
    try:
        channels = _in_file(path, path.read_bytes())
    except FileNotFoundError:
        channels = {}
    except OSError as error:
        raise SetupError(f"Can't read {path}: {error.strerror}.") from None
    return _in_settings() | channels


def since_when(db: Sql, home: Path, name: str) -> str:
    """When a channel was set up, in the file or for this process. It gets no older news."""
    subject = f"channel {name}"
    if not (since := outbox.announced_up_to(db, outbox.ALL_TENANTS, subject)):
        is_setting = name in _in_settings()
        set_up = psutil.Process().create_time() if is_setting else (home / _FILE).stat().st_mtime
        since = min(clock.stamp(datetime.fromtimestamp(set_up, UTC)), clock.now())
        outbox.mark_announced(db, outbox.ALL_TENANTS, subject, since)
    return since


@lru_cache(maxsize=8)
def _in_file(path: Path, content: bytes) -> dict[str, Channel]:
    try:
        written = yaml.load(content, _Loader) or {}
    except RepeatedKey as error:
        raise SetupError(f"{path}, {error}") from None
    except yaml.YAMLError as error:  # its text would quote the line, and so a secret
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}," if mark else ""
        raise SetupError(f"{path}{place} is not valid YAML.") from None
    if not isinstance(written, dict):
        raise SetupError(f"{path} must map names to channels, each with a url.")
    return {str(name): _channel(fields, f"{path}, {name}") for name, fields in written.items()}


def _in_settings() -> dict[str, Channel]:
    settings = _NotifySettings.load()
    fields = {"url": settings.notify_url, "secret": settings.notify_secret}
    return {"default": _channel(fields, "HANDRAIL_NOTIFY_URL")} if settings.notify_url else {}


def _channel(fields: object, source: str) -> Channel:
    try:
        return Channel.model_validate(fields)
    except ValidationError as error:
        raise SetupError(f"{source}: {describe_faults(error)}.") from None
