"""A stand-in for your billing system: python -m examples.http_write.service

It does the two things that make a write safe: it files each credit under the caller's
`Idempotency-Key`, and it can be asked about a key afterwards.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


class Billing(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.invoices: dict[str, Json] = {
            "INV-1001": {"owner": "default/zhangsan", "open_cents": 48_000, "currency": "CNY"},
            "INV-1002": {"owner": "default/lisi", "open_cents": 9_900, "currency": "CNY"},
        }
        self.credits: dict[str, Json] = {}
        self._lock = threading.Lock()

    def credit(self, key: str, asked: Json) -> tuple[int, Json]:
        with self._lock:
            if key not in self.credits:
                invoice = self.invoices[asked["invoice_no"]]
                if asked["cents"] > invoice["open_cents"]:
                    return 422, {"error": "The credit is more than is open."}
                invoice["open_cents"] -= asked["cents"]
                self.credits[key] = {"credit_no": f"CR-{len(self.credits) + 1:04}", **asked}
            return 201, self.credits[key]


class _Handler(BaseHTTPRequestHandler):
    server: Billing

    def do_GET(self) -> None:
        kind, _, key = self.path.strip("/").partition("/")
        found = (self.server.credits if kind == "credits" else self.server.invoices).get(key)
        self._reply(200 if found else 404, found or {})

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._reply(*self.server.credit(self.headers["Idempotency-Key"], asked))

    def _reply(self, status: int, body: Json) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    with Billing(8765) as billing:
        print("Billing is at http://127.0.0.1:8765")
        billing.serve_forever()
