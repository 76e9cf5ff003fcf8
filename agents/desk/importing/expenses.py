"""Expense claims. Each row is one claim."""

import hashlib
from collections import Counter
from operator import itemgetter

from handrail import Sql
from handrail.agents.desk.expenses.store import EXPENSE_TABLES
from handrail.agents.desk.importing import shared, signs
from handrail.agents.desk.importing.shared import AMOUNT_TITLES, CURRENCY, DATE_TITLES
from handrail.extending import Row, to_json
from handrail.importing import (
    USER_TITLES,
    Batch,
    Directory,
    Field,
    Importer,
    Record,
    Sheet,
    folded,
    quoted,
    read_money,
    report_totals,
)

NO_CATEGORY = "other"
MADE_NUMBER = "IMP-"

FIELDS = (
    Field(
        "claim_no",
        "claim_id claim_number expense_id expense_no 报销单号 报销编号 单据编号",
        "单号",
    ),
    Field(
        "user_id",
        f"{USER_TITLES} owner employee_id claimant 工号 员工编号 员工ID",
        "报销人 申请人 employee employee_name 员工 姓名",
        required=True,
    ),
    Field(
        "date",
        f"spent_on expense_date {DATE_TITLES} 日期 费用日期 发生日期 消费日期 消费时间",
        "claim_date 报销日期 created_at order_date 申请日期 订单创建时间 创建时间 时间",
        required=True,
        holds="date",
    ),
    Field(
        "amount",
        f"{AMOUNT_TITLES} claim_amount 报销金额 费用金额",
        f"cost 费用 {signs.DEBIT_TITLES}",
        required=True,
        holds="money",
    ),
    CURRENCY,
    Field(
        "category",
        "expense_type expense_category 类别 分类 费用类别 费用类型 报销类型 报销类别 交易分类",
        "type 类型 交易类型 科目",
        default=NO_CATEGORY,
    ),
    Field(
        "status",
        "claim_status approval_status 状态 审批状态 报销状态",
        "交易状态 当前状态",
        default="APPROVED",
    ),
    Field("reject_reason", "rejection_reason 驳回原因 拒绝原因 驳回理由"),
    # These two are not stored. They tell apart claims that have no number.
    Field("merchant", loose_titles="supplier vendor payee 交易对方 商户 商家 供应商"),
    Field("description", loose_titles="details memo purpose 商品说明 商品 事由 摘要 说明"),
    *signs.FIELDS,
)

# With a payment bill's words: money that was spent counts, and money that came back doesn't.
STATUS_WORDS = {
    "APPROVED": "accepted paid reimbursed completed 已通过 通过 审批通过 已批准 已审批 已报销 "
    "已付款 已支付 已完成 交易成功 支付成功 等待确认收货 等待发货 已转账 对方已收钱 朋友已收钱 "
    "已收钱 已存入零钱 已到账 提现已到账 充值成功 充值完成 还款成功",
    "REJECTED": "declined denied cancelled canceled refunded 已驳回 驳回 已拒绝 拒绝 未通过 已取消 "
    "交易关闭 退款成功 已退款 已全额退款 对方已退还",
    "PENDING": "submitted in_review awaiting_approval 待审批 审批中 待审核 审核中 已提交 等待付款",
}


def read(sheet: Sheet, db: Sql) -> Batch:
    sheet, credits = signs.with_one_amount_column(sheet)
    money = read_money(sheet, "amount")
    money = money._replace(amounts=signs.as_spending(sheet, money.amounts, credits))
    moments = sheet.moments("date")
    rows = sheet.by_row(
        user_id=Directory(db, sheet.request.tenant).user_ids(sheet, "user_id"),
        spent_on={line: moment.date().isoformat() for line, moment in moments.items()},
        amount_cents=sheet.in_cents(money.amounts),
        currency=money.currencies,
        category=_categories(sheet),
        status=sheet.statuses(STATUS_WORDS),
        reject_reason=sheet.texts("reject_reason", longest=10_000),
    )
    telling = ["merchant", "description", *["category"] * ("category" in sheet.places)]
    details = [sheet.texts(name, longest=10_000) for name in telling]
    records = []
    for line, number in sheet.identifiers("claim_no", longest=64).items():
        what = [folded(texts[line]) for texts in details]
        key = number.upper() or _fingerprint(rows[line], f"{moments[line]:%H:%M}", what)
        records.append((Record(line, key, rows[line]), what))
    claims = _numbered_apart(sheet, records)
    _note_lookalikes(sheet, db, claims)
    report_totals(sheet, money.on(claim.line for claim in claims), claims, "claim")
    assumed = [name for name in ("category", "status", "reject_reason") if not sheet.gives(name)]
    return Batch("expenses", "claim_no", "claim", claims, assumed + money.assumed)


def _fingerprint(claim: Row, time: str, details: list[str]) -> str:
    """A number made of what was spent, not of its status or line, so it is the same next time."""
    spent = [claim["user_id"].casefold(), claim["spent_on"], time, claim["amount_cents"], *details]
    return MADE_NUMBER + hashlib.sha256(to_json(spent).encode()).hexdigest()[:16].upper()


def _numbered_apart(sheet: Sheet, records: list[tuple[Record, list[str]]]) -> list[Record]:
    """A number's second row is NUMBER/2. By default only a row with a number can be a repeat."""
    counts: Counter[str] = Counter()
    taken = {record.key for record, _ in records}
    first_lines: dict[tuple[object, ...], int] = {}
    claims, duplicates = [], sheet.request.options.get("duplicates")
    for (line, number, values), details in records:
        key, numbered = number, not number.startswith(MADE_NUMBER)
        if duplicates == "skip" or (numbered and not duplicates):
            first = first_lines.setdefault((number, *details, *values.values()), line)
            if first != line:
                sheet.report.skip_repeat(line, first)
                continue
        counts[number] += 1
        if counts[number] > 1:
            while (key := f"{number}/{counts[number]}") in taken:
                counts[number] += 1
            if numbered:
                again = f"Line {line} has an earlier line's number, so it is {quoted(key)}."
                sheet.report.note(again, "lines that share a number")
        claims.append(Record(line, key, values))
    return claims


def _categories(sheet: Sheet) -> dict[int, str]:
    """Totals are grouped by category, so `Travel` and `travel` become the commoner of the two."""
    texts = {line: text or NO_CATEGORY for line, text in sheet.texts("category").items()}
    commonest_last = reversed(Counter(texts.values()).most_common())
    spellings = {text.casefold(): text for text, _ in commonest_last}
    return {line: spellings[text.casefold()] for line, text in texts.items()}


def _note_lookalikes(sheet: Sheet, db: Sql, claims: list[Record]) -> None:
    """Warn of unnumbered claims that resemble stored ones: each may be an edit, or a new claim."""
    unnumbered = [claim for claim in claims if claim.key.startswith(MADE_NUMBER)]
    if not unnumbered:
        return
    days = [claim.values["spent_on"] for claim in unnumbered]
    then = "FROM expenses WHERE tenant = ? AND spent_on BETWEEN ? AND ?"
    sql = f"SELECT claim_no, user_id, spent_on, amount_cents {then}"
    stored = db.rows(sql, sheet.request.tenant, min(days), max(days))
    spending = itemgetter("user_id", "spent_on", "amount_cents")
    in_store, in_file = {row["claim_no"] for row in stored}, {claim.key for claim in claims}
    others = {spending(row): row["claim_no"] for row in stored if row["claim_no"] not in in_file}
    new = {claim.key: claim for claim in unnumbered if claim.key not in in_store}
    for key, claim in new.items():
        twin = new.get(key.partition("/")[0], claim)
        if twin is not claim and sheet.request.options.get("duplicates") is None:
            sheet.report.note(
                f"Line {claim.line} is the same as line {twin.line}, and is taken as a second "
                "claim. --duplicates skip counts it once.",
                "lines that are the same as earlier ones",
            )
        if other := others.get(spending(claim.values)):
            sheet.report.note(
                f"Line {claim.line} is taken as a new claim, though {quoted(other)} has the same "
                "person, day and amount.",
                "new claims that look like stored ones",
            )


IMPORTER = Importer("expenses", FIELDS, read, [EXPENSE_TABLES], shared.expense_options)
