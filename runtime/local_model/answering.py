"""The last step. Code shows the results, as nothing could check a small model's account of them."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from handrail.graph.model.exchange import Request
from handrail.prompts import say
from handrail.prompts.wording import language_of
from handrail.runtime.local_model.conversation import Conversation, Step
from handrail.runtime.local_model.prompt import prompt
from handrail.runtime.local_model.shortlist import Shortlist
from handrail.runtime.local_model.wording import Wording
from handrail.runtime.local_model.words import SUPERLATIVES, asks_for_change
from handrail.tools.declarations import note_on_units

_LONGEST_FACTS = 1500
_FORMS = {"amount": re.compile(r"-?\d+\.\d+"), "date": re.compile(r"\d{4}-\d\d-\d\d.*")}
# A message ends in orders for a larger model, which are not for the user.
_ORDERS = re.compile(r"(?<![^.。 ])(?:Tell|Ask|Say|Give|Use|Call|Correct|Send|Don't|Answer|Try) ")


def present(conversation: Conversation, listed: Shortlist) -> str:
    """What was found, between a warning if the choice was unclear and what was left undone."""
    turn = conversation.turn
    language = language_of(listed.question.text or conversation.instructions)
    label = Wording(language).label
    writes = {tool.name for tool in listed.toolbox.tools if tool.is_write}
    tried_a_write = any(step.tool in writes for step in turn.steps)
    shown = [step for step in listed.findings if step.failed or step.tool not in writes]
    findings = ("\n".join(filter(None, _finding(s, listed, language))) for s in shown)
    parts = list(dict.fromkeys(findings))
    if shown and listed.unsure:
        parts.insert(0, say(language, "local.unsure"))
    if (write := listed.withheld) and not tried_a_write:
        needs = write.requires or ", ".join(write.parameters.get("required", ()))
        parts.append(say(language, "local.withheld", write=label(write.name), requires=needs))
    elif asks_for_change(turn.question) and not tried_a_write:
        parts.insert(0, say(language, "local.cannot_change"))
    elif any(len(listed.toolbox.people_found(step)[1]) > 1 for step in shown):
        parts.append(say(language, "local.which"))
    if turn.question and not listed.findings:
        topics = dict.fromkeys(label(tool.group or tool.name) for tool in listed.toolbox.tools)
        parts.append(say(language, "local.topics", topics=", ".join(list(topics)[:12])))
    if not all(step.failed for step in shown):
        parts.append(say(language, "local.by_code"))
    return "\n\n".join(parts) or say(language, "local.anything_else")


def own_words_prompt(conversation: Conversation, schema: Mapping[str, Any] | None) -> Request:
    """The prompt for a structured answer, or for an agent without tools, with its instructions."""
    turn = conversation.turn
    facts = [f"{json.dumps(step.data, ensure_ascii=False)} {_note(step)}" for step in turn.steps]
    lines = [turn.question, *(fact[: _LONGEST_FACTS // len(facts)] for fact in facts)]
    lines += turn.remarks[-2:]
    if schema:
        lines.append(f"Reply in JSON, with the fields {', '.join(schema.get('properties', ()))}.")
    return prompt(conversation.instructions, "\n".join(lines), schema)


def _finding(step: Step, listed: Shortlist, language: str) -> Iterator[str]:
    question, tool = listed.question, listed.toolbox.by_name.get(step.tool)
    if step.failed:
        yield say(language, "local.failed", why=_note(step))
        return
    data = step.data if isinstance(step.data, dict) else {"result": step.data}
    wording = Wording(language, tool.declared(step.data) if tool else {})
    lists = {name: rows for name, rows in data.items() if isinstance(rows, list)}
    dates = [name for name, value in step.arguments.items() if _FORMS["date"].match(str(value))]
    queries = [name for name, value in step.arguments.items() if value == question.text]
    # Filters are shown, or a part would pass for the whole. The guard refuses an echoed date.
    apart = [*lists, *dates, *queries]
    record = {n: v for n, v in (step.arguments | data).items() if n not in apart}
    yield from [wording.inline(record)] if lists else wording.answer(record, question.text)
    for name, rows in lists.items():
        for kind, row in _extremes(rows, question.text):
            yield say(language, f"local.{kind}", row=wording.inline(row, name))
        yield f"{wording.label(name)}:" + ("" if rows else f" {say(language, 'local.none')}")
        yield from (f"- {wording.inline(row, name)}" for row in rows)
    yield say(language, "local.this_year") * (len(dates) == 2 and not question.period)
    yield say(language, "local.closest") * bool(queries and any(lists.values()))
    yield _note(step).replace(note_on_units(wording.fields), "").strip()  # those are applied


def _extremes(rows: list[Any], question: str) -> Iterator[tuple[str, Any]]:
    """The rows that "cheapest" or "最早" means, by the first field with an amount or a date."""
    if len(rows) < 2 or not all(isinstance(row, dict) for row in rows):
        return
    for kind, words in SUPERLATIVES.items():
        end, form = kind.split("_")
        fields = [n for n in rows[0] if all(_FORMS[form].fullmatch(str(r.get(n))) for r in rows)]
        if fields and re.search(words, question.lower()):
            values = [(float if form == "amount" else str)(row[fields[0]]) for row in rows]
            best = sorted(values)[-1 if end == "most" else 0]
            yield from ((kind, r) for r, value in zip(rows, values, strict=True) if value == best)


def _note(step: Step) -> str:
    return _ORDERS.split(step.message)[0].strip()
