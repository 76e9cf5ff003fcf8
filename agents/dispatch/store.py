"""The work order tables, and a work order as the tools see it."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from handrail import BusinessError, Label, Param, Tables, ToolContext

WORK_ORDER_TABLES = Tables(
    "work_orders",
    {
        "001_work_orders": """
        CREATE TABLE work_orders (
            tenant TEXT NOT NULL, work_order_no TEXT NOT NULL, area TEXT NOT NULL,
            description TEXT NOT NULL, status TEXT NOT NULL, assignee_id TEXT, priority INTEGER,
            created_at TEXT NOT NULL, PRIMARY KEY (tenant, work_order_no)
        );
        CREATE INDEX work_orders_by_assignee ON work_orders (tenant, assignee_id, status);
        CREATE TABLE area_owners (
            tenant TEXT NOT NULL, area TEXT NOT NULL, user_id TEXT NOT NULL, covers TEXT NOT NULL,
            PRIMARY KEY (tenant, area, user_id)
        );
        CREATE TABLE deputies (
            tenant TEXT NOT NULL, user_id TEXT NOT NULL, deputy_id TEXT NOT NULL,
            PRIMARY KEY (tenant, user_id)
        );
        CREATE TABLE absences (
            tenant TEXT NOT NULL, user_id TEXT NOT NULL, first_day TEXT NOT NULL,
            last_day TEXT NOT NULL, PRIMARY KEY (tenant, user_id, first_day)
        )
        """
    },
)

WorkOrderNo = Annotated[
    str,
    Field(min_length=1, max_length=64),
    AfterValidator(str.upper),
    Param("The work order's number as the user gave it.", identifier=True),
]
Priority = Annotated[int, Field(ge=1, le=5)]


class WorkOrder(BaseModel):
    work_order_no: str
    area: str
    description: str
    status: Literal["OPEN", "ASSIGNED", "CLOSED"]
    assignee_id: str | None
    priority: Annotated[int | None, Label("优先级")]


def find_work_order(context: ToolContext, work_order_no: str) -> WorkOrder:
    """The queue is shared: anyone in the tenant may read it."""
    sql = "SELECT * FROM work_orders WHERE tenant = ? AND work_order_no = ?"
    row = context.db.row(sql, context.tenant, work_order_no)
    if row is None:
        raise BusinessError(
            {
                "en": f"There is no work order {work_order_no}.",
                "zh": f"工单 {work_order_no} 不存在。",
            },
            "Don't guess another number: call hand_over.",
        )
    return WorkOrder(**row)
