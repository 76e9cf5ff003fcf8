"""The last step: the model words an answer, and can spell no figure that it wasn't shown."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from handrail.graph.model.exchange import WireMessage
from handrail.local_model.conversation import Conversation, Step
from handrail.local_model.prompt import Prompt, fitting, shown, system, user
from handrail.local_model.words import is_chinese
from handrail.tools.definition import Tool

_ROWS = 5
_LONGEST_VALUE = 400
_LONGEST_FACTS = 1500
_MOST_FIGURES = 24
_FIGURE = re.compile(r"\d+(?:[-.,:/]\d+)*", re.ASCII)
# A message ends in orders for a larger model. This one would recite them to the user.
_ORDERS = re.compile(r"(?:^|(?<=[.。 ]))(?:Tell|Ask|Say|Give|Use|Call|Correct|Send|Don't) ")
_CURRENCY_SIGNS = "$€£¥￥"

# Facts, then a question and its answer in English and in Chinese. The topic is no product's.
_EXAMPLES = (
    (
        "user_id: ada, limit: 900.00, used: 650.00, remaining: 250.00, currency: CNY",
        ("What's left on my card?", "250.00 CNY remains: 650.00 of 900.00 CNY is used."),
        ("我的卡还剩多少？", "还剩 250.00 元：总额 900.00 元，已用 650.00 元。"),
    ),
    (
        "total_count: 7, tickets:\n- no: T4, status: OPEN\n- no: T9, status: CLOSED",
        ("Show the tickets", "There are 7 tickets, including T4 (OPEN) and T9 (CLOSED)."),
        ("看看工单", "共 7 条，包括 T4（OPEN）、T9（CLOSED）。"),
    ),
    (
        "Not done. Ticket T8 is locked.",
        ("Close T8", "That was not done: ticket T8 is locked."),
        ("关闭T8", "未能办理：T8 已锁定。"),
    ),
)


def answer_prompt(conversation: Conversation, tools: Sequence[Tool]) -> Prompt:
    turn = conversation.turn
    chinese = is_chinese(turn.question)
    if turn.steps:
        prefix, facts = _reporting(chinese), _facts(turn.steps)
        text = _asked(facts, turn.question)
    else:
        prefix, facts, text = _chatting(conversation, tools, chinese), "", turn.question
    options: dict[str, Any] = {"grammar": _grammar(f"{facts} {turn.question}")}
    if turn.remarks:
        options["temperature"] = 0.6  # or it would write the refused answer again
    return Prompt(prefix, [user(text)], options)


def structured_prompt(conversation: Conversation, schema: Mapping[str, Any]) -> Prompt:
    """The agent's own instructions stay: they say what the fields mean."""
    turn = conversation.turn
    lines = [turn.question, _facts(turn.steps), *turn.remarks[-1:]]
    lines.append(f"Reply in JSON, with the fields {', '.join(schema.get('properties', ()))}.")
    text = "\n".join(filter(None, lines))
    return Prompt([system(conversation.instructions)], [user(text)], fitting(schema))


def _reporting(chinese: bool) -> list[WireMessage]:
    language = "Chinese" if chinese else "English"
    prefix = [system(f"Answer in one {language} sentence, from the facts alone. Copy figures.")]
    for facts, in_english, in_chinese in _EXAMPLES:
        question, answer = in_chinese if chinese else in_english
        prefix += shown(_asked(facts, question), answer)
    return prefix


def _chatting(
    conversation: Conversation, tools: Sequence[Tool], chinese: bool
) -> list[WireMessage]:
    if not tools:
        return [system(conversation.instructions)]
    topics = dict.fromkeys((tool.group or tool.name).replace("_", " ") for tool in tools)
    instructions = (
        f"You are an assistant for: {', '.join(list(topics)[:12])}. You have looked nothing up and"
        f" done nothing. Reply in one short {'Chinese' if chinese else 'English'} sentence."
    )
    if chinese:
        examples = [
            ("你好", "您好！请问有什么可以帮您？"),
            ("把那个改一下", "请问是哪一个？请告诉我编号或姓名。"),
        ]
    else:
        examples = [("Hi", "Hello! How can I help?"), ("Change that one", "Which one do you mean?")]
    return [system(instructions), *(m for example in examples for m in shown(*example))]


def _asked(facts: str, question: str) -> str:
    return f"Facts: {facts}\nQuestion: {question}"


def _facts(steps: Sequence[Step]) -> str:
    lines = []
    for step in steps:
        note = _ORDERS.split(step.message)[0].strip()
        verdict = "Not done." if step.failed and not note.startswith("Not done") else ""
        parts = [verdict, _render(step.data), note]
        lines.append(" ".join(filter(None, parts))[: _LONGEST_FACTS // len(steps)])
    return "\n".join(lines)


def _render(value: Any) -> str:
    """Plainer than JSON, and in half the tokens."""
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_render(v)}" for key, v in value.items() if v not in (None, ""))
    if isinstance(value, list):
        rows = [_render(row) for row in value[:_ROWS]] + ["and more"] * (len(value) > _ROWS)
        return "".join(f"\n- {row}" for row in rows) if len(rows) > 1 else "".join(rows) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)[:_LONGEST_VALUE]


def _grammar(sources: str) -> str:
    """One paragraph, in GBNF, whose figures and currency signs all stand in the sources."""
    banned = "".join(sign for sign in _CURRENCY_SIGNS if sign not in sources)
    figures = " | ".join(map(json.dumps, dict.fromkeys(_FIGURE.findall(sources))))
    words = f"words ::= [^0-9{banned}\\n{{}}]+"
    if not figures:
        return f"root ::= words\n{words}"
    sentence = f"(figure? words) (figure words){{0,{_MOST_FIGURES}}} figure?"
    return f"root ::= {sentence}\nfigure ::= {figures}\n{words}"
