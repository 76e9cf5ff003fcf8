"""Finding an agent by its name or as FILE.py:NAME."""

import hashlib
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from handrail.checkpoints.errors import HandrailError, SetupError
from handrail.graph.agent import Agent

SHIPPED = {
    "desk": "handrail.desk:desk",
    "moderation": "handrail.moderation.agent:moderation",
    "dispatch": "handrail.dispatch:dispatch",
}


def absolute(spec: str) -> str:
    """The spec as it reads from any folder."""
    source, _, name = spec.strip().rpartition(":")
    return (
        f"{Path(source).expanduser().resolve()}:{name}" if source.endswith(".py") else spec.strip()
    )


def load_agent(spec: str) -> Agent:
    source, _, name = spec.rpartition(":")
    try:
        module = (
            _from_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
        )
    except HandrailError:
        raise
    except Exception as error:
        raise SetupError(f"Can't load {source}: {type(error).__name__}: {error}") from error
    agent = getattr(module, name, None)
    if not isinstance(agent, Agent):
        found = [key for key, value in vars(module).items() if isinstance(value, Agent)]
        raise SetupError(
            f"{source} has no Agent named {name!r}. It has: {', '.join(found) or 'none'}."
        )
    return agent


def _from_file(path: Path) -> ModuleType:
    # Named by its path, as the file may well be called tools.py or agent.py like another.
    name = f"_handrail_agent_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if not path.is_file() or spec is None or spec.loader is None:
            raise SetupError(f"There is no file {path}.")
        sys.path.append(str(path.parent))  # for the modules beside it
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
