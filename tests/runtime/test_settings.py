import subprocess
import sys

import pytest

from handrail.runtime.settings import Settings


@pytest.mark.parametrize(
    ("given", "spec"),
    [
        ("shop.py", "shop.py:agent"),
        ("shop", "shop:agent"),
        ("our.shop:till", "our.shop:till"),
        (r"C:\agents\shop.py", r"C:\agents\shop.py:agent"),
        (r"C:\agents\shop.py:till", r"C:\agents\shop.py:till"),
    ],
)
def test_an_agents_name_is_agent_unless_one_follows_the_path(given, spec):
    assert Settings.load(agents=given).agent_specs == [spec]


@pytest.mark.slow
def test_a_machines_zone_that_has_no_name_is_refused_in_a_line(monkeypatch):
    monkeypatch.setenv("TZ", "CST-8")
    monkeypatch.delenv("HANDRAIL_TIME_ZONE", raising=False)
    command = [sys.executable, "-m", "handrail", "users", "list"]
    [line] = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert "Set HANDRAIL_TIME_ZONE" in line
