"""Load the shipped rules, then the user's word lists, allow lists and rule files over them."""

import math
import re
from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from handrail import SetupError
from handrail.agents.moderation.reasons import Reason
from handrail.agents.moderation.screen.judgement import HIGH_FROM, Scene
from handrail.agents.moderation.screen.wordlists import files_in, read_text, read_words
from handrail.extending import describe_faults

MAX_SPELLINGS = 50_000  # of one phrase, once its sets are multiplied out

_SHIPPED = Path(__file__).parent / "rules"
_RULE_SUFFIXES = (".yaml", ".yml")
_LIST_SUFFIXES = (".txt", ".csv", ".tsv", "")
_NOT_A_RULE_FILE = "expected the keys rules, sets or allow"
_SET_NAME = re.compile(r"(?<!\\[pPx])\{([a-z][a-z_]*)\}")

Weight = Annotated[int, Field(ge=0, le=100)]


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str
    category: str
    reason: str
    reason_zh: str = ""
    weight: Weight
    scenes: dict[Scene, Weight] = {}
    advisory: bool = False
    words: list[str] = []
    patterns: list[str] = []
    allow: list[str] = []

    def weight_in(self, scene: Scene) -> int:
        return self.scenes.get(scene, self.weight) if self.weight else 0


class _RuleFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sets: dict[str, list[str]] = {}
    rules: list[dict[str, Any]] = []
    allow: list[str] = []


class Rulebook(NamedTuple):
    """Rules with their sets multiplied out, and the phrases that are allowed under every rule."""

    rules: list[Rule]
    allow: list[str]


def files_of(folder: Path) -> tuple[list[Path], ...]:
    """The shipped rule files, and the folder's allow lists, rule files and word lists."""
    if folder.is_file():
        raise SetupError(f"{folder} is a file; the moderation rules need a folder.")
    kinds = {"allow": _LIST_SUFFIXES, "rules": _RULE_SUFFIXES, "words": _LIST_SUFFIXES}
    own = (files_in(folder / name, suffixes) for name, suffixes in kinds.items())
    return files_in(_SHIPPED, _RULE_SUFFIXES), *own


def load_rulebook(folder: Path) -> Rulebook:
    shipped, allow_lists, own, word_lists = files_of(folder)
    files = {path: _read_rule_file(path) for path in shipped + own}
    sets: dict[str, list[str]] = {}
    for file in files.values():
        for name, members in file.sets.items():
            sets.setdefault(name, []).extend(members)

    rules = _word_list_rules(word_lists)
    allow = [word for path in allow_lists for word in read_words(path)]
    for path, file in files.items():
        allow += _spell_out(file.allow, sets, str(path))
        for fields in file.rules:
            where = f"{path}, rule {fields.get('id', 'without an id')}"
            rule = _build_rule(fields, rules.get(str(fields.get("id"))), sets, where)
            rules[rule.id] = rule
    return Rulebook(list(rules.values()), allow)


def _word_list_rules(paths: list[Path]) -> dict[str, Rule]:
    lists: dict[str, list[str]] = {}
    for path in paths:
        lists.setdefault(path.stem, []).extend(read_words(path))
    return {
        f"words.{name}": Rule(
            id=f"words.{name}",
            category="sensitive_word",
            reason=Reason.WORD_LIST(name=name),
            reason_zh=Reason.WORD_LIST.chinese.format(name=name),
            weight=HIGH_FROM,
            words=words,
        )
        for name, words in lists.items()
    }


def _read_rule_file(path: Path) -> _RuleFile:
    try:
        # BaseLoader leaves every value a string, so that the words no and 0123 stay as typed.
        return _RuleFile.model_validate(yaml.load(read_text(path), yaml.BaseLoader) or {})
    except yaml.YAMLError as error:
        raise SetupError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    except RecursionError:
        raise SetupError(f"{path} is nested too deeply to be a rule file.") from None
    except ValidationError as error:
        fault = describe_faults(error) if error.errors()[0]["loc"] else _NOT_A_RULE_FILE
        raise SetupError(f"{path}: {fault}.") from error


def _build_rule(
    fields: dict[str, Any], earlier: Rule | None, sets: dict[str, list[str]], where: str
) -> Rule:
    """A known id changes only the fields that it gives."""
    outdated = {"reason_zh": ""} if "reason" in fields else {}
    try:
        rule = Rule.model_validate({**dict(earlier or {}), **outdated, **fields})
    except ValidationError as error:
        raise SetupError(f"{where}: {describe_faults(error)}.") from error
    if not rule.words and not rule.patterns:
        raise SetupError(f"{where}: give it words or patterns.")
    expanded: dict[str, list[str]] = {
        name: _spell_out(getattr(rule, name), sets, where)
        for name in ("words", "allow")
        if name in fields
    }
    if "patterns" in fields:
        expanded["patterns"] = [_fill_pattern(pattern, sets, where) for pattern in rule.patterns]
    return rule.model_copy(update=expanded)


def _spell_out(phrases: list[str], sets: dict[str, list[str]], where: str) -> list[str]:
    spellings: list[str] = []
    for phrase in phrases:
        parts = enumerate(_SET_NAME.split(phrase))
        choices = [_members(part, sets, where) if i % 2 else [part] for i, part in parts]
        if math.prod(map(len, choices)) > MAX_SPELLINGS:
            raise SetupError(f"{where}: {phrase!r} has over {MAX_SPELLINGS:,} spellings.")
        spellings += map("".join, product(*choices))
    return spellings


def _fill_pattern(pattern: str, sets: dict[str, list[str]], where: str) -> str:
    def alternatives(name: re.Match[str]) -> str:
        members = sorted(_members(name[1], sets, where), key=len, reverse=True)
        return f"(?:{'|'.join(map(re.escape, members))})"

    return _SET_NAME.sub(alternatives, pattern)


def _members(name: str, sets: dict[str, list[str]], where: str) -> list[str]:
    if not sets.get(name):
        raise SetupError(f"{where}: there is no set named {name!r}.")
    return sets[name]
