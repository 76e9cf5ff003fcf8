"""Text that a tool addresses to a person, in one language or several."""

from collections.abc import Mapping

Words = str | Mapping[str, str]
"""A sentence, or one for each language: `{"en": "…", "zh": "…"}`."""


def in_language(words: Words, language: str) -> str:
    if isinstance(words, str):
        return words
    return words.get(language) or words.get("en") or next(iter(words.values()), "")
