"""Imports run one way, those inside functions too."""

import ast

import pytest

import handrail
from support.server import REPOSITORY

MAY_IMPORT = {
    "guards": set(),
    "prompts": set(),
}


def imports_in(folder):
    for path in (REPOSITORY / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = "." * node.level + (node.module or "")
                yield from ((path, f"{module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    allowed = tuple(f"handrail.{name}." for name in {layer, *MAY_IMPORT[layer]})
    ours = [(path, name) for path, name in imports_in(layer) if name.startswith(("handrail", "."))]

    assert ours
    assert [(path, name) for path, name in ours if not f"{name}.".startswith(allowed)] == []


def test_the_examples_use_only_public_names():
    used = {name for _, name in imports_in("examples") if name.startswith("handrail")}

    assert "handrail.Agent" in used
    assert used <= {f"handrail.{name}" for name in handrail.__all__}
