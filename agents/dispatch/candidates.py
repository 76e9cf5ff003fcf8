"""Who may take a work order: each owner of its area, or else the first deputy who is at work."""

from typing import Annotated

from pydantic import BaseModel

from handrail import BusinessError, Label, Person, ToolContext
from handrail.agents.dispatch.store import WorkOrder
from handrail.extending import people


class Candidate(BaseModel):
    assignee_id: str
    name: str
    covers: str
    stands_in_for: list[str]
    """The absent owner, then each absent deputy. Empty for an owner."""
    open_work_orders: Annotated[int, Label("workload", "在办工单", "未完成工单")]


def candidates_for(context: ToolContext, order: WorkOrder) -> list[Candidate]:
    """Who may take the work order, owners first. It is an error if nobody may."""
    number = order.work_order_no
    if order.status == "CLOSED":
        raise BusinessError(
            {"en": f"Work order {number} is closed.", "zh": f"工单 {number} 已关闭。"},
            "Nobody can take it: call hand_over.",
        )
    sql = "SELECT user_id, covers FROM area_owners WHERE tenant = ? AND area = ? ORDER BY user_id"
    owners = context.db.rows(sql, context.tenant, order.area)
    chains = [(*_down_the_chain(context, owner["user_id"]), owner["covers"]) for owner in owners]
    found: dict[str, Candidate] = {}
    for person, absent, covers in sorted(chains, key=lambda chain: len(chain[1])):
        if person and person.user_id in found:  # one person can stand in for several owners
            found[person.user_id].covers += f"; {covers}"
        elif person:
            found[person.user_id] = Candidate(
                assignee_id=person.user_id,
                name=person.name,
                covers=covers,
                stands_in_for=absent,
                open_work_orders=_workload(context, person),
            )
    if not found:
        raise BusinessError(
            {
                "en": f"Nobody can take {number}: {order.area} has no owner or deputy at work.",
                "zh": f"无人可接工单 {number}：{order.area} 没有在岗的负责人或代理人。",
            },
            "Don't choose anyone else: call hand_over.",
        )
    return list(found.values())


def _down_the_chain(context: ToolContext, owner: str) -> tuple[Person | None, list[str]]:
    """The first person at work, and who was passed over. Deputies often name each other."""
    absent: list[str] = []
    user_id: str | None = owner
    while user_id and user_id not in absent:
        person = people.get(context.db, context.tenant, user_id)
        if person and not _is_away(context, person):
            return person, absent
        absent.append(user_id)
        sql = "SELECT deputy_id FROM deputies WHERE tenant = ? AND user_id = ?"
        user_id = context.db.value(sql, context.tenant, user_id)
    return None, absent


def _is_away(context: ToolContext, person: Person) -> bool:
    theirs = "FROM absences WHERE tenant = ? AND user_id = ?"
    sql = f"SELECT 1 {theirs} AND ? BETWEEN first_day AND last_day"
    return bool(context.db.row(sql, person.tenant, person.user_id, str(context.today)))


def _workload(context: ToolContext, person: Person) -> int:
    sql = "SELECT COUNT(*) FROM work_orders WHERE tenant = ? AND assignee_id = ? AND status = ?"
    return int(context.db.value(sql, person.tenant, person.user_id, "ASSIGNED"))
