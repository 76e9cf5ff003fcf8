"""What a route can ask for. The perimeter has already refused whoever is not signed in."""

from typing import Annotated

from fastapi import Depends, Request

from handrail.checkpoints.people import Person
from handrail.server.access.callers import Caller
from handrail.server.access.perimeter import Door
from handrail.server.access.refusals import NotSignedIn
from handrail.workspace import Workspace

# These are async only so that FastAPI doesn't send each to a thread.


async def _door(request: Request) -> Door:
    door: Door = request.app.state.door
    return door


async def _workspace(door: Annotated[Door, Depends(_door)]) -> Workspace:
    return door.sign_in.workspace


async def _signed_in(request: Request) -> Person:
    return caller_of(request).person


async def _decider(request: Request) -> Person:
    return caller_of(request).decider


def caller_of(request: Request) -> Caller:
    caller: Caller | None = getattr(request.state, "caller", None)
    if caller is None:
        raise NotSignedIn("Sign in first.")
    return caller


CurrentDoor = Annotated[Door, Depends(_door)]
CurrentWorkspace = Annotated[Workspace, Depends(_workspace)]
SignedIn = Annotated[Person, Depends(_signed_in)]
Decider = Annotated[Person, Depends(_decider)]
"""Who is signed in. In the sample, if the request names nobody, its approver."""
