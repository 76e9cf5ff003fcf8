"""Letting each agent import the modules beside it, and never another agent's of the same name.

Python keeps one module for each name. So one folder's modules are in `sys.modules` at a time, and
their namesakes are set aside until code in their own folder imports one of them.
"""

import builtins
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_folders: list[Path] = []  # those that this module has put on sys.path, the one in use first
_holders: dict[str, set[Path]] = defaultdict(set)  # by the name of a module or package
_set_aside: dict[Path, dict[str, ModuleType]] = defaultdict(dict)
_switching = threading.RLock()


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Meanwhile, a name that several agents' folders hold means the module in this one."""
    with _switching:
        for name in {child.name.partition(".")[0] for child in folder.glob("*")}:
            _holders[name].add(folder)
            homes = _homes_of(name)
            if homes and homes[0] != folder and set(homes) <= set(_folders):
                inside = [each for each in list(sys.modules) if each.partition(".")[0] == name]
                _set_aside[homes[0]] |= {each: sys.modules.pop(each) for each in inside}
        sys.modules.update(_set_aside.pop(folder, {}))
        if str(folder) not in sys.path or folder in _folders:
            # After the installed packages, so that a file such as email.py can't break one.
            _folders[:] = dict.fromkeys([folder, *_folders])
            rest = [entry for entry in sys.path if Path(entry) not in _folders]
            sys.path[:] = [*rest, *map(str, _folders)]
        if len(_folders) > 1:
            _watch_imports()
        yield


def shared_home(module: str, importer: str | None) -> Path | None:
    """The folder in which the file `importer` must find a module, if several folders hold one."""
    holders = _holders.get(module.partition(".")[0], ())
    if len(holders) < 2 or not importer:
        return None
    return next((folder for folder in Path(importer).parents if folder in holders), None)


@cache  # once in a process
def _watch_imports() -> None:
    """No finder is asked about a module that is imported already, so `__import__` is wrapped."""
    builtins.__import__ = partial(_import, builtins.__import__)


def _import(
    plain_import: Callable[..., ModuleType],
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    importer = globals or {}
    module = (importer.get("__package__") or "") if level else name
    folder = shared_home(module, importer.get("__file__"))
    with importing_from(folder) if folder else nullcontext():
        return plain_import(name, globals, locals, fromlist, level)


def _homes_of(name: str) -> list[Path]:
    """The folders that hold a module or a package, if it has been imported."""
    spec: ModuleSpec | None = getattr(sys.modules.get(name), "__spec__", None)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place).parent for place in places if place]
