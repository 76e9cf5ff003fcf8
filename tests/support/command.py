"""The `handrail` command in this process, which spares a test the seconds of a new one."""

import json
import logging
import sys

import pytest

from handrail.cli import main


class Command:
    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def run(self, *arguments):
        """The exit status, stdout and stderr."""
        self._monkeypatch.setattr(sys, "argv", ["handrail", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *self._capsys.readouterr()

    def text(self, *arguments):
        status, stdout, stderr = self.run(*arguments)
        assert status == 0, stderr
        return stdout

    def json(self, *arguments):
        return [json.loads(line) for line in self.text(*arguments, "--json").splitlines()]

    def refusal(self, *arguments):
        status, stdout, stderr = self.run(*arguments)
        assert (status, stdout, stderr.count("\n")) == (1, "", 1), stderr
        return stderr


@pytest.fixture
def command(capsys, monkeypatch, model):
    monkeypatch.setenv("HANDRAIL_MODEL", "scripted")
    monkeypatch.setenv("HANDRAIL_BASE_URL", model.url)
    yield Command(capsys, monkeypatch)
    logger = logging.getLogger("handrail")  # the command pointed it at this test's folder
    for handler in logger.handlers:
        handler.close()
    logger.handlers, logger.propagate = [logging.NullHandler()], True
