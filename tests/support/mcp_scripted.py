"""An MCP server that answers from a JSON file, which it reads again for each request.

The file has `pages` (the result of tools/list for each cursor, "first" for none) and `result`.
"""

import json
import sys
from pathlib import Path

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {"listChanged": True}},
    "serverInfo": {"name": "scripted", "version": "1"},
}

for line in sys.stdin:
    asked, script = json.loads(line), json.loads(Path(sys.argv[1]).read_text())
    page = script["pages"].get((asked.get("params") or {}).get("cursor", "first"))
    results = {"initialize": HELLO, "tools/list": page, "tools/call": script["result"]}
    result = results.get(asked.get("method"))
    refusal = {"code": -32602 if asked.get("method") in results else -32601, "message": "No."}
    if "id" in asked:
        answer = {"result": result} if result else {"error": refusal}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
