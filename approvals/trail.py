"""The audit log as people search it, with the requests that are still open merged in by time."""

import heapq
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from handrail.approvals import ledger
from handrail.approvals.inbox import IS_DECISION
from handrail.storage import clock, folder
from handrail.storage.audit import Status
from handrail.storage.errors import InputError
from handrail.storage.people import NAMES
from handrail.storage.sql import Row, Sql, marks
from handrail.storage.words import terms_of, words_in
from handrail.storage.worklists import Page, Worklist

WAITING = "WAITING"
"""The status of a request that has not ended, and so has no row of its own in the log yet."""
NEVER_RAN = ("rejected", "withdrawn", "expired")
"""Ends of a request that can be asked for in place of a status. The log has them as reasons."""

_NEWEST_FIRST = ("at", "id")
_MAX_PEOPLE = 25
_MAX_SUBJECT_CHARS = 64
_INDEXED_UP_TO = "audit_subjects_up_to"
_BATCH = 2000
# Its id is that of the request's first step, negated so that no row of the log has it.
_OPEN_REQUESTS = f"""(
    SELECT -(SELECT MIN(id) FROM action_steps WHERE action_id = actions.id) AS id, tenant,
        created_at AS at, trace_id, requester AS user_id, tool, '{{}}' AS args_digest, 0 AS cost_ms,
        0 AS result_bytes, '{WAITING}' AS status, NULL AS reason, id AS action_id,
        NULL AS approved_by, state, words
    FROM actions WHERE state IN ('pending', 'approved', 'running')
) AS waiting"""


@dataclass(frozen=True, kw_only=True)
class Filters:
    """What is None or empty is no filter."""

    tenant: str | None = None
    user_id: str | None = None
    person: str | None = None
    """An id, or a part of a name: of who asked, or of who decided."""
    subject: str | None = None
    """The whole of an argument, such as an order number, or a request's id; or several ids."""
    tool: str | None = None
    status: str | None = None
    since: str | None = None
    until: str | None = None
    oversees: bool = True
    """Whether the reader may see inside the requests that they were not allowed to decide."""


@dataclass(frozen=True)
class Trail:
    """Lists whose rows have the same columns, read as one."""

    parts: Sequence[Worklist]

    def page(self, db: Sql, limit: int, after: Sequence[Any] | None = None) -> Page:
        pages = [part.page(db, limit, after) for part in self.parts]
        rows = sorted((row for page in pages for row in page.rows), key=_key, reverse=True)
        has_more = len(rows) > limit or any(page.next for page in pages)
        return Page(rows[:limit], _key(rows[limit - 1]) if has_more else None)

    def count(self, db: Sql) -> int:
        return sum(part.count(db) for part in self.parts)


def search(db: Sql, wanted: Filters, *, with_waiting: bool = True) -> Trail:
    """Newest first."""
    people = _people_named(db, wanted) if wanted.person else []
    if wanted.person and not people:
        return Trail([])
    parts = [] if wanted.status == WAITING else [_logged(db, wanted, people)]
    if wanted.status == WAITING or (with_waiting and not wanted.status):
        parts.append(_waiting(db, wanted, people))
    if wanted.since:
        parts = [part.where("at >= ?", wanted.since) for part in parts]
    if wanted.until:
        parts = [part.where("at < ?", wanted.until) for part in parts]
    return Trail(parts)


def every_logged(db: Sql, wanted: Filters) -> Iterator[Row]:
    """Oldest first, a page at a time. Each tenant is read apart, as the indexes begin with it."""
    known = db.rows("SELECT DISTINCT tenant FROM audit UNION SELECT DISTINCT tenant FROM people")
    parts = (
        replace(part, newest_first=False).every(db)
        for tenant in ([wanted.tenant] if wanted.tenant else [row["tenant"] for row in known])
        for part in search(db, replace(wanted, tenant=tenant), with_waiting=False).parts
    )
    return heapq.merge(*parts, key=_key)


def bound(text: str | None, zone: tzinfo, *, is_end: bool = False) -> str | None:
    """A date or a time, as `since` or `until`. A date that ends a range is a part of it."""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
        if is_end and len(text) <= len(date.max.isoformat()):
            moment += timedelta(days=1)
        return clock.stamp(moment if moment.tzinfo else moment.replace(tzinfo=zone))
    except (ValueError, OverflowError):
        raise InputError.of("no_date", text=text[:40]) from None


def index_subjects(db: Sql) -> None:
    """Index what the log's new rows are about. Each sweep does, so that a search seldom must."""
    last = db.last_id("audit")
    while last > _indexed_up_to(db):
        with db.locking(_INDEXED_UP_TO) as transaction:
            rows = transaction.rows(
                "SELECT audit.id, args_digest, action_id, args FROM audit"
                " LEFT JOIN actions ON actions.id = action_id"
                " WHERE audit.id > ? AND audit.id <= ? ORDER BY audit.id LIMIT ?",
                _indexed_up_to(transaction),
                last,
                _BATCH,
            )
            pairs = [(subject, row["id"]) for row in rows for subject in set(_subjects(row))]
            for start in range(0, len(pairs), _BATCH):
                some = pairs[start : start + _BATCH]
                sql = f"INSERT INTO audit_subjects VALUES {', '.join(['(?, ?)'] * len(some))}"
                transaction.execute(sql, *(value for pair in some for value in pair))
            if rows:
                folder.note(transaction, _INDEXED_UP_TO, str(rows[-1]["id"]))
            else:  # another process was first
                return


def _logged(db: Sql, wanted: Filters, people: Sequence[str]) -> Worklist:
    log = Worklist("audit", [("TRUE", [])], _NEWEST_FIRST, newest_first=True)
    if not wanted.oversees and (wanted.subject or people):  # a match would confirm a guess
        log = log.where("COALESCE(reason, '') <> 'may_not_decide'")
    if never_ran := wanted.status in NEVER_RAN:
        log, wanted = log.having(reason=wanted.status), replace(wanted, status=None)
    if wanted.subject:  # few rows have one subject, so the other filters only sift them
        index_subjects(db)
        subjects = _subjects_in(wanted.subject)
        about = f"id IN (SELECT audit_id FROM audit_subjects WHERE subject IN ({marks(subjects)}))"
        found = _sifted(log.where(about, *subjects), wanted)
        return _involving(found, people) if people else found

    # The indexes by person and by tool are in time order within each status, so each is a seek.
    by_status = wanted.tenant and (wanted.user_id or people or wanted.tool)
    statuses = [each.value for each in Status] if by_status and not wanted.status else [""]
    statuses = [Status.BIZ_FAIL.value, Status.DENIED.value] if never_ran else statuses
    seeks = [
        log.having(tenant=wanted.tenant, user_id=wanted.user_id, tool=wanted.tool)
        .having(user_id=user_id)
        .having(status=status or wanted.status)
        for user_id in people or [""]
        for status in statuses
    ]
    if people:
        steps = Worklist(
            "action_steps", [(f"actor IN ({marks(people)}) AND {IS_DECISION}", people)]
        )
        sql, values = steps.having(tenant=wanted.tenant).condition
        decided = log.where(
            f"action_id IN (SELECT action_id FROM action_steps WHERE {sql})", *values
        )
        # Their decisions are the tenant's already, so the index alone can answer.
        seeks.append(_sifted(decided, replace(wanted, tenant=None)))
    return replace(log, any_of=[condition for seek in seeks for condition in seek.any_of])


def _waiting(db: Sql, wanted: Filters, people: Sequence[str]) -> Worklist:
    found = Worklist(_OPEN_REQUESTS, [("TRUE", [])], _NEWEST_FIRST, newest_first=True)
    found = found.having(tenant=wanted.tenant, user_id=wanted.user_id, tool=wanted.tool)
    if wanted.subject:
        ledger.WORDS.fill(db)
        ids, others = terms_of(wanted.subject)
        for either in [ids] if ids else [[word] for word in others or [""]]:
            sql, values = ledger.WORDS.holding([f" {each} " for each in either])
            found = found.where(sql, *values)
    return _involving(found, people) if people else found


def _sifted(rows: Worklist, wanted: Filters) -> Worklist:
    """Narrowed by the plain filters. The `|| ''` keeps the database from seeking by them."""
    columns = ("tenant", "user_id", "tool", "status")
    return rows.having(**{f"{column} || ''": getattr(wanted, column) for column in columns})


def _involving(rows: Worklist, people: Sequence[str]) -> Worklist:
    """Of a few rows, those that one of the people asked for or decided."""
    deciders = (
        "SELECT actor FROM (SELECT action_id AS request, actor, step FROM action_steps) AS steps"
        f" WHERE request = action_id AND actor || '' IN ({marks(people)}) AND {IS_DECISION}"
    )
    return rows.where(f"user_id IN ({marks(people)}) OR EXISTS ({deciders})", *people, *people)


def _people_named(db: Sql, wanted: Filters) -> list[str]:
    text = wanted.person or ""
    everyone = Worklist("people", [("TRUE", [])]).having(tenant=wanted.tenant)
    for named in (everyone.having(user_id=text), everyone.search(db, text, NAMES)):
        sql, values = named.condition
        if rows := db.rows(f"SELECT DISTINCT user_id FROM people WHERE {sql}", *values):
            break
    if len(rows) > _MAX_PEOPLE:
        raise InputError.of("many_people", count=len(rows), text=text)
    return [row["user_id"] for row in rows]


def _subjects_in(query: str) -> list[str]:
    """The whole query, and each id in it. H-12 also stands for the ticket H-00012."""
    ids = terms_of(query)[0]
    tickets = filter(None, (re.fullmatch("([a-z])-?([0-9]{1,5})", each) for each in ids))
    return [" ".join(words_in(query)), *ids, *(f"{each[1]}-{each[2]:0>5}" for each in tickets)]


def _subjects(row: Row) -> Iterator[str]:
    """A request that never ran has no arguments in its row, so they are read from the ledger."""
    arguments = {**json.loads(row["args"] or "{}"), **json.loads(row["args_digest"])}
    for value in (row["action_id"], *arguments.values()):
        text = str(value) if isinstance(value, str | int | float) else ""
        if 0 < len(text) <= _MAX_SUBJECT_CHARS and not text.endswith(" characters>"):
            yield from filter(None, [" ".join(words_in(text))])


def _indexed_up_to(db: Sql) -> int:
    return int(folder.noted(db, _INDEXED_UP_TO) or 0)


def _key(row: Row) -> list[Any]:
    return [row[column] for column in _NEWEST_FIRST]
