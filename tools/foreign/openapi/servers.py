"""Where an operation's calls go: by the spec's servers, the author's `base_url` and `servers`."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from typing import Any
from urllib.parse import urljoin

import httpx
from pydantic import BaseModel, Field

from handrail.storage.errors import SetupError
from handrail.tools.foreign.openapi.document import is_url, name_of
from handrail.tools.foreign.openapi.inputs import Unmappable
from handrail.tools.foreign.openapi.operation import PLACEHOLDER


class Server(BaseModel):
    url: str
    variables: dict[str, dict[str, Any]] = {}

    @property
    def default_url(self) -> str:
        return PLACEHOLDER.sub(
            lambda found: str(self.variables.get(found[1], {}).get("default", "")), self.url
        ).rstrip("/")


class Hosts(BaseModel):
    """What the top of a spec says. Swagger 2 has a host and a path, and OpenAPI 3 has servers."""

    servers: list[Server] = []
    host: str = ""
    schemes: list[str] = []
    base_path: str = Field("", alias="basePath")


@dataclass(frozen=True)
class Addresses:
    hosts: Hosts
    source: str | PathLike[str]
    base_url: str | None
    mapped: Mapping[str, str]
    """The author's URL for a server of the spec."""

    def of(self, own: Sequence[Server]) -> str:
        """The URL for an operation. `own` are the servers that it names for itself, if any."""
        main = self.hosts.servers[0].default_url if self.hosts.servers else self.hosts.base_path
        mapped = {written.rstrip("/"): url for written, url in self.mapped.items()}
        for server in own:
            if url := mapped.get(server.url.rstrip("/")) or mapped.get(server.default_url):
                return self._checked(url)
        if not own or main in (server.default_url for server in own):
            return self._checked(self._main(main))
        if self.base_url is not None:  # the credentials for one host must not reach another
            raise Unmappable(f"it has a server of its own: add servers={{{own[0].url!r}: URL}}")
        return self._checked(urljoin(self._origin, own[0].default_url or "/"))

    def _main(self, named: str) -> str:
        """A `base_url` with no path keeps one that the spec gives with no host."""
        if self.base_url is None:
            return urljoin(self._origin, named or "/")
        is_bare = re.fullmatch(r"https?://[^/]+/?", self.base_url) and re.match("/(?!/)", named)
        return self.base_url.rstrip("/") + named if is_bare else self.base_url

    @property
    def _origin(self) -> str:
        if self.hosts.host:
            is_secure = "https" in self.hosts.schemes or not self.hosts.schemes
            return f"{'https' if is_secure else 'http'}://{self.hosts.host}"
        return str(self.source) if is_url(self.source) else ""

    def _checked(self, url: str) -> str:
        with suppress(httpx.InvalidURL):
            if is_url(url) and httpx.URL(url).host and not re.search("[?#]", url):
                return url.rstrip("/")
        raise SetupError(
            f"The spec {name_of(self.source)} needs a base_url such as https://example.com/api, "
            "with no query. So does each URL in servers."
        )
