"""Showing text so that it reads as it is sent. The console has the same rule in `lib/visible.js`.

A character that can't be seen, or that reorders its neighbours, is written as its code: ⟨U+202E⟩.
"""

import json
import re

# Controls, thin spaces, private use, and what Unicode calls "default ignorable".
_HIDDEN = (
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u2000-\u200f\u2028-\u202e\u205f-\u206f\u2800\u3164\ud800-\uf8ff\ufe00-\ufe0f\ufeff\uffa0"
    r"\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U0010ffff]"
)
_EMOJI = r"[©®\u203c\u2049\u2122\u2139\u2194-\u27bf\u2934-\u2b55\u3297\u3299\U0001f000-\U0001faff]"
_JOINING_LETTER = r"[\u0620-\u065f\u066e-\u06d3\u0900-\u0dff]"  # Arabic, and India's scripts
_FLAGS = ("".join(chr(0xE0000 + ord(c)) for c in f"gb{of}\x7f") for of in ("eng", "sct", "wls"))
# Where spelling needs such a character, it stays.
_SPELLING = (
    r"\r(?=\n)",
    rf"(?<={_EMOJI})(?:\ufe0f?\u200d(?={_EMOJI})|[\ufe0e\ufe0f])",
    r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
    rf"(?<=\U0001f3f4)(?:{'|'.join(_FLAGS)})",
    rf"(?<={_JOINING_LETTER})[\u200c\u200d]",
    r"(?<=[\u3400-\u9fff])[\U000e0100-\U000e011f]",
)
_RULE = re.compile(f"(?={_HIDDEN})(?:{'|'.join(_SPELLING)}|({_HIDDEN}))")


def visible(text: str) -> str:
    if _is_plain(text):
        return text
    return _RULE.sub(lambda found: f"⟨U+{ord(found[1]):04X}⟩" if found[1] else found[0], text)


def visible_line(text: str) -> str:
    """Visible text on one line, so that no part of it can pass for a line of Handrail's."""
    return re.sub(r"\r?\n", "↵", visible(text))


def visible_json(text: str) -> str:
    """The same JSON value, with escapes for the hidden characters."""
    if _is_plain(text):
        return text
    return _RULE.sub(lambda found: json.dumps(found[1])[1:-1] if found[1] else found[0], text)


def _is_plain(text: str) -> bool:
    """Most text is, and this is far quicker than the rule."""
    return text.isascii() and text.isprintable()
