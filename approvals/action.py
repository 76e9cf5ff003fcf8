"""An action: one proposed write, from request to receipt."""

import secrets
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from handrail.storage import clock
from handrail.storage.claims import Claim


class State(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    STALE = "stale"


NEXT_STATES = {
    State.PENDING: {State.APPROVED, State.REJECTED, State.EXPIRED, State.WITHDRAWN},
    # Back to pending after a freeze, or if policy asks for more; rejected if it denies.
    State.APPROVED: {State.RUNNING, State.STALE, State.FAILED, State.WITHDRAWN}
    | {State.PENDING, State.REJECTED},
    # Back to approved only if the write was certainly not sent.
    State.RUNNING: {State.DONE, State.FAILED, State.STALE, State.UNKNOWN, State.APPROVED},
    State.UNKNOWN: {State.DONE, State.FAILED, State.APPROVED},
    State.FAILED: {State.DONE},  # it landed after it had been settled as not done
}

ENDS = tuple(s for s in State if s not in (State.PENDING, State.APPROVED, State.RUNNING))
"""The states that have a receipt."""

OPEN = (State.PENDING, State.APPROVED, State.RUNNING, State.UNKNOWN)
"""The states in which the write may yet happen, or may have."""

SENDING = Claim("actions", holder="process", until="running_until")
"""Held while a write to another system is under way. Until its deadline, the write can land."""

DOUBTS_OF_INTENT = ("front_end", "sent_before")
"""The grounds for doubting that the requester meant a call. Their confirmation settles those."""

Approval = Literal["none", "requester", "role", "deny"]


def new_action_id() -> str:
    """Short enough to type, with no letters that look alike."""
    return "A-" + "".join(secrets.choice("23456789ABCDEFGHJKMNPQRSTVWXYZ") for _ in range(10))


def id_in(ref: str) -> str:
    """The action's id in what a person typed, without the revision."""
    return ref.strip().upper().partition(".")[0]


@dataclass(frozen=True, kw_only=True)
class Action:
    """A ledger row. It holds all that running it needs, so a lost checkpoint loses no action."""

    id: str = field(default_factory=new_action_id)
    tenant: str
    requester: str
    agent: str
    agent_spec: str = ""
    """Where the code that it was made under is. Empty for a shipped agent or a script's."""
    tool: str
    subject: str
    """A digest of the tenant, the requester, the tool and the identifying arguments they gave."""
    edited_subject: str | None = None
    """The same digest for the arguments of an approver's edit."""
    repeats: str | None = None
    """The id of the request that this one does again, on purpose."""
    undoes: str | None = None
    """The id of the request that this one reverses."""
    state: State = State.PENDING
    revision: int = 1
    edited: int = 0
    """Whether an approver made this revision, as against the requester."""
    args: dict[str, Any]
    preview: dict[str, Any]

    approval: Approval
    role: str
    people: int
    votes: list[str] = field(default_factory=list)
    covered: dict[str, str] = field(default_factory=dict)
    """For each person who decided as cover: the absent colleague in whose right they did."""
    grounds: list[dict[str, Any]] = field(default_factory=list)
    """Why it needs more than a rule would ask. Each `kind` has a sentence, `ground.KIND`."""
    origins: list[dict[str, Any]] = field(default_factory=list)
    """Where each id, address and amount among its arguments came from."""
    frozen_at: str | None = None
    """Since when a freeze holds it. Meanwhile its deadline does not run."""
    escalate_to: str | None
    escalate_at: str | None
    escalated: int = 0
    expires_at: str
    waits_for: list[str] = field(default_factory=list)
    """For a write that needs no approval: the `ref` of each write that must be done before it."""

    thread_id: str
    trace_id: str
    language: str
    question: str
    evidence: list[dict[str, Any]]

    created_at: str = field(default_factory=clock.now)
    decided_at: str | None = None
    decided_by: str | None = None
    ended_at: str | None = None
    reason: str = ""
    result: Any = None
    process: str | None = None
    running_until: str | None = None
    attempts: int = 0
    """How often it found its system unavailable."""
    retry_at: str | None = None

    @property
    def ref(self) -> str:
        """The id that people see. It names the revision, so it can't approve a later edit."""
        return self.id if self.revision == 1 else f"{self.id}.{self.revision}"

    @property
    def requesters_identity(self) -> str:
        return f"{self.tenant}/{self.requester}"

    @property
    def has_receipt(self) -> bool:
        return self.state in ENDS

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def news(self) -> str:
        """What a thread must have seen of this request to be up to date."""
        if self.has_receipt:
            return self.state.value
        return "postponed" if self.attempts else f"revision {self.revision}"

    @property
    def is_delayed(self) -> bool:
        """Approved, but waiting for its system or for earlier writes."""
        return self.state is State.APPROVED and bool(self.attempts or self.waits_for)

    @property
    def overdue(self) -> bool:
        is_waiting = self.state is State.PENDING and not self.frozen_at
        return is_waiting and self.expires_at <= clock.now()

    @property
    def level(self) -> dict[str, Any]:
        return {"approval": self.approval, "role": self.role, "people": self.people}

    @property
    def needs_a_person(self) -> bool:
        return self.approval in ("requester", "role")

    @property
    def freeze_grounds(self) -> list[dict[str, Any]]:
        return [ground for ground in self.grounds if ground["kind"] == "freeze"]

    @property
    def doubts_of_intent(self) -> list[dict[str, Any]]:
        return [ground for ground in self.grounds if ground["kind"] in DOUBTS_OF_INTENT]

    @property
    def deciders(self) -> str | None:
        """Who decided, as the audit log names them: "lisi for wangwu" if one was cover."""
        names = self.decided_by.split(", ") if self.decided_by else []
        named = (f"{who} for {self.covered[who]}" if who in self.covered else who for who in names)
        return ", ".join(named) or None
