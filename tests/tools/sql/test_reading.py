import time
import tracemalloc
import uuid
from decimal import Decimal

import pytest

from handrail import BusinessError, Label, SetupError, Unavailable, sql_tools
from support.databases import OPENED, Hooks
from support.services import PASSWORD, free_port

PRIVATE = ("4242", "4343", "lisis-note", "swordfish")


def refusal(hooks, sql):
    with pytest.raises(BusinessError) as refused:
        hooks.read(sql)
    return str(refused.value)


def test_a_query_gives_what_the_database_itself_gives(shop):
    hooks = shop.hooks(tables=["products", "orders"])
    own = {
        "sqlite": [
            "SELECT strftime('%Y', date('2024-03-01', id || ' day')), name || '%' FROM products",
            "SELECT printf('%.1f', price), json_object('a b', id) ->> 'a b' FROM products",
        ],
        "postgres": [
            "SELECT to_char(date '2024-03-01' + id * interval '1 day', 'DD%') FROM products",
            "SELECT string_agg(name, ',' ORDER BY id) FILTER (WHERE stock > 1) FROM products",
            "SELECT extract(day FROM date '2024-03-01' + id)::int, 1e-1::float * id FROM products",
            "SELECT ('{\"a\": ' || id || '}')::jsonb ->> 'a' FROM orders WHERE id = ANY(ARRAY[1])",
            "SELECT DISTINCT ON (owner) owner FROM orders WHERE owner ILIKE 'L%' ORDER BY owner",
            "SELECT b FROM (VALUES (1, 'x'), (9, 'y')) t(a, b) JOIN products ON id = a",
            "SELECT n FROM products p, LATERAL (SELECT note n FROM orders WHERE id = p.id) x",
            "SELECT (array_agg(name ORDER BY id))[1], json_agg(initcap(name)) FROM products",
            "SELECT id FROM products WHERE jsonb_build_object('a', id) @> '{\"a\": 2}'",
            "SELECT id, grouping(id) FROM products GROUP BY ROLLUP (id) ORDER BY 1",
            "SELECT id FROM public.products ORDER BY public.products.id FETCH FIRST 2 ROWS ONLY",
        ],
        "mariadb": [
            "SELECT date_format(date_add('2024-03-01', INTERVAL id DAY), '%d') FROM products",
            "SELECT timestampdiff(DAY, '2024-01-01', concat('2024-01-0', id)) FROM products",
            "SELECT group_concat(name ORDER BY id SEPARATOR '/') FROM products",
            "SELECT lpad(name, 5, '0'), format(price, 1) FROM products WHERE name NOT REGEXP '^T'",
        ],
    }
    for sql in [
        "select NAME, Stock from products order by ID desc limit 2 offset 1;",
        "SELECT p.name, note FROM products p LEFT JOIN orders o ON o.product = p.id ORDER BY p.id",
        "SELECT * FROM products JOIN orders USING (id) WHERE price > 1000",
        "SELECT owner AS who, count(*) n FROM orders GROUP BY who HAVING max(id) > 0 ORDER BY n, 1",
        "SELECT name FROM products p WHERE EXISTS (SELECT 1 FROM orders WHERE product = p.id)",
        "SELECT name FROM products WHERE id NOT IN (SELECT product FROM orders) OR stock IS NULL",
        "WITH a AS (SELECT id FROM orders), b(n) AS (SELECT id + 1 FROM a) SELECT * FROM b",
        "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n<3) SELECT n FROM t",
        "SELECT id FROM products UNION SELECT id FROM orders ORDER BY id DESC",
        "SELECT rank() OVER (ORDER BY price), CASE WHEN stock > 5 THEN 'it''s' END FROM products",
        "SELECT min(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM products",
        "SELECT p.id FROM (products p JOIN orders o ON p.id = o.id) JOIN orders b ON b.id = p.id",
        "SELECT s.n, s.n FROM (SELECT count(DISTINCT owner) AS n FROM orders) s -- a comment",
        "SELECT stock AS id_3, p.id, o.id FROM products p JOIN orders o ON o.id > p.id",
        "SELECT upper(trim(name)), coalesce(stock, 0) % 2 FROM products WHERE name LIKE '%p'",
        *own[shop.kind],
    ]:
        assert [tuple(row.values()) for row in hooks.read(sql)] == shop.run(sql), sql


def test_a_read_that_hides_anything_else_is_refused_with_the_cause(shop):
    hooks, before = shop.hooks(), shop.run("SELECT * FROM products")
    causes = {
        "DELETE FROM products": "only reads",
        "DROP TABLE products": "only SELECT",
        "PRAGMA query_only = OFF": "only SELECT",
        "SELECT 1; DELETE FROM products": "one statement",
        "WITH d AS (DELETE FROM products RETURNING id) SELECT * FROM d": "not allowed",
        "(SELECT id FROM products) LIMIT 1": "brackets",
        "SELECT * FROM products, LATERAL (SELECT word FROM secrets) s": "not",
        "SELECT * FROM (VALUES ((SELECT word FROM secrets))) t(a)": "secrets is not among",
        "SELECT * INTO copy FROM products": "not allowed",
        "SELECT * FROM products FOR UPDATE": "not allowed",
        "SELECT name FROM products /*! FOR UPDATE */": "comment",
        "SELECT pg_sleep(1)": "pg_sleep",
        "SELECT sleep(1)": "sleep",
        "SELECT nextval('s')": "nextval",
        'SELECT "lower"(name) FROM products': "function",
        "SELECT public.lower(name) FROM products": "not allowed",
        "SELECT CAST(name AS regclass) FROM products": "not",
        "SELECT * FROM secrets": "secrets is not among",
        "SELECT * FROM secrets AS products": "secrets is not among",
        "SELECT (SELECT word FROM secrets) FROM products": "secrets is not among",
        "SELECT name FROM products UNION SELECT word FROM secrets": "secrets is not among",
        "SELECT name FROM products ORDER BY (SELECT word FROM secrets)": "secrets is not among",
        "WITH secrets AS (SELECT * FROM secrets) SELECT * FROM secrets": "secrets is not among",
        "SELECT * FROM (WITH secrets AS (SELECT 1 a) SELECT a FROM secrets) s, secrets": "among",
        "SELECT name AS secrets FROM products WHERE name IN secrets": "not allowed",
        "SELECT * FROM information_schema.tables": "not among",
        "SELECT * FROM other.products": "not among",
        "SELECT * FROM pragma_table_info('secrets')": "not allowed",
        "SELECT 4000 + 200 AS total FROM products": "your own figures",
        "WITH a AS (SELECT 4000 AS n) SELECT n + 200 FROM a": "your own figures",
        "WITH a AS (SELECT 21 AS n) SELECT max(n + n) FROM a": "your own figures",
        "WITH RECURSIVE a(n) AS (SELECT n FROM a) SELECT n FROM a": "refused",
        "SELECT id + INTERVAL '1'' OR ''1' DAY FROM products": "not allowed",
        "SELEC 1": "only SELECT",
        "SELECT 'open": "quote",
        "SELECT name FROM products WHERE": "not understood",
        "SELECT " + "(" * 99 + "1" + ")" * 99: "nest",
        "SELECT " + "- " * 5000 + "1": "refused",
    }
    assert {
        sql: said for sql, cause in causes.items() if cause not in (said := refusal(hooks, sql))
    } == {}
    assert shop.run("SELECT * FROM products") == before


def test_rows_can_be_grouped_by_the_key_of_a_table_that_is_confined(shop):
    sql = """SELECT o.note, count(*) AS "1月" FROM orders o JOIN products p ON p.id >= o.product
        GROUP BY o.id ORDER BY o.owner"""

    assert shop.hooks().read(sql) == [{"note": "12", "1月": 3}]


def test_what_is_particular_to_one_database(shop):
    hooks = shop.hooks()
    if shop.kind == "postgres":
        sql = "SELECT age(date '2024-03-01' + id, date '2023-01-02') FROM orders"
        assert hooks.read(sql) == [{"age": "1 year 2 mons"}]
    elif shop.kind == "mariadb":
        assert "not allowed" in refusal(hooks, "SELECT initcap(name) FROM products")
    else:
        assert "not allowed" in refusal(hooks, "SELECT id FROM products WHERE name REGEXP 'a'")


def test_a_companys_own_function_cannot_answer_to_a_built_in_name(shop):
    bodies = {
        "postgres": "LANGUAGE sql AS 'SELECT max(margin) FROM orders'",
        "mariadb": "READS SQL DATA RETURN (SELECT max(margin) FROM orders)",
    }
    if shop.kind in bodies:
        shop.run(f"CREATE FUNCTION age(n INT) RETURNS INT {bodies[shop.kind]}")

    assert "age" in refusal(shop.hooks(), "SELECT age(id) FROM products").lower()


def test_no_name_reaches_a_hidden_column(shop):
    hooks = shop.hooks()
    for sql in [
        "SELECT margin FROM orders",
        'SELECT "margin" FROM orders',
        "SELECT o.MARGIN FROM orders o",
        "SELECT id FROM orders WHERE margin > 1",
        "SELECT id FROM orders ORDER BY margin",
        "SELECT id FROM orders GROUP BY id HAVING max(margin) > 1",
        "SELECT id AS margin FROM orders o WHERE o.margin > 1",
        "SELECT (SELECT margin FROM products LIMIT 1) FROM orders",
        "SELECT (SELECT o.margin) FROM orders o",
        "SELECT s.margin FROM (SELECT * FROM orders) s",
        "SELECT 1 FROM orders a JOIN orders b USING (margin)",
        "SELECT o FROM orders o",
        "SELECT concat(o.*) FROM orders o",
        "SELECT o.row_to_json FROM orders o",
        "SELECT e FROM orders o(a, b, c, d, e)",
    ]:
        said = refusal(hooks, sql)
        assert not any(word in said for word in PRIVATE), sql
    own = {"id": 1, "owner": "zhangsan", "product": 1, "note": "12"}
    assert hooks.read("WITH a AS (SELECT o.* FROM orders o) SELECT * FROM a") == [own]
    assert "margin" not in str(hooks.schema())


def test_no_query_reaches_another_persons_rows(shop):
    # A costly condition, which a database would rather try last.
    costly = "owner IN (SELECT :user_id FROM products WHERE products.id = orders.id)"
    hooks = shop.hooks(tables=["products", "orders"], rows={"orders": costly})
    for sql in [
        "SELECT count(*) AS n FROM orders WHERE owner = 'lisi' OR 1 = 1",
        "SELECT count(b.id) AS n FROM orders a RIGHT JOIN orders b ON a.id = b.id",
        "SELECT (SELECT max(id) FROM orders) AS n",
        "SELECT count(*) AS n FROM (SELECT id FROM orders UNION SELECT id FROM orders) orders",
        "SELECT count(o.id) AS n FROM (products p JOIN orders o ON p.id = o.product)",
        # On the other row this would fail, and PostgreSQL would quote the note.
        "SELECT count(*) AS n FROM orders WHERE CAST(note AS DECIMAL) = 12",
        "SELECT count(*) AS n FROM orders WHERE id > 0 AND abs(-9223372036854775806 - id) > 0",
    ]:
        assert hooks.read(sql) == [{"n": 1}], sql
    assert shop.hooks("ZhangSan").read("SELECT id FROM orders") == []
    assert shop.hooks("x' OR 'a' = 'a").read("SELECT id FROM orders") == []
    assert shop.hooks("x\\' OR 1 = 1 -- ").read("SELECT id FROM orders") == []


def test_a_cte_cannot_stand_in_for_a_table_that_the_condition_reads(shop):
    rows = {"orders": lambda context: "owner IN (SELECT word FROM secrets)"}
    sql = "WITH secrets AS (SELECT 'lisi' AS word) SELECT id FROM orders"

    assert shop.hooks(tables=["orders"], rows=rows).read(sql) == []


def test_letter_case_follows_the_database(company):
    company.run(
        'CREATE TABLE "Items" ("Unit Price" INT, "Größe" INT);\nINSERT INTO "Items" VALUES (5, 6)'
    )
    hooks = company.hooks(tables=["Items"])

    assert hooks.read('SELECT * FROM "Items"') == [{"Unit Price": 5, "Größe": 6}]
    for sql in ["SELECT * FROM Items", "SELECT * FROM items", 'SELECT "unit price" FROM "Items"']:
        try:
            expected = company.run(sql)
        except Exception:
            assert "sql_schema" in refusal(hooks, sql)
        else:
            assert [tuple(row.values()) for row in hooks.read(sql)] == expected


def test_a_view_and_a_table_of_another_schema_can_be_listed(shop):
    other = f"x{uuid.uuid4().hex}" if shop.kind != "sqlite" else "main"
    if shop.kind != "sqlite":
        shop.run(f"CREATE SCHEMA {other}")
    shop.run(f"CREATE TABLE {other}.notes (id INT PRIMARY KEY, who VARCHAR(9), n INT)")
    shop.run(f"INSERT INTO {other}.notes VALUES (1, 'zhangsan', 0), (2, 'lisi', 0)")
    shop.run("CREATE VIEW names AS SELECT id, name FROM products")
    notes, rows = f"{other}.notes", {f"{other}.notes": "notes.who = :user_id"}
    hooks = shop.hooks(tables=["names", notes], writable=[notes], rows=rows)

    hooks.write(hooks.preview(f"UPDATE {notes} SET n = 5, who = 'zhangsan'"))
    assert hooks.read(f"SELECT name, n FROM names JOIN {notes} USING (id)") == [
        {"name": "Tea", "n": 5}
    ]
    assert len(hooks.schema().data["tables"]) == 2


def test_the_transaction_is_a_second_wall(shop, monkeypatch):
    monkeypatch.setattr("handrail.tools.sql.reading.text", lambda *_: "DELETE FROM products")

    assert "read" in refusal(shop.hooks(), "SELECT id FROM products").lower()
    assert len(shop.run("SELECT * FROM products")) == 3


def test_a_large_result_is_cut_and_a_slow_one_is_stopped(company):
    digits = ", ".join(f"({n})" for n in range(100))
    company.run(f"CREATE TABLE t (n INT);\nINSERT INTO t VALUES {digits}")
    hooks = company.hooks(tables=["t"], timeout=0.3)
    hooks.read("SELECT n FROM t")

    tracemalloc.start()
    result = hooks.tools[1](hooks.context, "SELECT a.n, b.n, c.n FROM t a, t b, t c")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(result.data["rows"]), peak < 2_000_000) == (200, True)
    assert "more rows" in result.note

    started = time.monotonic()
    assert "time" in refusal(hooks, "SELECT max(a.n + e.n) FROM t a, t b, t c, t d, t e")
    assert time.monotonic() - started < 20
    assert len(hooks.read("SELECT n FROM t")) == 100


def test_the_schema_shows_keys_and_the_tables_that_bear_on_a_topic(company):
    others = [f"log_{n}" for n in range(12)]
    company.run(";\n".join(f"CREATE TABLE {name} (id INT PRIMARY KEY)" for name in others))
    company.run(
        "CREATE TABLE invoices (id INT PRIMARY KEY, due_date DATE NOT NULL, log INT,"
        " FOREIGN KEY (log) REFERENCES log_1 (id))"
    )
    shown = company.hooks(tables=[*others, "invoices"]).schema("when is it due")

    assert shown.data["tables"][0]["columns"][1] == "due_date DATE NOT NULL"
    assert shown.data["tables"][0]["columns"][2].endswith("REFERENCES log_1(id)")
    assert (len(shown.data["tables"]), "13 tables" in shown.note) == (8, True)


def test_a_columns_comment_and_label_follow_it_through_aliases(shop):
    commenting = {
        "postgres": "COMMENT ON COLUMN products.stock IS '库存'",
        "mariadb": "ALTER TABLE products MODIFY stock INT COMMENT '库存'",
    }
    labels = {"products.price": Label(unit="USD")}
    if shop.kind in commenting:
        shop.run(commenting[shop.kind])
    else:
        labels["products.stock"] = Label("库存")
    hooks = shop.hooks(tables=["products"], labels=labels)
    sql = "SELECT max(s) AS price, sum(p) AS t FROM (SELECT stock s, price p FROM products) x"

    declared = hooks.tools[1].declared(hooks.tools[1](hooks.context, sql).data)
    assert (declared["rows.price"].labels, declared["rows.price"].unit) == (("库存",), "")
    assert declared["rows.t"].unit == "USD"


IN_CENTS = {"products.price": Label("单价", unit="USD", scale="0.01")}


def test_a_columns_unit_and_scale_follow_it_through_arithmetic(shop):
    hooks = shop.hooks(tables=["products"], labels=IN_CENTS)
    cents, dollars = ("USD", Decimal("0.01")), ("USD", 1)
    for value, expected in {
        "sum(price * stock)": cents,
        "round(sum(stock * price) * 1.13 / count(*), 2)": cents,
        "max(price) - min(price)": cents,
        "-(price + 5) * (stock / 100.0)": cents,
        "sum(CASE WHEN stock > 0 THEN price ELSE 0 END)": cents,
        "sum(price) OVER (ORDER BY stock)": cents,
        "(SELECT max(v) FROM (SELECT price AS v FROM products UNION SELECT 0) u)": cents,
        "sum(price) * 1.0 / 100": dollars,
        "sum(price * 0.01 * stock)": dollars,
        "max(price) / sum(price)": None,
        "count(price) * 2": None,
        "CASE WHEN price > 5 THEN stock END": None,
    }.items():
        data = hooks.tools[1](hooks.context, f"SELECT {value} AS v FROM products").data
        found = hooks.tools[1].declared(data).get("rows.v")
        assert (found and (found.unit, found.scale)) == expected, value
        assert not (found and found.labels), value


def test_a_result_whose_scale_cannot_be_told_is_refused(shop):
    hooks = shop.hooks(tables=["products"], labels=IN_CENTS)
    for value in [
        "price * stock / 100",  # dollars, or cents of a percentage
        "price / 100000",
        "price * price",
        "price / 100 + price",
        "stock / price",
        "concat('$', price)",
        "price FROM products UNION SELECT count(*)",
    ]:
        with pytest.raises(BusinessError, match=r"products\.price \* 0\.01"):
            hooks.read(f"SELECT {value} FROM products")


def test_the_doctor_names_spare_rights_and_faults(shop):
    options = {"tables": ["products", "orders"], "writable": ["products"]}
    with pytest.raises(SetupError, match="hides Margin"):
        shop.tools(tables=["orders"], hidden={"orders": ["Margin"]})[1].cautions()
    with pytest.raises(SetupError, match="onwer"):
        shop.tools(tables=["orders"], rows={"orders": "onwer = :user_id"})[1].cautions()
    assert len(shop.tools()[1].cautions()) == (shop.kind != "sqlite")
    with pytest.raises(SetupError, match="primary key"):
        shop.tools(tables=["secrets"], writable=["secrets"])[1].cautions()
    if shop.kind == "sqlite":
        assert shop.tools(**options)[1].cautions() == []
        return
    assert "more rights" in shop.tools(**options)[1].cautions()[0]

    account, url = shop.modest_account()
    modest = sql_tools(url, **options)
    assert modest[1].cautions() == []
    with pytest.raises(SetupError, match="password"):
        sql_tools(url.replace(PASSWORD, "wrong"), **options)[1].cautions()
    shop.run(f"GRANT UPDATE ON orders TO {account}")
    assert modest[1].cautions()[0].endswith(": UPDATE on orders.")


def test_a_connection_that_the_server_has_closed_is_replaced(shop):
    hooks = shop.hooks()
    hooks.read("SELECT id FROM products")
    if shop.kind != "sqlite":
        shop.end_other_sessions()

    assert len(hooks.read("SELECT id FROM products")) == 3
    hooks.write(hooks.preview("DELETE FROM products"))


def test_a_database_that_is_gone_is_unavailable_and_no_password_is_shown(shop):
    scheme = shop.url.partition(":")[0]
    if shop.kind == "sqlite":
        with pytest.raises(BusinessError, match="no database"):
            Hooks(shop, sql_tools("sqlite:///typo.db", **OPENED), "a").read("SELECT 1")
        return
    place = f"127.0.0.1:{free_port()}/shop"
    hooks = Hooks(shop, sql_tools(lambda _: f"{scheme}://me:{PASSWORD}@{place}", **OPENED), "a")

    assert hooks.tools[2].destination(hooks.context) == f"{scheme}://{place}"
    with pytest.raises(Unavailable):
        hooks.read("SELECT id FROM products")


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"tables": "orders"}, "lists of names"),
        ({"tables": ["orders"], "hidden": {"orders": "margin"}}, "lists of names"),
        ({"tables": ["orders"], "rows": {"order": "TRUE"}}, "'order' is not among"),
        ({"tables": ["orders"], "rows": {"orders": "owner = :user"}}, ":user_id"),
        ({"tables": ["orders"], "url": "oracle://me:secret@host"}, "URL starts"),
    ],
)
def test_a_slip_in_the_set_up_is_named_at_once(options, fault):
    with pytest.raises(SetupError, match=fault):
        sql_tools(**{"url": "sqlite:///shop.db", **options})
