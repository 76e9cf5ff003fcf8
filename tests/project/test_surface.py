import subprocess
import sys
from pathlib import Path

from support.surface import surface

PINNED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())


def test_nothing_that_was_released_is_gone():
    assert PINNED - surface() == set()


def test_nothing_becomes_public_by_accident():
    assert surface() - PINNED == set(), "If it is meant, add it to surface.txt: it stays for good."


def test_help_loads_no_heavy_library():
    script = "import sys, handrail.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert {"langgraph", "langchain_core", "openai", "numpy", "fastapi"} & set(loaded) == set()
