"""The three tools over one database."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache, partial
from textwrap import shorten
from typing import Annotated, Any

from sqlalchemy import URL

from handrail.storage.errors import SetupError
from handrail.tools.context import ToolContext
from handrail.tools.definition import Tool, tool
from handrail.tools.errors import BusinessError, Unavailable
from handrail.tools.results import Noted
from handrail.tools.sql import changing, reading
from handrail.tools.sql.database import (
    Access,
    Database,
    Grant,
    Refused,
    checked_url,
    condition_in,
    destination_of,
)
from handrail.tools.sql.dialects import DIALECTS
from handrail.tools.sql.units import declaration_in

Statement = Annotated[str, "One SQL statement."]
_DONE_WORDS = (
    *("updated", "changed", "modified", "added", "inserted", "created", "deleted", "removed"),
    *("已更新", "已修改", "已更改", "改好了", "修改成功", "已添加", "已新增", "已创建", "已删除"),
)


class Toolset:
    def __init__(self, url: str | URL | Callable[[ToolContext], str | URL], grant: Grant) -> None:
        self.url, self.grant = url if callable(url) else checked_url(url), grant
        for text in grant.rows.values():
            if not (callable(text) or callable(self.url)):
                condition_in(text, DIALECTS[self.url.get_backend_name()].grammar)
        self.open = lru_cache(32)(lambda url: Database(url, grant))
        self.declarations: dict[str, dict[str, Any]] = {
            name: label.marks for name, label in grant.labels.items()
        }
        """A JSON schema for each column that has a label, or a comment that a read has met."""

    def url_for(self, context: ToolContext) -> URL:
        return checked_url(self.url(context)) if callable(self.url) else self.url

    def access(self, context: ToolContext) -> Access:
        return Access.of(self.open(self.url_for(context)), context)

    def schema(
        self, context: ToolContext, about: Annotated[str, "Table names, or a topic."] = ""
    ) -> Noted:
        return reading.schema_for(self.access(context).db, about)

    def query(self, context: ToolContext, sql: Statement) -> Noted:
        access = self.access(context)
        query = reading.checked_query(access, sql)
        self.declarations |= query.schemas
        rows, note = reading.rows_of(access, query)
        return Noted({"rows": rows, **deepcopy(query.origins)}, note)

    def schema_of(self, result: Any) -> dict[str, Any]:
        """A query's result says which table's column each of its own comes from."""
        row: dict[str, dict[str, Any]] = defaultdict(dict)
        for part in ("columns", "units", "scales") if isinstance(result, dict) else ():
            for name, origin in result.get(part, {}).items():
                schema = self.declarations.get(origin, {})
                if part == "units":
                    schema = {"x-unit": declaration_in(schema).unit}
                elif part == "scales":  # a description may state it, as "in cents"
                    schema = {
                        key: schema[key] for key in schema.keys() & {"x-scale", "description"}
                    }
                row[name] |= schema
        return {"properties": {"rows": {"properties": dict(row)}}}

    def change(self, context: ToolContext, sql: Statement) -> dict[str, Any]:
        if not (context.approved and context.plan):
            raise Refused("a change runs only as an approved request")
        return changing.write(self.access(context), context.plan)

    def preview(self, context: ToolContext, sql: str) -> Any:
        return changing.preview(self.access(context), sql, context.plan)

    def reconcile(self, context: ToolContext) -> bool | None:
        return changing.reconcile(self.access(context), context.plan) if context.plan else None

    def destination(self, context: ToolContext) -> str:
        return destination_of(self.url_for(context))

    def tools(self, prefix: str, **options: Any) -> list[Tool]:
        kind = "SQL" if callable(self.url) else self.url.get_backend_name()
        tables, writable = (
            shorten(", ".join(names), 500, placeholder=" and others")
            for names in (self.grant.tables, self.grant.writable)
        )
        options |= {"group": prefix, "timeout": 2 * self.grant.timeout + 5}
        schema = tool(
            self.schema,
            name=f"{prefix}_schema",
            use_when="You need the columns, types and keys of tables, before you write SQL.",
            not_when="You have seen those tables' columns already.",
            returns="The dialect, and the tables that best match.",
            requires="Nothing.",
            **options,
        )
        query = tool(
            self.query,
            name=f"{prefix}_query",
            use_when=f"The answer is in these tables: {tables}.",
            not_when="Rows are to be changed.",
            returns=f"At most {self.grant.max_rows} rows. Have SQL count and add up.",
            requires=f"One {kind} SELECT, of columns that you have seen.",
            helpers=[schema.name],
            **options,
        )
        cautions = partial(self.cautions, query.name)
        reads = [schema, replace(query, schema_of=self.schema_of, cautions=cautions)]
        if not self.grant.writable:
            return reads
        change = tool(
            self.change,
            name=f"{prefix}_change",
            use_when=f"The user wants rows added, changed or deleted in: {writable}.",
            not_when="They want an earlier request undone: never write its opposite yourself.",
            returns="The number of rows, and any values that the database set.",
            requires=f"One {kind} INSERT, UPDATE or DELETE, of at most {self.grant.max_changed}"
            " rows. No RETURNING or upsert.",
            helpers=[schema.name, query.name],
            done_words=_DONE_WORDS,
            preview=self.preview,
            reconcile=self.reconcile,
            destination=self.destination,
            undo=changing.undo,
            **options,
        )
        return [*reads, change]

    def cautions(self, name: str) -> list[str]:
        if callable(self.url):
            return [f"{name}: each person has their own account, so none was checked."]
        try:
            spare = [*self._spare_rights(self.open(self.url))]
        except (BusinessError, Unavailable) as error:
            cause = str(error.__cause__ or "").partition("\n")[0]
            raise SetupError(f"{name}: {error} {cause}".strip()) from None
        listed = shorten(", ".join(spare), 200, placeholder=f" and others, {len(spare)} in all")
        return [f"{name}: its account has more rights than it needs: {listed}."] if spare else []

    def _spare_rights(self, db: Database) -> Iterator[str]:
        """The account's rights that the tools don't need. It also proves each name in the grant."""
        grant = self.grant
        for name in grant.tables:
            table = (db.writable if name in grant.writable else db.table)(name)
            if isinstance(text := grant.rows.get(name), str):
                condition = condition_in(text, db.dialect.grammar)
                with db.transaction() as cursor:
                    cursor.execute(f"SELECT 1 FROM {table.sql} WHERE {condition} LIMIT 0")
        with db.transaction() as cursor:
            cursor.execute(db.dialect.rights or "SELECT 1, 1 WHERE FALSE")
            needed = dict.fromkeys(("INSERT", "UPDATE", "DELETE"), grant.writable)
            for name, right in sorted(cursor.fetchall()):
                if name not in (grant.tables if right == "SELECT" else needed.get(right, ())):
                    yield f"{right} on {name}"
