"""What a tool states about the fields of its results: labels, units, scales and statuses.

A `Label` leaves marks in the JSON schema that pydantic builds of a return type. So one function
reads our own tools, an OpenAPI response and an MCP output schema alike.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import islice
from typing import Any, NamedTuple

from pydantic import GetJsonSchemaHandler
from pydantic_core import CoreSchema

from handrail.prompts import tell_model
from handrail.storage.errors import SetupError
from handrail.tools.schemas import fields_in, target_of

Schema = Mapping[str, Any]

_MAX_FIELDS = 2000
_NOTES = {Decimal(1): "result.unit", Decimal("0.01"): "result.hundredths"}
_IN_MINOR_UNITS = re.compile(
    r"(?<!not )\bin (?:[\w'’]+ ){0,2}(?:cents|pence|minor (?:currency )?units?)\b"
    r"|\b(?:smallest|lowest) (?:currency unit|(?:unit|denomination) of (?:\w+ ){0,2}currency)"
    r"|[额价费].*(?:单位[为是:： ]*分(?!钟)|以分为单位)",
    re.IGNORECASE,
)
_IN_A_UNIT = re.compile(
    r"(?<!not )\bin ((?:milli)?second|minute|hour|day|week|month|year|byte|(?:kilo)?(?:gram|meter))"
    r"s *(?:[.,;)]|$)",
    re.IGNORECASE,
)
# ISO 4217's currencies whose minor unit is not a hundredth.
_DECIMALS = {
    **dict.fromkeys("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(), 0),  # noqa: SIM905
    **dict.fromkeys(("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"), 3),
}


class Label:
    """Describes a field of a result: `Annotated[int, Label("价格", unit="USD", scale="0.01")]`.

    `words` are what people call the field, in any language. Its value times `scale` is in `unit`,
    a currency's code or a word such as "day". `values` gives other words for its values.
    """

    def __init__(
        self,
        *words: str,
        unit: str = "",
        scale: Decimal | float | str | None = None,
        values: Mapping[str, str | Sequence[str]] | None = None,
    ) -> None:
        if not all(isinstance(word, str) for word in (*words, unit)):
            raise SetupError('A Label takes its words one by one: Label("remaining", "剩余").')
        if not (scale is None or _as_scale(scale)):
            raise SetupError(f"A Label's scale is a number above zero, not {scale!r}.")
        if not isinstance(values, Mapping | None):
            raise SetupError('A Label takes values as a mapping: values={"travel": "差旅"}.')
        marks = {
            "x-labels": list(words),
            "x-unit": unit,
            "x-scale": scale and str(scale),
            "x-value-labels": {key: _texts(named) for key, named in (values or {}).items()},
        }
        self.marks = {key: mark for key, mark in marks.items() if mark}

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        return {**handler(schema), **self.marks}


class Declaration(NamedTuple):
    """What is stated of one field. The graph hands it to the guards as their `Declared`."""

    labels: tuple[str, ...] = ()
    unit: str = ""
    scale: Decimal = Decimal(1)
    statuses: tuple[str, ...] = ()
    value_labels: tuple[tuple[str, str], ...] = ()


_NOTHING = Declaration()


def declared_fields(
    schema: Schema, data: Any, labels: Mapping[str, Label]
) -> dict[str, Declaration]:
    """What `schema` states of each field that `data` holds, by its path without list indexes.

    It follows the data, so a schema of any size, or one that refers to itself, costs little.
    `labels` go by a field's name or path, and come before what the schema says.
    """
    found: dict[str, Declaration] = {}
    queue: list[tuple[str, list[Schema], Any, list[Any]]] = [
        ("", _options(schema, [schema]), data, [])
    ]
    for path, options, values, currencies in queue:
        by_name = _by_name(values)
        currencies = next((v for k, v in by_name.items() if "currency" in k.lower()), currencies)
        for name, held in islice(by_name.items(), _MAX_FIELDS - len(found)):
            place = f"{path}.{name}" if path else name
            own = fields_in(options, name)
            given = [v.marks for k, v in labels.items() if f".{place}".endswith(f".{k}")]
            inner = _options(schema, [*given, *own])
            found[place] = _declared(name, own, inner, currencies) if inner else _NOTHING
            queue.append((place, inner, held, currencies))
    # A path also matches the end of a longer one, so `fee.amount` must say that it is no `amount`.
    stated = {place.rpartition(".")[2] for place, each in found.items() if each != _NOTHING}
    return {place: each for place, each in found.items() if place.rpartition(".")[2] in stated}


def or_under(name: str, schema: Schema) -> Schema:
    """The schema of a result that an adapter may have put under `name`, beside other fields."""
    return {**schema, "properties": {name: {"$ref": "#"}, **(schema.get("properties") or {})}}


def note_on_units(fields: Mapping[str, Declaration]) -> str:
    """For the model: each scale, and each unit that a field's name doesn't give."""
    places = defaultdict(list)
    for place, field in fields.items():
        if field.scale != 1 or field.unit.lower() not in place.lower():
            places[field.unit or "its currency or unit", field.scale].append(place)
    return " ".join(
        tell_model(
            _NOTES.get(scale, "result.scaled"), fields=", ".join(names[:20]), unit=unit, scale=scale
        )
        for (unit, scale), names in places.items()
    )


def in_units(data: Any, fields: Mapping[str, Declaration], path: str = "") -> Any:
    """For a person: the data with each declared scale applied, and each unit written out."""
    if isinstance(data, list):
        return [in_units(item, fields, path) for item in data]
    if isinstance(data, dict):
        return {k: in_units(v, fields, f"{path}.{k}" if path else k) for k, v in data.items()}
    if (field := fields.get(path)) and (field.unit or field.scale != 1):
        with suppress(ArithmeticError):
            return f"{Decimal(str(data)) * field.scale} {field.unit}".strip()
    return data


def _by_name(values: Any) -> dict[str, list[Any]]:
    """The values of each field, over all the records among `values`."""
    by_name = defaultdict(list)
    for record in _items(values):
        for name, value in record.items() if isinstance(record, dict) else ():
            by_name[name].append(value)
    return by_name


def _declared(
    name: str, own: Sequence[Schema], options: Sequence[Schema], currencies: Sequence[Any]
) -> Declaration:
    def said(key: str) -> list[Any]:
        return [option[key] for option in options if key in option]

    # A title behind a reference names a type, and pydantic makes one up from each field's name.
    titles = [t for each in own for t in _texts(each.get("title")) if _plain(t) != _plain(name)]
    unit, scale = _described(" ".join(_texts(said("description"))), currencies)
    value_labels = [
        pair for each in said("x-value-labels") if isinstance(each, dict) for pair in each.items()
    ]
    choices = [each for each in options if "const" in each and each not in own]
    value_labels += [(each["const"], each.get("title")) for each in choices]
    return Declaration(
        labels=tuple(dict.fromkeys([*_texts(said("x-labels")), *titles])),
        unit=next(iter(_texts(said("x-unit"))), unit),
        scale=next(filter(None, map(_as_scale, said("x-scale"))), scale),
        statuses=tuple(dict.fromkeys(_texts([*said("enum"), *said("const")]))),
        value_labels=tuple((str(v), word) for v, words in value_labels for word in _texts(words)),
    )


def _described(description: str, currencies: Sequence[Any]) -> tuple[str, Decimal]:
    """The unit and scale that a description states, as in "The amount, in cents"."""
    if _IN_MINOR_UNITS.search(description):
        decimals = {_DECIMALS.get(str(code).upper(), 2) for code in currencies} or {2}
        return "", Decimal(1).scaleb(-decimals.pop() if len(decimals) == 1 else 0)
    unit = _IN_A_UNIT.search(description)
    return unit[1].lower() if unit else "", Decimal(1)


def _options(root: Schema, schemas: Sequence[Any]) -> list[Schema]:
    """The schemas with all that they refer to, combine or list, the nearest first."""
    found: dict[int, Schema] = {}
    queue = list(schemas)
    for each in queue:
        if isinstance(each, list):
            queue += each
        elif isinstance(each, Mapping) and id(each) not in found:
            found[id(each)] = each
            queue += [each[key] for key in ("allOf", "anyOf", "oneOf", "items") if key in each]
            if "$ref" in each:
                queue.append(target_of(root, each["$ref"]))
    return list(found.values())


def _items(value: Any) -> Iterator[Any]:
    """What a list holds, however deeply it nests lists."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _items(item)
    else:
        yield value


def _texts(value: Any) -> list[str]:
    return [item for item in _items(value) if isinstance(item, str) and item]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _as_scale(value: Any) -> Decimal | None:
    with suppress(InvalidOperation):
        if (scale := Decimal(str(value))).is_finite() and 1e-30 < scale < 1e30:
            return scale
    return None
