"""What a tool's result holds: records, and the facts of each."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from heapq import nlargest
from typing import TYPE_CHECKING

from handrail.guards.figures.dates import MONTHS
from handrail.guards.figures.readings import Quantity, Reading, Role
from handrail.guards.figures.text import fold
from handrail.guards.values import Declared, read_value
from handrail.guards.vocabulary import FieldWords, field_words, key_words

if TYPE_CHECKING:
    from handrail.guards.sources import Source

Path = tuple[str, ...]

WIDEST_ROW = 50
LONGEST_VALUE = 200  # of those that are cached, or looked for in an answer
UNDECLARED = Declared()

_IDENTIFYING = re.compile(
    r"(?!.*\b(?:phone|zip|post|postal|currency|country|status|error)\b)"
    r".*(?:\b(?:id|no|number|code|sku|ref|key|sha|hash)|[编单工]号)$"
)
_NAMING = re.compile(r".*(?:\b(?:name|title)|名称?|标题)$")
_COUNTING = re.compile(r"s$(?<!ings|ales|axes|nses|rges|unds|dues|ages)")  # stops, but not sales
_read_short_value = lru_cache(maxsize=8192)(read_value)


@dataclass(frozen=True, eq=False)
class Fact:
    record: "Record"
    path: Path
    """The keys from the record down to the value. Prose has none."""
    value: str
    is_field: bool = False
    """Whether a field holds the value, as against prose, a list's length or a call's argument."""
    currencies: frozenset[str] = frozenset()
    declared: Declared = UNDECLARED

    @property
    def source(self) -> "Source":
        return self.record.source

    @property
    def key(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def field(self) -> str:
        return ".".join(self.path)

    @cached_property
    def is_id(self) -> bool:
        return _is_key_like(_IDENTIFYING, self.key)

    @property
    def is_name(self) -> bool:
        return _is_key_like(_NAMING, self.key) or self.path == self.record.known_by

    @property
    def is_status(self) -> bool:
        """A `state` of two letters is part of an address."""
        is_state = self.path == ("state",) and len(self.value) > 2
        is_listed = any(self.declared.statuses)
        return is_state or is_listed or self.key.lower().endswith(("status", "状态"))

    @property
    def is_no_amount(self) -> bool:
        """Whether it is a measure, or a whole number of things such as `stops`."""
        if not self.number or self.number.role is Role.MONEY:
            return False
        return bool(self.number.unit or (self.value.isdigit() and _COUNTING.search(self.key)))

    @cached_property
    def readings(self) -> tuple[Reading, ...]:
        is_short = len(self.value) + len(self.field) <= LONGEST_VALUE
        read = _read_short_value if is_short else read_value
        return read(self.path[-2:], self.value, self.currencies, self.declared)

    @cached_property
    def number(self) -> Quantity | None:
        """The value, if it is one number that measures something: 5, "5 days" or "about $5"."""
        found = [r for r in self.readings if type(r) is Quantity and r.role is not Role.LABEL]
        return found[0] if len(found) == 1 and len(self.value.split()) <= 3 else None

    @cached_property
    def moment(self) -> datetime | None:
        """The value, if it is a date with a time."""
        with suppress(ValueError):
            if re.match(r"(?:19|2\d)\d\d-.{8}:", self.value):  # the year 9999 stands for "never"
                return datetime.fromisoformat(self.value.replace(" UTC", "Z"))
        return None

    @cached_property
    def wordings(self) -> list[str]:
        """How an answer may give the value, folded: as it is, by a declared label or its month."""
        labels = (word for value, word in self.declared.value_labels if value == self.value)
        month = re.fullmatch(r"20\d\d-(0[1-9]|1[0-2])", self.value)
        given = self.value, *labels, *([MONTHS.split()[int(month[1]) - 1]] if month else [])
        return [fold(each).strip().removeprefix("#") for each in given]

    @cached_property
    def words(self) -> FieldWords:
        return field_words(self.path[-2:], self.declared.labels)

    def __str__(self) -> str:
        stated = f"{self.field} = {self.value[:100]}"
        if self.number and self.declared.scale != 1:
            stated += f", which is {self.number.signed:f} {self.declared.unit}".rstrip()
        return f"{self.record.label}: {stated}" if self.record.label else stated


@dataclass(eq=False)
class Record:
    """A result, or an object in one of its lists. Any other object is part of its parent."""

    source: "Source"
    parent: "Record | None" = None
    kind: str = ""
    """The key of the list that it is a row of."""
    facts: list[Fact] = field(default_factory=list)
    lists: list[list["Record"]] = field(default_factory=list)
    lengths: list[Fact] = field(default_factory=list)
    """How many members each of its lists has."""
    flags: list[str] = field(default_factory=list)
    """The keys whose value is true."""
    known_by: Path | None = None
    """The field that serves as its name, where no key says "name" or "title"."""

    @cached_property
    def label(self) -> str | None:
        """What a person would call it: an identifier that is its own, or else its name."""
        own = [fact for fact in self.facts if len(fact.path) == 1]
        ids = [fact for fact in own if fact.is_id]
        ids.sort(key=lambda fact: "".join(key_words(fact.key)[:1]) not in self.kind)
        return next((f.value[:80] for f in ids or own if ids or f.is_name), None)

    @cached_property
    def fields(self) -> dict[Path, Fact]:
        return {fact.path: fact for fact in self.facts if fact.is_field}

    @cached_property
    def by_meaning(self) -> dict[str, list[Fact]]:
        by_meaning: dict[str, list[Fact]] = {}
        for fact in self.fields.values():
            for meant in fact.words.terms:
                by_meaning.setdefault(meant, []).append(fact)
        return by_meaning

    @cached_property
    def numbers(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.is_field and fact.number][:WIDEST_ROW]

    @cached_property
    def amounts(self) -> list[Fact]:
        return [fact for fact in self.numbers if fact.number and fact.number.role is Role.MONEY]

    @cached_property
    def statuses(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.is_status and len(fact.value) <= 40]

    @cached_property
    def groups(self) -> list[tuple[str, list["Record"]]]:
        """The rows of its lists that share a word, such as "pending", the largest groups first."""
        groups: dict[tuple[str, str, int], list[Record]] = {}
        for at, row in ((at, row) for at, rows in enumerate(self.lists) for row in rows):
            facts = (fact for fact in row.facts[:WIDEST_ROW] if not (fact.number or fact.is_id))
            words = [(word, f.field) for f in facts for word in f.wordings if 1 < len(word) <= 30]
            words += [(f"{fact.key} < 0", "") for fact in row.numbers if fact.value[0] == "-"]
            for word, key in (*words, *((flag.lower(), "") for flag in row.flags)):
                groups.setdefault((word.replace("_", " "), key, at), []).append(row)
        return nlargest(100, ((key[0], groups[key]) for key in groups), lambda each: len(each[1]))

    @cached_property
    def family(self) -> list["Record"]:
        """The record and all the records inside it."""
        found = [self]
        for record in found:
            found += (row for rows in record.lists for row in rows)
        return found

    def lineage(self) -> Iterator["Record"]:
        """The record and those that it is inside."""
        yield self
        yield from self.parent.lineage() if self.parent else ()


@lru_cache(maxsize=2048)
def _is_key_like(pattern: re.Pattern[str], key: str) -> bool:
    return bool(pattern.match(" ".join(key_words(key))))
