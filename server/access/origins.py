"""Where a request comes from: this machine or another, our own page or another site's."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import HttpUrl
from starlette.requests import Request

from handrail.server.access.settings import origin_of
from handrail.server.config import STUDIO
from handrail.storage.errors import NotAllowed

CONSOLE_HEADER = "X-Handrail-Console"

_SET_BY_PROXIES = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def check_is_local(request: Request, allowed_origins: Collection[str]) -> None:
    """The sample asks for no token, so only this machine's own programs may reach it.

    A page elsewhere can point its own name at 127.0.0.1, but that name is then in Host.
    """
    headers = request.headers
    is_direct = not any(name in headers for name in _SET_BY_PROXIES)
    peer = request.client.host if request.client else None
    if not (is_direct and is_loopback(peer) and is_loopback(_host(f"//{headers.get('host')}"))):
        raise NotAllowed("The sample is open, so it answers on localhost only.")
    origin = headers.get("origin")
    if not (origin in (None, STUDIO, *allowed_origins) or is_loopback(_host(origin))):
        raise NotAllowed("The sample is open, so it doesn't answer other sites' pages.")


def check_is_own_page(request: Request, public_url: HttpUrl | None) -> None:
    """For a request that a browser could have sent with its cookie, unasked."""
    origin = request.headers.get("origin")
    ours = {f"{scheme}://{request.headers.get('host')}" for scheme in ("http", "https")}
    if public_url:
        ours.add(origin_of(public_url))
    if origin is not None and origin not in ours:
        raise NotAllowed.of("other_site")
    if request.method not in ("GET", "HEAD") and CONSOLE_HEADER not in request.headers:
        raise NotAllowed(f"A write with a session needs the header {CONSOLE_HEADER}: 1.")


def _host(url: str | None) -> str | None:
    try:
        return urlsplit(url or "").hostname
    except ValueError:
        return None
