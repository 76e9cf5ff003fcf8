"""What is worth telling, in what words, and to whom."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, tzinfo
from urllib.parse import urlencode

from handrail.approvals import ledger
from handrail.approvals.action import ENDS, Action, State
from handrail.approvals.receipts import receipt_for, summary_of
from handrail.prompts import say
from handrail.prompts.wording import excerpt
from handrail.runtime.notifications.channels import Channel, Event
from handrail.storage import clock, outbox, people
from handrail.storage.handovers import ANY_APPROVER, HANDOVERS
from handrail.storage.people import APPROVER, AUDITOR
from handrail.storage.sql import Row, Sql
from handrail.tools.visible import visible_line

BURST_DENIALS, BURST_MINUTES = 5, 10

_MAX_BYTES = 1300  # WeCom takes 2,048, with the title, the link and the notes on lines that are cut
_MAX_LINES = 5
# Chat services read mentions and links even in plain text. These look alike, and do nothing.
_DEFUSED = str.maketrans("<>@[]", "＜＞＠［］")


@dataclass(frozen=True, kw_only=True)
class Notice:
    event: Event
    tenant: str
    roles: Collection[str] = ()
    users: Collection[str] = ()
    about: str
    """The person who caused it. Having one of the roles doesn't make it theirs."""
    page: str
    """Its address in the console."""
    words: Callable[[str], str]
    """Its text, given a language."""
    at: str = field(default_factory=clock.now)

    def is_for(self, db: Sql, channel: Channel) -> bool:
        if channel.tenant != self.tenant or self.event not in channel.events:
            return False
        if channel.user is None:
            return channel.role is None or channel.role in self.roles
        person = people.get(db, self.tenant, channel.user)
        if person is None:
            return False
        roles = person.roles | {role for role, absent in person.covers if absent != self.about}
        by_role = person.user_id != self.about and not roles.isdisjoint(self.roles)
        return by_role or person.user_id in self.users


def messages_of(notices: Sequence[Notice], language: str) -> Iterator[dict[str, str]]:
    """One message for each kind of event among them. Of two about one thing, the later stands."""
    for event in dict.fromkeys(notice.event for notice in notices):
        alike = list({notice.page: notice for notice in notices if notice.event == event}.values())
        shown, title = alike[:_MAX_LINES], say(language, f"notify.{event}.title")
        room = _MAX_BYTES // len(shown)
        lines = [_as_line(notice.words(language), room, language) for notice in shown]
        if len(alike) > len(shown):
            lines.append(say(language, "notify.more", count=len(alike) - len(shown)))
        if len(alike) > 1:
            title = say(language, f"notify.{event}.titles", count=len(alike))
        yield {"title": title, "text": "\n".join(lines), "page": alike[0].page}


def _as_line(words: str, max_bytes: int, language: str) -> str:
    line = visible_line(words).translate(_DEFUSED).replace("://", "：//")
    return excerpt(line, len(line.encode()[:max_bytes].decode(errors="ignore")), language)


def of_step(db: Sql, step: Row, zone: tzinfo) -> Notice | None:
    action = ledger.select(db, "id = ?", step["action_id"])[0]
    roles = {action.role} if action.approval == "role" else set()
    if action.escalated and action.escalate_to and action.approval == "role":
        roles.add(action.escalate_to)
    notice = Notice(
        event="request",
        tenant=action.tenant,
        roles=roles,
        users=[action.requester] if action.approval == "requester" else [],
        about=action.requester,
        page=f"inbox/{action.ref}",
        at=step["at"],
        words=lambda language: _waiting(db, action, language, zone),
    )
    name, is_pending = step["step"], action.state is State.PENDING
    if (name == "requested" and action.needs_a_person) or (
        name in ("edited", "corrected", "pending", "unfrozen") and is_pending
    ):
        return notice
    if name == "escalated":
        return replace(notice, event="escalation")
    if name not in ENDS or (name == "done" and action.approval == "none"):
        return None
    ended = replace(action, state=State(name))  # an unknown one may have been settled since
    return replace(
        notice,
        event="outcome",
        roles=roles | ({APPROVER} if name == "unknown" else set()),
        users=[action.requester],
        words=lambda language: receipt_for(ended, language),
    )


def of_handover(db: Sql, ticket: Row) -> Notice:
    number, who = HANDOVERS.number(ticket), _name(db, ticket["tenant"], ticket["requester"])
    return Notice(
        event="handover",
        tenant=ticket["tenant"],
        roles=[APPROVER] if ticket["owner"] == ANY_APPROVER else [],
        users=[ticket["owner"]],
        about=ticket["requester"],
        page=f"inbox/{number}",
        at=ticket["created_at"],
        words=lambda language: say(language, "notify.handover", who=who, number=number),
    )


def of_denial(db: Sql, entry: Row) -> Notice | None:
    """A notice, if this denial completes a burst. A person's bursts are reported once an hour."""
    tenant, user, at = entry["tenant"], entry["user_id"], datetime.fromisoformat(entry["at"])
    count = db.value(
        "SELECT COUNT(*) FROM audit WHERE tenant = ? AND user_id = ? AND status = 'DENIED'"
        " AND at BETWEEN ? AND ? AND id <= ?",
        tenant,
        user,
        clock.stamp(at - timedelta(minutes=BURST_MINUTES)),
        entry["at"],
        entry["id"],
    )
    subject, an_hour_before = f"denials of {user}", clock.stamp(at - timedelta(hours=1))
    if count < BURST_DENIALS or outbox.announced_up_to(db, tenant, subject) > an_hour_before:
        return None
    outbox.mark_announced(db, tenant, subject, entry["at"])
    facts = {"who": _name(db, tenant, user), "count": count, "minutes": BURST_MINUTES}
    return Notice(
        event="denials",
        tenant=tenant,
        roles=[APPROVER, AUDITOR],
        about=user,
        at=entry["at"],
        page=f"audit?{urlencode({'user': user, 'status': 'DENIED'})}",
        words=lambda language: say(language, "notify.denials", **facts),
    )


def _waiting(db: Sql, action: Action, language: str, zone: tzinfo) -> str:
    return say(
        language,
        "notify.request",
        who=_name(db, action.tenant, action.requester),
        summary=summary_of(action, language),
        ref=action.ref,
        deadline=f"{datetime.fromisoformat(action.expires_at).astimezone(zone):%Y-%m-%d %H:%M %z}",
    )


def _name(db: Sql, tenant: str, user_id: str) -> str:
    person = people.get(db, tenant, user_id)
    return f"{person.name} ({user_id})" if person and person.name else user_id
