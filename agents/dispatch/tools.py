"""The dispatcher's tools: read a work order, find who may take it, and assign it."""

from typing import Annotated, Any

from pydantic import Field

from handrail import BusinessError, Param, Preview, ToolContext, tool
from handrail.agents.dispatch.candidates import Candidate, candidates_for
from handrail.agents.dispatch.store import Priority, WorkOrder, WorkOrderNo, find_work_order


@tool(
    use_when="You need to know what a work order is about, to judge how urgent it is.",
    not_when="You need to know who may take it: use list_candidates.",
    returns="Its area, description, status and present assignee.",
    requires="A work order number.",
    examples={
        "What is WO-3172 about?": {"work_order_no": "WO-3172"},
        "工单 WO-3172 是什么问题，急不急？": {"work_order_no": "WO-3172"},
    },
    group="work_orders",
    progress={"en": "Reading work order {work_order_no}…", "zh": "正在查看工单 {work_order_no}…"},
)
def get_work_order(context: ToolContext, work_order_no: WorkOrderNo) -> WorkOrder:
    return find_work_order(context, work_order_no)


@tool(
    use_when="You must choose who takes a work order.",
    not_when="You need to know what it is about: use get_work_order.",
    returns="The only people who may take it, with what each covers and their workload.",
    requires="The number of a work order that is not closed.",
    examples={
        "Who should take WO-3172?": {"work_order_no": "WO-3172"},
        "工单 WO-3172 应该派给谁？": {"work_order_no": "WO-3172"},
    },
    group="work_orders",
    progress={"en": "Finding who can take {work_order_no}…", "zh": "正在查找可接单的同事…"},
)
def list_candidates(
    context: ToolContext, work_order_no: WorkOrderNo
) -> dict[str, str | list[Candidate]]:
    order = find_work_order(context, work_order_no)
    return {"work_order_no": order.work_order_no, "candidates": candidates_for(context, order)}


def preview_assignment(
    context: ToolContext, work_order_no: str, assignee_id: str, priority: int
) -> Preview:
    """It applies the rule for candidates again, so that no edit or delay gets round the rule."""
    order = find_work_order(context, work_order_no)
    candidates = {one.assignee_id: one for one in candidates_for(context, order)}
    if assignee_id not in candidates:
        allowed = ", ".join(candidates)
        raise BusinessError(
            {
                "en": f"{assignee_id} can't take {work_order_no}. The candidates are: {allowed}.",
                "zh": f"{assignee_id} 不能接工单 {work_order_no}。候选人：{allowed}。",
            },
            "Choose one of them.",
        )
    if (order.assignee_id, order.priority) == (assignee_id, priority):
        raise BusinessError(
            {
                "en": f"{assignee_id} already has {work_order_no}, at that priority.",
                "zh": f"工单 {work_order_no} 已由 {assignee_id} 按该优先级处理。",
            },
            "There is nothing to change.",
        )
    chosen = candidates[assignee_id]
    who, absent = f"{chosen.name} ({assignee_id})", ", ".join(chosen.stands_in_for)
    return Preview(
        {
            "en": f"Assign work order {work_order_no} at priority {priority} to {who}, "
            + (f"standing in for {absent}" if absent else f'an owner of the area "{order.area}"'),
            "zh": f"将工单 {work_order_no} 按优先级 {priority} 派给 {who}，"
            + (f"代理 {absent}" if absent else f"{order.area} 的负责人"),
        },
        facts={"work_order_no": work_order_no, "area": order.area, "priority": priority},
        changes={
            "assignee_id": (order.assignee_id, assignee_id),
            "priority": (order.priority, priority),
        },
    )


@tool(
    use_when="The user asks to assign or dispatch a work order, and you have chosen a candidate.",
    not_when="They only ask who should take it, or you have no candidates: use list_candidates.",
    returns="The outcome, once a person has decided.",
    requires="A work order number, and one of its candidates.",
    examples={
        "Assign WO-3172": {"work_order_no": "WO-3172", "assignee_id": "chenqi", "priority": 3},
        "把 WO-3172 派出去": {"work_order_no": "WO-3172", "assignee_id": "chenqi", "priority": 3},
    },
    group="work_orders",
    helpers=["get_work_order", "list_candidates"],
    progress={"en": "Assigning {work_order_no}…", "zh": "正在派单 {work_order_no}…"},
    preview=preview_assignment,
    identity=["work_order_no"],
    done_words=["been assigned", "was assigned", "have assigned", "已分配", "已指派", "已派给"],
    transactional=True,
)
def assign_work_order(
    context: ToolContext,
    work_order_no: WorkOrderNo,
    assignee_id: Annotated[
        str, Field(max_length=100), Param("A candidate's id, not their name.", identifier=True)
    ],
    priority: Annotated[Priority, Param("From 1, the most urgent, to 5.")],
) -> dict[str, Any]:
    key = {"tenant": context.tenant, "work_order_no": work_order_no}
    assigned = {"assignee_id": assignee_id, "priority": priority}
    context.db.update("work_orders", key, {"status": "ASSIGNED", **assigned})
    return {"work_order_no": work_order_no, **assigned}
