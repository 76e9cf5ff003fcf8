"""What the guards say of an answer."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from handrail.guards.records import Fact


class Fault(StrEnum):
    NO_SOURCE = "no_source"
    WRONG_RECORD = "wrong_record"
    WRONG_FIELD = "wrong_field"
    WRONG_VALUE = "wrong_value"
    WRONG_STATUS = "wrong_status"
    WRONG_ZONE = "wrong_zone"
    NOT_DONE = "not_done"


class Supported(NamedTuple):
    """A fact holds the mention, or it passed earlier in the thread, or code worked it out."""

    source: str
    fact: Fact | None = None
    working: str | None = None


class Refused(NamedTuple):
    """Nothing holds the mention, or the place that its clause names holds another value."""

    fault: Fault = Fault.NO_SOURCE
    truth: str = ""
    is_final: bool = False
    """No search excuses a wrong sign, an outdated value, or a working that is shown and wrong."""


@dataclass(frozen=True)
class Figure:
    """`text` is `answer[start:end]`. A figure whose `source` is None is unsupported."""

    text: str
    start: int
    end: int
    source: str | None
    record: str | None = None
    """The identifier or name of the record that holds the figure."""
    field: str | None = None
    derived: str | None = None
    """How code worked the figure out, such as "259.80 + 1299.00"."""


@dataclass(frozen=True)
class Objection:
    """`text` is `answer[start:end]`."""

    fault: Fault
    text: str
    start: int
    end: int
    truth: str = ""
    """What the evidence says instead, such as "SO1: amount = 259.80"."""


@dataclass(frozen=True)
class Omission:
    """A result that the model saw only in part: so many rows of a list, or else a cut text."""

    shown: int | None = None
    total: int | None = None


@dataclass(frozen=True)
class Verdict:
    figures: tuple[Figure, ...] = ()
    objections: tuple[Objection, ...] = ()
    omissions: tuple[Omission, ...] = ()
    """What the user must be told beside an answer that passes."""

    @property
    def passed(self) -> bool:
        return not self.objections
