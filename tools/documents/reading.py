"""Reading slow files in a process of its own, and keeping their passages in the data folder.

That process reads each file in a child, which it ends at the limits. It outlives the command that
started it, and one lock keeps every server and command from reading the same file again.
"""

import hashlib
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from multiprocessing import Process
from multiprocessing.connection import wait
from pathlib import Path

from handrail.tools.documents.access import files_in
from handrail.tools.documents.passages import Document, Passage
from handrail.tools.documents.readers import is_quick, read_document

MAX_SECONDS = 60
MAX_PDF_MEMORY = 250_000_000  # only a PDF can't be measured before it is parsed

_AT_ONCE = 4
_RESCAN_SECONDS = 0.5
_WATCH_SECONDS = 0.02


@dataclass(frozen=True)
class Readings:
    """What has been read of the files in one folder."""

    folder: Path
    home: Path

    @property
    def store(self) -> Path:
        return self.home / ".passages" / _digest(self.folder)  # backups leave out dotted folders

    def place_for(self, path: Path) -> Path:
        """Where this version of the file is kept, once it has been read."""
        return self.store / f"{_digest(path, _stamp(path), _readers_version())}.json"

    def read_missing(self, seconds: float = MAX_SECONDS) -> str:
        """Blocks until the reading process ends. Returns its error output if it failed."""
        program = f"from {__name__} import main; main()"
        done = subprocess.run(
            [sys.executable, "-P", "-c", program, self.folder, self.home, str(seconds)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        return f"{done.returncode}: {done.stderr.decode(errors='replace')}" * bool(done.returncode)


def kept_at(place: Path) -> Document | None:
    try:
        kept = json.loads(place.read_bytes())
    except FileNotFoundError:
        return None
    return Document([Passage(**passage) for passage in kept["passages"]], kept["fault"])


def main() -> None:
    from filelock import FileLock

    readings = Readings(Path(sys.argv[1]), Path(sys.argv[2]))
    readings.store.mkdir(parents=True, exist_ok=True)
    with FileLock(readings.store.with_suffix(".lock")):
        _read_folder(readings, float(sys.argv[3]))


class _Child(Process):
    """The process that reads one file, from the moment that it is made."""

    def __init__(self, path: Path, place: Path) -> None:
        super().__init__(daemon=True)
        self.path, self.place, self.started = path, place, time.monotonic()
        self.start()

    def run(self) -> None:
        _keep(read_document(self.path), self.place)

    def has_ended(self, seconds: float) -> bool:
        """Ends it if it is past a limit. If it left no document, the cause is kept instead."""
        if not self.is_alive():
            fault = "its reader crashed"
        elif time.monotonic() - self.started > seconds:
            fault = f"it takes over {seconds:g} seconds to read"
        elif self.path.suffix.lower() == ".pdf" and self._memory() > MAX_PDF_MEMORY:
            fault = f"a page of it takes over {MAX_PDF_MEMORY // 10**6} MB of memory to read"
        else:
            return False
        self.kill()
        self.join()
        if not self.place.exists():
            _keep(Document([], fault), self.place)
        return True

    def _memory(self) -> int:
        import psutil

        with suppress(psutil.Error):
            return psutil.Process(self.pid).memory_info().rss
        return 0


def _read_folder(readings: Readings, seconds: float) -> None:
    children: list[_Child] = []
    begun: set[Path] = set()
    waiting: list[tuple[Path, Path]] = []
    next_scan = 0.0
    while True:
        if time.monotonic() > next_scan or not (children or waiting):  # files may have been added
            waiting = [one for one in _unread(readings) if one[0] not in begun]
            next_scan = time.monotonic() + _RESCAN_SECONDS
            if not (children or waiting):
                return
        while waiting and len(children) < _AT_ONCE:
            path, place = waiting.pop(0)
            begun.add(path)
            children.append(_Child(path, place))
        wait([child.sentinel for child in children], _WATCH_SECONDS)
        children = [child for child in children if not child.has_ended(seconds)]


def _unread(readings: Readings) -> list[tuple[Path, Path]]:
    """Each file with its place, the smallest first. What older versions left is deleted."""
    paths = sorted((path for path in files_in(readings.folder) if not is_quick(path)), key=_stamp)
    places = {path: readings.place_for(path) for path in paths}
    for stale in set(readings.store.glob("*.json")) - set(places.values()):
        stale.unlink()
    return [(path, place) for path, place in places.items() if not place.exists()]


def _keep(document: Document, place: Path) -> None:
    with (draft := place.with_suffix(".draft")).open("w") as file:
        json.dump(asdict(document), file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(place)


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    # A copy may keep the old modification time, but not the old change time.
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _readers_version() -> str:
    """A digest of the readers' code, so that an upgrade to them has every file read again."""
    return _digest(*(source.read_bytes() for source in sorted(Path(__file__).parent.rglob("*.py"))))


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
