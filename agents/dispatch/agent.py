"""The dispatcher: a rule finds who may take a work order, and the model chooses among them."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from handrail import Agent, BusinessError, Prompt
from handrail.agents.dispatch.extension import extension
from handrail.agents.dispatch.store import WORK_ORDER_TABLES, Priority, WorkOrderNo
from handrail.agents.dispatch.tools import assign_work_order, get_work_order, list_candidates


class Dispatch(BaseModel):
    work_order_no: WorkOrderNo
    assignee_id: str = Field(description="The chosen candidate's id.")
    reason: str = Field(min_length=1, max_length=300, description="Why them, in one sentence.")
    priority: Priority = Field(description="From 1, the most urgent, to 5.")


def check_dispatch(output: Dispatch, results: Sequence[Any]) -> None:
    number = output.work_order_no
    latest = {r.tool: r.data for r in results if r.ok and r.args.get("work_order_no") == number}
    if done := latest.get("assign_work_order"):  # an approver may have edited it
        if (done["assignee_id"], done["priority"]) != (output.assignee_id, output.priority):
            raise BusinessError(
                f"{number} went to {done['assignee_id']}, at priority {done['priority']}.",
                "Report that.",
            )
    elif listed := latest.get("list_candidates"):
        allowed = [candidate["assignee_id"] for candidate in listed["candidates"]]
        if output.assignee_id not in allowed:
            raise BusinessError(f"assignee_id must be one of: {', '.join(allowed)}.")
        tried = [r.args.get("assignee_id") for r in results if r.tool == "assign_work_order"]
        if tried and tried[-1] not in allowed:  # the answer would read as if it had gone through
            raise BusinessError("Nothing was assigned.", "Call assign_work_order for a candidate.")
    else:
        raise BusinessError(f"You have no candidates for {number}.", "Call list_candidates first.")


dispatch = Agent(
    name="dispatch",
    prompt=Prompt.shipped("dispatch/1"),
    tools=[get_work_order, list_candidates, assign_work_order],
    tables=[WORK_ORDER_TABLES],
    extension=extension,
    general_tools=["hand_over"],
    output=Dispatch,
    check_output=check_dispatch,
)
