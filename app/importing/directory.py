"""From what a spreadsheet calls a person to their user id."""

from collections import defaultdict

from handrail.importing.sheet import Sheet
from handrail.storage.sql import Sql
from handrail.tabular.cells import quoted

USER_TITLES = "user_id user username user_name login 用户 用户ID 用户名"


class Directory:
    def __init__(self, db: Sql, tenant: str) -> None:
        self._ids: dict[str, str] = {}
        self._named: defaultdict[str, set[str]] = defaultdict(set)
        people = db.rows("SELECT user_id, name FROM people WHERE tenant = ?", tenant)
        for person in people:
            self.add(person["user_id"], person["name"])
        self._exact = {person["user_id"] for person in people}

    def add(self, user_id: str, name: str) -> None:
        self._ids.setdefault(user_id.casefold(), user_id)
        self._named[_spaceless(name)].add(user_id)

    def admit(self, sheet: Sheet) -> dict[int, str]:
        """Add the people of a people file, and return each line's user id."""
        user_ids, names = sheet.identifiers("user_id"), sheet.texts("name")
        for line, written in user_ids.items():
            user_ids[line] = self.spelling(written)
            self.add(user_ids[line], names[line])
        return user_ids

    def spelling(self, user_id: str) -> str:
        """The id as it is already known, whatever its letter case here."""
        return user_id if user_id in self._exact else self._ids.get(user_id.casefold(), user_id)

    def user_ids(self, sheet: Sheet, field: str) -> dict[int, str]:
        """A name becomes its id. A stranger is kept, as their people file may come later."""
        user_ids = sheet.identifiers(field)
        strangers: dict[str, str] = {}
        for line, who in user_ids.items():
            if not who or who.casefold() in self._ids:
                user_ids[line] = self.spelling(who)
            elif len(found := sorted(self._named.get(_spaceless(who), ()))) > 1:
                fault = f"{quoted(who)} may be {' or '.join(found)}. Write the user id."
                raise sheet.refusal(field, line, fault)
            else:
                user_ids[line] = found[0] if found else strangers.setdefault(who.casefold(), who)
        if strangers:
            examples = ", ".join(map(quoted, list(strangers.values())[:3]))
            sheet.report.note(
                f"Values of {field} that are nobody in tenant {quoted(sheet.request.tenant)} were "
                f"kept as user ids: {len(strangers):,}, such as {examples}. "
                "`handrail import people` adds them."
            )
        return user_ids


def _spaceless(name: str) -> str:
    return "".join(name.split()).casefold()
