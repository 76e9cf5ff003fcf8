"""Stands in for everything beyond loopback, to see whether a server tries to reach it."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# For a library that ignores the proxy settings: Python's own look-ups and connections are stopped.
_WATCHED = """
import runpy, sys

def watch(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        print("REACHED", host, flush=True)
        raise OSError("Only loopback.")

sys.addaudithook(watch)
runpy.run_module("handrail", run_name="__main__")
"""


class Outside(ThreadingHTTPServer):
    """It is the server's proxy and its LangSmith, to which the server happens to have a key."""

    daemon_threads = True

    def __init__(self, server, **env):
        super().__init__(("127.0.0.1", 0), _Handler)
        self._server, self.asked = server, []
        here = f"http://127.0.0.1:{self.server_port}"
        proxies = {"http_proxy": here, "https_proxy": here, "no_proxy": "127.0.0.1"}
        theirs = ("LANGSMITH_", "LANGCHAIN_", "LANGGRAPH_")
        server.env = {
            **{name: value for name, value in server.env.items() if not name.startswith(theirs)},
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "LANGSMITH_API_KEY": "lsv2_made_up",
            "LANGSMITH_ENDPOINT": here,
            **env,
        }
        server.program = [sys.executable, "-c", _WATCHED]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    @property
    def reached(self):
        return self.asked + [line for line in self._server.log.splitlines() if "REACHED" in line]


class _Handler(BaseHTTPRequestHandler):
    """It has no methods, so it refuses every request."""

    def log_request(self, *status):
        self.server.asked.append(self.requestline)

    def log_message(self, *arguments):
        pass
