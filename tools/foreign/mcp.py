"""An MCP server's tools as Handrail tools."""

import json
import shlex
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from handrail.storage.errors import SetupError
from handrail.storage.extras import require_extra
from handrail.tools.context import ToolContext
from handrail.tools.declarations import or_under
from handrail.tools.definition import Tool
from handrail.tools.errors import BusinessError
from handrail.tools.foreign.adoption import (
    Offer,
    Options,
    adopt,
    as_data,
    options_by_tool,
    reported,
)
from handrail.tools.foreign.mcp_upstream import Upstream

if TYPE_CHECKING:
    from mcp.types import CallToolResult
    from mcp.types import Tool as Listed

    from handrail.tools.foreign.mcp_connection import Connection

ORIGINALS: "ContextVar[dict[str | None, CallToolResult]]" = ContextVar("originals")
"""Set by the gateway, to get results as the server sent them: by a write's id, or None."""

_ERRORS_OPTION = "errors_change_nothing"


def mcp_tools(
    server: str | Sequence[str],
    *,
    read_only: Collection[str] = (),
    only: Collection[str] | None = None,
    prefix: str = "",
    options: Options | None = None,
    headers: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
) -> list[Tool]:
    """The tools at a URL, or of a command. Connects now, or raises `SetupError`.

    Each is a write that needs approval, unless `read_only` names it. The server's own hint counts
    for nothing: it is the word of the party that is being guarded. `options` holds, by tool or
    for all under "*", any option of `@tool`, and `errors_change_nothing`.
    """
    require_extra("mcp", "mcp_tools", "mcp")
    from handrail.tools.foreign.mcp_connection import Connection

    if isinstance(server, str) and not server.startswith(("http://", "https://")):
        raise SetupError(f"An MCP server is a URL, or a command as a list: {shlex.split(server)}.")
    if not server or (env if isinstance(server, str) else headers):
        raise SetupError("mcp_tools takes a URL, with any headers, or a command, with any env.")
    if not isinstance(headers, Mapping | None):
        raise SetupError("mcp_tools takes headers as a mapping: everyone shares one session.")
    variables = {name: str(value) for name, value in (env or {}).items()}
    connection = Connection(Upstream(server, dict(headers or {}), variables))
    try:
        listed = connection.list_tools()
        own = options_by_tool([tool.name for tool in listed], options)
        offers = [_offer(connection, t, own[t.name].pop(_ERRORS_OPTION, False)) for t in listed]
        return adopt(offers, read_only=read_only, options=own, only=only, prefix=prefix)
    except SetupError:
        connection.close()
        raise


def is_mcp_tool(tool: Tool) -> bool:
    return getattr(tool.function, "__module__", None) == __name__


def _offer(connection: "Connection", listed: "Listed", errors_change_nothing: bool) -> Offer:
    if not isinstance(errors_change_nothing, bool):
        raise SetupError(f"Tool {listed.name}: {_ERRORS_OPTION} is True or False.")

    async def call(context: ToolContext, /, **arguments: Any) -> Any:
        result = await connection.call(listed.name, arguments, context.idempotency_key)
        if result.is_error:
            error = reported(context, "\n".join(_texts(result)))
            raise BusinessError(str(error)) if errors_change_nothing else error
        if (originals := ORIGINALS.get(None)) is not None:
            originals[context.idempotency_key] = result
        return _data(result)

    about = listed.description or listed.title or ""
    result_schema = or_under("structured", listed.output_schema or {})
    defaults, where = {"schema_of": lambda result: result_schema}, connection.upstream.destination
    return Offer(listed.name, about, listed.input_schema, call, None, defaults, where)


def _data(result: "CallToolResult") -> Any:
    """The structured content, and any text that is not just a copy of it."""
    texts, structured = _texts(result), result.structured_content
    if structured is not None:
        # Servers wrap a result in a field, such as "result" or "content", and send a list's items.
        fields = list(structured.values()) if isinstance(structured, dict) else [structured]
        items = [item for field in fields if isinstance(field, list) for item in field]
        blocks = [item.get("text") for item in items if isinstance(item, dict)]
        copies = [structured, *fields, *items, *blocks]
        texts = [text for text in texts if not _is_among(text, copies)]
    parts = [as_data(text) for text in texts]
    said = parts[0] if len(parts) == 1 else parts
    if structured is None:
        return said
    return {"content": said, "structured": structured} if parts else structured


def _is_among(text: str, values: list[Any]) -> bool:
    with suppress(ValueError, RecursionError):
        return text in values or json.loads(text) in values
    return False


def _texts(result: "CallToolResult") -> list[str]:
    return [
        getattr(getattr(part, "resource", part), "text", None)
        or str(getattr(part, "uri", f"({part.type} left out)"))
        for part in result.content
        if getattr(part, "text", None) != ""
    ]
