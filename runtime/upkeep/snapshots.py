"""Copying a database that is in use, and loading the copy."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

from handrail.runtime.workspace import Workspace
from handrail.storage.errors import SetupError, StorageError
from handrail.storage.sqlite import BUSY_SECONDS, LEDGER_FILE, THREADS_FILE, faults

DUMP_FILE = "postgres.dump"


def copy_sqlite(workspace: Workspace, target: Path) -> None:
    """Copy both SQLite files as of one moment. Writers wait only while the two readers start."""
    home = workspace.home
    names = [name for name in (LEDGER_FILE, THREADS_FILE) if (home / name).exists()]
    with ExitStack() as exits:
        readers = {}
        with workspace.db.transaction():
            for name in names:
                reader = sqlite3.connect(home / name, timeout=BUSY_SECONDS, isolation_level=None)
                readers[name] = exits.enter_context(closing(reader))
                with faults(home / name):
                    reader.execute("BEGIN")
                    reader.execute("SELECT COUNT(*) FROM sqlite_master").fetchall()
        for name, reader in readers.items():
            with faults(target / name), closing(sqlite3.connect(target / name)) as copy:
                reader.backup(copy)
                copy.execute("PRAGMA journal_mode=DELETE")  # so that it is one file
                [verdict] = copy.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise StorageError(f"{home / name} is damaged: {verdict}.")


def dump_postgres(url: str, target: Path) -> None:
    _run(url, "pg_dump", "--format=custom", f"--file={target / DUMP_FILE}")


def load_postgres(url: str, source: Path) -> None:
    from handrail.storage.postgres import Address

    if (address := Address(url)).tables():
        raise SetupError(f"Restore into a new, empty database: {address.name} has tables.")
    options = ("--single-transaction", "--no-owner", "--no-privileges")
    _run(url, "pg_restore", *options, str(source / DUMP_FILE))


def _run(url: str, program: str, *arguments: str) -> None:
    from psycopg.conninfo import make_conninfo

    from handrail.storage.postgres import Address

    if not shutil.which(program):
        raise SetupError(f"This needs {program}. Install PostgreSQL's client, at its version.")
    options, environment = Address(url).options, dict(os.environ)
    if password := options.pop("password", None):  # anyone on the machine can read a command line
        environment["PGPASSWORD"] = password
    command = [program, "--no-password", f"--dbname={make_conninfo(**options)}", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, errors="replace")
    if done.returncode:
        # Later lines may quote rows.
        raise StorageError(done.stderr.partition("\n")[0] or f"{program} was stopped.")
