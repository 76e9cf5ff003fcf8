"""Other people's servers, on loopback: a webhook, and an identity provider."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa


class Endpoint(ThreadingHTTPServer):
    """It keeps what is posted to it, and answers a GET with `document`."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.status, self.document = 200, {}
        self.received, self.as_sent, self.tries = [], [], 0
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def channel(self, name):
        return f"json://{self.address}/{name}"

    def messages(self, name):
        return [body for path, body in self.received if path == f"/{name}"]

    def texts(self, name):
        return [message["message"] for message in self.messages(name)]

    def titles(self, name):
        return [message["title"] for message in self.messages(name)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(raw := self.rfile.read(int(self.headers["Content-Length"])))
        self.server.tries += 1
        self.server.answering.wait()
        if self.server.status == 200:
            self.server.received.append((self.path, body))
            self.server.as_sent.append((raw, dict(self.headers)))
        self._answer()

    def do_GET(self):
        self.server.tries += 1
        self._answer()

    def _answer(self):
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.document).encode())

    def log_message(self, *arguments):
        pass


class Moved(Endpoint):
    """It redirects each request to `to`, and keeps the request's headers in `as_sent`."""

    def __init__(self, to):
        super().__init__()
        self.RequestHandlerClass, self.to = _Redirecting, to


class _Redirecting(_Handler):
    def _answer(self):
        self.send_response(307)
        self.send_header("Location", self.server.to + self.path)
        self.end_headers()


class Provider(Endpoint):
    def __init__(self):
        super().__init__()
        self.rotate()
        self.settings = {
            "HANDRAIL_JWT_ISSUER": "https://id.example",
            "HANDRAIL_JWT_AUDIENCE": "handrail",
            "HANDRAIL_JWT_JWKS_URL": f"http://{self.address}/keys",
            "HANDRAIL_JWT_ROLES_CLAIM": "access.roles",
            "HANDRAIL_JWT_TENANT_CLAIM": "org",
        }

    def rotate(self):
        self.key, self.key_id = new_key(), uuid.uuid4().hex
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        self.document = {"keys": [{**public, "kid": self.key_id}]}

    def token(self, user, org, roles=(), key=None, algorithm="RS256", **changes):
        """A claim that is changed to None is left out."""
        claims = {"iss": "https://id.example", "aud": "handrail", "exp": time.time() + 3600}
        claims |= {"sub": user, "org": org, "access": {"roles": roles}, **changes}
        sent = {name: value for name, value in claims.items() if value is not None}
        signing_key = None if algorithm == "none" else key or self.key
        return jwt.encode(sent, signing_key, algorithm, {"kid": self.key_id})


def new_key():
    return rsa.generate_private_key(65537, 2048)
