"""An author's SQL gives SQLite's result on PostgreSQL, or is refused with the cause."""

from contextlib import closing

import pytest

from handrail import SetupError, Tables
from handrail.storage.sqlite import SqliteDatabase

pytestmark = pytest.mark.postgres

BILLS = Tables(
    "bills",
    {
        "001": """
            -- It's in lower case; is that all right?
            create table Bills (
                id integer primary key, text text not null default 'a;b ?% SERIAL KEY',
                real real, cents int, user varchar(3), paidOn date, "Quoted" blob,
                rate decimal(4, 1), paid boolean default false,
                at timestamp default current_timestamp /* ; */
            );
            alter table bills add ratio float;
            alter table bills rename column ratio to taxRatio;
            create index by_cents on bills (cents desc);
            insert into bills (real, cents, user, paidOn, rate) values
                (1234567.89, 5000000000, 'Acme Ltd', '2026-1-2', 2.25),
                (19.99, 5, 'Émile', '2026-01-01 10:30', 3),
                (0.1, null, 'c:\\tmp', null, null);
            create table notes (id serial key, bill integer); -- the end
        """
    },
)


@pytest.fixture(scope="module")
def both(postgres, tmp_path_factory):
    from handrail.storage.postgres import PostgresDatabase

    lite = SqliteDatabase(tmp_path_factory.mktemp("dialect") / "handrail.db")
    with closing(lite), closing(PostgresDatabase(postgres.create())) as server:
        for db in (lite, server):
            db.migrate(BILLS)
        yield lite, server


@pytest.mark.parametrize(
    "statement",
    [
        ["select id, text, real, cents, user, PAIDON, taxratio, \"Quoted\", paid from BILLS"],
        ["select b.* from (select paidOn, rate from bills) as b"],
        ["select length(at) a, at <= current_timestamp b, length(current_date) c from bills"],
        ["select SUM(cents), SUM(id), COUNT(*), MAX(real) as mostPaid from bills"],
        ["select '?' as a, '%s %' as b, ? as c /* ? 100% */, 'it''s; LIKE' as d; -- ?", "%(0)s"],
        ["select id from bills where user like 'acme%'"],
        ["select id from bills where user not like ?", "émile"],
        ["select id from bills where user like ?", "c:\\t%"],
        ["select id from bills where text like '%!% s%' escape '!'"],
        ["select id from bills where cents like '5_%'"],
        ["select lower(?) as low, upper('é') as up, user < 'a' as first from bills", "ÉA"],
        ["select ? < ? as a, 'a' >= 'B' as b, ? between 'A' and 'Z' as c", "a", "B", "m"],
        ["select ? < ? as a, count(*) > ? as b, 2 <= 1.5 as c from bills", 9, 10, 2],
        ["select cast(cents - 10 as text) < '+' as a from bills order by id"],
        ["select id from bills order by cents"],
        ["select id from bills order by cents desc"],
        ["select id from bills order by cents nulls last"],
        ["select nullif(id, 2) as id from bills order by id"],
        ["select id from (select id from bills union select null) as u order by id"],
        ["select b.id from bills a left join bills b on b.id = a.id + 1 order by b.id"],
        ["select id, row_number() over (order by cents) as place from bills order by id"],
        ["select id from bills order by id limit ?, ?", 1, 2],
        ["select id from bills where cents is ? or cents is not ?", None, 5],
        ["select cast(real * 100 as integer) as a, cast(id > 1 as int) as b from bills"],
        ["select cast(cents as real) as a, cast('12' as integer) as b from bills"],
        ["select 0.1 + 0.2 as a, ? * 3 as b, round(real, 1) as c, round(2.5) as d from bills", 0.1],
        ["select cents / 2 as a, cents / 0 as b, -7 % 2 as c, 100000 * ? as d from bills", 100_000],
        ["select cast(sum(cents) as integer) / 2 as a, sum(cents) / 2.0 as b from bills"],
        ["select cents * 15 / 100 as a, length(substr(user, 2)) / 2 as b from bills"],
        ["select 2 * sum(cents) / 3.0 as a, sum(id) % 4 as b, round(1234.5, -1) as c from bills"],
        ["select id from bills order by case when id = 1 then 'a' else 'B' end, id"],
        ["select x from (select 'a' as x union select 'B') as t order by x"],
        ["select sum(real) / count(*) as a, avg(id) as b from bills"],
        ["select ifnull(cents, 0) a, instr(user, ?) b, substr(user, ?, ?) c from bills", "m", 2, 3],
        ["select substr(user, -3) as a, substr(user, ?, 2) as b from bills", -4],
        ["select group_concat(user) as a, group_concat(id, '-') as b from bills"],
        ["select `id`, [user], iif(id == 1, 'x', 'y') as a, x'00ff' as b from bills"],
        ["select coalesce(real, 0) / 2 as a, coalesce(cents, 0.5) / 2.0 as b from bills"],
        ["select iif(id = 1, cents, 7) / 2 as a, real / nullif(id, 0) as b from bills"],
        ["insert into notes (bill) select * from (select 4.0) as t returning bill"],
        ["insert into notes select t.*, 3 from (select 50) as t returning id, bill"],
        ["insert into notes (bill) values (?) returning id, bill + 1", 7],
        ["insert into notes (bill) select avg(id) from bills returning bill"],
        ["update notes set bill = ? * 2 returning bill", 2.5],
        ["insert into notes values (9, 1) on conflict (id) do update set bill = excluded.bill"],
    ],
    ids=lambda statement: statement[0][:60],
)  # fmt: skip
def test_both_databases_give_the_same_rows(both, statement):
    lite, server = (db.rows(*statement) for db in both)
    assert server == lite


def test_a_key_counts_on_from_those_that_were_given(both):
    script = "create table shops (id integer primary key, n int); insert into shops values (3, 0)"
    for db in both:
        db.migrate(Tables("shops", {"001": script}))
        db.execute("insert into shops (n) values (1)")
        assert db.execute("insert into shops values (?, 2), (?, 2)", 20, 10) == 2
        assert db.value("insert into shops values (?, 3) returning id", None) == 21
        db.execute("insert into shops (n) values (4)")
        ids = [row["id"] for row in db.rows("select id from shops order by id")]
        assert ids == [3, 4, 10, 20, 21, 22]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("select date(paidOn) from bills", "DATE has no exact equal"),
        ("select strftime('%Y', paidOn) from bills", "STRFTIME"),
        ("select max(id, cents) from bills", "MAX"),
        ("select julianday(paidOn) from bills", "julianday"),
        ("select id from bills where user glob 'A*'", "GLOB"),
        ("select sum(cents) / 2 from bills", "remainder"),
        ("select rate / 2 from bills", "remainder"),
        ("select rate % 2 from bills", "remainder"),
        ("select floor(cents) / 2 from bills", "remainder"),
        ("with s as (select sum(id) as t from bills) select t / 4 from s", "remainder"),
        ("select sum(case when real > 1 then 1 else 0 end) / 3 from bills", "remainder"),
        ("select coalesce(cents, 0.5) / 2 from bills", "remainder"),
        ("select coalesce(cents, ?) / 2 from bills", "remainder"),
        ("select (case when id = 1 then real else id end + 1) / 2 from bills", "remainder"),
        ("select 7 / nullif(id, 0.5) from bills", "remainder"),
        ("select lag(id, 1, 0.5) over (order by id) / 2 from bills", "remainder"),
        ("select sum(id) over (order by real) / 2 from bills", "remainder"),
        ("select id / 2 from (select id from bills union select 0.5) as t", "remainder"),
        ("with t(x) as (values (5), (0.5)) select x / 2 from t", "remainder"),
        ("select avg(cents) % 2 from bills", "remainder"),
        ("insert into notes (bill) select * from (select real from bills) as t", "doesn't fit"),
        ("insert into notes select t.*, 2.5 from (select 60) as t", "doesn't fit"),
        ("insert into notes (bill) select * from notes", "number of entries"),
        ("update bills set cents = (select * from (select 2.5) as t)", "doesn't fit"),
        ("update bills set (cents, user) = (select * from (select 2.5, 'x') as t)", "doesn't fit"),
        ("select id from bills where user = 'a secret' collate nocase", ": COLLATE has no"),
        ("select 1 << 40", "SHIFT"),
        ("update bills set (cents, user) = (2.5, 'x')", "doesn't fit"),
        ("insert into notes (bill) select 2 union select 3.5", "doesn't fit"),
        ("update bills set cents = cents * 0.9", "doesn't fit"),
        ("insert into notes (bill) select real as r from bills", "doesn't fit"),
        ("insert into notes values (20, 1), (21, 2.5)", "doesn't fit"),
        ("insert into notes values (22, 'many')", "doesn't fit"),
        ("select :name from bills", r"plain \?"),
        ("delete from bills; delete from notes", "one statement"),
        ("replace into notes values (1, 1)", "REPLACE"),
        ("select 'unended", "can't be read"),
    ],
)
def test_what_would_differ_is_refused(both, sql, cause):
    with pytest.raises(SetupError, match=cause):
        both[1].execute(sql)


@pytest.mark.parametrize(
    ("column", "cause"),
    [("id serial", "no type serial"), ("id", "id needs a type"), ("id not null", "needs a type")],
)
def test_a_table_that_would_differ_is_refused_with_its_migration(both, column, cause):
    with pytest.raises(SetupError, match=f"Migration 001 of the odd tables.*{cause}"):
        both[1].migrate(Tables("odd", {"001": f"create table odd ({column})"}))


def test_an_index_still_gives_the_order_of_a_column_that_has_no_nulls(both):
    with both[1].transaction() as transaction:
        transaction.connection.execute("SET LOCAL enable_sort = off")
        sql = both[1].dialect.translate("select * from bills order by id desc limit 1").sql
        plan = transaction.connection.execute(f"EXPLAIN {sql}").fetchall()
    assert "Index Scan Backward" in str(plan) and "Sort" not in str(plan)
