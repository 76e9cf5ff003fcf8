"""What threads, pending requests and callers rely on: the tools' names, kinds and schemas."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from handrail.storage.errors import InputError
from handrail.tools.definition import Tool, describe_faults


class Signature(BaseModel, extra="forbid"):
    kind: Literal["read", "write"]
    required: list[str]
    parameters: dict[str, dict[str, Any]]


class Contract(BaseModel, extra="forbid"):
    tools: dict[str, Signature]
    retired: list[str]

    @classmethod
    def of(cls, tools: Iterable[Tool], retired: Collection[str]) -> Self:
        signatures = {
            tool.name: Signature(
                kind="write" if tool.is_write else "read",
                required=sorted(tool.parameters.get("required", ())),
                parameters={name: _shape(schema) for name, schema in tool.properties.items()},
            )
            for tool in sorted(tools, key=lambda tool: tool.name)
        }
        return cls(tools=signatures, retired=sorted(retired))

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except ValidationError as error:
            raise InputError(f"{path} is not a contract: {describe_faults(error)}.") from None
        except (OSError, UnicodeError) as error:
            raise InputError(f"Can't read the contract {path}: {error}.") from None

    def write(self, path: Path) -> None:
        try:
            path.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            raise InputError(f"Can't write the contract {path}: {error.strerror}.") from None

    def breaches(self, now: "Contract", *, may_retire: bool = False) -> Iterator[str]:
        """How `now` breaks this one. New tools and new optional parameters break nothing."""
        for name, was in self.tools.items():
            if name in now.tools:
                yield from (f"{name} {change}" for change in _changes(was, now.tools[name]))
            elif name not in now.retired:
                yield f"{name} was renamed or removed: restore it, or add it to the agent's retired"
            elif not may_retire:
                yield f"{name} was retired, which the contract doesn't record yet: use --update"
        for name in self.retired:
            if name in now.tools:
                yield f"{name} is a retired name, and can't be reused"
            elif name not in now.retired:
                yield f"{name} must stay in the agent's retired"


def _changes(was: Signature, now: Signature) -> Iterator[str]:
    if was.kind != now.kind:
        yield f"was a {was.kind}, and is now a {now.kind}"
    for name in was.parameters | now.parameters:
        before, after = was.parameters.get(name), now.parameters.get(name)
        if after is None:
            yield f"lost its parameter {name}"
        elif (name in was.required) != (name in now.required):
            yield f"{'now' if name in now.required else 'no longer'} requires {name}"
        elif before is not None and before != after:
            changed = [key for key in before | after if before.get(key) != after.get(key)]
            yield f"changed the {' and '.join(changed)} of {name}"


def _shape(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A schema without its wording, which may be improved freely, and in a fixed order."""
    shape = {key: schema[key] for key in sorted(schema) if key not in ("description", "examples")}
    for key, value in shape.items():
        if key in ("enum", "required"):
            shape[key] = sorted(value, key=str)
        elif key == "properties":
            shape[key] = {name: _shape(inner) for name, inner in value.items()}
        elif key in ("anyOf", "oneOf", "prefixItems"):
            shape[key] = [_shape(inner) for inner in value]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            shape[key] = _shape(value)
    return shape
