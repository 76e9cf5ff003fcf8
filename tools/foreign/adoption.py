"""Makes a `Tool` of another framework's tool. Unless declared a read, it needs approval."""

import difflib
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from handrail.storage.errors import SetupError
from handrail.tools.context import ToolContext
from handrail.tools.definition import MAX_DESCRIPTION_CHARS, PARTS, Tool, check_options
from handrail.tools.errors import BusinessError, ReportedError
from handrail.tools.foreign.nulls import CLEAR, clearing_on_request, is_empty
from handrail.tools.foreign.outline import SHOW, asked_part, outline
from handrail.tools.foreign.schema import reduced, validator_for
from handrail.tools.foreign.text import shortened
from handrail.tools.preview import showing_arguments
from handrail.tools.results import is_accepted

Options = Mapping[str, Mapping[str, Any]]
"""Options of `@tool`, by the tool's original name, or for all under "*"."""

_MAX_NAME_CHARS = 64
_MAX_ERROR_CHARS = 500
_MAX_QUOTE_CHARS = 300
_MAX_NAMES_SHOWN = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class ForeignTool(Tool):
    """A tool from another framework, whose own description stands as `use_when`."""

    is_foreign: ClassVar[bool] = True

    keeps_nulls: bool = False
    """A request keeps each null that is not sent, so that its summary can say so."""

    def normalise(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        stated = {
            name: value
            for name, value in arguments.items()
            if self.keeps_nulls and (value if name == CLEAR else value is None and name != SHOW)
        }
        return super().normalise(arguments) | stated

    def quote(self, result: Any) -> str:
        """The result is the only sign of how another system's write went."""
        result = result["reply"] if is_accepted(result) else result
        if is_empty(result):
            return ""
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        return shortened(text, _MAX_QUOTE_CHARS)

    @cached_property
    def description(self) -> str:
        labels = zip(("Not when", "Returns", "Requires"), PARTS[1:], strict=True)
        added = [f"\n{label}: {text}" for label, part in labels if (text := getattr(self, part))]
        room = max(MAX_DESCRIPTION_CHARS - len("".join(added)), 100)
        return "".join([shortened(self.use_when, room), *added])

    @cached_property
    def references(self) -> frozenset[str]:
        return frozenset(self.helpers)  # its text may name tools that were left out or renamed


@dataclass(frozen=True)
class Offer:
    """A tool as its own framework presents it."""

    name: str
    description: str
    schema: Mapping[str, Any]
    function: Callable[..., Any]
    """Takes the context by position and the arguments by name."""
    check: Callable[[dict[str, Any]], object] | None = None
    """Its own validation, where that can be had without running it."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the tool that its framework can supply. The author's options override them."""
    destination: str = ""
    """Where its writes go, without credentials."""
    clearable: Collection[str] | None = None
    """For a function that reads `clear_fields` itself: the arguments whose null must reach it."""


def reported(context: ToolContext, text: str) -> Exception:
    """A read's error is advice for the model. A write's ends `unknown`, as nothing in it tells a
    refusal from a failure half way."""
    text = shortened(text, _MAX_ERROR_CHARS) or "The tool reported an error."
    return ReportedError(text) if context.idempotency_key else BusinessError(text)


def adopt(
    offers: Sequence[Offer],
    *,
    read_only: Collection[str],
    options: Options | None,
    only: Collection[str] | None = None,
    prefix: str = "",
) -> list[Tool]:
    names = [offer.name for offer in offers]
    check_names(names, read_only=read_only, only=only or ())
    options = options_by_tool(names, options)
    uses = Counter(_plain(prefix + name) for name in names)
    return [
        _adopted(offer, _safe_name(prefix + name, uses), name in read_only, options[name])
        for offer, name in zip(offers, names, strict=True)
        if only is None or name in only
    ]


def options_by_tool(names: Collection[str], options: Options | None) -> dict[str, dict[str, Any]]:
    given = dict(options or {})
    for_all = given.pop("*", {})
    check_names(names, options=given)
    return {name: {**for_all, **given.get(name, {})} for name in names}


def check_names(names: Collection[str], **chosen_by_label: Collection[str]) -> None:
    for label, chosen in chosen_by_label.items():
        if isinstance(chosen, str):
            raise SetupError(f"{label} takes a list of names, not one string.")
        if unknown := min(set(chosen) - set(names), default=None):
            if len(names) <= _MAX_NAMES_SHOWN:
                raise SetupError(f"{label} names {unknown}, but the tools are {', '.join(names)}.")
            nearest = ", ".join(difflib.get_close_matches(unknown, names, cutoff=0))
            raise SetupError(f"{label} names {unknown}, which is no tool. The nearest: {nearest}.")


def as_data(text: str) -> Any:
    """Parses text that is JSON, so that the guards see its records and no cut splits one."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _adopted(offer: Offer, safe_name: str, is_read: bool, options: Mapping[str, Any]) -> Tool:
    check_options(offer.name, options)
    if "transactional" in options or "write" in options:
        raise SetupError(f"Tool {offer.name}: write and transactional are for your own tools.")
    schema = reduced(offer.schema)
    keeps_nulls = not is_read and offer.clearable is None and CLEAR not in schema["properties"]
    if keeps_nulls:
        schema, fits_schema = clearing_on_request(schema, offer.schema)
    else:
        fits_schema = validator_for(schema, offer.clearable or ())
    parameters = outline(schema)
    is_abridged = parameters["properties"].keys() != schema["properties"].keys()

    def validate(arguments: Mapping[str, Any]) -> dict[str, Any]:
        if is_abridged and arguments.get(SHOW):
            raise asked_part(schema, arguments[SHOW])
        valid = fits_schema({k: v for k, v in arguments.items() if k != SHOW or not is_abridged})
        if offer.check:
            offer.check(valid)
        return valid

    name = options.get("name") or safe_name
    fields: dict[str, Any] = {"use_when": offer.description.strip() or offer.name}
    if not is_read:
        fields |= {"preview": showing_arguments(name), "destination": offer.destination}
    tool = ForeignTool(
        function=offer.function,
        parameters=parameters,
        validator=validate,
        keeps_nulls=keeps_nulls,
        **{**fields, **offer.defaults, **options, "name": name},
    )
    if tool.is_write == is_read:
        kind = "has the options of a write, but is in" if is_read else "needs a preview, or"
        raise SetupError(f"Tool {offer.name} {kind} read_only.")
    return tool


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _safe_name(name: str, uses: Counter[str]) -> str:
    """A name that providers accept, and the same at every start, as the ledger stores it."""
    safe = _plain(name)
    is_its_own = safe == name or uses[safe] == 1  # "pets.list" and "pets/list" would collide
    if name.isascii() and 0 < len(safe) <= _MAX_NAME_CHARS and is_its_own:
        return safe
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{safe.strip('_')[: _MAX_NAME_CHARS - 9] or 'tool'}_{digest}"
