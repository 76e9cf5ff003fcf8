"""Evaluates the working that an answer shows, as in "($306 - $174) × 3 passengers = $396"."""

import re

from handrail.guards.derived.scene import Scene
from handrail.guards.derived.terms import Term
from handrail.guards.evidence import CONSTANTS
from handrail.guards.figures.readings import Role
from handrail.guards.verdict import Supported

_EQUALS = re.compile(r"[=≈][ *~(]*$")
_OPENING = re.compile(r"[=:|;，。]|, |→")
# A slash before a word, as in "$5/day", and a hyphen inside one are no signs.
_SIGN = re.compile(r"[+×÷()]|/(?! ?[^\W\d])|(?<!\w)-|(?<![a-z])x(?![a-z])|(?<!\*)\*(?!\*)")
_SAME = {"x": "×", "*": "×", "/": "÷"}
_ASIDE = re.compile(r"\([^()\d]*\)")
_OWN_BRACKET = re.compile(r"(?<=\w) \(")
_LONGEST = 240


def shown_working(scene: Scene) -> Term | None:
    """The value of the expression before the figure's "=", if that reads as one to its end."""
    figure, answer = scene.figure, scene.answer
    start = figure.vicinity(_LONGEST)[0]
    if not (figure.quantity and (equals := _EQUALS.search(answer.folded, start, figure.start))):
        return None
    for opening in _OPENING.finditer(answer.folded, start, equals.start()):
        start = opening.end()
    tokens: list[Term | str] = []
    kinds = {(figure.quantity.unit, is_share := figure.quantity.role is Role.PERCENT)}
    for each, said in (
        (m, m.quantity) for m in answer.between(start, equals.start()) if m.quantity
    ):
        if _OWN_BRACKET.match(answer.folded, each.start - 2) and answer.folded[each.end] == ")":
            start = each.end + 1  # the product in "620 × $0.32 ($198.40)" is told twice
            continue
        if each not in scene.supported and said.value not in CONSTANTS:
            return None
        number = Term(said.signed, scene.supported.get(each, Supported("")).source)
        if said.role is Role.PERCENT and not is_share:
            number = number.as_rate()
        kinds.add((said.unit, said.role is Role.PERCENT))
        tokens += [*_signs(answer.folded[start : each.start]), number]
        start = each.end
    tokens += _signs(answer.folded[start : equals.start()])
    while tokens[:1] == ["-"] or (tokens[:1] == ["("] and tokens.count("(") > tokens.count(")")):
        del tokens[0]  # a list's bullet, or a bracket around the whole equation
    if len(kinds) > 1 and "×" not in tokens and "÷" not in tokens:
        return None  # "$5 + 10%" and "2 hours + 30 minutes" are not plain sums
    tokens.reverse()
    value = _expression(tokens)
    return value if value and " " in value.working and not tokens else None


def _signs(words: str) -> list[str]:
    return [_SAME.get(sign, sign) for sign in _SIGN.findall(_ASIDE.sub("", words))]


def _expression(tokens: list[Term | str], signs: tuple[str, ...] = ("+", "-")) -> Term | None:
    """Takes a sum of products from the end of the reversed tokens."""

    def operand() -> Term | None:
        if "+" in signs:
            return _expression(tokens, ("×", "÷"))
        token = tokens.pop() if tokens else None
        if token != "(":
            return token if isinstance(token, Term) else None
        inner = _expression(tokens)
        return inner if tokens and tokens.pop() == ")" else None

    left = operand()
    while left and tokens and tokens[-1] in signs:
        sign, right = str(tokens.pop()), operand()
        left = right and left.combined(sign, right)
    return left
