import pytest

from handrail.tools.results import Code


@pytest.mark.parametrize(
    ("operation", "operands", "result"),
    [
        ("add", ["0.1", "0.2"], "0.3"),
        ("subtract", ["20000.00", "18763.00"], "1237.00"),
        ("multiply", ["999999999999999999", "3"], "2999999999999999997"),
        ("divide", ["10", "3"], "3.333333"),
        ("percent", ["18763", "20000"], "93.82%"),
        ("average", ["1", "2"], "1.5"),
        ("days_between", ["2024-02-28", "2024-03-01"], "2"),
        ("add_days", ["2024-02-28", "2"], "2024-03-01"),
        ("add_days", ["2024-03-01", "-30"], "2024-01-31"),
    ],
)
async def test_arithmetic_is_exact(office, operation, operands, result):
    envelope = await office.call("calculate", operation=operation, operands=operands)
    assert envelope["data"] == {"result": result}


@pytest.mark.parametrize(
    ("operation", "operands", "code"),
    [
        ("divide", ["1", "0"], Code.BUSINESS_FAILURE),
        ("days_between", ["2025-02-30", "2025-03-01"], Code.BUSINESS_FAILURE),
        ("add_days", ["2025-03-01", "1.5"], Code.BUSINESS_FAILURE),
        ("add_days", ["2025-03-01", "99999999999"], Code.BUSINESS_FAILURE),
        ("add", ["2025-03-01", "1"], Code.BUSINESS_FAILURE),
        ("add", ["2**9", "1"], Code.INVALID),
    ],
)
async def test_what_is_no_sum_is_refused(office, operation, operands, code):
    assert (await office.call("calculate", operation=operation, operands=operands))["code"] == code
