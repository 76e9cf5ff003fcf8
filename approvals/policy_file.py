"""Reading policy.yaml. Any slip in it stops new requests, as it might hide a stricter rule."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml

from handrail.approvals.policy import ANY_TOOL, Policy, PolicyError, read_policies
from handrail.storage.yaml_keys import RepeatedKey, UniqueKeyLoader
from handrail.tools.registry import Registry

NAME = "policy.yaml"
MAX_BYTES = 1_000_000

_LOOKALIKE = re.compile(r"(approvals?[-_. ]?)?polic(y|ies)(\.(ya?ml|json|txt))+ *", re.IGNORECASE)
_MISTYPED = {
    "\t": "a tab",
    "\xa0": "a no-break space",
    "\u3000": "a full-width space",
    "：": "a full-width colon",
}


@dataclass(frozen=True)
class PolicyFile:
    sections: dict[str, Any] = field(default_factory=dict)
    """As written, by agent."""
    faults: list[str] = field(default_factory=list)
    """Those that may concern any agent."""

    @classmethod
    def read(cls, home: Path, agents: Collection[str]) -> Self:
        names = sorted(path.name for path in home.iterdir() if _LOOKALIKE.fullmatch(path.name))
        faults = [f"{name} is not read: it must be named {NAME}." for name in names if name != NAME]
        try:
            sections = _parsed(home / NAME) if NAME in names else {}
        except PolicyError as error:
            return cls({}, [*faults, str(error)])
        return cls.of(sections, agents, faults)

    @classmethod
    def draft(cls, path: Path, agents: Collection[str]) -> Self:
        """A file under any name, which is not in force."""
        return cls.of(_parsed(path), agents, [])

    @classmethod
    def of(cls, sections: dict[str, Any], agents: Collection[str], faults: list[str]) -> Self:
        faults += [
            f"{NAME}: there is no agent {name!r}. The known ones are {', '.join(agents)};"
            " HANDRAIL_AGENTS makes another known."
            for name in sections
            if name not in agents
        ]
        return cls(sections, faults)

    def policies_of(self, agent: str, tools: Registry) -> dict[str, Policy]:
        """By tool. Raises `PolicyError` if the file, or the agent's section, has a fault."""
        if faults := [*self.faults, *self.faults_in_section(agent, tools)]:
            raise PolicyError(" ".join(faults))
        return read_policies(self.sections.get(agent) or {}, NAME)

    def faults_in_section(self, agent: str, tools: Registry) -> Iterator[str]:
        section = self.sections.get(agent) or {}
        if not isinstance(section, dict):
            yield f"{NAME}: {agent} must map its write tools to policies."
            return
        writes = [tool.name for tool in tools.values() if tool.is_write]
        for name, policy in section.items():
            if name not in (*writes, ANY_TOOL):
                yield (
                    f"{NAME}: {name} is not a write tool of {agent}."
                    f" Those are: {', '.join(writes[:20]) or 'none'}."
                )
            try:
                read_policies({name: policy}, NAME)
            except PolicyError as error:
                yield str(error)


def _advice(error: Exception) -> str:
    """Names a slip that an editor hides, such as a tab or a full-width colon."""
    if isinstance(error, yaml.reader.ReaderError):
        return " Save it as UTF-8."
    marks = [getattr(error, name, None) for name in ("context_mark", "problem_mark")]
    for mark in filter(None, marks):
        line = "".join((mark.buffer or "").splitlines()[mark.line : mark.line + 1])
        for character, name in _MISTYPED.items():
            if character in line.partition("#")[0]:
                return f" Line {mark.line + 1} has {name}: type plain spaces and colons."
    return ""


def _parsed(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PolicyError(f"{NAME} is over the limit of {MAX_BYTES:,} bytes.")
        written = yaml.load(path.read_bytes(), UniqueKeyLoader)
    except RepeatedKey as error:
        raise PolicyError(f"{NAME}, {error}") from None
    except OSError as error:
        raise PolicyError(f"Can't read {path.name}: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        said = " ".join(str(error).split())
        raise PolicyError(f"{NAME} is not valid YAML: {said}{_advice(error)}") from None
    if not isinstance(written, dict | None):
        raise PolicyError(f"{NAME} must map agents to tools to policies.")
    return written or {}
