"""Confining a SELECT to what its caller may see.

Every name is resolved here, and the database gets only resolved names, in quotes. A table with
hidden columns or other people's rows is also replaced by a subquery that lacks them, so that no
way of naming them could work.
"""

from collections.abc import Iterator
from typing import Any

from sqlglot import ErrorLevel, exp
from sqlglot.optimizer.qualify_columns import qualify_columns
from sqlglot.optimizer.qualify_tables import qualify_tables
from sqlglot.schema import MappingSchema

from handrail.tools.sql.database import Access, Database, Refused, Table
from handrail.tools.sql.dialects import MariaDb, Postgres

_KEYWORDS = ("coalesce", "nullif", "greatest", "least", "grouping", "array")
_COMPARISONS = (exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between)


def folded(db: Database, name: str | exp.Expr, is_table: bool = False) -> str:
    """A name as the database compares it. A plain text is taken as if it were in quotes."""
    text, is_quoted = (name, True) if isinstance(name, str) else (name.name, name.args["quoted"])
    if isinstance(db.dialect, MariaDb):
        return text if is_table else text.lower()
    is_exact = is_quoted and isinstance(db.dialect, Postgres)
    return text if is_exact else text.encode().lower().decode()  # only ASCII has cases there


def listed_name(db: Database, node: exp.Table) -> str:
    """Which of the listed tables a reference means."""
    *schema, bare = (folded(db, part, is_table=True) for part in node.parts)
    for name in db.grant.tables:
        *own, last = (folded(db, part, is_table=True) for part in name.split("."))
        if last == bare and (own == schema or (not own and [db.table(name).place[0]] == schema)):
            return name
    raise Refused(f"{'.'.join([*schema, bare])} is not among the tables; see sql_schema")


def resolved(db: Database, query: Any, known: Table | None = None) -> Any:
    """The query with each column tied to its source. A table's node holds its `Table` in `meta`,
    and `*` becomes the visible columns. `known` is a table that was reflected just now."""
    nodes = [*query.find_all(exp.Identifier, exp.CTE, exp.Table)]
    for name in _of_kind(exp.Identifier, nodes):
        of_table = name.arg_key in ("table", "db") or (
            name.arg_key == "this" and isinstance(name.parent, exp.Table | exp.TableAlias)
        )
        name.set("this", folded(db, name, of_table))
        name.set("quoted", True)
        if name.arg_key == "db" and isinstance(name.parent, exp.Column):
            name.pop()  # `public.orders.id` is the `id` of `orders`
    # Our own names for CTEs and tables, so that neither can be taken for the other.
    ctes = {id(cte): f"handrail_with_{at}" for at, cte in enumerate(_of_kind(exp.CTE, nodes))}
    schema: dict[str, Any] = {}
    for at, node in enumerate(_of_kind(exp.Table, nodes)):
        cte = _cte_named(node)
        if cte is None:
            listed = listed_name(db, node)
            table = known if known and known.name == listed else db.table(listed)
            columns = {folded(db, column): column for column in table.columns}
            node.meta.update(table=table, columns=columns)
            schema[f"handrail_{at}"] = dict.fromkeys(columns, "unknown")
            if node.alias_column_names:
                raise Refused("a table's columns are renamed with AS, each after its name")
        if not node.alias:
            node.set("alias", exp.TableAlias(this=node.this))
        node.set("this", exp.to_identifier(ctes[id(cte)] if cte else f"handrail_{at}", True))
        node.set("db", None)
    for cte in _of_kind(exp.CTE, nodes):
        cte.args["alias"].set("this", exp.to_identifier(ctes[id(cte)], True))
    names = MappingSchema(schema, dialect=db.dialect.grammar, normalize=False)
    query = qualify_tables(query, dialect=db.dialect.grammar)
    query = qualify_columns(query, names, expand_alias_refs=False, max_nodes=200_000)
    for node in query.find_all(exp.Column, exp.TableColumn, exp.Star):
        if not _is_resolved(node):
            raise Refused(f"the column {node.name} is unknown or ambiguous; see sql_schema")
    return query


def confine(access: Access, query: Any) -> None:
    """Make a resolved query read the real tables, and only the caller's part of each."""
    db = access.db
    for call in query.find_all(exp.Anonymous) if isinstance(db.dialect, Postgres) else ():
        if call.name.lower() not in _KEYWORDS:  # or a company's own `age(int)` would answer
            call.set("this", f"pg_catalog.{call.name}")
    for node in [*query.find_all(exp.Table)]:
        if table := node.meta.get("table"):
            source, scope = table.sql, access.scope(table)
            seen = f"SELECT {', '.join(map(db.quoted, table.columns))} FROM {table.sql}"
            if scope != "TRUE":
                lookups = "".join(f" AND {text(db, each)}" for each in _lookups(node))
                source = f"({seen} WHERE ({scope}){lookups} {db.dialect.fence})"
            elif table.hidden:
                source = f"({seen})"
            node.set("this", exp.Var(this=source))
            group = node.parent_select.args.get("group")
            if group and source != table.sql and isinstance(db.dialect, Postgres):
                _group_by_dependents(group, node)


def text(db: Database, node: exp.Expr) -> str:
    """A node as SQL, with every name in quotes."""
    grammar, strict = db.dialect.grammar, ErrorLevel.RAISE
    return node.sql(grammar, copy=False, identify=True, comments=False, unsupported_level=strict)


def limited(query: Any, most: int) -> Any:
    """The database itself stops after `most` rows, so no more than those are ever in memory."""
    limit: Any = query.args.get("limit") or exp.Limit(expression=exp.Literal.number(most))
    count: Any = limit.expression or limit.args.get("count")  # FETCH FIRST has a count
    if not (count and count.is_int and count.to_py() >= 0):
        raise Refused("LIMIT takes a whole number")
    return query.limit(exp.Literal.number(min(count.to_py(), most)), copy=False)


def source_of(column: Any) -> Any:
    """The table, CTE or subquery that a resolved column comes from."""
    select = column.parent_select
    while select:
        if found := next((each for each in _sources(select) if each.alias == column.table), None):
            return found
        select = select.parent_select
    return None


def query_of(source: Any) -> Any:
    """The SELECT, UNION or VALUES behind a subquery, or behind a reference to a CTE."""
    if isinstance(source, exp.Table):
        source = _cte_named(source)
    return source if isinstance(source, exp.Values) else source.this.unnest()


def _of_kind(kind: type, nodes: list[Any]) -> list[Any]:
    return [node for node in nodes if isinstance(node, kind)]


def _sources(node: Any) -> Iterator[Any]:
    """What a SELECT reads, also inside joins in brackets."""
    for clause in filter(None, [node.args.get("from_"), *(node.args.get("joins") or ())]):
        source = clause.this
        yield from _sources(source)
        while isinstance(source, exp.Subquery) and not source.alias:
            yield from _sources(source := source.this)
        yield source


def _cte_named(table: Any) -> Any:
    """The nearest CTE that a table's name can mean, or None."""
    node, ctes = table, []
    while parent := node.parent:
        if isinstance(parent, exp.With):
            ctes += parent.expressions[: None if parent.recursive else node.index]
        elif node.arg_key != "with_" and (clause := parent.args.get("with_")):
            ctes += clause.expressions
        node = parent
    return next((cte for cte in ctes if cte.alias == table.name and not table.db), None)


def _is_resolved(node: Any) -> bool:
    if isinstance(node, exp.Star):
        return isinstance(node.parent, exp.Anonymous) and node.parent.name.lower() == "count"
    if isinstance(node, exp.TableColumn):  # a whole row
        return False
    if node.table:
        source = source_of(node)
        return source is not None and node.name in columns_of(source)
    clause = node  # only a clause such as ORDER BY may name an output, or leave a column bare
    while not isinstance(clause.parent, exp.UNWRAPPED_QUERIES):
        clause = clause.parent
    tables = _sources(clause.parent) if clause.arg_key == "having" else ()
    known = [*clause.parent.named_selects, *(name for it in tables for name in columns_of(it))]
    return clause.arg_key != "expressions" and node.name in known


def columns_of(source: Any) -> list[str]:
    if "table" in source.meta:
        return list(source.meta["columns"])
    query = query_of(source)
    renamed = source.alias_column_names or query.parent.alias_column_names
    return list(renamed or query.named_selects)


def _group_by_dependents(group: Any, node: Any) -> None:
    """`SELECT c.name … GROUP BY c.id` rests on a primary key, and a subquery has none."""
    table, names = node.meta["table"], node.meta["columns"]
    own = [it for it in group.parent.find_all(exp.Column) if it.table and source_of(it) is node]
    if table.key and {names[each.name] for each in own if each.parent is group} >= {*table.key}:
        for column in own:
            if str(table.columns[names[column.name]]["type"]) != "JSON":  # it has no equality
                group.append("expressions", column.copy())


def _lookups(table: Any) -> Iterator[Any]:
    """The query's plain comparisons of this table's columns with literals. They can't fail on a
    row and so betray it, and inside the subquery they can use an index."""
    where = table.parent_select.args.get("where")
    condition = where and where.this
    for part in condition.flatten() if isinstance(condition, exp.And) else [condition]:
        if isinstance(part, _COMPARISONS) and isinstance(part.this, exp.Column):
            copy: Any = part.copy()
            others = [each for each in copy.iter_expressions() if each is not copy.this]
            if copy.this.table == table.alias and all(type(e) is exp.Literal for e in others):
                copy.this.set("table", None)
                yield copy
