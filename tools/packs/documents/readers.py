"""Markdown, text, PDF and DOCX files as passages. Each library is imported for its first file."""

import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from handrail.tools.packs.documents.passages import Outline, Passage, packed

MAX_FILE_BYTES = 30_000_000
MAX_UNZIPPED_BYTES = 100_000_000
MAX_CHARS = 1_000_000
MAX_PAGES = 500

_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
_WORD_COLUMNS = 63  # Word's own limit
_WORD_HEADING = re.compile(r"heading (\d)|title", re.IGNORECASE)


class Unreadable(Exception):
    """Its text says why, and is safe to show."""


@dataclass(frozen=True)
class Document:
    passages: list[Passage]
    fault: str = ""
    """What could not be read, and why."""


def read_document(path: Path) -> Document:
    """Never raises: one bad file must not hide the others."""
    try:
        document = _read(path)
    except Unreadable as error:
        return Document([], str(error))
    except ImportError as error:
        return Document([], f"the library {error.name} is not installed")
    except OSError as error:
        return Document([], error.strerror or "it can't be opened")
    except Exception as error:  # a parser may raise anything on a damaged file
        return Document([], f"it is damaged or has a password ({type(error).__name__})")
    passages = list(packed(document.passages))
    return Document(passages, document.fault or ("" if passages else "it holds no text"))


def _read(path: Path) -> Document:
    if not path.is_file():
        raise Unreadable("it is a broken link, or a folder that is linked or can't be listed")
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise Unreadable("only Markdown, text, PDF and DOCX files are read")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Unreadable(f"it is over {MAX_FILE_BYTES // 10**6} MB")
    document = reader(path.read_bytes())
    _require_short(sum(len(passage.text) for passage in document.passages))
    return document


def _require_short(characters: int) -> None:
    if characters > MAX_CHARS:
        raise Unreadable(f"it has over {MAX_CHARS:,} characters")


def _decoded(data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise Unreadable("its encoding is unknown: save it as UTF-8")
    _require_short(len(str(match)))
    return "\n".join(line.rstrip() for line in str(match).splitlines())


def _text(data: bytes) -> Document:
    return Document([Passage(part) for part in _decoded(data).split("\n\n") if part.strip()])


def _markdown(data: bytes) -> Document:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    # The structure alone: inline marks stay as they were written.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
    outline = Outline()
    for node in SyntaxTreeNode(parser.parse(_decoded(data))).walk():
        if node.type == "heading":
            outline.heading(int(node.tag[1]), node.children[0].content)
        elif node.type == "paragraph":
            outline.paragraph(node.children[0].content)
        elif node.type in ("fence", "code_block"):
            outline.paragraph(node.content)
        elif node.type == "table":
            rows = [row for part in node.children for row in part.children]
            outline.table([[cell.children[0].content for cell in row.children] for row in rows])
    return Document(outline.close())


def _pdf(data: bytes) -> Document:
    from pypdf import PdfReader

    pages = PdfReader(io.BytesIO(data)).pages
    if len(pages) > MAX_PAGES:
        raise Unreadable(f"it has over {MAX_PAGES} pages")
    passages = [Passage(page.extract_text(), page=at) for at, page in enumerate(pages, 1)]
    blank = [str(passage.page) for passage in passages if not passage.text.strip()]
    listed = ", ".join(blank[:10]) + ("…" if blank[10:] else "")
    return Document(passages, f"no text on page {listed} (a scan needs OCR)" if blank else "")


def _docx(data: bytes) -> Document:
    import docx
    from docx.text.paragraph import Paragraph

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise Unreadable(f"it unzips to over {MAX_UNZIPPED_BYTES // 10**6} MB")
    document = docx.Document(io.BytesIO(data))
    outline = Outline()
    outermost = "[not(ancestor::w:tbl or ancestor::w:p)]"
    for block in document.element.body.xpath(f".//w:p{outermost} | .//w:tbl{outermost}"):
        if block.tag.endswith("}tbl"):
            outline.table(_word_rows(block))
            continue
        style = Paragraph(block, document).style if block.style else None
        if heading := _WORD_HEADING.fullmatch(style.name or "" if style else ""):
            outline.heading(int(heading[1] or 0), _word_text(block))
        else:
            outline.paragraph(_word_text(block))
    return Document(outline.close())


def _word_rows(table: Any) -> list[list[str]]:
    """A text for each row and column: a merged cell counts in every place that it covers."""
    rows: list[list[str]] = []
    for row in table.tr_lst:
        cells = [""] * min(row.grid_before, _WORD_COLUMNS)
        for cell in row.tc_lst:
            text = " ".join(map(_word_text, cell.xpath(".//w:p"))).strip()
            if cell.vMerge == "continue" and rows and len(cells) < len(rows[-1]):
                text = rows[-1][len(cells)]
            cells += [text] * min(cell.grid_span, _WORD_COLUMNS)
        rows.append(cells)
    return rows


def _word_text(paragraph: Any) -> str:
    """The library's own `text` leaves out tracked insertions and form fields."""
    runs = paragraph.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
    return "".join(run.text for run in runs)


_READERS: dict[str, Callable[[bytes], Document]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _text,
    ".pdf": _pdf,
    ".docx": _docx,
}
