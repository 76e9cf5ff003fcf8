"""What the routes share: people's names, who oversees, paging, and the shape of a refusal."""

from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict, Field

from handrail.approvals.inbox import oversees
from handrail.checkpoints.errors import InputError, NotAllowed
from handrail.checkpoints.people import APPROVER, AUDITOR, Person
from handrail.checkpoints.sql import Sql
from handrail.server.dependencies import SignedIn

Language = Annotated[Literal["en", "zh"], Query(description="For summaries and receipts.")]
Limit = Annotated[int, Query(ge=1, le=500)]
Cursor = Annotated[str | None, Query(max_length=100, description="The last page's `next`.")]


class Body(BaseModel):
    """A misspelt field is refused, as it would otherwise be dropped in silence."""

    model_config = ConfigDict(extra="forbid")


class Refusal(BaseModel):
    detail: str = Field(description="One sentence that names the cause.")


REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"model": Refusal, "description": "Not signed in."},
    403: {"model": Refusal, "description": "The caller lacks the right."},
    404: {"model": Refusal, "description": "There is no such thing for this caller."},
    422: {"model": Refusal, "description": "The caller must change what they sent."},
}
LOST_RACE: dict[int | str, dict[str, Any]] = {
    409: {"model": Refusal, "description": "Someone else was first. `detail` says who."}
}


class Who(BaseModel):
    user_id: str
    name: str
    department: str = ""


class Directory:
    """One tenant's names, for one response. Someone who has left keeps their name in history."""

    def __init__(self, db: Sql, tenant: str) -> None:
        self._db, self._tenant = db, tenant
        self._known: dict[str, Who] = {}

    def __getitem__(self, user_id: str) -> Who:
        if user_id not in self._known:
            row = self._db.row(
                "SELECT name, department FROM people WHERE tenant = ? AND user_id = ?",
                self._tenant,
                user_id,
            ) or {"name": "", "department": ""}
            self._known[user_id] = Who(
                user_id=user_id, name=row["name"] or user_id, department=row["department"]
            )
        return self._known[user_id]


def _overseer(person: SignedIn) -> Person:
    if not oversees(person):
        raise NotAllowed(f"Only the roles {APPROVER} and {AUDITOR} see this.")
    return person


Overseer = Annotated[Person, Depends(_overseer)]


def cursor_at(time: str, row_id: object) -> str:
    return f"{time}_{row_id}"


def read_cursor(cursor: str, numbered: bool = False) -> tuple[str, Any]:
    """The time and the id of the last row that the caller has."""
    time, _, row_id = cursor.partition("_")
    if not row_id or (numbered and not (row_id.isdecimal() and len(row_id) < 19)):
        raise InputError("That cursor is not the `next` of an earlier page.")
    return time, int(row_id) if numbered else row_id
