import email
import operator
from importlib import import_module

import pytest

from handrail import Agent, SetupError
from handrail.runtime.extension import resolved
from handrail.runtime.loading import load_agent, spec_of
from handrail.runtime.served import extension_of
from handrail.runtime.workspace import Workspace
from support import shop


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in files.items():
        (folder / f"{name}.py").write_text(source)


def agent_file(imports):
    return f"from handrail import Agent\n{imports}\nagent = Agent(name=NAME, tools=[])"


@pytest.mark.parametrize(
    "paths", [["tools"], ["tools/__init__", "tools/names"], ["parts/deep/names"]], ids=str
)
def test_two_projects_each_get_the_modules_beside_them(tmp_path, paths):
    imports = f"from {paths[-1].replace('/', '.')} import NAME"
    for name in ("north", "south"):
        write(tmp_path / name, graph=agent_file(imports), email="raise ImportError")
        for path in (tmp_path / name / path for path in paths):
            write(path.parent, **{path.name: f"NAME = {name!r}"})
    loaded = [load_agent(f"{tmp_path / name}/graph.py:agent") for name in ("north", "south")]
    assert [agent.name for agent in loaded] == ["north", "south"]
    assert import_module("email") is email


@pytest.mark.parametrize(
    ("module", "imports"),
    [
        ("rates", "from rates import NAME"),
        ("fees/names", "from fees.names import NAME"),
        ("taxes/names", "from taxes import look_up; NAME = look_up()"),
    ],
)
def test_an_import_inside_a_function_gets_the_module_beside_it(tmp_path, module, imports):
    look_up = "def look_up():\n    from .names import NAME\n    return NAME"
    extension = f"Extension(model=name, check='{module.replace('/', '.')}:NAME')"
    for name in ("north", "south"):
        source = f"from handrail import Agent, Extension\ndef name():\n    {imports}; return NAME"
        source += f"\nagent = Agent(name={name!r}, tools=[], extension={extension})"
        write(tmp_path / name, graph=source)
        write(tmp_path / name / "taxes", __init__=look_up)
        write((path := tmp_path / name / module).parent, **{path.name: f"NAME = [{name!r}]"})
    agents = [load_agent(f"{tmp_path / name}/graph.py:agent") for name in ("north", "south")]

    first, again = ([agent.extension.model() for agent in agents] for _ in range(2))

    assert first == [["north"], ["south"]]
    assert all(map(operator.is_, first, again)), "a module ran twice"
    assert [resolved(extension_of(agent).check) for agent in agents] == first


def test_a_file_in_a_package_may_import_relatively(tmp_path):
    write(tmp_path / "src/acme_app", __init__="", names="NAME = 'acme'")
    write(tmp_path / "src/acme_app/bot", __init__="", main=agent_file("from ..names import NAME"))
    assert load_agent(f"{tmp_path}/src/acme_app/bot/main.py:agent").name == "acme"


def test_a_package_named_like_an_installed_one_is_refused(tmp_path):
    write(tmp_path / "json", __init__="", decoder=agent_file("NAME = 'mine'"))
    with pytest.raises(SetupError, match=r"json\.decoder is already"):
        load_agent(f"{tmp_path}/json/decoder.py:agent")


@pytest.mark.parametrize(
    ("source", "spec", "refusal"),
    [
        ("", "other.py:agent", "There is no file"),
        ("\n1 / 0", "mine.py:agent", "mine.py, line 2: ZeroDivisionError"),
        ("def (", "mine.py:agent", "SyntaxError"),
        (agent_file("NAME = 'a'"), "mine.py:bot", "no Agent named 'bot'. It has: agent."),
        (agent_file("NAME = 'desk'"), "mine.py:agent", "desk is a shipped agent's name"),
        ("", "mine", "There is no agent 'mine'"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_in_a_line(command, tmp_path, source, spec, refusal):
    write(tmp_path, mine=source)
    assert refusal in command.refusal("tools", "--agent", spec)


def test_an_agent_is_found_in_the_file_that_made_it_through_any_function(tmp_path):
    factory = "from handrail import Agent\ndef make(): return Agent(name='made', tools=[])"
    files = {"makes": factory, "holds": "import makes\nbot = makes.make()"}
    write(tmp_path, **files, imports="from holds import bot as agent")
    assert spec_of(load_agent(f"{tmp_path}/imports.py:agent")) == f"{tmp_path}/holds.py:bot"


async def test_an_agent_run_from_python_is_found_again_by_its_name(open_office):
    await open_office(shop.shop)
    with Workspace.open() as workspace:
        assert workspace.agents.spec(workspace.agents.get("shop")) == shop.SPEC
    assert spec_of(Agent(name="made_in_a_function", tools=[])) is None
