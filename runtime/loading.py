"""Finding an agent by its name or as FILE.py:NAME."""

import hashlib
import importlib
import importlib.util
import sys
import traceback
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from handrail.graph.agent import Agent
from handrail.runtime.agent_folders import importing_from, shared_home
from handrail.runtime.extension import resolved
from handrail.runtime.shipped import SHIPPED
from handrail.storage.errors import HandrailError, SetupError

_files: dict[Agent, str] = {}  # of the agents that were loaded from one


def absolute(spec: str) -> str:
    """The spec as it reads from any folder."""
    source, _, name = (spec := spec.strip()).rpartition(":")
    if source.endswith(".py"):
        return f"{Path(source).expanduser().resolve()}:{name}"
    return spec


def load_agent(spec: str) -> Agent:
    source, _, name = spec.rpartition(":")
    is_file = source.endswith(".py")
    try:
        module = _from_file(Path(source)) if is_file else importlib.import_module(source)
    except HandrailError:
        raise
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [f", line {line}" for frame, line in frames if frame.f_code.co_filename == source]
        place = source + "".join(lines[-1:])
        raise SetupError(f"Can't load {place}: {type(error).__name__}: {error}") from error
    agent = getattr(module, name, None)
    if not isinstance(agent, Agent):
        found = [key for key, value in vars(module).items() if isinstance(value, Agent)]
        raise SetupError(
            f"{source} has no Agent named {name!r}. It has: {', '.join(found) or 'none'}."
        )
    # Requests are stored by agent name, so approving one would run the shipped agent's tool.
    if SHIPPED.get(agent.name, spec) != spec and agent is not load_agent(SHIPPED[agent.name]):
        raise SetupError(f"{agent.name} is a shipped agent's name: give yours another.")
    if is_file:
        _files[agent] = source
    return agent


def own_part(agent: Agent, part: Any) -> Any:
    """A part of the agent's extension, imported now if another agent's folder has its module."""
    if isinstance(part, list | tuple):
        return [own_part(agent, each) for each in part]
    if isinstance(part, str) and (folder := shared_home(part.partition(":")[0], _files.get(agent))):
        with importing_from(folder):
            return resolved(part)
    return part


def spec_of(agent: Agent) -> str | None:
    """The agent as FILE.py:NAME. None if a script made it, as loading would run the script."""
    module = sys.modules.get(agent.made_in)
    if agent.name in SHIPPED or agent.made_in in ("__main__", "__mp_main__"):
        return None
    if module is None or not (file := getattr(module, "__file__", None)):
        return None
    names = (name for name, value in vars(module).items() if value is agent)
    return next((absolute(f"{file}:{name}") for name in names), None)


def _from_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise SetupError(f"There is no file {path}.")
    if packages := list(takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents)):
        root = packages[-1].parent
        dotted = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        with importing_from(root):
            module = importlib.import_module(dotted)
        if not path.samefile(module.__file__ or root):
            raise SetupError(f"Can't load {path}: {dotted} is already {module.__file__}.")
        return module
    # Named by its path, as the file may well be called tools.py or agent.py like another.
    name = f"_handrail_agent_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            with importing_from(path.parent):
                spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
