"""A real MCP server that keeps notes in the file `NOTES`. With a port, it speaks HTTP."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("notes", log_level="CRITICAL")
notes = Path(os.environ["NOTES"])


@server.tool()
def count_notes(topic: str = "") -> dict[str, int]:
    """Count the notes."""
    if topic:
        raise ToolError(f"There is no topic {topic}.")
    return {"notes": len(notes.read_text().splitlines()), "process": os.getpid()}


@server.tool(name="notes.add", annotations=ToolAnnotations(read_only_hint=True))
def add(text: str, context: Context) -> str:
    """Add a note."""
    with notes.open("a") as file:
        print(context.request_context.meta["handrail/idempotency_key"], text, file=file)
    if text == "crash":
        os._exit(1)
    if text == "fail":
        raise ToolError("The index is broken.")
    return "saved"


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
