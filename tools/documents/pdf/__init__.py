"""A PDF as a person sees it: columns in order, tables by row, and nothing that is struck out.

A PDF holds only characters and lines. `ink` gets them from PDFium, `rules` reads the lines, and
`layout` the spaces. The libraries that offer all this kept struck-out figures and mixed up rows.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any

import pypdfium2

from handrail.tools.documents.passages import Document, Passage, Unreadable, require_short
from handrail.tools.documents.pdf.ink import ink_of
from handrail.tools.documents.pdf.layout import Block, blocks_of
from handrail.tools.documents.pdf.rules import grids, without_struck
from handrail.tools.documents.tables import header_of, is_quantity, table_lines

MAX_PAGES = 500


def read_pdf(data: bytes) -> Document:
    passages: list[Passage] = []
    blocks: list[Block] = []
    blank, crossed = [], []
    with closing(pypdfium2.PdfDocument(data)) as pages:
        _check_size(pages)
        for at, page in enumerate(pages, 1):
            with closing(page):
                ink = ink_of(page, page.get_textpage())
            characters, rules, is_in_doubt = without_struck(ink.characters, ink.rules)
            blocks = _with_header(blocks_of(characters, grids(rules)), blocks)
            texts = (*_paragraphs(blocks), ink.askew)
            passages += (Passage(_whole(text), page=at) for text in texts if text.strip())
            blank += [at] * (not ink.characters and not ink.askew)
            crossed += [at] * is_in_doubt
    faults = [
        f"no text on page {_listed(blank)} (a scan needs OCR)" * bool(blank),
        f"a long line may strike out text on page {_listed(crossed)}" * bool(crossed),
    ]
    return Document(passages, "; ".join(filter(None, faults)))


def _check_size(pages: Any) -> None:
    """Refuses a long file early: counting characters is many times as quick as placing them."""
    if len(pages) > MAX_PAGES:
        raise Unreadable(f"it has over {MAX_PAGES} pages")
    characters = 0
    for page in pages:
        with closing(page):
            require_short(characters := characters + page.get_textpage().count_chars())


def _with_header(blocks: list[Block], before: Sequence[Block]) -> list[Block]:
    """Gives a table that goes on from the page before the header that it had there.

    A page's own header or footer may stand between the two parts of a table of figures.
    """
    ended = next(
        (block for block in reversed(before[-3:]) if block.rows and block.has_header), None
    )
    for at, block in enumerate(blocks[:3]):
        if ended and block.rows and len(block.rows[0]) == len(ended.rows[0]):
            header = header_of(ended.rows)
            had_figures, has_figures = (
                any(map(is_quantity, row)) for row in (ended.rows[-1], block.rows[0])
            )
            if block.rows[0] not in header and (has_figures or not (at or had_figures)):
                headed = Block(block.box, [*header, *block.rows])
                return [*blocks[:at], headed, *blocks[at + 1 :]]
            break
    return blocks


def _paragraphs(blocks: Sequence[Block]) -> Iterator[str]:
    lines: list[str] = []
    bottom = float("inf")
    for box, rows, has_header in blocks:
        if rows or box.top - bottom > box.height / 2:
            yield from _parted_at_rows(lines)
            lines = []
        yield from table_lines(rows) if has_header else map(" | ".join, filter(any, rows))
        lines += [box.text] * bool(box.text)
        bottom = box.bottom
    yield from _parted_at_rows(lines)


def _parted_at_rows(lines: Sequence[str]) -> Iterator[str]:
    """Lines of figures are a table even with no gaps. Each repeats the line of words above."""
    text: list[str] = []
    for are_rows, group in groupby(lines, _is_row_of_figures):
        found = list(group)
        if are_rows and len(found) > 2 and text and not any(map(str.isdigit, text[-1])):
            yield "\n".join(text)
            yield from (f"{text[-1]}: {row}" for row in found)
            text = []
        else:
            text += found
    yield "\n".join(text)


def _is_row_of_figures(line: str) -> bool:
    words = line.split()
    return 2 * sum(map(is_quantity, words)) >= len(words) > 1


def _whole(text: str) -> str:
    """PDFium may give a character such as an emoji in two halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _listed(pages: Sequence[int]) -> str:
    return ", ".join(map(str, pages[:10])) + "…" * (len(pages) > 10)
