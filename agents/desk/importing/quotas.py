"""Yearly expense quotas, from a column of the people file."""

from handrail import Sql
from handrail.agents.desk.expenses.store import EXPENSE_TABLES
from handrail.agents.desk.importing.shared import CURRENCY
from handrail.importing import (
    Batch,
    Directory,
    Field,
    Importer,
    Record,
    Sheet,
    once_each,
    read_money,
    report_totals,
)

_TITLES = "yearly_quota annual_quota expense_quota 额度 年度额度 报销额度 年度报销额度"
FIELDS = (Field("quota", _TITLES, holds="money"), CURRENCY)


def read(sheet: Sheet, db: Sql) -> Batch:
    user_ids = Directory(db, sheet.request.tenant).admit(sheet)
    money = read_money(sheet, "quota")
    cents = sheet.in_cents(money.amounts)
    people = once_each(
        Record(line, user_id, {"yearly_cents": cents.get(line), "currency": money.currencies[line]})
        for line, user_id in user_ids.items()
    )
    quotas = [person for person in people.values() if person.line in cents]
    if below_zero := [quota.line for quota in quotas if cents[quota.line] < 0]:
        raise sheet.refusal("quota", below_zero[0], "the quota is below zero.")
    report_totals(sheet, money.on(quota.line for quota in quotas), quotas, "quota", "yearly_cents")
    return Batch("expense_quotas", "user_id", "the quota of", quotas, money.assumed)


IMPORTER = Importer("people", FIELDS, read, [EXPENSE_TABLES])
