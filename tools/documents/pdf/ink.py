"""What PDFium finds on a page: each character and each straight line, with its place."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from ctypes import c_float, c_int
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

_SHORTEST, _THICKEST = 3.0, 12.0  # of a line, in points; a thicker shape is shading
_HYPHENS = {2: 45, 0xFFFE: 45}  # PDFium's, where they end a line


class Box(NamedTuple):
    """A character, a run of text or a line. The page is turned upright, and y grows downwards."""

    left: float
    top: float
    right: float
    bottom: float
    text: str = ""
    order: int = 0
    """Its place in the file, which most programs write in reading order."""

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


class Ink(NamedTuple):
    characters: list[Box]
    """A space stays with the character before it."""
    rules: list[Box]
    askew: str
    """Text at another angle than the rest, such as a watermark."""


def around(boxes: Iterable[Box], text: str = "") -> Box:
    lefts, tops, rights, bottoms, _, orders = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms), text, min(orders))


def ink_of(page: Any, layout: Any) -> Ink:
    raw, count, rect = layout.raw, layout.count_chars(), pdfium.FS_RECTF()
    turns = [pdfium.FPDFText_GetCharAngle(raw, at) / (math.pi / 2) for at in range(count)]
    turn = max(
        counts := Counter(round(each) % 4 for each in turns), key=counts.__getitem__, default=0
    )
    characters: list[Box] = []
    askew, space = [], ""
    for at in reversed(range(count)):
        code = pdfium.FPDFText_GetUnicode(raw, at)
        character = chr(_HYPHENS.get(code, min(code, 0x10FFFF)))
        if character.isspace() or not code:
            space = " "
            continue
        if abs((turns[at] - turn + 2) % 4 - 2) > 0.25:  # italics may lean less than that
            askew.append(character + space)
        else:
            pdfium.FPDFText_GetLooseCharBox(raw, at, rect)
            sides = _upright(rect.left, rect.bottom, rect.right, rect.top, turn)
            characters.append(Box(*sides, character + space, at))
        space = ""
    rules = [Box(*_upright(*sides, turn)) for sides in (*_drawn(page), *_marked_up(page))]
    return Ink(characters[::-1], rules, "".join(reversed(askew)))


Sides = tuple[float, float, float, float]


def _upright(left: float, bottom: float, right: float, top: float, turn: int) -> Sides:
    """A box's sides on the upright page, where the text is turned clockwise by `turn` quarters."""
    for _ in range(turn):
        left, bottom, right, top = -top, left, -bottom, right
    return left, -top, right, -bottom


def _drawn(page: Any) -> Iterator[Sides]:
    """A line is drawn as a stroke, or as a thin shape that is filled."""
    fill, is_stroked = c_int(), c_int()
    for path in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH]):
        pdfium.FPDFPath_GetDrawMode(path, fill, is_stroked)
        for points in _outlines(path):
            for shape in pairwise(points) if is_stroked else [points] * bool(fill):
                xs, ys = zip(*shape, strict=True)
                thickness, length = sorted((max(xs) - min(xs), max(ys) - min(ys)))
                if thickness <= _THICKEST and length > max(thickness, _SHORTEST):
                    yield min(xs), min(ys), max(xs), max(ys)


def _outlines(path: Any) -> list[list[tuple[float, float]]]:
    matrix, holder, x, y = path.get_matrix(), path, c_float(), c_float()
    while holder := holder.container:
        matrix = matrix.multiply(holder.get_matrix())
    outlines: list[list[tuple[float, float]]] = []
    for at in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, at)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if pdfium.FPDFPathSegment_GetType(segment) != pdfium.FPDF_SEGMENT_LINETO or not outlines:
            outlines.append([])  # also at a curve, which is no rule
        outlines[-1].append(matrix.on_point(x.value, y.value))
    return outlines


def _marked_up(page: Any) -> Iterator[Sides]:
    """The lines with which someone struck text out in a PDF viewer."""
    quad = pdfium.FS_QUADPOINTSF()
    for at in range(pdfium.FPDFPage_GetAnnotCount(page)):
        note = pdfium.FPDFPage_GetAnnot(page, at)
        if pdfium.FPDFAnnot_GetSubtype(note) == pdfium.FPDF_ANNOT_STRIKEOUT:
            for part in range(pdfium.FPDFAnnot_CountAttachmentPoints(note)):
                pdfium.FPDFAnnot_GetAttachmentPoints(note, part, quad)
                # Its corners go along the text's top and then its bottom, or else round it.
                xs, ys = (quad.x1, quad.x2), (quad.y1, quad.y2)
                x, y = (sum(xs) + quad.x3 + quad.x4) / 4, (sum(ys) + quad.y3 + quad.y4) / 4
                half_x, half_y = abs(xs[1] - xs[0]) / 2, abs(ys[1] - ys[0]) / 2
                yield x - half_x, y - half_y, x + half_x, y + half_y
        pdfium.FPDFPage_CloseAnnot(note)
