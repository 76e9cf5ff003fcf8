import io
import zipfile

import docx
import pytest
from docx.oxml import OxmlElement
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from handrail.tools.packs.documents.passages import MAX_PASSAGE_CHARS, Passage
from handrail.tools.packs.documents.readers import MAX_CHARS, MAX_UNZIPPED_BYTES, read_document


def pdf(*pages, password=None):
    def mapping(**items):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in items.items()})

    writer = PdfWriter()
    font = mapping(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = mapping(Font=mapping(F1=font))
        content = DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(write, encoding, newline):
    text = "# 住宿\n\n出差住宿标准为每晚 400 元。\n".replace("\n", newline)
    document = read_document(write("a.MD", text.encode(encoding)))
    assert document.passages == [Passage("出差住宿标准为每晚 400 元。", "住宿")]


def test_markdown_keeps_its_outline_lists_and_tables(write):
    text = (
        "Travel\n======\n## Lodging\n| City | Limit |\n|---|---|\n| Paris | 900 |\n"
        "## No smoking in rooms\n## Meals\n- Lunch: <50\n\n```\n# not a heading\n```\n"
    )
    assert read_document(write("a.md", text)).passages == [
        Passage("City | Limit\nParis (City) | 900 (Limit)", "Travel > Lodging"),
        Passage("No smoking in rooms", "Travel > No smoking in rooms"),
        Passage("Lunch: <50\n# not a heading", "Travel > Meals"),
    ]


@pytest.mark.parametrize(
    "sentence", ["A room costs 1,299.50 yuan. ", "每晚 1,299.50 元。", "x" * 7]
)
def test_long_text_is_cut_between_sentences_and_none_is_lost(write, sentence):
    texts = [passage.text for passage in read_document(write("a.txt", sentence * 300)).passages]
    assert max(map(len, texts)) <= MAX_PASSAGE_CHARS
    assert "".join(texts).replace(" ", "") == (sentence * 300).replace(" ", "")
    assert all(text.endswith(sentence.strip()) for text in texts)


def test_a_pdf_is_cited_by_page_and_a_scanned_page_is_reported(ask, write):
    write("travel.pdf", pdf("Meals are paid.", "", "Lodging is 400 yuan."))
    result = ask("lodging")
    assert result["passages"] == [{"text": "Lodging is 400 yuan.", "source": "travel.pdf, page 3"}]
    assert result["unread"] == [
        {"file": "travel.pdf", "why": "no text on page 2 (a scan needs OCR)"}
    ]


def test_a_pdf_that_is_locked_only_against_editing_is_read(write):
    document = read_document(write("a.pdf", pdf("Lodging.", password="")))
    assert document.passages == [Passage("Lodging.", page=1)]


def test_word_headings_merged_cells_and_tracked_changes(write):
    document = docx.Document()
    document.add_heading("差旅", 0)
    document.add_heading("住宿", 1)
    paragraph = document.add_paragraph("每晚 ")
    for change, text in (("w:del", "350"), ("w:ins", "400")):
        paragraph._p.append(mark := OxmlElement(change))
        mark.append(paragraph.add_run(text)._r)
    table = document.add_table(3, 2)
    for row, column, text in ((0, 0, "城市"), (0, 1, "上限"), (1, 0, "北京"), (2, 0, "上海")):
        table.cell(row, column).text = text
    table.cell(1, 1).merge(table.cell(2, 1)).text = "500"
    text = "每晚 400\n城市 | 上限\n北京 (城市) | 500 (上限)\n上海 (城市) | 500 (上限)"
    assert read_document(write("a.docx", saved(document))).passages == [
        Passage(text, "差旅 > 住宿")
    ]


def swollen_zip():
    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        zipped.writestr("word/document.xml", bytes(MAX_UNZIPPED_BYTES + 1))
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "fault"),
    [
        ("a.pdf", lambda: pdf("Lodging.")[:200], "damaged"),
        ("a.pdf", lambda: pdf("Lodging.", password="secret"), "password"),
        ("a.docx", lambda: "plain text", "damaged"),
        ("a.docx", swollen_zip, "unzips to over"),
        ("a.doc", lambda: "old Word", "only Markdown, text, PDF and DOCX"),
        ("a.md", lambda: "", "no text"),
        ("a.txt", lambda: b"\x81\x20\xff", "UTF-8"),
        ("a.txt", lambda: "a " * MAX_CHARS, "characters"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(write, name, make, fault):
    document = read_document(write(name, make()))
    assert document.passages == []
    assert fault in document.fault
