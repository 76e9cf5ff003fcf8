"""Moving a pilot: a SQLite folder goes into an empty PostgreSQL database, and is closed to writes.

The copy is one transaction, and the folder's writers wait while it is made. The folder is closed
just before the copy commits, so there is no moment at which both can run a request.
"""

import uuid
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from handrail.checkpoints.postgres_saver import set_up_checkpoints
from handrail.checkpoints.saver import FileSaver
from handrail.checkpoints.threads import LEASE
from handrail.runtime.settings import Settings
from handrail.runtime.upkeep.backups import add_files
from handrail.runtime.upkeep.postgres_copy import PostgresCopy
from handrail.runtime.workspace import Workspace
from handrail.storage import fence, folder
from handrail.storage.claims import is_alive
from handrail.storage.errors import Conflict, SetupError
from handrail.storage.postgres import Address
from handrail.storage.sql import Sql
from handrail.storage.sqlite import LEDGER_FILE, THREADS_FILE, SqliteDatabase

_MOVE_ID = "moved_in"


@dataclass(frozen=True)
class Moved:
    database: str
    rows: dict[str, int] = field(default_factory=dict)
    """By table. Empty if an earlier run had copied them."""
    was_sample: bool = False


def move(settings: Settings, source: Path, say: Callable[[str], None]) -> Moved:
    """From the folder `source` to the database and the data folder that `settings` name."""
    if not settings.postgres_url:
        raise SetupError("Set HANDRAIL_DATABASE_URL to the empty PostgreSQL database to move into.")
    address, source = Address(settings.postgres_url), source.resolve()
    if not (source / LEDGER_FILE).is_file():
        raise SetupError(f"There is no SQLite database in {source}.")
    if source in settings.home.resolve().parents:
        raise SetupError(f"HANDRAIL_HOME may be {source}, but not a folder inside it.")
    pilots_settings = settings.model_copy(update={"home": source, "database_url": None})
    with Workspace(pilots_settings) as pilot:
        if folder.noted(pilot.db, "kind") is None:
            raise SetupError(f"{source} was never set up, so it has nothing to move.")
        FileSaver(source / THREADS_FILE).close()  # so that it exists, and in today's format
        begun = fence.recorded(pilot.db)
        this = begun or fence.Move(uuid.uuid4().hex, address.name)
        moved, notes = Moved(address.name), _notes_in(address)
        if notes.get(_MOVE_ID) != this.id:
            _check_may_go(begun, address)
            _check_is_empty(notes, address)
            pilot.complete_sample()  # opening it would write, which a moved folder refuses
            Workspace(settings).close()  # it makes Handrail's tables
            set_up_checkpoints(address)
            moved = Moved(address.name, _copy(pilot, settings, address, this, say), pilot.is_sample)
        fence.record(pilot.db, replace(this, finished=1))
    return moved


def _copy(
    pilot: Workspace,
    settings: Settings,
    address: Address,
    this: fence.Move,
    say: Callable[[str], None],
) -> dict[str, int]:
    """Copy the folder and close it to writes. The fence commits first, and then the copy."""
    with (
        closing(SqliteDatabase(pilot.home / THREADS_FILE)) as threads_file,
        address.connect() as connection,
        connection.transaction(),
        threads_file.transaction() as conversations,
        pilot.db.transaction() as ledger,
    ):
        # Another move, or `handrail init`, may have come first.
        if (begun := fence.recorded(ledger)) and begun != this:
            raise Conflict(f"This folder has moved to {begun.target} meanwhile.")
        connection.execute("LOCK TABLE folder")
        _check_is_empty(dict(connection.execute("SELECT name, value FROM folder")), address)
        _check_is_at_rest(ledger)

        copy = PostgresCopy(connection, say)
        copy.tables(pilot.home / LEDGER_FILE)
        copy.conversations(pilot.home / THREADS_FILE)
        add_files(pilot.home, settings.home)
        for note in {"kind": "real", _MOVE_ID: this.id, folder.THREADS_TO_LIST: ""}.items():
            connection.execute("DELETE FROM folder WHERE name = %s", note[:1])
            connection.execute("INSERT INTO folder (name, value) VALUES (%s, %s)", note)

        fence.record(ledger, this)
        fence.raise_on(ledger)
        fence.raise_on(conversations)
    return copy.rows


def _notes_in(address: Address) -> dict[str, Any]:
    """The target's `folder` notes. It refuses a database that another program has tables in."""
    if (tables := address.tables()) and "handrail_migrations" not in tables:
        raise SetupError(f"Move into a new, empty database: {address.name} has tables.")
    with address.connect() as connection:
        return dict(connection.execute("SELECT name, value FROM folder")) if tables else {}


def _check_is_empty(notes: dict[str, Any], address: Address) -> None:
    if "kind" in notes:
        raise SetupError(
            f"Move into a new, empty database, with no `handrail init`: {address.name} is set up."
        )


def _check_may_go(begun: fence.Move | None, address: Address) -> None:
    """Refuse a move to a second database, which could run the same requests again."""
    if begun and begun.finished:
        raise Conflict(f"This folder has moved already, to {begun.target}.")
    if begun and begun.target != address.name:
        raise Conflict(f"This folder began to move to {begun.target}. Finish the move there.")


def _check_is_at_rest(ledger: Sql) -> None:
    """Refuse while a turn or a write runs, as it could not record its end in a closed folder."""
    leases = ledger.rows("SELECT lease_id, lease_until FROM threads WHERE lease_id IS NOT NULL")
    calls = ledger.rows("SELECT process FROM actions WHERE state IN ('running', 'unknown')")
    if any(map(LEASE.is_held, leases)) or any(is_alive(call["process"] or "") for call in calls):
        raise Conflict("A turn or a write is running. Stop the pilot's server, and move again.")
