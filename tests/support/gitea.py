"""A throw-away Gitea on a free loopback port."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from support.services import PASSWORD, free_port, wait_until

SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    def __init__(self, *users):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.folder = Path(tempfile.mkdtemp(prefix="handrail-gitea-"))
        found = shutil.which("gitea")
        assert found, "These tests need gitea on the PATH. conda-forge has it: see .ci/run."
        shutil.copy(found, self.folder)  # it may be installed where only root can read
        (self.folder / "app.ini").write_text(SETTINGS.format(port=port))
        self._command = [self.folder / "gitea", "-w", self.folder, "-c", self.folder / "app.ini"]
        self._as = {"cwd": self.folder, "env": {"HOME": str(self.folder), "PATH": os.defpath}}
        if os.geteuid() == 0:  # it refuses to run as root
            for path in (self.folder, self.folder / "app.ini"):
                shutil.chown(path, "nobody")
            self._as["user"] = "nobody"
        self._run("migrate")
        self.tokens = {user: self._add_user(user) for user in users}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [*self._command, "web"], stdout=log, stderr=log, **self._as
            )
        wait_until(self._is_ready, "Gitea")

    def stop(self):
        self._process.kill()
        self._process.wait()

    def api(self, user, method, path, **body):
        headers = {"Authorization": f"token {self.tokens[user]}"}
        url = f"{self.url}/api/v1{path}"
        response = httpx.request(method, url, headers=headers, json=body or None, timeout=60)
        return response.raise_for_status().content and response.json()

    def _run(self, *arguments):
        done = subprocess.run(
            [*self._command, *arguments], capture_output=True, text=True, **self._as
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _add_user(self, user):
        options = f"--username {user} --password {PASSWORD} --email {user}@example.com"
        options += " --must-change-password=false --access-token"
        return self._run("admin", "user", "create", *options.split()).split()[-1]

    def _is_ready(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/api/v1/version").is_success
