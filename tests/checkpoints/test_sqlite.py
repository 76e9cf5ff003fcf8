from contextlib import closing

import pytest

from handrail.checkpoints.errors import StorageError
from handrail.checkpoints.sql import Tables
from handrail.checkpoints.sqlite import SqliteDatabase

FIRST = {"001": "CREATE TABLE notes (text TEXT)"}


@pytest.fixture
def db(tmp_path):
    with closing(SqliteDatabase(tmp_path / "test.db")) as db:
        db.migrate(Tables("notes", FIRST))
        yield db


def test_a_migration_that_fails_half_way_changes_nothing(db):
    broken = {**FIRST, "002": "ALTER TABLE notes ADD author TEXT; NOT SQL"}
    with pytest.raises(Exception, match="syntax error"):
        db.migrate(Tables("notes", broken))
    db.insert("notes", {"text": "hi"})
    assert db.rows("SELECT * FROM notes") == [{"text": "hi"}]


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "test.db").write_text("not a database, but long enough to have a header" * 9)
    with pytest.raises(StorageError, match=r"test\.db: file is not a database"):
        SqliteDatabase(tmp_path / "test.db")
