"""Which MCP server an author named: its destination, its credentials and its last list of tools."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import urlsplit

import platformdirs

from handrail.tools.foreign.credentials import Secrets, without_credentials

NEEDED: ContextVar[Collection[str] | None] = ContextVar("needed", default=None)
"""The destinations that a command will write to. Other servers then start only when called."""

# By a name's last word, as GIT_AUTHOR_NAME and TOKEN_LIMIT must stay readable in a result.
_CREDENTIAL = re.compile(
    r"secret|passw|(key|token|cookie|credentials?|(\b|_)(pass|pat|auth\w*tion|auth|dsn|headers?))$",
    re.IGNORECASE,
)
_URL = re.compile(r"\b[a-z][\w+]*://\S+")
_LONG_SEGMENT = re.compile(r"/[^/?]{16,}")  # hosted servers put a key in the path


@dataclass(frozen=True, repr=False)
class Upstream:
    server: str | Sequence[str]
    """A URL, or a command."""
    headers: Mapping[str, str]
    env: Mapping[str, str]

    @property
    def name(self) -> str:
        """The host or the program, for an error. A path or an argument might hold a key."""
        if isinstance(self.server, str):
            return urlsplit(self.server).netloc.rpartition("@")[2]
        return str(self.server[0])

    @cached_property
    def secrets(self) -> Secrets:
        if isinstance(self.server, str):
            segments = _LONG_SEGMENT.findall(urlsplit(self.server).path)
            in_path = {f"path {number}": each[1:] for number, each in enumerate(segments)}
            return Secrets({**in_path, **self.headers}, self.server)
        words = [part for word in map(str, self.server) for part in word.split("=", 1)]
        flags = [pair for pair in pairwise(words) if pair[0].startswith("-")]
        values = [value for name, value in [*self.env.items(), *flags] if _CREDENTIAL.search(name)]
        for url in _URL.findall(" ".join([*words, *self.env.values()])):
            with suppress(ValueError):
                values.append(urlsplit(url).password or "")
        return Secrets({f"token {number}": value for number, value in enumerate(values)})

    @cached_property
    def destination(self) -> str:
        """A digest stands for whatever might be secret: all of a command but its paths."""
        if isinstance(self.server, str):
            address = urlsplit(without_credentials(self.server))
            path = _LONG_SEGMENT.sub(lambda found: f"/…{_digest(found[0])}", address.path)
            return address._replace(path=path).geturl()
        program, *args = self.secrets.hidden([str(word) for word in self.server])
        settings = self.secrets.hidden(self._settings())
        paths = [arg for arg in args if PurePath(arg).is_absolute()]
        return " ".join([PurePath(program).name, *paths, f"#{_digest([args, settings])}"])

    def _settings(self) -> dict[str, str]:
        """`env`, less what differs from one process to the next and names no service."""
        passes_all = os.environ.keys() <= self.env.keys()
        return {
            name: value
            for name, value in self.env.items()
            if not (_CREDENTIAL.search(name) or name == "PATH")
            if not (passes_all and os.environ.get(name) == value) or name.endswith(("URL", "HOST"))
        }

    def keep_tools(self, tools: list[dict[str, Any]]) -> None:
        with suppress(OSError):
            self._kept.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._kept.write_text(json.dumps(tools))

    def kept_tools(self) -> Any:
        """The tools that the server last listed. None if this process should ask it."""
        if (needed := NEEDED.get()) is not None and self.destination not in needed:
            with suppress(OSError, ValueError):
                return json.loads(self._kept.read_bytes())
        return None

    @property
    def _kept(self) -> Path:
        name = _digest([self.destination, dict(self.headers)], 32)
        return platformdirs.user_cache_path("handrail") / "mcp" / name


def _digest(value: Any, length: int = 8) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]
