"""A folder of documents, searched as one person sees it, and read again when it changes."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from cachetools import LRUCache

from handrail.storage.people import Person
from handrail.tools.documents.access import files_for
from handrail.tools.documents.passages import Document, Passage
from handrail.tools.documents.readers import is_quick, read_document
from handrail.tools.documents.reading import Readings, kept_at
from handrail.tools.executor import in_thread
from handrail.tools.ranking import Embedder, Entry, Ranker

log = logging.getLogger(__name__)

BEING_READ = "it is still being read"

_SHELVES_KEPT = 32
_EMBEDDING_SECONDS = 5  # a large folder takes longer to embed than a tool may run
# How long after a file was first seen a question still waits for it: most are read by then.
_BRIEF_WAIT_SECONDS = 1.5
_LONG_WAIT_SECONDS = 8
_POLL_SECONDS = 0.05

Found = list[tuple[str, Passage]]
"""Passages, each with its file's path inside the folder."""


@dataclass(frozen=True)
class Shelf:
    """One person's documents. The others aren't indexed, so they can't even sway the order."""

    documents: dict[str, Document]
    passages: Found
    faults: dict[str, str]
    ranker: Ranker

    def search(self, query: str) -> Found:
        matches = self.ranker.matches(query, _EMBEDDING_SECONDS)
        return [self.passages[int(key)] for key, _ in matches]


@dataclass
class _Version:
    place: Path
    first_seen: float
    document: Document | None = None


class Library:
    def __init__(self, folder: Path, home: Path, embedder: Embedder | None = None) -> None:
        self._readings = Readings(folder, home)
        self._embedder = embedder
        self._versions: dict[Path, _Version] = {}
        self._shelves: LRUCache[tuple[str, ...], Shelf] = LRUCache(_SHELVES_KEPT)
        self._reader: Future[str] | None = None
        self._looking, self._indexing = threading.Lock(), threading.Lock()

    def search(self, person: Person, query: str) -> tuple[Shelf, Found]:
        """The person's shelf and its matches. With no match, it waits longer for an unread file."""
        paths = files_for(person, self._readings.folder)
        shelf = self._shelf(self.documents(paths, _BRIEF_WAIT_SECONDS))
        found = shelf.search(query)
        if not found and BEING_READ in shelf.faults.values():
            earlier, shelf = shelf, self._shelf(self.documents(paths, _LONG_WAIT_SECONDS))
            found = found if shelf is earlier else shelf.search(query)
        return shelf, found

    def documents(self, paths: Sequence[Path], patience: float) -> dict[str, Document]:
        """Each file's document by name. A new file is waited for, for up to `patience` seconds."""
        while True:
            versions = {path: self._version(path) for path in paths}
            unread = [one.first_seen for one in versions.values() if one.document is None]
            fault = self._keep_reading() if unread else ""
            if fault != BEING_READ or time.monotonic() >= max(unread) + patience:
                return {
                    _name(path, self._readings.folder): one.document or Document([], fault)
                    for path, one in versions.items()
                }
            time.sleep(_POLL_SECONDS)

    def _version(self, path: Path) -> _Version:
        with self._looking:
            place = self._readings.place_for(path)
            if path not in self._versions or self._versions[path].place != place:
                self._versions[path] = _Version(place, time.monotonic())
            version = self._versions[path]
            if version.document is None:
                version.document = read_document(path) if is_quick(path) else kept_at(place)
                if version.document and (fault := version.document.fault):
                    log.warning("Policy search can't read all of %s: %s.", path, fault)
            return version

    def _keep_reading(self) -> str:
        """Starts the reading process unless it runs. Returns what to say of the unread files."""
        with self._looking:
            if self._reader and self._reader.done():
                ended, self._reader = self._reader, None
                if failure := ended.exception() or ended.result():
                    log.error("The reader of policy documents failed with %s", failure)
                    return "the reading process failed: the log says why"
            self._reader = self._reader or in_thread(self._readings.read_missing, daemon=True)
            return BEING_READ

    def _shelf(self, documents: dict[str, Document]) -> Shelf:
        with self._indexing:
            shelf = self._shelves.get(tuple(documents))
            if shelf is None or shelf.documents != documents:
                shelf = self._shelves[tuple(documents)] = self._build(documents)
            return shelf

    def _build(self, documents: dict[str, Document]) -> Shelf:
        passages = [(name, one) for name, read in documents.items() for one in read.passages]
        entries = [_entry(str(at), *passage) for at, passage in enumerate(passages)]
        faults = {name: read.fault for name, read in documents.items() if read.fault}
        ranker = Ranker(entries, self._embedder, self._readings.home / "embeddings")
        return Shelf(documents, passages, faults, ranker)


def _name(path: Path, folder: Path) -> str:
    """The file's path within the folder, with any bytes that aren't UTF-8 replaced."""
    return path.relative_to(folder).as_posix().encode(errors="replace").decode()


def _entry(key: str, file: str, passage: Passage) -> Entry:
    title = passage.heading.rpartition(" > ")[2]
    text = f"{passage.heading}\n{passage.text}".strip()
    return Entry(key, text, title=title, details=f"{title} {Path(file).stem}")
