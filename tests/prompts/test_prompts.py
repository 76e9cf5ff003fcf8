from datetime import date
from importlib.resources import files
from string import Formatter

import pytest
import yaml

from handrail import Agent, Prompt, SetupError
from handrail.agents.desk.agent import desk
from handrail.graph.limits import Stop
from handrail.prompts import PromptError, language_of


def sentences(language):
    return yaml.safe_load((files("handrail.prompts") / f"sentences/{language}.yaml").read_bytes())


def test_both_languages_have_every_sentence_with_the_same_blanks():
    def blanks(language):
        return {
            key: {name for _, name, _, _ in Formatter().parse(text) if name}
            for key, text in sentences(language).items()
        }

    assert blanks("en") == blanks("zh")


def test_every_way_to_stop_has_its_sentence():
    no_failure = {Stop.ANSWERED, Stop.AWAITING_APPROVAL, Stop.AWAITING_SYSTEM}
    wanted = {f"stop.{stop}" for stop in set(Stop) - no_failure}
    assert wanted <= sentences("en").keys()


def test_what_varies_comes_last_so_that_a_provider_can_cache_the_rest():
    one = desk.system_prompt("en", "zhangsan", date(2026, 3, 1))
    other = desk.system_prompt("en", "lisi", date(2027, 1, 9))
    assert "2026-03-01" in one and "2026-02-01 ~ 2026-02-28" in one
    assert one.partition("zhangsan")[0] == other.partition("lisi")[0]
    assert len(one.partition("zhangsan")[0]) > 0.75 * len(one)


@pytest.mark.parametrize(
    ("role", "fault"),
    [("Serve {{ shop }}.", "'shop' is undefined"), ("规则" * 400, "budget is 800")],
)
def test_a_prompt_that_cannot_be_rendered_is_refused_at_start_up(role, fault):
    with pytest.raises(SetupError, match=fault):
        Agent(name="shop", tools=[], prompt=role)


@pytest.mark.parametrize(
    ("text", "fault"),
    [("en: {role: Hi}", "needs a `changes`"), ("changes: x\nen: {rolle: Hi}", "the blocks are")],
)
def test_a_faulty_file_is_named(tmp_path, text, fault):
    (tmp_path / "2.yaml").write_text(text)
    with pytest.raises(PromptError, match=fault):
        Prompt.load(tmp_path / "2.yaml")


def test_an_edit_changes_the_version_even_if_the_name_stays():
    assert Prompt.for_role("Be brief.").version != Prompt.for_role("Be kind.").version


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("How much has 张三 spent this year?", "en"),
        ("帮我 cancel 一下 SO20260927001", "zh"),
        ("SO20260927001", "as before"),
        ("ok", "as before"),
    ],
)
def test_the_language_follows_the_user(text, language):
    assert language_of(text, "as before") == language
