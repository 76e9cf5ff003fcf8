import csv
import io
import tracemalloc
import zipfile
from datetime import datetime
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.storage.errors import InputError
from handrail.tabular.table import columns_named, open_table

NAMES = ["id", "text"]


def read(path, **options):
    with open_table(path, NAMES, **options) as table:
        places = [columns_named(table.header, name)[0] for name in NAMES]
        return [[row.cells[place] for place in places] for row in table.rows]


@pytest.fixture
def saved(tmp_path):
    def save(content, encoding="utf-8"):
        path = tmp_path / "file.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "file.xlsx")
        return tmp_path / "file.xlsx"

    return save


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"你好, Zoë"\n2,b',
        '\ufeff"id","text"\r\n"1","你好, Zoë"\r\n"2","b"\r\n',
        "ID ; Text \r1 ; 你好, Zoë \r;\r  \r2;b\r",
        "text\tid\t\n你好, Zoë\t1\t\nb\t2\t\n",
        "sep=|\nid|text\n1|你好, Zoë\n2|b\n",
        "Report, final, v2, really\nid;7\n\nｉｄ;text\n1;你好, Zoë\n2;b\n",
        'id, text\n1, "你好, Zoë" \n2, b\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, content):
    assert read(saved(content)) == [["1", "你好, Zoë"], ["2", "b"]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text(' ,;\t|"\n\ra中', max_size=12), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([NAMES, *enumerate(texts)])
    path = tmp_path_factory.mktemp("table") / "file.csv"
    path.write_bytes(content.getvalue().encode())
    assert read(path) == [[str(number), text.strip()] for number, text in enumerate(texts)]


def test_lines_are_counted_as_an_editor_counts_them(saved):
    with open_table(saved('Title\n\nid,text\n1,"a\nb"\n\n2,c\n'), NAMES) as table:
        assert [row.line for row in table.rows] == [4, 7]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_read_whole_may_be_in_any_usual_encoding(saved, encoding):
    path = saved("id,text\n1,请帮我取消订单\n", encoding)
    assert read(path, encoding=None) == [["1", "请帮我取消订单"]]


def test_gbk_is_read_however_late_its_first_chinese_word_comes(saved):
    path = saved("id,text\n" + f"1,{'x' * 1000}\n" * 600 + "2,王五\n", "gbk")
    assert read(path, encoding=None)[-1] == ["2", "王五"]


def test_a_streamed_file_in_another_encoding_names_the_flag(saved):
    path = saved("id,text\n1,订单\n", "gbk")
    with pytest.raises(InputError, match="--encoding gbk"):
        read(path)
    assert read(path, encoding="gbk") == [["1", "订单"]]
    with pytest.raises(InputError, match="'klingon' is not an encoding"):
        read(path, encoding="klingon")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id,text\n1,a,b\n", "Line 2 has 3 cells, but the header has 2"),
        ('id,text\n1,"a\n2,b\n', "Line 2 opens a quote"),
        ('id,text\n1,"a\n2,"b"\n3,c\n', "Line 2 opens a quote"),
        ("x" * 2_000_000, "line of over 1,000,000"),
        ("id,text" + ",c" * 1_000, "over 1,000 columns"),
        (b"\xd0\xcf\x11\xe0rest", "old .xls"),
        (b"PK\x03\x04cut off", "damaged workbook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Can't read .*nothing\.csv"):
        read(tmp_path / "nothing.csv")


def test_streaming_holds_only_a_small_part_of_the_file(saved):
    path = saved("id,text\n" + f"1,{'word ' * 100}\n" * 10_000)
    tracemalloc.start()
    with open_table(path, NAMES) as table:
        count = sum(1 for _ in table.rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 10_000
    assert peak < path.stat().st_size / 4


def test_a_workbook_keeps_its_numbers_and_dates_and_skips_its_cover(workbook):
    day = datetime.fromisoformat("2024-02-01")
    path = workbook(
        Cover=[["Report"], ["id", 7]],
        Data=[["Title"], [], [None, "ID", "Text "], [None, 0.1 + 0.2, day], [], [None, 5, " a "]],
    )
    assert read(path) == [[Decimal("0.3"), day], [Decimal(5), "a"]]


def test_two_sheets_with_the_table_need_choosing(workbook):
    path = workbook(January=[NAMES, ["1", "a"]], February=[NAMES, ["2", "b"]])
    with pytest.raises(InputError, match="--sheet: 'January', 'February'"):
        read(path)
    assert read(path, sheet="february") == [["2", "b"]]


@pytest.mark.parametrize("as_workbook", [False, True])
def test_the_row_limit_counts_only_filled_rows_below_the_header(saved, workbook, as_workbook):
    rows = [["Title"], NAMES, ["1", "a"], [None, None], ["2", "b"], ["3", "c"]]
    text = "".join(",".join(cell or " " for cell in row) + "\n" for row in rows)
    path = workbook(Data=rows) if as_workbook else saved(text)
    assert len(read(path, max_rows=3)) == 3
    with pytest.raises(InputError, match="over 2 rows"):
        read(path, max_rows=2)


def test_a_sheet_past_a_limit_is_named_and_another_can_be_chosen(workbook):
    path = workbook(Data=[NAMES, ["1", "a"]], Raw=[range(1_001)])
    with pytest.raises(InputError, match=r"'Raw' has over 1,000 columns.*--sheet"):
        read(path)
    assert read(path, sheet="Data") == [["1", "a"]]
    with pytest.raises(InputError, match="'Raw' has over 1,000 columns"):
        read(workbook(Data=[NAMES], Raw=[range(17_000)]), sheet="Data")


def test_a_workbook_that_unpacks_to_far_more_than_its_size_is_refused(workbook):
    path = workbook(Data=[NAMES])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 20_000_000)
    with pytest.raises(InputError, match="unpacks to 20 MB"):
        read(path)
