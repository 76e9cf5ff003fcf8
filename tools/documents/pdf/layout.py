"""A page's characters as paragraphs and tables, in the order in which a person reads them."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from handrail.tools.documents.pdf.ink import Box, around
from handrail.tools.documents.pdf.rules import Grid
from handrail.tools.documents.tables import is_quantity

_GAP = 0.8  # of a character's height: a wider space parts two cells or columns
_PROSE_WIDTH = 9  # the same: a column of shorter lines is a table's
_SENTENCE_ENDS = tuple(".!?。！？")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LIST_MARK = re.compile(
    r"[^\w#]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]+)[.)]|\d+(?:\.\d)+\.?|[(（]?\w{1,3}[、）]|第\w+[章节条]"
)


class Block(NamedTuple):
    box: Box
    """With the text, if it is a line."""
    rows: Sequence[Sequence[str]] = ()
    """If it is a table."""
    has_header: bool = True


def blocks_of(characters: list[Box], grids: Iterable[Grid]) -> list[Block]:
    blocks = []
    for grid in grids:
        inside = [each for each in characters if grid.place_of(each)]
        if rows := _ruled_rows(grid, inside):
            blocks.append(Block(grid.box._replace(order=inside[0].order), rows))
            characters = [each for each in characters if not grid.place_of(each)]
    return _arranged([*blocks, *map(Block, _runs(characters))])


def _runs(characters: Sequence[Box]) -> Iterator[Box]:
    """Characters that follow each other on a line, with no wide gap but after a list's mark."""
    run: list[Box] = []
    starts_line = True
    for each in characters:
        if run:
            last = run[-1]
            height = max(each.bottom - each.top, last.bottom - last.top)
            goes_on = each.top < last.y < each.bottom or last.top < each.y < last.bottom
            goes_on &= each.right > last.left - height
            is_apart = each.left - last.right > _GAP * height
            if goes_on and is_apart and starts_line and _LIST_MARK.fullmatch(_text(run)):
                run[-1] = last._replace(text=f"{last.text} ")
            elif is_apart or not goes_on:
                yield around(run, _text(run))
                run, starts_line = [], not goes_on
        run.append(each)
    if run:
        yield around(run, _text(run))


def _text(run: Sequence[Box]) -> str:
    """A PDF has no superscript, only small digits set higher. They are parted from their figure."""
    pieces: list[str] = []
    base = run[0]
    for each in run:
        is_raised = (
            each.text[:1].isdigit()
            and each.height < 0.9 * base.height
            and each.bottom < base.bottom - 0.15 * base.height
        )
        if is_raised and pieces:
            pieces[-1] = pieces[-1].rstrip()
        pieces.append(each.text.translate(_RAISED) if is_raised else each.text)
        base = base if is_raised else each
    return " ".join("".join(pieces).split())


def _ruled_rows(grid: Grid, characters: Sequence[Box]) -> list[list[str]]:
    """The rows of a table with lines. There are none if the lines only frame the page's text."""
    corners, held = grid.cells(), defaultdict(list)
    for each in characters:
        held[corners[grid.place_of(each) or (0, 0)]].append(each)
    if len({row for row, _ in held}) < 2 or len({column for _, column in held}) < 2:
        return []
    runs = {corner: list(_runs(inside)) for corner, inside in held.items()}
    columns = range(len(grid.xs) - 1)
    rows = ([runs.get(corners[row, at], []) for at in columns] for row in range(len(grid.ys) - 1))
    return [row for cells in rows for row in _parted(cells)]


def _parted(cells: Sequence[Sequence[Box]]) -> list[list[str]]:
    """The cells as one row, or as several where a cell is a column of figures with no lines."""
    columns = [cell for cell in cells if len(cell) > 1 and all(is_quantity(r.text) for r in cell)]
    lines = _strips(max(columns, key=len)) if columns else []
    if len(lines) < 2 or len(_strips(next(filter(None, cells)))) < len(lines):
        return [[_joined(cell) for cell in cells]]
    tops = sorted({strip[0].top for column in columns for strip in _strips(column)})
    tops = [below for above, below in pairwise(tops) if below - above > lines[0][0].height / 2]
    return [
        [_joined(run for run in cell if bisect(tops, run.y) == row) for cell in cells]
        for row in range(len(tops) + 1)
    ]


def _joined(runs: Iterable[Box]) -> str:
    text = " ".join(run.text for run in runs if run.text)
    return re.sub(r"(?<=[\u3000-\u9fff，；：]) (?=[\u3000-\u9fff])", "", text)


def _arranged(blocks: list[Block]) -> list[Block]:
    """The blocks in reading order: the file's own, except where gutters divide the page."""
    by_box = {block.box: block for block in blocks}
    arranged: list[Block] = []
    for band, gutters in _bands(_strips(list(by_box))):
        band.sort(key=lambda box: box.order)
        places = [bisect(gutters, box.x) for box in band]
        columns = [
            [box for box, place in zip(band, places, strict=True) if place == column]
            for column in sorted(set(places))
        ]
        if len(columns) == 1:
            arranged += map(by_box.__getitem__, band)
        elif any(by_box[box].rows for box in band) or _is_running_text(columns, places):
            inner = [each for column in columns for each in _arranged([by_box[b] for b in column])]
            if places != sorted(places):  # the file's order is not the reader's
                inner = [e._replace(box=e.box._replace(order=band[0].order)) for e in inner]
            arranged += inner
        elif len(rows := _open_rows(band, gutters, places)) > 1:
            arranged.append(Block(around(band), rows, _has_header(rows)))
        else:
            arranged.append(Block(around(band, " ".join(filter(None, rows[0])))))
    return sorted(arranged, key=lambda block: block.box.order)


def _is_running_text(columns: Sequence[Sequence[Box]], places: Sequence[int]) -> bool:
    """Whether the columns are a page's and not a table's. `places` are in the file's order."""
    are_wide = [
        median((box.right - box.left) / (box.height or 1) for box in column) > _PROSE_WIDTH
        for column in columns
    ]
    changes = sum(one != other for one, other in pairwise(places))
    if changes < len(columns):  # written column by column
        has_figures = any(all(is_quantity(box.text) for box in each[-2:]) for each in columns)
        return any(are_wide) and len(columns[0]) > 1 and not has_figures
    # Written line by line across the page, and the first column's sentences go over its lines.
    ends = {box.text.endswith(_SENTENCE_ENDS) for box in columns[0]}
    return all(are_wide) and changes > 0.7 * len(places) and len(ends) == 2


def _has_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a table with no lines is sure to have a header: words over a column of figures."""
    columns = ([cell for cell in column if cell] for column in zip(*rows[1:], strict=True))
    has_figures = any(2 * sum(map(is_quantity, column)) > len(column) for column in columns)
    return has_figures and not any(map(is_quantity, rows[0]))


def _strips(boxes: Sequence[Box]) -> list[list[Box]]:
    """Boxes side by side, from the top down."""
    strips: list[list[Box]] = []
    bottom = float("-inf")
    for box in sorted(boxes, key=lambda box: box.top):
        if box.top + min(box.height / 3, 5) >= bottom:
            strips.append([])
        strips[-1].append(box)
        bottom = max(bottom, box.bottom)
    return strips


def _bands(strips: list[list[Box]]) -> Iterator[tuple[list[Box], list[float]]]:
    """Each run of strips that the same gutters divide, and each other strip alone."""
    start = 0
    while start < len(strips):
        spans, end = _spans(strips[start]), start + 1
        while len(spans) > 1 and end < len(strips):
            below, own = strips[end], len(_spans(strips[end]))
            wider = _spans([*spans, *below])
            is_far = below[0].top - around(strips[end - 1]).bottom > 3 * below[0].height
            fits = len(wider) == len(spans) if own == 1 else len(wider) >= max(len(spans), own)
            if is_far or not fits:
                break
            spans, end = wider, end + 1
        # A line under the first column is no part of it if it was written after the others.
        while end > start + 1 and all(box.right <= spans[0].right for box in strips[end - 1]):
            others = (box for strip in strips[start:end] for box in strip if box.x > spans[0].right)
            if around(strips[end - 1]).order < max(box.order for box in others):
                break
            end -= 1
        if sum(len(_spans(strip)) > 1 for strip in strips[start:end]) < 2:
            spans, end = _spans(strips[start]), start + 1  # one wide space is no gutter
        band = [box for strip in strips[start:end] for box in strip]
        yield band, [span.left for span in spans[1:]]
        start = end


def _spans(boxes: Sequence[Box]) -> list[Box]:
    """The stretches from left to right that the boxes cover."""
    spans: list[Box] = []
    for box in sorted(boxes):
        if spans and box.left <= spans[-1].right:
            spans[-1] = spans[-1]._replace(right=max(box.right, spans[-1].right))
        else:
            spans.append(box)
    return spans


def _open_rows(
    band: Sequence[Box], gutters: Sequence[float], places: Sequence[int]
) -> list[list[str]]:
    """The rows of a table with no lines. A row ends where the file goes back to the left.

    In a file that never goes back, each line of the page is a row.
    """
    starts = [at for at in range(1, len(band)) if places[at] < places[at - 1]]
    rows = [band[start:end] for start, end in pairwise([0, *starts, len(band)])]
    cells = (
        [[box for box in row if bisect(gutters, box.x) == at] for at in range(len(gutters) + 1)]
        for row in (rows if starts else _strips(band))
    )
    return [row for each in cells for row in _parted(each)]
