"""Each figure gets the value that the file's maker meant, or the import asks with a flag."""

from decimal import Decimal

import openpyxl
import pytest

from handrail.importing.request import ImportRequest
from handrail.storage.errors import InputError
from support.importing import run_import

MINE = {"owner": "zhangsan", "status": "paid"}
DAY = "2024-02-01"


@pytest.fixture
def orders(load, stored):
    def run(rows, title="amount", **flags):
        lines = "".join(f"{row},{DAY}\n" for row in rows.split())
        load("orders", f"order_no,item,{title},date\n{lines}", constants=MINE, **flags)
        return dict(stored("orders", "order_no, amount_cents"))

    return run


@pytest.fixture
def claims(load, stored):
    def run(header, rows, **flags):
        lines = "".join(f"2024-02-{n:02},{row}\n" for n, row in enumerate(rows.split(";"), 1))
        load("expenses", f"date,{header}\n{lines}", constants=MINE, **flags)
        return [cents for _, cents in stored("expenses", "spent_on, amount_cents")]

    return run


@pytest.mark.parametrize(
    ("rows", "flags", "cents"),
    [
        ("A,mug,62 A,pot,62 B,mug,17", {"amount_of": "order"}, {"A": 6200, "B": 1700}),
        ("A,mug,62 A,pot,62", {"amount_of": "row"}, {"A": 12400}),
        ("A,mug,62 B,mug,17 A,mug,62", {}, {"A": 6200, "B": 1700}),
        ("A,mug,5 A,mug,5 A,pot,7", {"duplicates": "skip"}, {"A": 1200}),
        ("A,mug,5 A,mug,5 A,pot,7", {"duplicates": "keep"}, {"A": 1700}),
        ("A,mug,47 A,pot, A,mug,47 A,pot,", {"title": "Total"}, {"A": 4700}),
        ("A,mug, A,pot,47", {"amount_of": "order"}, {"A": 4700}),
        ("A,mug,5 A,cup,5 B,mug,5 B,pot,7 C,mug,5 C,pot,8", {}, {"A": 1000, "B": 1200, "C": 1300}),
    ],
)
def test_an_orders_total_counts_once_and_its_items_add_up(orders, rows, flags, cents):
    assert orders(rows, **flags) == cents


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ("A,mug,62 A,pot,62 B,mug,17", {}, "62 on each of its 2 rows.*--amount-of order"),
        ("A,a,5 A,b,5 B,a,5 B,b,7 C,a,5 C,b,8", {"title": "Order Total"}, "--amount-of order"),
        ("A,mug,62 A,pot,60", {"amount_of": "order"}, "62 on line 2, but 60 on line 3"),
        ("A,mug,5 A,mug,5 A,pot,7", {}, "Line 3 is the same as line 2.*--duplicates skip"),
        ("A,mug,5 A,pot,7 B,mug,5 B,pot,", {}, "Line 5.*there is no amount"),
        ("A,mug,5 A,pot,", {}, "Line 3.*there is no amount.*--amount-of order"),
    ],
)
def test_rows_that_may_or_may_not_add_up_are_asked_about(orders, rows, flags, message):
    with pytest.raises(InputError, match=message):
        orders(rows, **flags)


def test_an_orders_later_rows_may_leave_its_fields_blank(load, stored):
    text = f"order_no,owner,status,currency,total,date,item\nW1,张三,paid,USD,47,{DAY},Mug\n"
    report = load("orders", text + "W1,,,,,,Teapot\n")
    assert stored("orders", "owner, status, currency, amount_cents") == [
        ("zhangsan", "PAID", "USD", 4700)
    ]
    assert (report.rows, report.totals) == (2, {"USD": (1, Decimal(47))})


def test_a_claim_that_is_there_twice_is_named_and_can_be_counted_once(load):
    text = "date,amount\n" + f"{DAY},30\n" * 2
    report = load("expenses", text, constants=MINE, dry_run=True)
    assert "Line 3 is the same as line 2" in report.notes[0]
    assert load("expenses", text, constants=MINE, duplicates="skip").totals == {"CNY": (1, 30)}


@pytest.mark.parametrize(
    ("header", "rows", "flags"),
    [
        ("amount", "40;20;-8", {}),
        ("amount", "-40;-20;8", {"spending": "negative"}),
        ("amount", "40;20 Dr;8.00CR", {}),
        ("amount,Debit/Credit", "40,D;20,Debit;8,Credit", {}),
        ("amount,收/支", "40,支出;20,支出;8,收入", {}),
        ("amount,借贷标志", "40,借;20,借;-8,贷", {}),
        ("amount,Type", "40,Sale;20,Sale;8,Return", {"columns": {"direction": "Type"}}),
        ("amount,Type", "40,Sale;20,Sale;-8,Return", {}),
        ("amount,Card", "40,Credit;20,Debit;-8,Debit", {"spending": "positive"}),
        ("Debit,Credit", "40,;20,0.00;,8", {}),
        ("amount,Debit,Credit", "-40,40,;-20,20,;8,,8", {"spending": "negative"}),
    ],
)
def test_spending_is_positive_and_a_refund_negative(claims, header, rows, flags):
    assert claims(header, rows, **flags) == [4000, 2000, -800]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("amount", "-40;-20;500", "2 of 3 amounts are negative.*--spending negative"),
        ("amount,Transaction Type", "40,debit;8,credit", "--map 'direction=Transaction Type'"),
        ("amount,", "40,;8,CR", "--map 'direction=#3'"),
        ("amount,Debit/Credit", "40,maybe", "'maybe' is not debit or credit"),
        ("Debit,Credit", "40,8", "both '40' and a credit"),
        ("Debit,Credit", "40,0;0.00,#REF!", "Line 3, column 'Credit': '#REF!' is not a number"),
        ("金额", "131.77(已退款89.84)", "--refunded subtract.*--refunded ignore"),
    ],
)
def test_money_that_may_have_come_back_is_asked_about(claims, header, rows, message):
    with pytest.raises(InputError, match=message):
        claims(header, rows)


@pytest.mark.parametrize(
    ("refunded", "cents"), [("subtract", [4193, 0, 500]), ("ignore", [13177, 2000, 500])]
)
def test_a_refund_inside_an_amount_is_settled_by_its_flag(claims, refunded, cents):
    assert claims("金额", "131.77(已退款89.84);¥20（已全额退款）;5", refunded=refunded) == cents


@pytest.mark.parametrize(
    ("header", "total"),
    [
        ("date,金额（万元）", "15000 CNY"),
        ("date,金额/千元", "1500 CNY"),
        ("date,金额(单位:万美元)", "15000 USD"),
        ("date,Amount in thousands", "1500 CNY"),
        ("date,Amount (EUR '000)", "1500 EUR"),
        ("date,Amount (£m)", "1500000 GBP"),
        ("date,金额\n,万元", "15000 CNY"),
        ("单位：万元\ndate,金额(元)", "1.5 CNY"),
        ("单位：美元\ndate,金额", "1.5 USD"),
        ("全年预算 50 万元，合计壹万元整，制表：李万\ndate,金额", "1.5 CNY"),
    ],
)
def test_a_columns_own_unit_is_applied(load, header, total):
    amount, currency = total.split()
    report = load("expenses", f"{header}\n{DAY},1.5\n", constants=MINE)
    assert report.totals == {currency: (1, Decimal(amount))}


@pytest.mark.parametrize("title", ["Price (CNY/t)", "Fee/m", "Cost per M", "单价(元/分)"])
def test_what_a_price_is_per_is_not_its_scale(claims, title):
    assert claims(title, "12", columns={"amount": "#2"}) == [1200]


def test_a_plain_column_is_preferred_to_its_scaled_twin(claims):
    assert claims("amount_cents,amount", "1250,12.50") == [1250]


@pytest.mark.parametrize(
    ("text", "scale", "currency"),
    [
        ("费用表,,,单位：万元\ndate,金额\n{}\n", 10_000, "CNY"),
        ("date,金额,单位：万元\n{}\n", 10_000, "CNY"),
        ("date,金额,单位\n{},万元\n", 10_000, "CNY"),
        ("date,金额\n{}\n注：金额单位为千元\n", 1_000, "CNY"),
        ("(All amounts in thousands of EUR)\ndate,amount\n{}\n", 1_000, "EUR"),
        ("Travel in 2024 - USD thousands\ndate,amount\n{}\n", 1_000, "USD"),
        ("Spending £000s\ndate,amount\n{}\n", 1_000, "GBP"),
    ],
)
def test_a_unit_stated_beside_the_table_is_asked_about(load, text, scale, currency):
    text = text.format(f"{DAY},1.5")
    with pytest.raises(InputError, match=f"--scale {scale}\\. If not, use --scale 1"):
        load("expenses", text, constants=MINE)
    report = load("expenses", text, constants=MINE, scale=Decimal(scale))
    assert report.totals == {currency: (1, 1.5 * scale)}


def test_one_scale_is_never_applied_to_rows_in_several_units(load):
    text, flags = f"date,金额,单位\n{DAY},1.5,万元\n{DAY},80,元\n", {"scale": Decimal(10_000)}
    with pytest.raises(InputError, match="--only 单位=万元 --scale 10000"):
        load("expenses", text, constants=MINE, **flags)
    report = load("expenses", text, constants=MINE, only={"单位": "万元"}, **flags)
    assert report.totals == {"CNY": (1, 15_000)}


def test_a_workbooks_unit_is_seen_to_the_right_of_its_table(db, tmp_path):
    book = openpyxl.Workbook()
    for row in ([None, None, None, "单位：万元"], ["日期", "金额"], [DAY, 1.5]):
        book.active.append(row)
    book.save(path := tmp_path / "claims.xlsx")
    with pytest.raises(InputError, match="--scale 10000"):
        run_import(db, ImportRequest("expenses", path, constants=MINE), None)


def test_a_totals_row_that_disagrees_is_named(load):
    text = f"date,amount\n{DAY},10\n小计,10\n{DAY},20\n{DAY},5\n小计,25\nTotal,{{}}\n"

    def disagreements(total):
        notes = load("expenses", text.format(total), constants=MINE).notes
        return [note for note in notes if "disagrees" in note]

    assert disagreements("35.00") == []
    [note] = disagreements("53.00")
    assert "line 7, '53.00', disagrees with the rows, which add up to 35.00 CNY" in note
