"""All of the JSON API, under /api."""

from importlib import import_module
from itertools import product

from fastapi import APIRouter
from fastapi.routing import RouteContext, iter_route_contexts
from starlette.routing import compile_path

from handrail.runtime.extension import clash, reported, resolved
from handrail.server.api.common import REFUSALS
from handrail.server.hosting import served_extensions

_AREAS = (
    *("session", "oidc", "inbox", "approvals", "controls", "integrations", "handovers"),
    *("chat", "completions", "audit", "health", "metrics"),
)
"""The modules beside this one that have a `router`."""

router = APIRouter(prefix="/api", responses=REFUSALS)
for area in _AREAS:
    router.include_router(import_module(f"handrail.server.api.{area}").router)


def _add_routes_of_agents() -> None:
    """The first route that matches a request answers it, so a later one would be lost silently."""
    taken: list[tuple[RouteContext, str | None]]
    taken = [(route, None) for route in iter_route_contexts(router.routes)]
    for name, extension in served_extensions().items():
        with reported(name, None):
            if (theirs := resolved(extension.routes)) is None:
                continue
            router.include_router(theirs)
        added = list(iter_route_contexts(router.routes))[len(taken) :]
        for route, (earlier, owner) in product(added, taken):
            shared = (route.methods or set()) & (earlier.methods or set())
            if shared and compile_path(earlier.path or "")[0].match(route.path or ""):
                raise clash(name, "route", f"{min(shared)} {route.path}", owner)
        taken += [(route, name) for route in added]


_add_routes_of_agents()
