"""A reverse proxy on loopback that ends TLS, as nginx does in front of a company's servers."""

import ssl
from http.server import BaseHTTPRequestHandler

import httpx

from support.endpoints import Endpoint

_OF_ONE_HOP = {"connection", "content-length", "host", "keep-alive", "transfer-encoding"}


class Proxy(Endpoint):
    """It passes what is under `prefix` to `upstream`. `rewrite` may change a request's headers."""

    def __init__(self, authority, host, prefix=""):
        super().__init__()
        self.RequestHandlerClass = _Handler
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(host).configure_cert(context)
        self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.url, self.prefix = f"https://{host}:{self.server_port}{prefix}", prefix
        self.upstream, self.rewrite = None, lambda path, headers: None
        self.transport = httpx.HTTPTransport()

    def handle_error(self, *request):
        """A browser drops the connections that it opened in advance."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        proxy = self.server
        if not self.path.startswith(f"{proxy.prefix}/"):
            return self.send_error(404)
        headers = {k.lower(): v for k, v in self.headers.items() if k.lower() not in _OF_ONE_HOP}
        proxy.rewrite(self.path, headers)
        response = proxy.transport.handle_request(
            httpx.Request(
                self.command,
                proxy.upstream + self.path.removeprefix(proxy.prefix),
                headers=headers,
                content=self.rfile.read(int(self.headers.get("Content-Length", 0))),
            )
        )
        self.send_response_only(response.status_code)
        for name, value in response.headers.multi_items():
            if name not in _OF_ONE_HOP:
                self.send_header(name, value)
        self.end_headers()
        for chunk in response.iter_raw():
            self.wfile.write(chunk)

    do_POST = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass
