"""What a page's straight lines mean: text that is struck out, and the cells of a table."""

from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from handrail.tools.documents.pdf.ink import Box, around

_NEAR = 3.0  # points between two lines that are meant to meet
_THIN = 3.0  # points; a thicker line is no table's, but may strike out large text


def without_struck(
    characters: list[Box], rules: Sequence[Box]
) -> tuple[list[Box], list[Box], bool]:
    """The characters that no line runs through, the other lines, and whether a line is in doubt.

    A line that goes far past the text at both ends may be an ornament behind a title.
    """
    by_height = sorted(characters, key=lambda each: each.y) if rules else []
    heights = [each.y for each in by_height]
    struck, others, is_in_doubt = set(), [], False
    for rule in rules:
        near = by_height[bisect_left(heights, rule.y - 12) : bisect(heights, rule.y + 12)]
        crossed = [
            each
            for each in (near if _is_level(rule) else ())
            if rule.left <= each.x <= rule.right and abs(rule.y - each.y) < 0.22 * each.height
            if rule.height <= max(_THIN, each.height / 3)
        ]
        if not crossed:
            if min(rule.height, rule.right - rule.left) <= _THIN:
                others.append(rule)
            continue
        text = around(crossed)
        if min(text.left - rule.left, rule.right - text.right) > 3 * text.height:
            is_in_doubt = True
        else:
            struck |= {each.order for each in crossed}
    # A struck character keeps its place and its space, so that the gap is not taken for a column's.
    kept = [c._replace(text=c.text[1:]) if c.order in struck else c for c in characters]
    return kept, others, is_in_doubt


class Grid:
    """A table that lines divide into cells. Its outer lines may be missing."""

    def __init__(self, rules: Sequence[Box]) -> None:
        self.box = box = around(rules)
        self._level = [rule for rule in rules if _is_level(rule)]
        self._upright = [rule for rule in rules if not _is_level(rule)]
        self.xs = _apart([box.left, box.right, *(rule.x for rule in self._upright)])
        self.ys = _apart([box.top, box.bottom, *(rule.y for rule in self._level)])

    def place_of(self, character: Box) -> tuple[int, int] | None:
        row, column = bisect(self.ys, character.y), bisect(self.xs, character.x)
        return (
            (row - 1, column - 1) if 0 < row < len(self.ys) and 0 < column < len(self.xs) else None
        )

    def cells(self) -> dict[tuple[int, int], tuple[int, int]]:
        """Maps each row and column to its cell's top left corner, which merged places share."""
        corners: dict[tuple[int, int], tuple[int, int]] = {}
        across = [[r for r in self._level if abs(r.y - y) <= _NEAR] for y in self.ys]
        down = [[r for r in self._upright if abs(r.x - x) <= _NEAR] for x in self.xs]
        rows, columns = enumerate(pairwise(self.ys)), enumerate(pairwise(self.xs))
        for (row, ys), (column, xs) in product(rows, columns):
            corner = row, column
            if column and not any(r.top <= sum(ys) / 2 <= r.bottom for r in down[column]):
                corner = corners[row, column - 1]
            elif row and not any(r.left <= sum(xs) / 2 <= r.right for r in across[row]):
                corner = corners[row - 1, column]
            corners[row, column] = corner
        return corners


def grids(rules: Sequence[Box]) -> Iterator[Grid]:
    """Each set of lines that meet and make at least two rows of two columns, the smallest first."""
    groups: list[list[Box]] = []
    reaching: list[tuple[Box, list[Box]]] = []  # the lines that come down this far, with their sets
    for rule in sorted(rules, key=lambda rule: rule.top):
        reaching = [each for each in reaching if each[0].bottom + _NEAR >= rule.top]
        met = {
            id(group): group
            for other, group in reaching
            if other.left - _NEAR <= rule.right and rule.left - _NEAR <= other.right
        }
        if not met:
            groups.append([])
        own, *rest = sorted(met.values(), key=len, reverse=True) or groups[-1:]
        for group in rest:
            own += group
            group.clear()
        reaching = [*((other, group or own) for other, group in reaching), (rule, own)]
        own.append(rule)
    for group in sorted(filter(None, groups), key=lambda group: around(group).height):
        if len((grid := Grid(group)).xs) > 2 and len(grid.ys) > 2:
            yield grid


def _is_level(rule: Box) -> bool:
    return rule.right - rule.left > rule.height


def _apart(places: Sequence[float]) -> list[float]:
    kept: list[float] = []
    for place in sorted(places):
        if not kept or place - kept[-1] > _NEAR:
            kept.append(place)
    return kept
