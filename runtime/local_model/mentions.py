"""The codes, user ids and names that a question mentions: all that the model may pass as one."""

import re
from collections.abc import Collection, Iterator
from enum import StrEnum

from handrail.runtime.local_model.words import (
    COMMON_WORDS,
    HAN,
    NOBODY,
    SURNAMES,
    is_about_speaker,
    stem,
)


class Shape(StrEnum):
    CODE = "code"  # SO20260927001, 10248
    HANDLE = "handle"  # zhangsan
    NAME = "name"  # 张三, Ada Lovelace


_WORD = re.compile(r"[A-Za-z0-9]+(?:[-_.@][A-Za-z0-9]+)*")
_AMOUNT = re.compile(
    r"[$¥￥€£][\d.,]+|(?<![\w-])[\d.,]+ ?(?:[元块%]|yuan|rmb|cny|dollar)", re.A | re.I
)
_CAPITALISED = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+){0,2}\b", re.ASCII)
# Where a person stands in an English sentence, which tells "lisi" from any other rare word.
_BEFORE_PERSON = re.compile(
    r"\b(?:for|of|does|did|has|is|was|can|by|about|from|and|user|id|employee|colleague):? $", re.I
)
_ENGLISH_ENDING = re.compile(r"\w{3}(?:ed|ly|tions?|ments?|able|ness)$")
_PARTICLES = frozenset("的了吗呢吧啊呀是在有和跟与给还这那都也把被已今去上下本最近从到")


def shape_of(value: str) -> Shape | None:
    if _WORD.fullmatch(value) and re.search(r"\d", value):
        return Shape.CODE
    if _WORD.fullmatch(value) and value.islower():
        return Shape.HANDLE
    if _CAPITALISED.fullmatch(value) or (value[:1] in SURNAMES and 2 <= len(value) <= 4):
        return Shape.NAME
    return None


def find_mentions(text: str, familiar: Collection[str]) -> dict[Shape, list[str]]:
    """`familiar` holds the terms that the tools use, which are nobody's name."""
    people = {
        Shape.HANDLE: list(_handles(text, familiar)),
        Shape.NAME: [*_latin_names(text, familiar), *_chinese_names(text, familiar)],
    }
    if is_about_speaker(text):  # "my claims for taxis": only an owner can be somebody else
        people = {shape: [p for p in found if _owns(p, text)] for shape, found in people.items()}
    codes = [word for word in _WORD.findall(_AMOUNT.sub(" ", text)) if shape_of(word) is Shape.CODE]
    found = {Shape.CODE: codes, **people}
    return {shape: list(dict.fromkeys(values)) for shape, values in found.items()}


def _owns(person: str, text: str) -> bool:
    return any(person + ending in text for ending in ("'s", "’s", "的", " 的"))


def _is_rare(word: str, familiar: Collection[str]) -> bool:
    word = word.lower()
    ordinary = word in COMMON_WORDS or word in NOBODY or _ENGLISH_ENDING.search(word)
    return not ordinary and stem(word) not in familiar


def _handles(text: str, familiar: Collection[str]) -> Iterator[str]:
    for match in _WORD.finditer(text):
        word = match[0]
        if word[0].isalpha() and word.islower() and _is_rare(word, familiar) and _in_place(match):
            yield word


def _latin_names(text: str, familiar: Collection[str]) -> Iterator[str]:
    for match in _CAPITALISED.finditer(text):
        words = match[0].split()
        if text[: match.start()].lower().endswith((" in ", " at ", " near ")):  # a place
            continue
        opens_sentence = text[: match.start()].rstrip()[-1:] in ("", ".", "!", "?")
        # Any first word has a capital, so alone or before two more it is taken for a verb.
        if opens_sentence and len(words) != 2 and not (len(words) == 1 and _in_place(match)):
            words = words[1:]
        if name := " ".join(word for word in words if _is_rare(word, familiar)):
            yield name


def _in_place(word: re.Match[str]) -> bool:
    """Whether the word stands where a person's name would, as after "for" or before "'s"."""
    before, after = word.string[: word.start()], word.string[word.end() :]
    return bool(
        after.startswith(("'s", "’s", " has ", " had ", " spent "))
        or _BEFORE_PERSON.search(before[-12:])
        or HAN.search(before[-2:] + after[:2])
        or not re.search(r"\w", before + after)
    )


def _chinese_names(text: str, familiar: Collection[str]) -> Iterator[str]:
    """A surname and one or two more characters, where they are no part of a familiar word."""

    def free(at: int) -> bool:
        pairs = {pair for pair in (text[at - 1 : at + 1], text[at : at + 2]) if len(pair) == 2}
        in_word = any(pair in familiar or pair in NOBODY for pair in pairs)
        return bool(HAN.match(text, at)) and text[at] not in _PARTICLES and not in_word

    for at, character in enumerate(text):
        if character in SURNAMES and free(at) and free(at + 1):
            yield text[at : at + 2]
            if free(at + 2):
                yield text[at : at + 3]
