"""A result's fields in the user's language, with the labels and units that its tool declares."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from handrail.prompts import say
from handrail.prompts.wording import language_of
from handrail.tools.declarations import Declaration, in_units

_CENTS = re.compile(r"-?\d+\.\d\d")
_IDENTIFIER = re.compile(r"(^|_)(id|no)$")


@dataclass(frozen=True)
class Wording:
    language: str
    fields: Mapping[str, Declaration] = field(default_factory=dict)
    """By path, such as `orders.amount`."""

    def answer(self, record: Mapping[str, Any], question: str) -> Iterator[str]:
        """A sentence for each field that the question names, and then the others as a list."""
        values = self._values(record, "")
        if key := next(filter(_IDENTIFIER.search, values), None):
            subject = values.pop(key)
            asked = [name for name in values if self._is_named(name, question)]
            for name in asked:
                said = {"label": self.label(name), "subject": subject, "value": values.pop(name)}
                sentence = say(self.language, "local.asked_of", **said)
                yield sentence[0].upper() + sentence[1:] if self.language == "en" else sentence
            yield "" if asked else say(self.language, "local.record_of", subject=subject)
        yield from (f"- {self.label(name)}: {value}" for name, value in values.items())

    def inline(self, value: Any, path: str = "") -> str:
        if isinstance(value, dict):
            return ", ".join(f"{self.label(p)}: {v}" for p, v in self._values(value, path).items())
        if isinstance(value, list):
            return "; ".join(self.inline(item, path) for item in value)
        text = " ".join(str(in_units(value, self.fields, path)).split())
        words = (word for own, word in self._stated(path).value_labels if own == text)
        return next(filter(self._is_users, words), None) or self._everyday(text)

    def label(self, path: str) -> str:
        name = path.rpartition(".")[2]
        own = filter(self._is_users, self._own_labels(path))
        return next(own, None) or self._everyday(name).replace("_", " ")

    def _values(self, record: Mapping[str, Any], path: str) -> dict[str, str]:
        """The record's values by path. A labelled amount with no unit is in its currency."""
        given = {f"{path}.{n}".lstrip("."): v for n, v in record.items() if v not in (None, "")}
        values = {place: self.inline(value, place) for place, value in given.items()}
        currency = f"{path}.currency".lstrip(".")
        amounts = [p for p, v in values.items() if _CENTS.fullmatch(v) and self._stated(p).labels]
        if amounts and (code := values.pop(currency, None)):
            values |= {place: f"{Decimal(values[place]):,} {code}" for place in amounts}
            if any(map(_CENTS.fullmatch, values.values())):  # which may be amounts too
                values[currency] = code
        return values

    def _own_labels(self, path: str) -> list[str]:
        """A field's labels, without those that another field of its record shares."""
        record = path.rpartition(".")[0]
        others = [f for p, f in self.fields.items() if p != path and p.rpartition(".")[0] == record]
        return [w for w in self._stated(path).labels if all(w not in f.labels for f in others)]

    def _is_named(self, path: str, question: str) -> bool:
        words = (path.replace("_", " "), *self._own_labels(path))
        whole = (rf"\b{re.escape(w)}\b" if w.isascii() else re.escape(w) for w in words)
        return bool(re.search("|".join(whole), question, re.IGNORECASE | re.ASCII))

    def _stated(self, path: str) -> Declaration:
        return self.fields.get(path, Declaration())

    def _is_users(self, word: str) -> bool:
        return language_of(word) == self.language

    def _everyday(self, word: str) -> str:
        glossary = dict(entry.split("=") for entry in say(self.language, "local.glossary").split())
        return glossary.get(word.lower(), word)
