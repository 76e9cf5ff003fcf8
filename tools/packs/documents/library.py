"""A folder of documents, searched as one person sees it, and read again when it changes."""

import logging
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from handrail.checkpoints.people import Person
from handrail.tools.packs.documents.access import files_for
from handrail.tools.packs.documents.passages import Passage
from handrail.tools.packs.documents.readers import Document, read_document
from handrail.tools.ranking import Embedder, Entry, Ranker

log = logging.getLogger(__name__)

_SHELVES_KEPT = 32
_PATIENCE = 5  # seconds; a large folder takes longer to embed than a tool may run

Stamp = tuple[int, ...]


@dataclass(frozen=True)
class Shelf:
    """One person's documents. The others aren't indexed, so they can't even sway the order."""

    passages: list[tuple[str, Passage]]
    """Each with its file's path inside the folder."""
    faults: dict[str, str]
    ranker: Ranker

    def search(self, query: str) -> list[tuple[str, Passage]]:
        return [self.passages[int(key)] for key, _ in self.ranker.matches(query, _PATIENCE)]


class Library:
    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._documents: dict[Path, tuple[Stamp, Document]] = {}
        self._shelf = lru_cache(_SHELVES_KEPT)(self._build)
        self._reading = threading.Lock()

    def shelf_for(self, person: Person, folder: Path, cache: Path) -> Shelf:
        files = tuple((path, _stamp(path)) for path in files_for(person, folder))
        with self._reading:
            return self._shelf(folder, files, cache)

    def _build(self, folder: Path, files: tuple[tuple[Path, Stamp], ...], cache: Path) -> Shelf:
        documents = {_name(path, folder): self._document(path, stamp) for path, stamp in files}
        passages = [(name, one) for name, read in documents.items() for one in read.passages]
        entries = [_entry(str(at), *passage) for at, passage in enumerate(passages)]
        faults = {name: read.fault for name, read in documents.items() if read.fault}
        return Shelf(passages, faults, Ranker(entries, self._embedder, cache))

    def _document(self, path: Path, stamp: Stamp) -> Document:
        if path not in self._documents or self._documents[path][0] != stamp:
            document = read_document(path)
            if document.fault:
                log.warning("Policy search can't read all of %s: %s.", path, document.fault)
            self._documents[path] = (stamp, document)
        return self._documents[path][1]


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return ()
    # A copy may keep the old modification time, but not the old change time.
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _name(path: Path, folder: Path) -> str:
    """An archive made elsewhere may leave names that aren't UTF-8."""
    return path.relative_to(folder).as_posix().encode(errors="replace").decode()


def _entry(key: str, file: str, passage: Passage) -> Entry:
    title = passage.heading.rpartition(" > ")[2]
    text = f"{passage.heading}\n{passage.text}".strip()
    return Entry(key, text, title=title, details=f"{title} {Path(file).stem}")
