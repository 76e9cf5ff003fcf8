"""The sentences that code writes: to people in their language, and to the model in English."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

LANGUAGES = ("en", "zh")

_SENTENCES: dict[str, dict[str, str]] = {
    name: yaml.load(
        (files("handrail.prompts") / "sentences" / f"{name}.yaml").read_bytes(),
        getattr(yaml, "CSafeLoader", yaml.SafeLoader),
    )
    for name in (*LANGUAGES, "model")
}
_HAN = re.compile(r"[\u4e00-\u9fff]")
_WORD = re.compile(r"(?<![A-Za-z0-9_])[A-Za-z']+(?![A-Za-z0-9_])")


def say(language: str, key: str, /, **values: object) -> str:
    return _SENTENCES[language][key].format(**values)


def tell_model(key: str, /, **values: object) -> str:
    return say("model", key, **values)


def translated(text: str, language: str) -> str:
    """A stored reason or notice in this language, if code wrote it. Other text stays as it is."""
    for pattern, key in _stored_sentences():
        if found := pattern.fullmatch(text):
            return say(language, key, **found.groupdict())
    return text


@cache
def _stored_sentences() -> list[tuple[re.Pattern[str], str]]:
    """A pattern for each such sentence in each language, with a group for each of its values."""
    return [
        (re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+)", re.escape(sentence))), key)
        for language in LANGUAGES
        for key, sentence in _SENTENCES[language].items()
        if key.startswith(("why.", "notice.", "task."))
    ]


def faults_in(language: str, errors: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's errors as sentences, without the rejected values."""
    sentences = []
    for error in errors[:10]:
        kind = re.sub("^string_(?=too)|_(parsing|type|from_float)$", "", error["type"])
        key = f"invalid.{kind}" if f"invalid.{kind}" in _SENTENCES[language] else "invalid.other"
        field = ".".join(map(str, error["loc"]))[:100]
        why = error["msg"].removeprefix("Value error, ").rstrip(".")
        sentences.append(say(language, key, **{**error.get("ctx", {}), "field": field, "why": why}))
    return " ".join(sentences)


def excerpt(text: str, max_chars: int, language: str) -> str:
    """The text, or its start with a note that says how much is shown."""
    if len(text) <= max_chars:
        return text
    return say(language, "excerpt", start=text[:max_chars], shown=max_chars, total=len(text))


def language_of(text: str, otherwise: str = "en") -> str:
    """Chinese or English. A Chinese name doesn't change it, nor does a bare id or an "ok"."""
    han, words = len(_HAN.findall(text)), len(_WORD.findall(text))
    if han > words + 1 or (han and not words):
        return "zh"
    if han:
        return "en" if words > 1 else "zh"
    return "en" if words > 1 else otherwise
