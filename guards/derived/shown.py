"""Evaluates the working that an answer shows, as in "($306 - $174) × 3 passengers = $396"."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress

from handrail.guards.derived.terms import Term, combined
from handrail.guards.evidence import CONSTANTS
from handrail.guards.figures.readings import Role
from handrail.guards.mentions import Answer, Mention
from handrail.guards.verdict import Fault, Refused, Supported

_EQUATION = re.compile(r"(?:^|[=:|;，。→]|, )((?:(?!, )[^=:|;，。→])+)[=≈][ *~(]*$")
# A slash before a word, as in "$5/day", and a hyphen inside one are no signs.
_SIGN = re.compile(r"[+×÷()]|/(?! ?[^\W\d])|(?<!\w)-|(?<![a-z])x(?![a-z])|(?<!\*)\*(?!\*)")
# "(economy)", and the product that "620 × $0.32 ($198.40)" tells twice.
_ASIDE = re.compile(r"\([^()\d]*\)|(?<=\w) \(\W?[\d,.]+\)")
_GOES_ON = re.compile(r" [+×÷x*] \W?\d")  # in "a × 2 = 2 × a = b", the second 2 is no result
_IN_PYTHON = str.maketrans("×x÷", "**/")
_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "×", ast.Div: "÷"}


def shown_working(
    answer: Answer, figure: Mention, known: Mapping[Mention, Supported]
) -> Supported | Refused | None:
    """The figure must be what the expression before its "=" comes to, if the parts are known."""
    start, said = figure.vicinity(240)[0], figure.quantity
    lead = answer.folded[start : figure.start]
    if not (said and re.search("[=≈]", lead[-8:]) and (equation := _EQUATION.search(lead))):
        return None
    if _GOES_ON.match(answer.folded, figure.end):
        return None
    lead, at = _ASIDE.sub(lambda aside: " " * len(aside[0]), lead), equation.start(1)
    terms, tokens, units = list[Term](), list[str](), {(said.unit, said.role is Role.PERCENT)}
    for each in answer.between(start + at, start + equation.end(1)):
        if (part := each.quantity) and lead[each.end - start - 1] != " ":
            if each not in known and part.value not in CONSTANTS:
                return None
            source = known[each].source if each in known else ""
            term = Term(float(part.signed), f"{part.signed:f}", source)
            if part.role is Role.PERCENT and said.role is not Role.PERCENT:
                term = Term(term.value / 100, f"{term.working}%", term.source)
            tokens += [*_SIGN.findall(lead[at : each.start - start]), str(len(terms))]
            terms.append(term)
            units.add((part.unit, part.role is Role.PERCENT))
            at = each.end - start
    written = " ".join((*tokens, *_SIGN.findall(lead[at : equation.end(1)]))).translate(_IN_PYTHON)
    if len(terms) < 2 or (len(units) > 1 and not re.search("[*/]", written)):
        return None  # "$5 + 10%" and "2 hours + 30 minutes" are not plain sums
    written = written.lstrip("- ")  # a list's bullet
    with suppress(SyntaxError, KeyError):  # a bracket may be around the whole equation
        closed = written + ")" * (written.count("(") - written.count(")"))
        value, working, source, *_ = _evaluated(ast.parse(closed, mode="eval").body, terms)
        if said.role is Role.PERCENT and "÷" in working and not re.search("× 100$|^100 ×", working):
            value *= 100
        if (within := said.rounded_from())[0] <= abs(value) <= within[1]:
            return Supported(source, working=working)
        return Refused(Fault.NO_SOURCE, f"{working} = {value:.12g}", is_final=True)
    return None


def _evaluated(node: ast.expr, terms: list[Term]) -> Term:
    """The expression's numbers are places in `terms`."""
    if isinstance(node, ast.BinOp):
        left, right = _evaluated(node.left, terms), _evaluated(node.right, terms)
        return combined(left, _SIGNS[type(node.op)], right)
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return terms[node.value]
    raise SyntaxError
