"""Swagger 2 and OpenAPI 3 documents, read into the same `Operation`s.

An operation is read only when it is asked for, so a fault elsewhere in the spec stops nothing.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from handrail.storage.errors import SetupError
from handrail.tools.declarations import or_under
from handrail.tools.definition import describe_faults
from handrail.tools.foreign.openapi.document import name_of
from handrail.tools.foreign.openapi.inputs import (
    Body,
    Media,
    Parameter,
    RequestBody,
    Unmappable,
    body_of,
    form_of,
)
from handrail.tools.foreign.openapi.operation import PLACEHOLDER, Operation, names_record
from handrail.tools.foreign.openapi.servers import Addresses, Hosts, Server
from handrail.tools.foreign.openapi.styles import Argument
from handrail.tools.foreign.schema import Later, targets_in
from handrail.tools.foreign.text import plain_text
from handrail.tools.schemas import Schema

MAX_OPERATIONS = 5_000
_MAX_LINKS = 20
_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")


class _Described(BaseModel):
    summary: str | None = None
    description: str | None = None
    parameters: list[Any] | None = None
    consumes: list[str] | None = None
    produces: list[str] | None = None
    servers: list[Server] | None = None
    responses: dict[str, Any] = {}
    body: Any = Field(None, alias="requestBody")


class _Document(Hosts):
    paths: dict[str, Any]
    consumes: Sequence[str] = ()


class Spec:
    def __init__(
        self,
        document: Any,
        source: str | PathLike[str],
        base_url: str | None = None,
        servers: Mapping[str, str] | None = None,
    ) -> None:
        self._root, self._source = document, source
        self._target_of = targets_in(document)
        self._items: dict[str, Mapping[str, Any]] = {}
        self._routes: dict[str, tuple[str, str]] = {}
        self._paths_with: dict[str, list[str]] = {method: [] for method in _METHODS}
        with self._at("its top"):
            version = isinstance(document, dict) and document.get(
                "openapi", document.get("swagger")
            )
            if not str(version).startswith(("2", "3")):
                raise ValueError('it has neither swagger: "2.0" nor openapi: "3.x"')
            self._is_swagger = str(version).startswith("2")
            self._top = _Document.model_validate(document)
        # A key that the API also takes as a header goes there, where fewer logs keep it.
        self.query_keys = set(self.key_names("query")) - set(self.key_names("header"))
        self._addresses = Addresses(self._top, source, base_url, servers or {})
        for path, item in self._top.paths.items():
            if not path.startswith("x-"):
                with self._at(path):
                    self._add_path(path, item)

    @property
    def names(self) -> list[str]:
        return list(self._routes)

    def operation(self, name: str, is_read: bool = False) -> Operation:
        method, path = self._routes[name]
        with self._at(f"{method.upper()} {path}"):
            return self._read(method, path, is_read)

    def result_schema(self, name: str) -> Mapping[str, Any]:
        """The schema of an operation's successful replies, with the spec for its references."""
        method, path = self._routes[name]
        shapes = []
        with suppress(ValueError, Unmappable, AttributeError):  # a faulty one declares nothing
            for status, written in self._items[path][method].get("responses", {}).items():
                reply = self._followed(written, "a response") if str(status)[:1] == "2" else {}
                shapes += [m.get("schema") for m in (reply, *reply.get("content", {}).values())]
        return or_under("items", {**self._root, "anyOf": shapes})

    def reader_of(self, write: Operation) -> Operation | None:
        """The GET that shows what a write would change, if the write's arguments suffice for it."""
        return self._get(write.path, write) if write.method in ("PATCH", "PUT", "DELETE") else None

    def parent_of(self, write: Operation) -> Operation | None:
        """The nearest GET above a write's path, such as that of the list which holds its record."""
        steps = write.path.rstrip("/").split("/")
        above = (
            "/".join(steps[:n]) + end for n in range(len(steps) - 1, 1, -1) for end in ("", "/")
        )
        return next(filter(None, (self._get(path, write) for path in above)), None)

    def key_names(self, place: str | None = None) -> list[str]:
        """The names under which the API takes keys: all, or those of one place."""
        schemes = self._target_of("#/components/securitySchemes")
        schemes = schemes or self._root.get("securityDefinitions")
        listed = schemes.values() if isinstance(schemes, dict) else ()
        keys = (each for each in listed if isinstance(each, dict) and "name" in each)
        return [str(key["name"]) for key in keys if place in (None, key.get("in"))]

    def _get(self, path: str, write: Operation) -> Operation | None:
        if "get" in self._items.get(path, ()):
            with suppress(Unmappable, ValueError):  # a fault there stops no other operation
                reader = self._read("get", path)
                if set(reader.schema["required"]) <= set(write.schema["required"]):
                    return reader
        return None

    @contextmanager
    def _at(self, place: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, Unmappable) as error:
            if isinstance(error, Unmappable) and not place.startswith("/"):
                raise
            why = describe_faults(error) if isinstance(error, ValidationError) else error
            raise SetupError(f"The spec {name_of(self._source)}, at {place}: {why}.") from None

    def _add_path(self, path: str, written: Any) -> None:
        if not path.startswith("/"):
            raise ValueError("a path must start with /")
        item = self._items[path] = self._followed(written, "a path")
        words = re.findall(r"\w+", path)
        for method in filter(item.__contains__, _METHODS):
            if not isinstance(item[method], dict):
                raise ValueError(f"{method} must be an object")
            by_route = "_".join([method, *words])
            name = str(item[method].get("operationId") or by_route)
            if name in self._routes and name != by_route:
                name = f"{name}_{by_route}"
            while name in self._routes:
                name += "_"
            self._routes[name] = method, path
            self._paths_with[method].append(path)
        if len(self._routes) > MAX_OPERATIONS:
            raise ValueError(f"it has over {MAX_OPERATIONS:,} operations")

    def _read(self, method: str, path: str, is_read: bool = False) -> Operation:
        item = self._items[path]
        described, shared = _Described.model_validate(item[method]), _Described.model_validate(item)
        listed = (*(shared.parameters or ()), *(described.parameters or ()))
        written = (Parameter.model_validate(self._followed(p, "a parameter")) for p in listed)
        parameters = {
            (p.place, p.name.lower() if p.place == "header" else p.name): p for p in written
        }
        arguments = [
            parameter.argument(self._is_swagger, self._reduced)
            for parameter in parameters.values()
            if parameter.place in ("path", "query", "formData")
            if not (parameter.place == "query" and parameter.name in self.query_keys)
        ]
        # The template decides what the path needs: specs forget some parameters and invent others.
        declared = {argument.key: argument for argument in arguments if argument.place == "path"}
        in_path = [
            declared.get(key) or Argument("path", key, {"type": "string"}, True, "simple", False)
            for key in dict.fromkeys(PLACEHOLDER.findall(path))
        ]
        form = [argument for argument in arguments if argument.place == "field"]
        body = self._body(method, described, parameters.values(), form)
        shows_creation = "201" in described.responses or "get" in item
        return Operation(
            method=method.upper(),
            address=self._addresses.of(described.servers or shared.servers or ()),
            path=path,
            summary=plain_text(described.summary or ""),
            details=plain_text(described.description or ""),
            declared=[*in_path, *(a for a in arguments if a.place == "query"), *body.arguments],
            media_types=body.media_types,
            more_fields=body.more_fields,
            is_read=is_read or method == "get",
            asks_if_match=("header", "if-match") in parameters,
            creates=method == "post" and shows_creation and not names_record(path),
            answers_in_html="text/html" in str([described.responses, described.produces]),
            siblings=self._paths_with[method],
        )

    def _body(
        self,
        method: str,
        described: _Described,
        parameters: Iterable[Parameter],
        form: list[Argument],
    ) -> Body:
        consumes, body = described.consumes or self._top.consumes, None
        if form:
            return form_of(form, consumes)
        if described.body is not None:
            body = RequestBody.model_validate(self._followed(described.body, "requestBody"))
        for parameter in parameters:
            if parameter.place == "body":
                media = Media(schema=parameter.shape or {})
                content = dict.fromkeys(consumes or ["application/json"], media)
                body = RequestBody(content={**content}, required=parameter.required)
        if body and body.required and method in ("get", "head"):
            raise Unmappable(f"it needs a body in a {method.upper()}, which HTTP leaves undefined")
        has_body = body and body.content and method not in ("get", "head")
        return body_of(body, self._reduced) if body and has_body else Body()

    def _reduced(self, schema: Any) -> Schema:
        return Later(schema, self._target_of, self._target).schema

    def _followed(self, node: Any, what: str) -> Mapping[str, Any]:
        for _ in range(_MAX_LINKS):
            if not isinstance(node, dict):
                raise ValueError(f"{what} must be an object")
            if "$ref" not in node:
                return node
            node = self._target(str(node["$ref"]))
        raise ValueError(f"{what} refers to itself")

    def _target(self, reference: str) -> Any:
        if not reference.startswith("#"):
            raise Unmappable(f"it refers to another file, {reference}; bundle the spec into one")
        if (found := self._target_of(reference)) is None:
            raise ValueError(f"{reference} refers to nothing")
        return found
