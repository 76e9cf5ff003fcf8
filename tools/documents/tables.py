"""A table as lines of text, in which each figure keeps its column's name wherever a cut falls."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

Cells = Sequence[str]

_MAX_HEADER_ROWS = 4
_NAME_CHARS = 80
_FIGURE = re.compile(r"\W{0,4}\d[\d\W]*[^\d\s]{0,5}")  # 450, ¥1,200.50, 15%, 450 yuan
_YEAR = re.compile(r"(?:19|20)\d\d\D{0,2}")


def table_lines(rows: Sequence[Cells], marked: int = 0) -> Iterator[str]:
    """A merged cell is given in each place that it covers. `marked` rows are known as header."""
    width = max(map(len, rows), default=0)
    rows = [[*row, *[""] * (width - len(row))] for row in rows if any(row)]
    start = next((at for at, row in enumerate(rows) if len(_distinct(row)) > 1 or not row[0]), None)
    if start is None:
        yield from (row[0] for row in rows)
        return
    title = " ".join(row[0] for row in rows[:start])
    end = max(marked, start + _header_height(rows[start:]))
    names = _column_names(rows[start:end]) or [""] * width
    yield title
    yield " | ".join(_distinct(names))
    for row in rows[start:end]:  # a name is cut short, but no text may be lost
        yield from (cell for cell in _distinct(row) if len(cell) > _NAME_CHARS)
    section = ""
    for row in rows[end:]:
        # One cell across the table. A short one heads the rows below it.
        if len(set(row)) == 1 and not is_quantity(row[0]):
            section = row[0] if len(row[0]) <= _NAME_CHARS / 2 else section
            yield row[0]
            continue
        pairs = zip(row, names, strict=True)
        cells = [f"{cell} ({name})" if cell and name else cell for cell, name in pairs]
        yield ": ".join(filter(None, [title[:_NAME_CHARS], section, " | ".join(_distinct(cells))]))


def header_of(rows: Sequence[Cells]) -> Sequence[Cells]:
    return rows[: _header_height(rows)]


def _header_height(rows: Sequence[Cells]) -> int:
    if len(rows[0]) == 2 and rows[0][0] and _is_figure(rows[0][1]):
        return 0  # a list of names and values
    height = 1
    while height < min(len(rows) - 1, _MAX_HEADER_ROWS):
        if not _goes_on(*rows[height - 1 : height + 2]):
            break
        height += 1
    return height


def _goes_on(above: Cells, row: Cells, below: Cells) -> bool:
    """Whether `row` is a further row of the header that `above` belongs to."""
    spanned = [at for at in range(1, len(row)) if above[at] in ("", above[at - 1])]
    divides = [at for at in spanned if row[at] not in ("", row[at - 1])]
    has_figures = any(map(is_quantity, row))
    if row[0] in ("", above[0]):
        return bool(divides) or not has_figures
    return not has_figures and any(_is_figure(below[at]) for at in divides)


def _column_names(header: Sequence[Cells]) -> list[str]:
    """A title that was typed over several columns, and not merged, counts for them all."""
    filled = [list(row) for row in header]
    for row, below in zip(filled, header[1:], strict=False):
        for at in range(2, len(row)):
            if not row[at] and below[at] and below[at - 1]:
                row[at] = row[at - 1]
    columns = zip(*filled, strict=True)
    return [" / ".join(part[:_NAME_CHARS] for part in _distinct(column)) for column in columns]


def _distinct(cells: Cells) -> list[str]:
    """The cells that hold anything, with a merged cell once."""
    return [cell for cell, _ in groupby(cells) if cell]


def is_quantity(cell: str) -> bool:
    """A figure that is not a year, which may be a title."""
    return _is_figure(cell) and not _YEAR.fullmatch(cell)


def _is_figure(cell: str) -> bool:
    return len(cell) < 30 and bool(_FIGURE.fullmatch(cell))
