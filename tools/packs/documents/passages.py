"""A document as short passages, each of which knows where it stands."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

MAX_PASSAGE_CHARS = 500

_AFTER_SENTENCE = re.compile(r"(?<=[。！？；])|(?<=[.!?;]\s)")


@dataclass(frozen=True)
class Passage:
    text: str
    heading: str = ""
    """With the headings above it: `Travel > Lodging`."""
    page: int | None = None


class Outline:
    """The headings that the next paragraph stands under."""

    def __init__(self) -> None:
        self._open: dict[int, str] = {}
        self._bare = False
        self.paragraphs: list[Passage] = []

    def heading(self, level: int, title: str) -> None:
        if self._bare and level <= max(self._open):
            self.close()
        self._open = {above: name for above, name in self._open.items() if above < level}
        self._open[level] = title.strip()
        self._bare = True

    def paragraph(self, text: str) -> None:
        if text.strip():
            trail = " > ".join(name[:80] for name in self._open.values() if name)
            self.paragraphs.append(Passage(text.strip(), trail))
            self._bare = False

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """Each row repeats the first, so that a figure keeps its meaning wherever the cut falls."""
        header = " | ".join(rows[0]) if rows else ""
        self.paragraph(header)
        for row in rows[1:]:
            cells = zip_longest(rows[0], row, fillvalue="")
            self.paragraph(
                " | ".join(
                    f"{cell} ({name[:80]})" if name else cell for name, cell in cells if cell
                )
            )

    def close(self) -> list[Passage]:
        """A heading with nothing under it may be the rule itself, so it becomes a paragraph."""
        if self._bare:
            self.paragraph(self._open[max(self._open)])
        return self.paragraphs


def packed(paragraphs: Iterable[Passage]) -> Iterator[Passage]:
    """Short neighbours are joined and long ones cut, never across a heading or a page."""
    for (heading, page), group in groupby(paragraphs, lambda one: (one.heading, one.page)):
        text = ""
        for piece in (piece for paragraph in group for piece in _pieces(paragraph.text)):
            if text.strip() and len(text) + len(piece.rstrip()) > MAX_PASSAGE_CHARS:
                yield Passage(text.strip(), heading, page)
                text = ""
            text += piece
        if text.strip():
            yield Passage(text.strip(), heading, page)


def _pieces(paragraph: str) -> Iterator[str]:
    whole = len(paragraph) <= MAX_PASSAGE_CHARS
    for sentence in [paragraph] if whole else _AFTER_SENTENCE.split(paragraph):
        yield from textwrap.wrap(
            sentence,
            MAX_PASSAGE_CHARS,
            replace_whitespace=False,
            drop_whitespace=False,
            break_on_hyphens=False,
        )
    yield "\n"
