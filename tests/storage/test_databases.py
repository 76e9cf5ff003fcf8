"""What SQLite and PostgreSQL must do alike. `--postgres` runs this on the other one."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail.checkpoints import threads
from handrail.checkpoints.threads import LEASE
from handrail.storage import people
from handrail.storage.errors import NewerDatabase, SetupError, StorageError
from handrail.storage.schema import CORE_TABLES
from handrail.storage.sql import Tables

FIRST = {"001": "CREATE TABLE notes (id SERIAL KEY, text TEXT, cents INTEGER)"}


@pytest.fixture
def db(database):
    database.migrate(Tables("notes", FIRST))
    return database


def test_a_migration_that_fails_half_way_changes_nothing(db):
    broken = {**FIRST, "002": "ALTER TABLE notes ADD author TEXT; NOT SQL"}
    with pytest.raises((sqlite3.OperationalError, SetupError), match="syntax error"):
        db.migrate(Tables("notes", broken))
    db.insert("notes", {"text": "hi"})
    assert db.rows("SELECT * FROM notes") == [{"id": 1, "text": "hi", "cents": None}]


def test_a_migration_is_split_and_read_only_outside_its_strings_and_comments(db):
    script = """
        create table tags (id serial  key, text text default 'a; SERIAL KEY'); -- it's; done
        /* ; */ insert into tags default values; -- and no more"""
    db.migrate(Tables("tags", {"001": script}))
    assert db.rows("SELECT * FROM tags") == [{"id": 1, "text": "a; SERIAL KEY"}]


@pytest.mark.sqlite
def test_a_migration_that_builds_a_table_anew_keeps_the_rows_that_refer_to_it(db):
    script = """
        CREATE TABLE tags (note INTEGER REFERENCES notes (id) ON DELETE CASCADE);
        INSERT INTO notes (id) VALUES (1); INSERT INTO tags VALUES (1);
        CREATE TABLE new (id SERIAL KEY); INSERT INTO new SELECT id FROM notes;
        DROP TABLE notes; ALTER TABLE new RENAME TO notes"""
    db.migrate(Tables("tags", {"001": script}))
    assert db.rows("SELECT * FROM tags") == [{"note": 1}]
    db.execute("DELETE FROM notes")  # and references count again afterwards
    assert db.rows("SELECT * FROM tags") == []


def test_tables_from_a_newer_release_are_refused(db):
    db.migrate(Tables("notes", {**FIRST, "002_authors": "ALTER TABLE notes ADD author TEXT"}))
    with pytest.raises(NewerDatabase, match=r"newer release \(migration 002_authors\)"):
        db.migrate(Tables("notes", FIRST))


def test_values_come_back_the_same(db):
    for text in ("b", "张 100% ?", "B", "a'; --"):
        db.insert("notes", {"text": text, "cents": 2**40})

    texts = [row["text"] for row in db.rows("SELECT text FROM notes ORDER BY text")]
    assert texts == ["B", "a'; --", "b", "张 100% ?"]
    row = db.row("SELECT SUM(cents) AS sum, '?%' AS text, ? AND 1 < 2 AS flag FROM notes", True)
    assert repr(row) == repr({"sum": 2**42, "text": "?%", "flag": 1})
    assert db.value("SELECT COUNT(*) FROM notes WHERE text LIKE ?", "b%") == 2


def test_writers_on_several_connections_take_turns(open_database):
    databases, together = [open_database() for _ in range(4)], threading.Barrier(4)

    def count(db):
        together.wait()
        db.migrate(Tables("notes", FIRST))
        for _ in range(20):
            with db.transaction() as transaction:
                so_far = transaction.value("SELECT COUNT(*) FROM notes")
                transaction.insert("notes", {"cents": so_far})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, databases))
    assert databases[0].value("SELECT COUNT(DISTINCT cents) FROM notes") == 80


def test_a_transaction_kept_past_its_end_writes_nothing(db):
    with db.transaction() as transaction:
        pass
    with pytest.raises(StorageError, match="ended"):
        transaction.insert("notes", {"text": "late"})


def test_a_lease_held_on_another_machine_lasts_only_while_it_is_renewed(database):
    database.migrate(CORE_TABLES)
    threads.bind(database, "t", people.Person("zhangsan"), "desk")
    thread, theirs = {"id": "t"}, "elsewhere 999999999"
    assert LEASE.take(database, thread, theirs, -1)

    assert LEASE.renew(database, thread, theirs, 600)
    assert not LEASE.take(database, thread, "ours", 600)
    assert LEASE.renew(database, thread, theirs, -1)
    assert LEASE.take(database, thread, "ours", 600)
    assert not (
        LEASE.renew(database, thread, theirs, 600) or LEASE.release(database, thread, theirs)
    )
    assert not LEASE.take(database, {"id": "pruned"}, "ours", 600)
