"""People, with their roles and managers. An agent's importer may read further columns."""

import re
from collections.abc import Mapping
from functools import partial

from handrail.importing.directory import USER_TITLES, Directory
from handrail.importing.fields import Field
from handrail.importing.importer import Importer
from handrail.importing.records import Batch, Record, once_each
from handrail.importing.sheet import Sheet, meanings_of
from handrail.storage.people import APPROVER, NAMES, free_handovers, from_row
from handrail.storage.sql import Row, Sql
from handrail.tabular.cells import folded, quoted

DEFAULT_ROLE = "employee"

FIELDS = (
    Field(
        "user_id",
        f"{USER_TITLES} 账号",
        "employee_id employee_no staff_id 工号 员工编号 员工ID id owner",
        required=True,
    ),
    Field("name", "full_name display_name employee_name 姓名 名字 员工姓名"),
    Field("roles", "role 角色", default=DEFAULT_ROLE),
    Field("department", "dept 部门 所属部门", "team"),
    Field(
        "manager_id", loose_titles="manager reports_to supervisor 直属上级 上级 直属主管 主管 经理"
    ),
)

_ROLE_WORDS = {
    "employee": "staff 员工 普通员工",
    "manager": "经理 主管",
    "approver": "审批人 审批员",
    "auditor": "审计 审计员",
}


def importer(agents_roles: Mapping[str, str]) -> Importer:
    return Importer("people", FIELDS, partial(_read, {**_ROLE_WORDS, **agents_roles}))


def _read(role_words: Mapping[str, str], sheet: Sheet, db: Sql) -> Batch:
    directory = Directory(db, sheet.request.tenant)
    user_ids = directory.admit(sheet)  # first, as a manager may be in this very file
    rows = sheet.by_row(
        name=sheet.texts("name"),
        manager_id={at: who or None for at, who in directory.user_ids(sheet, "manager_id").items()},
        roles=_roles(sheet, role_words),
        department=sheet.texts("department"),
    )
    people = once_each(Record(at, user_ids[at], row | {"active": 1}) for at, row in rows.items())
    for line, user_id in user_ids.items():
        if line != people[user_id].line:
            sheet.report.skip_repeat(line, people[user_id].line)
    # `active` is assumed, so that an old file never lets a revoked person back in.
    assumed = ["active", *(field.name for field in FIELDS if not sheet.gives(field.name))]
    records = list(people.values())
    return Batch("people", "user_id", "person", records, assumed, after_change=_changed)


def _changed(db: Sql, row: Row) -> None:
    """A search finds a person by their new name, and a former approver's hand-overs are freed."""
    person = from_row(row)
    db.update("people", {name: row[name] for name in NAMES.key}, {"words": NAMES.of(row)})
    if APPROVER not in person.roles:
        free_handovers(db, person, "owner <> lease_by")


def _roles(sheet: Sheet, role_words: Mapping[str, str]) -> dict[int, str]:
    """Each line's roles. An unknown role is kept, as the user's own agents may use it."""
    known, everyones, unknown = meanings_of(role_words), {}, set()
    for line, text in sheet.texts("roles").items():
        roles: set[str] = set()
        for part in filter(folded, re.split(r"[,;/|+&，；、]", text)):
            # "manager approver" is two roles, but the job title "Sales Manager" grants none.
            words = [folded(word) for word in part.split()]
            if all(word in known for word in words):
                roles.update(known[word] for word in words)
            else:
                roles.add(part.strip().lower())
        unknown |= roles - set(role_words)
        everyones[line] = ",".join(sorted(roles)) or DEFAULT_ROLE
    if unknown:
        sheet.report.note(
            f"Roles such as {quoted(min(unknown))} were kept, but mean nothing to the "
            f"agents, which know {', '.join(role_words)}."
        )
    return everyones
