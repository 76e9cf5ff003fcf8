"""One operation of an API: its arguments, and the request that they make.

Arguments stay text. None can reach the host or a header, or turn the path into another one.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from handrail.tools.definition import InvalidArguments
from handrail.tools.foreign.nulls import CLEAR, CLEAR_SCHEMA, Path, nulls_in, with_cleared, without
from handrail.tools.foreign.openapi.body import encoded, is_json
from handrail.tools.foreign.openapi.styles import Argument, Place
from handrail.tools.foreign.outline import SHOW
from handrail.tools.foreign.schema import allows_null
from handrail.tools.foreign.text import shortened
from handrail.tools.schemas import Schema

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")

_MAX_TITLE_CHARS = 80

Given = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Operation:
    method: str
    address: str
    """Its server's URL, which may hold a login."""
    path: str
    summary: str
    details: str
    declared: Sequence[Argument]
    media_types: Sequence[str]
    """Those that its body may be sent in, the best first."""
    more_fields: Schema | bool
    """What its body takes beside the declared fields. Each is an argument under its own key."""
    is_read: bool
    asks_if_match: bool
    creates: bool
    """The spec shows that it makes a new record, so a null in its body clears nothing."""
    answers_in_html: bool
    siblings: Sequence[str]
    """Every path of the API that has this method."""

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        """The arguments by names that providers accept. A second `id` is named `body_id`."""
        named: dict[str, Argument] = {}
        for argument in self.declared:
            name = re.sub(r"[^\w.-]+", " ", argument.key).strip().replace(" ", "_") or "value"
            while name in named or name in (CLEAR, SHOW):
                name = f"{'query' if argument.place == 'query' else 'body'}_{name}"
            named[name] = argument
        return named

    @cached_property
    def schema(self) -> Schema:
        properties = {name: _described(argument) for name, argument in self.arguments.items()}
        return {
            "properties": properties | ({CLEAR: CLEAR_SCHEMA} if self.clearable else {}),
            "required": [name for name, argument in self.arguments.items() if argument.required],
            "additionalProperties": self.more_fields,
        }

    @cached_property
    def clearable(self) -> list[str]:
        """The arguments in which a null may remove a value that a record has."""
        if self.is_read or self.creates or self.method == "DELETE":
            return []
        edits = self.method != "POST" or names_record(self.path)
        in_body = (*self.names_in("field"), *self.names_in("body"))
        return [name for name in in_body if edits or allows_null(self.arguments[name].schema)]

    @property
    def description(self) -> str:
        parts = dict.fromkeys(part.strip().rstrip(".") for part in (self.summary, self.details))
        return ". ".join(filter(None, parts)) or f"{self.method} {self.path}"

    @property
    def title(self) -> str:
        return shortened(re.split(r"\.\s|[。\n]", self.description)[0], _MAX_TITLE_CHARS)

    def names_in(self, place: Place) -> list[str]:
        return [name for name, argument in self.arguments.items() if argument.place == place]

    def unstated_nulls(self, given: Given) -> list[Path]:
        """The nulls that might clear a value, and that the call doesn't name as meant to."""
        nulls = nulls_in({name: given[name] for name in given if self._can_clear(name)})
        return [path for path in nulls if ".".join(path) not in given.get(CLEAR, ())]

    def place_in_body(self, path: Path) -> Path:
        argument = self._argument(path[0])
        return (argument.key, *path[1:]) if argument.place == "field" else path[1:]

    def check(self, given: Given) -> None:
        self.target(given)
        self.content(given)

    def target(self, given: Given) -> str:
        """The path and the query, escaped."""
        texts = {}
        for argument, value in self._given(given, "path"):
            text = texts[argument.key] = argument.in_path(value)
            # Some servers unescape a path before they resolve its dots.
            steps = re.split(r"[/\\]", unquote(text[1:] if argument.style == "matrix" else text))
            if {step.partition(";")[0] for step in steps} & {"", ".", ".."}:
                raise InvalidArguments(f'{argument.key}: no part of it may be empty, "." or ".."')
        path = PLACEHOLDER.sub(lambda found: texts[found[1]], self.path.partition("#")[0])
        if other := self._other_route(unquote(path)):
            raise InvalidArguments(f"{', '.join(texts)}: these values would lead to {other}")
        pairs = []
        for argument, value in self._given(given, "query"):
            self._check_spread(argument, value)
            if value is not None or argument.required:
                pairs += argument.pairs(value)
        query = "&".join(map("=".join, pairs))
        return f"{path}{'&' if '?' in path else '?'}{query}" if query else path

    def body(self, given: Given) -> Any:
        given = self._with_stated_nulls(given)
        fields = {argument.key: value for argument, value in self._given(given, "field")}
        whole = [value for _, value in self._given(given, "body")]
        return whole[0] if whole else fields if self.names_in("field") else None

    def content(self, given: Given) -> tuple[str, bytes] | None:
        """The body's Content-Type and bytes."""
        if (body := self.body(given)) is None:
            return None
        if not is_json(self.media_types[0]):
            for argument, value in self._given(given, "field"):
                self._check_spread(argument, value)
                if self.clearable and value in ([], {}) and not argument.pairs(value):
                    raise InvalidArguments(f"{argument.key}: a form can't send it empty")
        fields = {each.key: each for each in self.declared if each.place == "field"}
        return encoded(body, self.media_types, fields)

    def _argument(self, name: str) -> Argument:
        if name not in self.arguments and any(each.key == name for each in self.declared):
            raise InvalidArguments(f"{name[:80]}: its argument has another name")
        return self.arguments.get(name) or Argument("field", name, {})

    def _can_clear(self, name: str) -> bool:
        is_further = bool(self.more_fields) and name not in self.schema["properties"]
        return name in self.clearable or (is_further and bool(self.clearable))

    def _with_stated_nulls(self, given: Given) -> Given:
        for path in self.unstated_nulls(given):
            if len(path) > 1 or not self._argument(path[0]).required:
                given = without(given, path)
        named = (name.partition(".")[0] for name in given.get(CLEAR, ()))
        return with_cleared(given, [*self.clearable, *filter(self._can_clear, named)])

    def _given(self, given: Given, place: Place) -> Iterator[tuple[Argument, Any]]:
        """One place's arguments with their values: in the spec's order, then any further fields."""
        names = [name for name in self.arguments if name in given]
        names += [name for name in given if name not in self.schema["properties"]]
        arguments = ((self._argument(name), given[name]) for name in names)
        return ((argument, value) for argument, value in arguments if argument.place == place)

    def _check_spread(self, argument: Argument, value: Any) -> None:
        """An exploded object's fields become parameters, so it can't add one that isn't its own."""
        if isinstance(value, dict) and argument.explode and argument.style == "form":
            strays = value.keys() - argument.schema.get("properties", {}).keys()
            if argument.schema.get("additionalProperties"):
                strays &= {each.key for each in self.declared if each.place == argument.place}
            if strays:
                raise InvalidArguments(f"{argument.key}: it has no field {min(strays)[:80]}")

    def _other_route(self, path: str) -> str | None:
        """A more specific path of the API that this one fits, as /users/me does /users/{name}.

        Escaping is not enough: some servers unescape a slash before they choose the route.
        """
        own = _literal_length(self.path)
        rivals = (other for other in self.siblings if _literal_length(other) > own)
        return next((other for other in rivals if _fits(path, other)), None)


def names_record(path: str) -> bool:
    """Whether a path names one record, as /tickets/{id} does and /tickets doesn't."""
    return path.partition("#")[0].rstrip("/").endswith("}")


def _described(argument: Argument) -> Schema:
    """A sign in a key, as in `Shipped<`, has no place in an argument's name. So this says it."""
    if not re.search(r"[<>=!~*^+]", argument.key):
        return argument.schema
    words = f"Sent as `{argument.key}`. {argument.schema.get('description', '')}"
    return argument.schema | {"description": words}


def _literal_length(template: str) -> int:
    return len(PLACEHOLDER.sub("", template.partition("#")[0]).rstrip("/"))


def _fits(path: str, template: str) -> bool:
    """Whether a path fits a template, whose last placeholder may stand for several steps."""
    wanted = PLACEHOLDER.sub("*", template.partition("#")[0]).rstrip("/").split("/")
    steps = path.rstrip("/").split("/", len(wanted) - 1)
    return len(steps) == len(wanted) and all(map(fnmatchcase, steps, wanted))
