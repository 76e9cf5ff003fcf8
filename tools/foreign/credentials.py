"""The credentials of a request, so that whatever a service quotes of them can be hidden."""

import base64
import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote

import httpx

HIDDEN = "…"

_SHORTEST_SECRET = 6
_SHORTEST_COOKIE = 8  # shorter values are settings, such as lang=en-GB
_CREDENTIAL_NAME = re.compile(
    r"auth(?!or\b)|cookie|key|token|secret|pass|sess|signat|credential|jwt|si[dg]\b", re.I
)


class Secrets:
    """The secrets in a request's headers and URL. `declared` names more headers that hold one."""

    def __init__(
        self, headers: Mapping[str, str], url: str = "", declared: Collection[str] = ()
    ) -> None:
        address = httpx.URL(url)
        self._sure = set(_in_login(f"{address.username}:{address.password}"))
        self._possible: set[str] = set()
        for name, value in [*headers.items(), *parse_qsl(address.query.decode())]:
            is_sure = _CREDENTIAL_NAME.search(name) or name.lower() in map(str.lower, declared)
            (self._sure if is_sure else self._possible).update(_in_value(name, value))

    def hidden(self, data: Any) -> Any:
        """A result without credentials. It keeps what other headers hold, such as a tenant's id."""
        return _without(_pattern(self._sure), data)

    def hidden_in_error(self, data: Any) -> Any:
        """An error without any header's value, as any of them might be a credential."""
        return _without(_pattern(self._sure | self._possible), data)


def without_credentials(url: str) -> str:
    """A URL that may be stored and shown. A query may hold a key, so a digest stands for it."""
    address = httpx.URL(url)
    digest = f"?{hashlib.sha256(address.query).hexdigest()[:8]}" if address.query else ""
    return str(address.copy_with(userinfo=b"", query=None, fragment=None)).rstrip("/") + digest


def _in_value(name: str, value: str) -> Iterator[str]:
    """The secret parts of "Bearer T", "Basic B64", 'Token token="T"' or "a=1; b=2"."""
    is_cookie = name.lower() == "cookie"
    for part in re.split(r"[;,\s]+", value if is_cookie else value.split(" ", 1)[-1]):
        key, _, inner = part.partition("=")
        yield part.strip('"')
        if not is_cookie or len(inner) >= _SHORTEST_COOKIE or _CREDENTIAL_NAME.search(key):
            yield inner.strip('"')
    if not is_cookie:
        yield value.split(" ", 1)[-1]
    if value.lower().startswith("basic "):
        with suppress(ValueError):
            yield from _in_login(base64.b64decode(value[6:]).decode())


def _in_login(login: str) -> Iterator[str]:
    """The secret parts of "user:password". With no real password, the user's name is the key."""
    user, _, password = login.partition(":")
    yield from (login, password if len(password) >= _SHORTEST_SECRET else user)


def _pattern(secrets: Collection[str]) -> re.Pattern[str] | None:
    """Matches each secret as it is, in Base64, and escaped for a URL, JSON or HTML."""
    forms = {form for secret in secrets for form in (secret, unquote(secret))}
    forms = {form for form in forms if len(form) >= _SHORTEST_SECRET}
    encoders = (base64.b64encode, base64.urlsafe_b64encode)
    forms |= {encode(form.encode()).decode().rstrip("=") for form in forms for encode in encoders}
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    written = ("".join(map(_any_escape, form)) for form in longest_first)
    return re.compile("|".join(written)) if forms else None


def _any_escape(char: str) -> str:
    if char.isascii() and char.isalnum():
        return char
    in_url = "".join(f"%(?:25)?{byte:02x}" for byte in char.encode())
    itself = "[ +]" if char == " " else re.escape(char)
    return rf"(?i:{in_url}|\\u{ord(char):04x}|&#?\w{{2,6}};|\\?{itself})"


def _without(secret: re.Pattern[str] | None, data: Any) -> Any:
    if secret is None:
        return data
    if isinstance(data, dict):
        return {_without(secret, key): _without(secret, item) for key, item in data.items()}
    if isinstance(data, list):
        return [_without(secret, item) for item in data]
    if isinstance(data, str):
        return secret.sub(HIDDEN, data)
    return HIDDEN if isinstance(data, int) and secret.fullmatch(str(data)) else data
