"""Claiming a row until a deadline, so that one holder at a time works on it.

A holder is a person's id, or a name from `new_holder`. What a killed process held is free at once
on its own machine, and at the deadline everywhere else.
"""

import os
import socket
import uuid
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from handrail.storage import clock
from handrail.storage.sql import Row, Sql, equal


@dataclass(frozen=True)
class Claim:
    """The two columns in which a table says who holds a row, and until when.

    A `key` is the columns and values that pick the row.
    """

    table: str
    holder: str
    until: str

    def is_held(self, row: Row) -> bool:
        holder = row[self.holder]
        in_time = bool(holder) and (row[self.until] or "") > clock.now()
        return in_time and is_alive(holder) is not False

    def take(self, db: Sql, key: Row, holder: str, seconds: float) -> bool:
        """False if someone else holds the row, or if there is no such row."""
        with db.locking(f"{self.table} {key}") as transaction:
            row = transaction.row(
                f"SELECT {self.holder}, {self.until} FROM {self.table} WHERE {equal(key)}",
                *key.values(),
            )
            if row is None or (row[self.holder] != holder and self.is_held(row)):
                return False
            until = clock.now(seconds)
            return self._set(transaction, key, {self.holder: holder, self.until: until})

    def renew(self, db: Sql, key: Row, holder: str, seconds: float) -> bool:
        """False if the claim has passed to someone else."""
        return self._set(db, {**key, self.holder: holder}, {self.until: clock.now(seconds)})

    def release(self, db: Sql, key: Row, holder: str, **also: object) -> bool:
        """Free the row and set the columns in `also`, unless the claim has passed to another."""
        return self._set(db, {**key, self.holder: holder}, {self.holder: None, **also})

    def _set(self, db: Sql, key: Row, columns: Row) -> bool:
        with db.locking() as transaction:
            return bool(transaction.update(self.table, key, columns))


def new_holder() -> str:
    """A name for one piece of work in this process."""
    pid = os.getpid()
    return f"{_machine()} {pid}#{uuid.uuid4().hex[:12]}@{_own_start(pid)}"


def is_alive(holder: str) -> bool | None:
    """Whether the holder's process runs. None if this machine can't tell."""
    machine, _, process = holder.rpartition(" ")
    pid = process.partition("#")[0]
    if machine != _machine() or not pid.isdecimal():
        return None
    try:
        found, started = psutil.Process(int(pid)), process.partition("@")[2]
        # Another start means a reused id, or a clock that was set. The deadline then decides.
        if started and abs(_started(found) - int(started)) > 2:
            return None
        return found.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return None


def _started(process: psutil.Process) -> int:
    """When the process started, in seconds after the machine did."""
    return round(process.create_time() - psutil.boot_time())


@cache
def _own_start(pid: int) -> int:
    """Cached by process id, as a forked child has a start of its own."""
    return _started(psutil.Process(pid))


@cache
def _machine() -> str:
    """Where a process id means one process. Containers and cloned machines share host names."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:  # not Linux
        return socket.gethostname()
