"""A rate times a count of its own period: $75 a day for 4 days, or a monthly price for a year."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import product

from handrail.guards.figures.readings import Role
from handrail.guards.lookup import Hit
from handrail.guards.mentions import Mention, Reader

_PER = r"(?:\b(?:per|an?|each|every) |/ ?|每个?)"
# For each period: the words that give a rate by it, and the unit after a count of it.
_PERIODS = {
    re.compile(rf"{_PER}(?:{unit})|{adjective}"): re.compile(rf"\*{{0,2}}[ -]?个?(?:{unit})")
    for unit, adjective in (
        ("hour|小时", "hourly"),
        ("day|night|[天晚日]", "daily|nightly"),
        ("week|周", "weekly"),
        (r"month|mo\b|月", "monthly|月[费租供]"),
        ("year|年", "yearly|annual|年保?费"),
    )
}
_YEAR = re.compile(r"\b(?:year|annual)|[一每全整]年|年[费度付]")
_MONTHS_IN_YEAR = Decimal(12)


def products(reader: Reader, figure: Mention, question: str) -> Iterator[tuple[str, Hit]]:
    """The rate and the count stand in the figure's own sentence, item or row."""
    passage, said = reader.passage_at(figure.start), figure.quantity
    beside = reader.between(passage.start, passage.end, figure.start)
    amounts = [(m, q) for m in beside if (q := m.quantity) and q.role is Role.MONEY]
    for rate, price in amounts if said and not figure.hits else ():
        clause = reader.folded[slice(*reader.clause_at(rate.start, rate.end))]
        for unit in (unit for per, unit in _PERIODS.items() if rate.hits and per.search(clause)):
            counted = [m for m in beside if m.quantity and unit.match(reader.folded, m.end)]
            counts = {m.quantity.value for m in counted if m.quantity and m.hits}
            # The 12 months of a year need no source. Those of "a 12-month contract" do.
            words = reader.folded[passage.start : passage.end] if not counted else question
            if unit.match("month") and _YEAR.search(words):
                counts.add(_MONTHS_IN_YEAR)
            for (total, amount), count in product(amounts, counts):
                in_one_currency = not amount.currencies.isdisjoint(price.currencies)
                if amount.value == count * price.value and in_one_currency:
                    if figure is total:
                        yield f"{count:f} × {price.value}", rate.hits[0]
                    elif said and figure in counted and said.value == count:
                        yield "months in a year", rate.hits[0]
