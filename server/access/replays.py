"""Runs that name a checkpoint. Chat clients name the newest one; an older one is a replay."""

import re
from typing import Any

from starlette.requests import Request

from handrail.server.loopback import calling
from handrail.storage.errors import NotAllowed
from handrail.storage.sql import Row

_NAMING = ("checkpoint", "checkpoint_id")
_INTERRUPT_ID = re.compile("[0-9a-f]{32}")


def names_a_checkpoint(run: Any) -> bool:
    return isinstance(run, dict) and any(run.get(field) is not None for field in _NAMING)


async def without_checkpoint(request: Request, identity: str, run: Row) -> Row:
    """The same run, from wherever the thread is when its turn comes. It refuses a replay.

    Another run may be queued ahead of this one, and the thread would fork if the name stayed.
    """
    async with calling(request.app, identity) as client:
        state: Any = await client.threads.get_state(request.scope["path"].split("/")[2])
    named = {run.get("checkpoint_id"), (run.get("checkpoint") or {}).get("checkpoint_id")} - {None}
    if named - {(state.get("checkpoint") or {}).get("checkpoint_id")}:
        raise NotAllowed(
            "Outside the sample, a run starts from the thread's newest checkpoint. "
            "Reload the conversation, and send it again."
        )
    run = {field: value for field, value in run.items() if field not in _NAMING}
    resume = (run.get("command") or {}).get("resume")
    if named and resume is not None and state["interrupts"] and not _is_addressed(resume):
        # The decision is for the pause that its sender saw, and must not reach a later one.
        run["command"] = {"resume": {state["interrupts"][0]["id"]: resume}}
    return run


def _is_addressed(resume: Any) -> bool:
    return isinstance(resume, dict) and any(map(_INTERRUPT_ID.fullmatch, resume))
