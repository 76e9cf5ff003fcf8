"""What the routes share: people's names, who oversees, paging, and the shape of a refusal."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypeVar
from zoneinfo import ZoneInfo

from fastapi import Depends, Header, Query
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from handrail.approvals.inbox import oversees
from handrail.approvals.trail import Trail, bound
from handrail.server.dependencies import CurrentWorkspace, SignedIn
from handrail.storage.errors import InputError, NotAllowed
from handrail.storage.people import Person
from handrail.storage.sql import Row, Sql, to_json
from handrail.storage.worklists import Worklist

Language = Annotated[Literal["en", "zh"], Query(description="For summaries and receipts.")]
ReceiptLanguage = Annotated[
    Literal["en", "zh"] | None,
    Query(description="If it is given, receipts are in it, and have people's names for their ids."),
]
Limit = Annotated[int, Query(ge=1, le=500)]
Cursor = Annotated[str | None, Query(max_length=500, description="The last page's `next`.")]
Filter = Annotated[str | None, Query(max_length=200)]
Search = Annotated[str, Query(max_length=4000, description="Any of its ids, and all other words.")]
_Time = Annotated[str | None, Query(max_length=40, description="A time, or a whole day.")]

Item = TypeVar("Item")
_KEY: TypeAdapter[list[Any]] = TypeAdapter(list[Annotated[int, Field(gt=-(2**63), lt=2**63)] | str])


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


class Listing(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="The `cursor` of the next page, if there is one.")
    total: int | None = Field(None, description="How many match, if `counted` was asked for.")


@dataclass
class _Paging:
    """The query of every list: `paging.of(db, worklist.search(db, paging.q, …), view)`."""

    q: Search = ""
    cursor: Cursor = None
    limit: Limit = 50
    counted: Annotated[bool, Query(description="Also count all that match.")] = False

    def of(self, db: Sql, worklist: Worklist | Trail, view: Callable[[Row], Item]) -> Listing[Item]:
        try:
            after = _KEY.validate_json(urlsafe_b64decode(self.cursor)) if self.cursor else None
        except ValueError:
            raise InputError.of("no_cursor") from None
        rows, key = worklist.page(db, self.limit, after)
        return Listing(
            items=[view(row) for row in rows],
            next=urlsafe_b64encode(to_json(key).encode()).decode() if key else None,
            total=worklist.count(db) if self.counted else None,
        )


Paging = Annotated[_Paging, Depends()]


def _zone(
    workspace: CurrentWorkspace,
    time_zone: Annotated[Filter, Query(description="For a link, which can send no header.")] = None,
    x_handrail_time_zone: Annotated[str | None, Header(max_length=200)] = None,
) -> ZoneInfo:
    name = time_zone or x_handrail_time_zone
    try:
        return ZoneInfo(name) if name else workspace.settings.time_zone
    except (KeyError, ValueError, OSError):
        raise InputError.of("no_zone", text=name) from None


Zone = Annotated[ZoneInfo, Depends(_zone)]
"""The viewer's time zone, or else the server's."""


def _period(zone: Zone, since: _Time = None, until: _Time = None) -> tuple[str | None, str | None]:
    return bound(since, zone), bound(until, zone, is_end=True)


Period = Annotated[tuple[str | None, str | None], Depends(_period)]
"""The first moment that a list should hold, and the first that it should not."""


class Who(BaseModel):
    user_id: str
    name: str
    department: str = ""


class Directory:
    """One tenant's names, for one response. Someone who has left keeps their name in history."""

    def __init__(self, db: Sql, tenant: str) -> None:
        self.db, self._tenant = db, tenant
        self._known: dict[str, Who] = {}

    def __getitem__(self, user_id: str) -> Who:
        if user_id not in self._known:
            row = self.db.row(
                "SELECT name, department FROM people WHERE tenant = ? AND user_id = ?",
                self._tenant,
                user_id,
            ) or {"name": "", "department": ""}
            self._known[user_id] = Who(
                user_id=user_id, name=row["name"] or user_id, department=row["department"]
            )
        return self._known[user_id]

    def each(self, user_ids: str | None) -> list[Who]:
        """The people in a column such as `decided_by`."""
        return [self[user_id] for user_id in (user_ids or "").split(", ") if user_id]


def _overseer(person: SignedIn) -> Person:
    if not oversees(person):
        raise NotAllowed.of("overseers")
    return person


Overseer = Annotated[Person, Depends(_overseer)]
