"""Sign-in for the LangGraph server."""

from ipaddress import ip_address
from typing import Any

from langgraph_sdk import Auth
from starlette.requests import Request

from handrail.checkpoints import people
from handrail.checkpoints.errors import HandrailError
from handrail.graph.gate import DECIDES_AS
from handrail.sample import ASKS, DECIDES
from handrail.server.hosting import server_workspace
from handrail.tools.invoke import off_loop

auth = Auth()


@auth.authenticate
async def authenticate(request: Request) -> dict[str, Any]:
    workspace = await off_loop(server_workspace)
    if not (workspace.is_sample and request.client and ip_address(request.client.host).is_loopback):
        raise Auth.exceptions.HTTPException(401, "Send a token.")
    named = request.headers.get("x-handrail-user")
    try:
        person = await off_loop(people.named, workspace.db, named or ASKS)
    except HandrailError as refusal:
        raise Auth.exceptions.HTTPException(401, str(refusal)) from None
    return {"identity": person.identity, "permissions": [] if named else [DECIDES_AS + DECIDES]}
