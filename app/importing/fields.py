"""Fields, and finding the column that holds each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from handrail.importing.request import ImportRequest
from handrail.storage.errors import InputError
from handrail.tabular.cells import folded, quoted
from handrail.tabular.table import column_key, columns_named
from handrail.tabular.units import split_unit


@dataclass(frozen=True)
class Field:
    """Titles are separated by spaces. Any of them also names the field in --map and --set."""

    name: str
    titles: str = ""
    loose_titles: str = ""
    """Tried in order, when no column has one of `titles`."""
    required: bool = False
    default: str = ""
    """For a file with no such column."""
    holds: Literal["text", "date", "money"] = "text"
    """A row with a date or an amount is data, and never taken for a remark."""

    @property
    def names(self) -> list[str]:
        return [self.name, *self.titles.split(), *self.loose_titles.split()]


def by_field(fields: Sequence[Field], given: Mapping[str, str], flag: str) -> dict[str, str]:
    """The same pairs, under the fields' own names."""
    known = {folded(name): field.name for field in fields for name in field.names}
    known |= {folded(field.name): field.name for field in fields}
    pairs: dict[str, str] = {}
    for name, value in given.items():
        if (own_name := known.get(folded(name))) is None:
            names = ", ".join(field.name for field in fields)
            raise InputError(f"{flag}: there is no field {quoted(name)}. The fields are {names}.")
        if own_name in pairs:
            raise InputError(f"{flag} gives {own_name} twice.")
        pairs[own_name] = value
    return pairs


def find_columns(
    fields: Sequence[Field], header: list[str], request: ImportRequest
) -> dict[str, int]:
    """The place of each field that comes from the file."""
    if both := request.columns.keys() & request.constants.keys():
        raise InputError(f"Both --map and --set give {min(both)}. Keep one.")
    places = {name: named_column(header, title) for name, title in request.columns.items()}
    missing = []
    for field in fields:
        if field.name in places or field.name in request.constants:
            continue
        found = _obvious_columns(field, header, taken=set(places.values()))
        if len(found) > 1:
            raise InputError(
                f"Several columns could be {field.name}: {_numbered(header, found)}. "
                f"Choose with --map {field.name}=COLUMN."
            )
        if found:
            places[field.name] = found[0]
        elif field.required:
            missing.append(field.name)
    if missing:
        raise InputError(
            f"No column for {', '.join(missing)}. Name one with --map {missing[0]}=COLUMN, or give "
            f"every row the same with --set {missing[0]}=VALUE. {_listing(header)}"
        )
    if not places:
        raise InputError(f"No field comes from the file. {_listing(header)}")
    return places


def named_column(header: list[str], title: str) -> int:
    """By its title, or by its number as `#3`."""
    numbers = {f"#{place + 1}": [place] for place in range(len(header))}
    found = columns_named(header, title) if title not in numbers else numbers[title]
    if not found:
        raise InputError(f"There is no column {quoted(title)}. {_listing(header)}")
    if len(found) > 1:
        raise InputError(
            f"Several columns are named {quoted(title)}. Use a number: {_numbered(header, found)}."
        )
    return found[0]


def _obvious_columns(field: Field, header: list[str], taken: set[int]) -> list[int]:
    free = {p: column_key(title) for p, title in enumerate(header) if p not in taken}
    for titles in (field.name, field.titles, *field.loose_titles.split()):
        keys = {folded(title) for title in titles.split()}
        if found := [place for place, key in free.items() if key in keys]:
            # `amount` is meant, and not `amount_cents` beside it.
            return [p for p in found if not split_unit(header[p])[1].scale] or found
    return []


def _numbered(header: list[str], places: list[int]) -> str:
    return ", ".join(f"#{place + 1} {quoted(header[place])}" for place in places)


def _listing(header: list[str]) -> str:
    titles = [quoted(title) for title in header if title]
    return f"The columns are {', '.join(titles[:40])}{', …' * (len(titles) > 40)}."
