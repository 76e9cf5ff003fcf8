"""A DOCX file as Word shows it once all changes are accepted, less the text that is struck out.

python-docx opens the parts. The text is gathered here, as no library for the format leaves out
hidden text, and python-docx's own `text` misses notes, text boxes and tracked insertions.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from itertools import groupby, takewhile
from typing import Any

from handrail.tools.documents.numbering import Numbering
from handrail.tools.documents.passages import Document, Outline, Unreadable, require_short
from handrail.tools.documents.tables import table_lines
from handrail.tools.documents.word_xml import Element, W, value

MAX_UNZIPPED_BYTES = 100_000_000

Look = dict[str, str]
"""A run's properties by name, such as `strike`, each with its value."""

_MAX_COLUMNS = 63  # Word's own limit
_OFF = ("0", "false", "off")
_HEADING = re.compile(r"heading (\d)|title", re.IGNORECASE)
_WRITTEN = re.compile(rb"<w:t(?: [^<>]*)?>([^<]+)")
_UNIT_OF_LENGTH = re.compile(r"(?<![a-z])(?:[ckm]?m|ft)$")
# `Fallback` repeats a text box for old programs, and `rt` is a pronunciation guide.
_NOT_SHOWN = (f"{W}del", f"{W}moveFrom", f"{W}rt", "{*}Fallback")
_NOT_READ = {
    "{*}oMath": "an equation",
    "{*}OLEObject": "an embedded file",
    "{*}altChunk": "an embedded file",
    "{*}chart": "a chart",
    "{*}relIds": "a diagram",
}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SYMBOLS = {
    "Symbol": {"F0A3": "≤", "F0B3": "≥", "F0B4": "×", "F0B1": "±", "F02D": "-", "F025": "%"},
    "Wingdings": {"F0FC": "✓", "F0FB": "✗", "F0FE": "☑", "F0FD": "☒", "F0A8": "☐"},
}


def read_word(data: bytes) -> Document:
    _check_size(data)
    import docx

    document = docx.Document(io.BytesIO(data))
    reader, outline = _Reader(document), Outline()
    body = _as_shown(document.element.body)
    for level, text in reader.blocks(body):
        if level is None:
            outline.paragraph(text)
        else:
            outline.heading(level, text)
    for title, parts in _margins(document).items():
        lines = (text.strip() for part in parts for _, text in reader.blocks(_as_shown(part)))
        if said := [line for line in dict.fromkeys(lines) if re.search(r"[^\W\d]", line)]:
            outline.heading(0, title)
            outline.paragraph("\n".join(said))
    unread = sorted({what for tag, what in _NOT_READ.items() if body.find(f".//{tag}") is not None})
    return Document(outline.close(), f"{' and '.join(unread)} in it can't be read" * bool(unread))


def _check_size(data: bytes) -> None:
    """Refuses a long file by its bytes, as parsing takes seconds and ten times the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise Unreadable(f"it unzips to over {MAX_UNZIPPED_BYTES // 10**6} MB")
        characters = 0
        for name in archive.namelist():
            if re.fullmatch(r"word/(document\d*|footnotes|endnotes)\.xml", name):
                with archive.open(name) as part:
                    while chunk := part.read(5_000_000):  # the outline keeps the exact count
                        characters += len(b"".join(_WRITTEN.findall(chunk)).decode(errors="ignore"))
                        require_short(characters)


def _as_shown(root: Element) -> Element:
    for element in list(root.iter(*_NOT_SHOWN)):
        parent = element.getparent()
        if parent.tag == f"{W}trPr":  # the row is deleted
            element = parent.getparent()
        elif parent.tag == f"{W}rPr":  # the paragraph's end is deleted, and its number with it
            parent.append(parent.makeelement(f"{W}vanish"))
        element.getparent().remove(element)
    return root


def _margins(document: Any) -> dict[str, list[Element]]:
    """The headers and footers that some page shows. Word keeps those that were switched off."""
    from docx.oxml.ns import qn

    shown = {"default"}
    if document.settings.odd_and_even_pages_header_footer:
        shown.add("even")
    if any(section.different_first_page_header_footer for section in document.sections):
        shown.add("first")
    return {
        f"Page {kind}": [
            document.part.related_parts[reference.get(qn("r:id"))].element
            for reference in document.element.iter(f"{W}{kind}Reference")
            if reference.get(f"{W}type", "default") in shown
        ]
        for kind in ("header", "footer")
    }


class _Reader:
    def __init__(self, document: Any) -> None:
        from docx.oxml import parse_xml

        self._styles = {style.get(f"{W}styleId"): style for style in document.styles.element}
        self._look_of_style = cache(self._inherited_look)
        lists = [r for r in document.part.rels.values() if r.reltype.endswith("/numbering")]
        definitions = lists[0].target_part.element if lists else parse_xml("<none/>")
        self._numbering = Numbering(definitions, self._styles)
        self._notes = {
            (f"{kind}Reference", note.get(f"{W}id")): note
            for kind in ("footnote", "endnote")
            for relation in document.part.rels.values()
            if relation.reltype.endswith(f"/{kind}s")
            for note in _as_shown(parse_xml(relation.target_part.blob))
        }

    def blocks(self, container: Element) -> Iterator[tuple[int | None, str]]:
        """Each paragraph and table row, with its level if it is a heading."""
        for block in _nearest(container, "p", "tbl"):
            if block.tag == f"{W}tbl":
                yield from ((None, line) for line in self._table(block))
                continue
            style = value(block, "pPr/pStyle")
            lineage = self._lineage(style)
            names = (value(one, "name") or "" for one in lineage)
            heading = next(filter(None, map(_HEADING.fullmatch, names)), None)
            is_counted = value(block, "pPr/rPr/vanish") in (None, *_OFF)
            number = self._numbering.next_for(block, lineage) if is_counted else ""
            text = self._paragraph(block, style)
            # A number stands alone in a table's first column, but not for text that is struck out.
            if text.strip() or (number and block.find(f".//{W}t") is None):
                yield int(heading[1] or 0) if heading else None, f"{number} {text}".strip()
            for box in _nearest(block, "txbxContent"):
                yield from self.blocks(box)

    def _joined(self, container: Element) -> str:
        return " ".join(" ".join(text for _, text in self.blocks(container)).split())

    def _table(self, table: Element) -> Iterator[str]:
        rows: list[list[str]] = []
        for row in _nearest(table, "tr"):
            cells = [""] * min(int(value(row, "trPr/gridBefore") or 0), _MAX_COLUMNS)
            for cell in _nearest(row, "tc"):
                text = self._joined(cell)
                if value(cell, "tcPr/vMerge") in ("", "continue") and rows:
                    text = "".join(rows[-1][len(cells) : len(cells) + 1])
                elif value(cell, "tcPr/hMerge") in ("", "continue") and cells:
                    text = cells[-1]
                cells += [text] * min(int(value(cell, "tcPr/gridSpan") or 1), _MAX_COLUMNS)
            rows.append(cells)
        flags = (value(row, "trPr/tblHeader") for row in _nearest(table, "tr"))
        marked = len(list(takewhile(lambda flag: flag not in (None, *_OFF), flags)))
        return table_lines(rows, marked if marked < len(rows) else 0)

    def _paragraph(self, paragraph: Element, style: str | None) -> str:
        pieces = (piece for run in _nearest(paragraph, "r") for piece in self._run(run, style))
        text = ""
        for is_raised, group in groupby(pieces, lambda piece: piece[0]):
            words = "".join(words for _, words in group)
            text += _raised(words, after=text[-4:]) if is_raised else words
        return re.sub(" {2,}", " ", text)

    def _run(self, run: Element, paragraph_style: str | None) -> Iterator[tuple[bool, str]]:
        """Its pieces of text, each with whether it is off the baseline."""
        own = _look(run)
        look = self._look_of_style(paragraph_style) | self._look_of_style(own.get("rStyle")) | own
        if any(look.get(name, "0") not in _OFF for name in ("vanish", "strike", "dstrike")):
            return
        is_raised = look.get("vertAlign", "baseline") != "baseline"
        for child in run:
            name = str(child.tag).removeprefix(W)
            if name == "t" and child.text:
                yield is_raised, child.text
            elif name in _CHARACTERS:
                yield False, _CHARACTERS[name]
            elif name == "sym":
                symbols = _SYMBOLS.get(child.get(f"{W}font"), {})
                yield False, symbols.get(child.get(f"{W}char", "").upper(), " ")
            elif name == "ruby":
                yield False, self._paragraph(child, paragraph_style)
            elif (note := self._notes.pop((name, child.get(f"{W}id")), None)) is not None:
                yield False, f" [note: {self._joined(note)}]"

    def _lineage(self, style_id: str | None) -> list[Element]:
        """A style, and those that it is based on."""
        styles: list[Element] = []
        while style_id in self._styles and style_id and self._styles[style_id] not in styles:
            styles.append(self._styles[style_id])
            style_id = value(styles[-1], "basedOn")
        return styles

    def _inherited_look(self, style_id: str | None) -> Look:
        styles = reversed(self._lineage(style_id))
        return {name: given for style in styles for name, given in _look(style).items()}


def _raised(words: str, after: str) -> str:
    """A note's mark is set apart, so that 450 with a raised 1 is not 4501."""
    if words.strip() in ("2", "3") and _UNIT_OF_LENGTH.search(after):
        return words.translate(str.maketrans("23", "²³"))
    mark = words.strip(" []()")
    return f" [{mark}]{' ' * words.endswith(' ')}" if re.search(r"\d", mark) else words


def _nearest(element: Element, *names: str) -> Iterator[Element]:
    """The descendants with these names, but none inside another of them."""
    tags = [W + name for name in names]
    for child in element:
        if child.tag in tags:
            yield child
        elif len(child):
            yield from _nearest(child, *names)


def _look(element: Element) -> Look:
    properties = (one for holder in element.iterchildren(f"{W}rPr") for one in holder)
    return {str(one.tag).removeprefix(W): one.get(f"{W}val", "") for one in properties}
