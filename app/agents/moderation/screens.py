"""The screen for a data folder, loaded again whenever one of its files changes."""

import hashlib
import threading
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from handrail.agents.moderation.screen import Screen
from handrail.agents.moderation.settings import folder_in

_SHIPPED_RULES = Path(__file__).parent / "screen" / "rules"
_FILES = ("rules/*", "words/*", "allow/*", "scorer.json")
_loading = threading.Lock()  # a long word list takes seconds, and once is enough


class Versioned(NamedTuple):
    screen: Screen
    version: str
    """A digest of the rules, lists and scorer."""


def screen_in(home: Path) -> Versioned:
    folder = folder_in(home)
    own = [path for pattern in _FILES for path in folder.glob(pattern) if path.is_file()]
    paths = [*sorted(_SHIPPED_RULES.iterdir()), *sorted(own)]
    with _loading:
        return _load(folder, tuple((p, p.stat().st_mtime_ns, p.stat().st_size) for p in paths))


@lru_cache(maxsize=1)
def _load(folder: Path, files: tuple[tuple[Path, int, int], ...]) -> Versioned:
    screen, digest = Screen.load(folder), hashlib.sha256()
    for path, _, _ in files:
        digest.update(path.name.encode(errors="replace") + path.read_bytes())
    return Versioned(screen, digest.hexdigest()[:8])
