from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.storage.errors import InputError
from handrail.tabular.dates import DATES
from handrail.tabular.numbers import NUMBERS


def where(line):
    return f"Line {line}, column 'A'"


def numbers(*cells, convention=None):
    return [str(n) for n in NUMBERS.read(list(enumerate(cells, 2)), where, convention)]


def dates(*cells, convention=None):
    moments = DATES.read(list(enumerate(cells, 2)), where, convention)
    return [str(moment).removesuffix(" 00:00:00") for moment in moments]


@pytest.mark.parametrize(
    "cell",
    [
        *("1234.5", "1,234.50", "1.234,50", "1\u00a0234,5", "1'234.50", "１２３４．５", "+1234.5"),
        *("￥1,234.50", "1234.5元", "EUR 1.234,50", "1234.5 (USD)", "1.2345E+03"),
    ],
)
def test_one_number_in_many_spellings(cell):
    assert Decimal(*numbers(cell)) == Decimal("1234.5")


@pytest.mark.parametrize("cell", ["-12.50", "−12,50", "(12.50)", "12.50-", "-¥12.50", "($12.50)"])
def test_a_negative_number(cell):
    assert numbers(cell) == ["-12.50"]


@pytest.mark.parametrize(
    "cell", ["inf", "about 12", "12%", "1.2万", "1,2,3", "12 34", "1.2.3", ".", "--5", "9" * 99]
)
def test_what_is_not_a_number_is_refused(cell):
    with pytest.raises(InputError, match=r"Line 2, column 'A': .* is not a number"):
        numbers(cell)


def test_the_rest_of_the_column_settles_the_decimal_mark():
    assert numbers("1.234", "5,5") == ["1234", "5.5"]
    assert numbers("1.234", "0.125") == ["1.234", "0.125"]
    assert numbers("1,234", "1,000,000") == ["1234", "1000000"]


@pytest.mark.parametrize("others", [["7"], ["1.5", "2,5"], [Decimal("1.5")]])
def test_a_column_that_proves_nothing_names_the_line_the_value_and_the_flag(others):
    with pytest.raises(InputError, match=r"Line 2.*'1.234'.*--decimal point.*--decimal comma"):
        numbers("1.234", *others)


def test_the_flag_settles_it_and_refuses_what_does_not_fit():
    assert numbers("1.234", convention="comma") == ["1234"]
    with pytest.raises(InputError, match=r"'1\.5' is not a number under --decimal comma"):
        numbers("1.5", convention="comma")


@settings(max_examples=100, derandomize=True)
@given(st.decimals(-(10**9), 10**9, places=2))
def test_an_amount_is_exact_in_both_conventions(amount):
    english = f"{amount:,}"
    german = english.translate(str.maketrans(",.", ".,"))
    assert Decimal(*numbers(english)) == Decimal(*numbers(german)) == amount


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-02-01", "2024/2/1", "2024.02.01", "2024年2月1日", "20240201", "45323"),
        *("1 Feb 2024", "01-Feb-24", "Thursday, February 1st, 2024", "01.02.2024"),
        "2024-02-01 00:00:00.000",
    ],
)
def test_one_day_in_many_spellings(cell):
    assert dates(cell) == ["2024-02-01"]


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-02-01T13:05:09Z", "2024-02-01 13:05:09+00:00"),
        ("2024-02-01 13:05 +0530", "2024-02-01 13:05:00+05:30"),
        ("2/13/2024 12:05 am", "2024-02-13 00:05:00"),
        ("2024年2月1日 下午1:05", "2024-02-01 13:05:00"),
        ("45323.75", "2024-02-01 18:00:00"),
    ],
)
def test_times_and_zones(cell, moment):
    assert dates(cell) == [moment]


@pytest.mark.parametrize(
    "cell", ["2024-02-30", "2024-13-01", "Feb 2024", "12", "2024-02-01 25:00", "0001-01-01"]
)
def test_no_part_of_a_date_is_made_up(cell):
    with pytest.raises(InputError, match="is not a date"):
        dates(cell)


def test_the_rest_of_the_column_settles_day_and_month():
    assert dates("01/02/2024", "13/02/2024")[0] == "2024-02-01"
    assert dates("01/02/2024", "02/13/2024")[0] == "2024-01-02"
    assert dates("01.02.2024", "02.13.2024")[0] == "2024-01-02"
    assert dates("02/02/2024") == ["2024-02-02"]


@pytest.mark.parametrize("others", [[], ["2024-02-13"], ["13/02/2024", "02/13/2024"]])
def test_an_unsettled_date_names_the_line_the_value_and_the_flag(others):
    with pytest.raises(InputError, match=r"Line 2.*'01/02/2024'.*2024-02-01 \(--date-order dmy\)"):
        dates("01/02/2024", *others)


def test_a_short_year_may_come_first():
    with pytest.raises(InputError, match="--date-order ymd"):
        dates("24/02/13")
    assert dates("24/02/13", convention="ymd") == ["2024-02-13"]
