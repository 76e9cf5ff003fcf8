"""The HTTP server, which takes scripts, plays them and shows its log."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from support.scripted_model.formats import APIS
from support.scripted_model.script import Conversation, Json, Reply

_PATH = re.compile(r"(v1|openai(/v1|/deployments/\w+)?)/(chat/completions|responses|messages)")


class ScriptedModelServer(ThreadingHTTPServer):
    """The server; port 0 picks a free port. Usable in-process via ``serve_forever``."""

    request_queue_size = 1024

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.conversations: dict[str, Conversation] = {}


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModelServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # one write per response; streams flush after each event

    def handle(self) -> None:
        with suppress(ConnectionError):  # clients may hang up, or die, at any point
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: requests are read back from ``/<name>/log``."""

    def do_PUT(self) -> None:
        name, rest = self._route()
        try:
            spec = self._read_json()
            replies = [Reply(**reply) for reply in spec.pop("replies")]
            conversation = Conversation(replies, **spec)
        except (KeyError, TypeError, ValueError) as exc:
            return self._send_error(400, f"bad script: {exc!r}")
        if rest != "script" or not replies:
            return self._send_error(400, "PUT a non-empty script to /<name>/script")
        self.server.conversations[name] = conversation
        self._send_json(200, {})

    def do_GET(self) -> None:
        name, rest = self._route()
        conversation = self.server.conversations.get(name)
        if conversation is None or rest != "log":
            return self._send_error(404, f"nothing at {self.path}")
        self._send_json(200, conversation.log)

    def do_POST(self) -> None:
        name, rest = self._route()
        try:
            body = self._read_json()
        except (TypeError, ValueError):
            return self._send_error(400, "the request body must be a JSON object")
        conversation = self.server.conversations.get(name)
        if conversation is None or not _PATH.fullmatch(rest):
            return self._send_error(404, f"nothing at {self.path}")
        api = rest.rpartition("/")[2]
        whole, streamed = APIS[api]
        seen = {"api": api, "path": self.path, "api_key": self.headers["api-key"]}
        seen |= {"bearer": self.headers["Authorization"], "project": self.headers["OpenAI-Project"]}
        reply, error = conversation.answer(body, **seen)
        time.sleep(reply.delay)
        if error:
            self._send_error(reply.status, error, reply)
        elif body.get("stream"):
            self._send_stream(streamed(reply, body))
        elif reply.dropped:
            self.close_connection = True
        elif reply.error:
            self._send_json(200, {"error": reply.error})
        else:
            self._send_json(200, whole(reply, body))

    def _route(self) -> tuple[str, str]:
        name, _, rest = self.path.partition("?")[0].strip("/").partition("/")
        return name, rest

    def _read_json(self) -> Json:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        if not isinstance(body, dict):
            raise TypeError("expected a JSON object")
        return body

    def _send_error(self, status: int, message: str, reply: Reply | None = None) -> None:
        reply = reply or Reply()
        kind = "server_error" if status >= 500 else "invalid_request_error"
        error = {"message": message, "type": kind, "code": None, **reply.error}
        self._send_json(status, {"error": error}, reply.headers)

    def _send_json(self, status: int, payload: object, headers: Json | None = None) -> None:
        data = json.dumps(payload).encode()
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _send_stream(self, events: Iterator[Json]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in events:
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self._write_chunk(f"{kind}data: {json.dumps(event)}\n\n".encode())
        self._write_chunk(b"data: [DONE]\n\n")
        self._write_chunk(b"")

    def _write_chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.flush()
