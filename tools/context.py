"""What a tool knows about its call. None of it is in the schema, so the model can't set it."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import Any

from handrail.checkpoints import turns
from handrail.storage.people import Person
from handrail.storage.sql import Sql
from handrail.tools.plan import Plan
from handrail.tools.ranking import Embedder

IN_A_READ = ContextVar("in_a_read", default=False)
"""True while a read or a preview runs. Nobody has approved a write that it calls."""


@dataclass(frozen=True, kw_only=True)
class ToolContext:
    caller: Person
    """The requester, also when someone else approved the call."""
    language: str
    trace_id: str
    thread_id: str
    db: Sql
    """Handrail's database. For a `transactional` write, the transaction that ends the action."""
    home: Path
    """The data folder."""
    time_zone: tzinfo
    idempotency_key: str | None = None
    """For a write, the action's id: the same on every look at that action, and on no other."""
    approved: Mapping[str, Any] | None = None
    """In a write and its `reconcile`: the facts of the preview that was approved."""
    plan: Plan | None = None
    """In a write and its `reconcile`: the approved plan. In an undo's preview: the `Reversal`'s."""
    deps: Any = field(default=None, repr=False)
    """What the agent's `deps` built for this call: its clients, and the requester's credentials."""
    _documents: Path | None = None
    _embedder: Embedder | None = None

    @property
    def user_id(self) -> str:
        return self.caller.user_id

    @property
    def tenant(self) -> str:
        return self.caller.tenant

    @property
    def roles(self) -> frozenset[str]:
        return self.caller.roles

    @property
    def question(self) -> str:
        """What the user said in this turn, as it was recorded. Empty for a call with no turn."""
        return turns.question_of(self.db, self.thread_id, self.trace_id)

    @property
    def today(self) -> date:
        return datetime.now(self.time_zone).date()
