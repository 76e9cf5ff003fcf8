"""Ways in for a program that brings no conversation: a write as JSON, and MCP over HTTP."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field
from starlette.types import ASGIApp, Receive, Scope, Send

from handrail.graph.services import Services
from handrail.runtime.requests import receipt_for_caller, refusing, request_write
from handrail.runtime.workspace import Workspace
from handrail.server.api.common import Body, ReceiptLanguage, Refusal
from handrail.server.api.requests import RequestDetail, detail
from handrail.server.dependencies import CurrentWorkspace, SignedIn
from handrail.server.hosting import served_agents
from handrail.storage.errors import NotFound
from handrail.tools.intent import Intent

router = APIRouter(tags=["integrations"])


class NewRequest(Body):
    agent: str = Field("", max_length=64, description="By default, the first that is served.")
    tool: str
    args: dict[str, Any] = Field(default_factory=dict)
    note: str = Field("", description="Why, for the approver.")
    key: str | None = Field(None, description="With the same key, a call gets the same request.")
    repeat: str | None = Field(None, description="An ended request, to do once more on purpose.")
    replace: str | None = Field(None, description="A pending request, which this one corrects.")


class AskedRequest(RequestDetail):
    is_new: bool = Field(description="False if an earlier call had made the request.")


class _Delegated(Response):
    """A response that another ASGI app gives."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


@router.post(
    "/approvals",
    status_code=201,
    responses={
        200: {"model": AskedRequest, "description": "An earlier call had made the request."},
        409: {"model": Refusal, "description": "The preview refuses it, or it is ambiguous."},
    },
)
def make_request(
    body: NewRequest,
    response: Response,
    workspace: CurrentWorkspace,
    person: SignedIn,
    language: ReceiptLanguage = None,
) -> AskedRequest:
    """Ask for a write with no model. If policy needs no person, it runs before this answers."""
    services = _served(workspace, body.agent or next(iter(served_agents())))
    intent = Intent(body.key, body.repeat, body.replace)
    with refusing():
        asked = request_write(services, person, body.tool, body.args, intent, body.note)
    response.status_code = 201 if asked.is_new else 200
    shown = detail(workspace, asked.action, person, language)
    shown.receipt = receipt_for_caller(asked, shown.receipt, language or "en")
    return AskedRequest(**dict(shown), is_new=asked.is_new)


# The SDK answers these with 405, which tells a client that there is no stream and no session.
@router.api_route("/mcp/{agent}", methods=["GET", "DELETE"], include_in_schema=False)
@router.post("/mcp/{agent}")
def serve_mcp(agent: str, workspace: CurrentWorkspace, person: SignedIn) -> Response:
    """The agent's tools for an MCP client, over Streamable HTTP."""
    from handrail.server.mcp_server import Gateway  # it needs an extra

    return _Delegated(Gateway(_served(workspace, agent), lambda: person).serve_http)


def _served(workspace: Workspace, agent: str) -> Services:
    if agent not in (served := served_agents()):
        raise NotFound.of("no_agent", name=agent[:100], known=", ".join(served))
    return workspace.services(agent)
