"""What the screen says about a text."""

from enum import StrEnum
from typing import NamedTuple

MEDIUM_FROM = 40
HIGH_FROM = 80


class Scene(StrEnum):
    POST = "post"
    COMMENT = "comment"
    MESSAGE = "message"
    PRODUCT = "product"


class Level(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"


class Triage(StrEnum):
    PASS = "PASS"  # LOW, and a trained scorer vouches for it
    UNVOUCHED = "UNVOUCHED"  # LOW, with no scorer: rules can't tell that a text is clean
    GREY = "GREY"  # MEDIUM
    REJECT = "REJECT"  # HIGH


class Hit(NamedTuple):
    """A rule's match: `text` is `original[start:end]`, counted in code points."""

    rule_id: str
    category: str
    start: int
    end: int
    text: str
    weight: int


class Judgement(NamedTuple):
    outcome: Triage
    risk_score: int
    hits: tuple[Hit, ...]
    reasons: tuple[str, ...]
    by_scorer: bool = False  # the scorer set the level, and no binding rule reached it

    @property
    def level(self) -> Level:
        return level_of(self.risk_score)

    @property
    def addresses_reviewer(self) -> bool:
        return any(hit.category == "manipulation" for hit in self.hits)


def level_of(risk: int) -> Level:
    return Level.HIGH if risk >= HIGH_FROM else Level.MEDIUM if risk >= MEDIUM_FROM else Level.LOW
