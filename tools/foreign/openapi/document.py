"""A spec's file or URL, read as JSON or YAML within fixed limits."""

import hashlib
import json
import re
import uuid
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import httpx
import platformdirs
import yaml

from handrail.storage.errors import SetupError
from handrail.storage.log import logger
from handrail.tools.foreign.openapi.service import TooLarge, read_body
from handrail.tools.foreign.text import shortened

MAX_BYTES = 20_000_000
_MAX_YAML_DEPTH = 100
_MAX_YAML_VALUES = 2_000_000
_FETCH_SECONDS = 15


class _Loader(yaml.CSafeLoader):
    """OpenAPI uses YAML 1.2, in which `no`, `on`, `10:30` and `2025-01-01` are text."""


_Loader.yaml_implicit_resolvers = {
    first: [
        (tag, form)
        for tag, form in forms
        if tag.endswith(("null", "merge")) or (tag.endswith("bool") and first in "tTfF")
    ]
    for first, forms in yaml.CSafeLoader.yaml_implicit_resolvers.items()
}
for _kind, _rest in (("int", ""), ("float", r"(\.[0-9]+)?([eE][-+]?[0-9]+)?")):  # as in JSON
    _form = re.compile(rf"-?(0|[1-9][0-9]*){_rest}$")
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", _form, list("-0123456789"))


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.startswith(("http://", "https://"))


def name_of(source: str | PathLike[str]) -> str:
    """A spec's name for messages. A URL loses its password and query, which may hold a key."""
    if not is_url(source):
        return shortened(str(source), 200)
    host, _, path = str(source).partition("://")[2].partition("?")[0].partition("/")
    return f"{host.rpartition('@')[2]}/{path}"


def read_document(source: str | PathLike[str]) -> Any:
    if not isinstance(source, str | PathLike):
        raise SetupError(f"A spec is a path or a URL, not a {type(source).__name__}.")
    try:
        if is_url(source):
            return _fetch(str(source))
        with Path(source).open("rb") as file:
            return _parse(file.read(MAX_BYTES + 1))
    except TooLarge:
        why = f"it is over {MAX_BYTES // 1_000_000} MB"
    except RecursionError:
        why = "it is nested too deeply"
    except httpx.HTTPStatusError as error:
        why = f"HTTP {error.response.status_code}"
    except (OSError, ValueError, TypeError, yaml.YAMLError, httpx.HTTPError, httpx.InvalidURL) as e:
        why = shortened(str(e), 300) or type(e).__name__
    raise SetupError(f"Can't read the spec {name_of(source)}: {why}.")


def _fetch(url: str) -> Any:
    """While a service is down, its last spec stands in, so that requests can still be decided."""
    digest = hashlib.sha256(url.encode()).hexdigest()
    kept = platformdirs.user_cache_path("handrail") / "specs" / digest
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=_FETCH_SECONDS) as response:
            content = read_body(response.raise_for_status(), MAX_BYTES)
    except httpx.HTTPError as error:
        is_refusal = isinstance(error, httpx.HTTPStatusError) and error.response.is_client_error
        if is_refusal or not kept.exists():
            raise
        logger.warning("spec_from_cache", extra={"spec": name_of(url)})
        return _parse(kept.read_bytes())
    document = _parse(content)
    with suppress(OSError):  # a read-only home folder
        kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = kept.with_name(uuid.uuid4().hex)
        draft.write_bytes(content)
        draft.replace(kept)
    return document


def _parse(content: bytes) -> Any:
    if len(content) > MAX_BYTES:
        raise TooLarge
    text = content.decode(json.detect_encoding(content))
    if text.lstrip().startswith("{"):
        return json.loads(text)
    _check_extent(text)
    return json.loads(json.dumps(yaml.load(text, _Loader)))  # keys such as 200 become text


def _check_extent(text: str) -> None:
    """Before YAML is built: deep nesting crashes its parser, and aliases multiply."""
    values = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before = opened.pop()
            sizes[anchor] = values - values_before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > _MAX_YAML_DEPTH:
            raise RecursionError
        if values > _MAX_YAML_VALUES:
            raise ValueError(f"it holds over {_MAX_YAML_VALUES:,} values")
