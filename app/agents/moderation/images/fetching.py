"""An image's bytes: from the item itself or an allowed host, within a size and a time."""

import asyncio
import base64
import re
from urllib.parse import urlsplit

MAX_BYTES = 5_000_000
FETCH_SECONDS = 15

_INLINE = re.compile(r"data:image/[\w.+-]+;base64,")
_PORTS = {"http": 80, "https": 443}


class Unreadable(Exception):
    """Its text finishes the sentence "Image 1 …"."""


def is_address(source: str) -> bool:
    return source.startswith(("https://", "http://")) or bool(_INLINE.match(source))


async def fetch(source: str, allowed_hosts: str) -> bytes:
    if inline := _INLINE.match(source):
        try:
            return _within_limit(base64.b64decode(source[inline.end() :], validate=True))
        except ValueError:
            raise Unreadable("is not valid base64") from None
    import httpx

    try:
        url = httpx.URL(source)  # the parser that makes the request is the one that is checked
        if not _is_allowed(url.scheme, url.host, url.port, allowed_hosts):
            raise Unreadable("is not on a host in HANDRAIL_MODERATION_IMAGE_HOSTS")
        client = await asyncio.to_thread(httpx.AsyncClient, timeout=FETCH_SECONDS)
        async with (
            asyncio.timeout(FETCH_SECONDS),
            client,
            # Uncompressed, so that the limit holds; and no redirect, which could lead anywhere.
            client.stream("GET", url, headers={"Accept-Encoding": "identity"}) as response,
        ):
            if response.status_code != 200:
                raise Unreadable(f"can't be fetched (HTTP {response.status_code})")
            data = b""
            async for chunk in response.aiter_raw(256_000):
                data = _within_limit(data + chunk)
            return data
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, TimeoutError) as error:
        raise Unreadable(f"can't be fetched ({type(error).__name__})") from None


def _is_allowed(scheme: str, host: str, port: int | None, allowed_hosts: str) -> bool:
    """An entry is `host`, `*.domain` or `host:port`. With no port, it allows the usual one."""
    if scheme not in _PORTS:
        return False
    for entry in allowed_hosts.replace(",", " ").split():
        allowed = urlsplit(entry if "//" in entry else f"//{entry}")
        name = allowed.hostname or ""
        same_host = host.endswith(name[1:]) if name.startswith("*.") else host == name
        if same_host and (port or _PORTS[scheme]) == (allowed.port or _PORTS[scheme]):
            return True
    return False


def _within_limit(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        raise Unreadable(f"is over {MAX_BYTES // 10**6} MB")
    return data
