"""What a write would do, said by code before anyone is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from handrail.tools.words import Words


@dataclass(frozen=True)
class Preview:
    summary: Words
    """One line for the approver and the receipt: "Cancel order 1001 and refund 25.00 CNY"."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What the decision rests on. Policy reads them, and if they change the action is stale."""
    changes: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)
    """Each changed field's value before and after. They count as facts too."""

    def stored(self) -> dict[str, Any]:
        changes = {name: {"before": old, "after": new} for name, (old, new) in self.changes.items()}
        summary = self.summary if isinstance(self.summary, str) else dict(self.summary)
        stored = {"summary": summary, "facts": dict(self.facts), "changes": changes}
        return dict(to_jsonable_python(stored))


def changed_facts(approved: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """The names on which two stored previews differ. Their wording doesn't count."""
    return sorted(
        {
            name
            for part in ("facts", "changes")
            for name in approved[part].keys() | now[part].keys()
            if approved[part].get(name) != now[part].get(name)
        }
    )
