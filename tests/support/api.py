"""An HTTP API on loopback that keeps tickets, with its OpenAPI description."""

import hashlib
import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TEXT = {"type": "string"}
TICKET = {"properties": {"title": TEXT, "state": {"enum": ["open", "closed"]}}}
BODY = {"requestBody": {"content": {"application/json": {"schema": TICKET}}}}
PATHS = {
    "/tickets": {
        "get": {
            "operationId": "list",
            "parameters": [{"name": "q", "in": "query", "schema": TEXT}],
        },
        "post": {"operationId": "create", "summary": "File a ticket.", **BODY},
    },
    "/tickets/{id}": {
        "parameters": [{"name": "id", "in": "path", "required": True, "schema": TEXT}],
        "get": {"operationId": "get"},
        "patch": {"operationId": "edit", "summary": "Edit a ticket. Any field.", **BODY},
        "put": {"operationId": "replace", **BODY},
        "delete": {"operationId": "remove"},
    },
    "/tickets/{id}/notes/{note}": {"delete": {"operationId": "remove_note"}},
    "/tickets/all": {"delete": {"operationId": "remove_all"}},
}


def write_spec(paths=PATHS, **top):
    """In the test's own folder."""
    version = {} if "swagger" in top else {"openapi": "3.0.3"}
    Path("spec.json").write_text(json.dumps({**version, "paths": paths, **top}))
    return "spec.json"


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    content: bytes


class Api(ThreadingHTTPServer):
    """`before` and `after` get each request, and may return (status, body, headers) to answer."""

    daemon_threads = True

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tickets = {"7": {"title": "No sound", "state": "open", "views": 1}}
        self.requests, self.etag_form = [], None
        self.before = self.after = lambda request: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, *request):
        """A test breaks a connection by raising."""

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def answer(self, request):
        self.requests.append(request)
        if answer := self.before(request):
            return answer
        answer = self._apply(request)
        return self.after(request) or answer

    def _apply(self, request):
        if not request.target.startswith("/tickets/"):
            return 200, list(self.tickets.values()), {}
        key = request.target.rpartition("/")[2]
        if key not in self.tickets and request.method != "PUT":
            return 404, {"message": "No such ticket."}, {}
        digest = hashlib.sha256(json.dumps(self.tickets.get(key)).encode()).hexdigest()[:8]
        etag = {"ETag": self.etag_form.format(digest)} if self.etag_form else {}
        if request.headers.get("If-Match") not in (None, etag.get("ETag")):
            return 412, {"message": "Someone else changed it."}, {}
        if request.method == "DELETE":
            del self.tickets[key]
        elif request.method != "GET":
            kept = self.tickets[key] if request.method == "PATCH" else {}
            self.tickets[key] = kept | json.loads(request.content)
        return 200, self.tickets.get(key, b""), etag


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, content)
        status, body, headers = self.server.answer(request)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass
