"""Which few calls are worth putting to the model at this point of a turn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from handrail.graph.model.exchange import Request
from handrail.runtime.local_model.conversation import Conversation, Step
from handrail.runtime.local_model.mentions import Shape
from handrail.runtime.local_model.options import AND, Option, Options
from handrail.runtime.local_model.toolbox import NO_TOOL, Question, Toolbox
from handrail.runtime.local_model.words import asks_for_change
from handrail.tools.definition import Tool
from handrail.tools.general import LEDGER_TOOLS, hand_over
from handrail.tools.ranking import Embedder
from handrail.tools.routing import more_tools

_MOST_CALLS = 3  # in one turn
_MOST_OPTIONS = 8
# A tool's likeness to the question: under the first it is not called, and under the second its
# result comes with a warning. From the third, no other tool needs to be considered.
_PLAUSIBLE, _SURE, _OBVIOUS = 0.2, 0.3, 0.7
_CLOSE_TO_BEST = 0.65
_MAY_ASK_A_RULE = 0.4  # under this, a question that names nothing also goes to a search tool
# "And last month?", "那李四呢": the question before says what is wanted.
_CONTINUES = re.compile(
    r"^(?:and |what about |how about |same for |那(?!就))|^[^多怎什]{1,16}呢\W?$", re.I
)
_SUBJECTS, _NAMED = {"<speaker>", "<person>"}, {"<code>", "<person>", "<period>"}


@dataclass
class Shortlist:
    toolbox: Toolbox
    question: Question
    findings: Sequence[Step]
    """The steps to show the user: all but those that only led to the next."""
    options: Sequence[Option] = ()
    """The likeliest first. With none, it is time to answer."""
    needed: Sequence[Option] = ()
    """Reads to make whatever the model thinks. It is asked only for their open arguments."""
    must_call: bool = False
    unsure: bool = False
    withheld: Tool | None = None
    """The write that the question resembles, if it didn't ask outright or single out a record."""


def shortlist(request: Request, conversation: Conversation, embedder: Embedder | None) -> Shortlist:
    own = [tool for tool in request.tools if tool.name not in (more_tools.name, *LEDGER_TOOLS)]
    toolbox = Toolbox(own, conversation.today)
    steps = [step for step in conversation.turn.steps if step.tool != more_tools.name]
    question, unfinished = _in_context(toolbox, conversation), not steps
    scores = toolbox.scores(question, embedder)
    ranked = sorted(toolbox.tools, key=lambda tool: -scores[tool.name])
    for step in steps:
        rest = _what_remains(toolbox, question, step)
        question, unfinished = rest or question, rest is not None
    listed = Shortlist(toolbox, question, steps)
    has_more = any(tool.name == more_tools.name for tool in request.tools)
    narrowed = has_more and not conversation.turn.steps
    is_small_talk = scores[NO_TOOL] == max(scores.values())
    if request.output_schema:
        _gather(listed, Options(toolbox, conversation, question, steps), ranked)
    elif not (question.text and ranked) or (is_small_talk and ranked[0].examples and not steps):
        return listed
    elif narrowed and max(scores.values()) < _OBVIOUS:
        listed.needed = [Option(more_tools, [], {"need": question.text})]
    else:
        look_ups = [step for step in steps if _looked_up(toolbox, step)]
        builder = Options(toolbox, conversation, question, look_ups)
        _pursue(listed, builder, {tool: scores[tool.name] for tool in ranked}, unfinished)
    if len(steps) >= _MOST_CALLS:
        listed.options = listed.needed = ()
    return listed


def _gather(listed: Shortlist, builder: Options, ranked: Sequence[Tool]) -> None:
    """List the calls for a structured answer: any tool may hold evidence, and one must run."""
    called = {step.tool for step in listed.findings}
    listed.options = [o for t in ranked if t.name not in called and (o := builder.for_tool(t))]
    listed.must_call = not called
    reads = [o for o in listed.options if o.settled and not (o.open or o.tool.is_write)]
    listed.needed = reads if not called and 1 < len(reads) <= _MOST_CALLS else ()


def _pursue(listed: Shortlist, builder: Options, scores: dict[Tool, float], go_on: bool) -> None:
    """List the calls for an answer to a person: those about as likely as the likeliest."""
    options, best, listed.withheld = _rank(builder, scores)
    called = {step.tool for step in listed.findings}
    if go_on and builder.sources and builder.sources[-1].tool == next(iter(scores)).name:
        return  # the look-up was all that was asked for
    found = [s for s in listed.findings if s not in builder.sources]
    found = listed.findings = found[:1] + [s for s in found[1:] if not _found_nothing(builder, s)]
    differ = any(s.tool != found[0].tool and s.data != found[0].data for s in found)
    made = [option for option in options if option.tool.name in called]
    guessed = any("enum" in o.tool.properties[name] for o in made for name in o.open)
    listed.unsure = best < _SURE or differ or guessed
    if go_on:
        listed.options = [o for o in options if all(s.tool != o.tool.name for s in builder.sources)]
    else:  # the model may have passed over the likeliest read, which is then made as well
        again = options[:1]
        if best < _MAY_ASK_A_RULE and not builder.question.terms & _NAMED and not listed.withheld:
            again += [o for t in scores if (o := builder.for_tool(t)) and builder.is_search(o)]
        listed.options = [o for o in again if o.tool.name not in called and _reads(o.tool)][:1]
    if listed.options and _reads(likeliest := listed.options[0].tool) and likeliest.examples:
        listed.must_call = best >= _PLAUSIBLE
        listed.needed = listed.options if listed.must_call and len(listed.options) == 1 else ()


def _in_context(toolbox: Toolbox, conversation: Conversation) -> Question:
    """The turn's question, joined to the earlier ones if it only continues them."""
    question = toolbox.read(conversation.turn.question)
    for turn in conversation.earlier[:3]:
        only_a_value = question.terms and all(term.startswith("<") for term in question.terms)
        if not (only_a_value or _CONTINUES.search(question.text)):
            break
        before = toolbox.read(turn.question)
        has_subject = bool(question.terms & _SUBJECTS)
        # What is asked now replaces what was asked then; earlier ids come from earlier calls.
        question = replace(
            question,
            text=f"{before.text} {question.text}",
            period=question.period or before.period,
            about_speaker=question.about_speaker if has_subject else before.about_speaker,
            refers_back=question.refers_back or "<person>" in before.terms,
            terms=question.terms | (before.terms - _SUBJECTS if has_subject else before.terms),
        )
    return question


def _what_remains(toolbox: Toolbox, question: Question, step: Step) -> Question | None:
    """The question that a step leaves open, if any. Asked to decide, a small model never stops."""
    if step.failed:
        return None
    if found := _looked_up(toolbox, step):
        name, identifier = found
        mentions = {**question.mentions, Shape.NAME: [], Shape.HANDLE: [identifier]}
        return replace(question, text=question.text.replace(name, identifier), mentions=mentions)
    for value in step.arguments.values():
        for shape in (Shape.CODE, Shape.HANDLE):
            if value not in question.mentions[shape]:
                continue
            others = [other for other in question.mentions[shape] if other != value]
            this, those = re.escape(value), "|".join(map(re.escape, others))
            listed = re.compile(rf"{this}{AND}(?={those})|{AND}{this}")
            if others and listed.search(question.text):
                text = listed.sub("", question.text, count=1)
                return replace(question, text=text, mentions={**question.mentions, shape: others})
    return None


def _looked_up(toolbox: Toolbox, step: Step) -> tuple[str, str] | None:
    """The name that the step was given and the one id that it found. Namesakes go to the user."""
    name, found = toolbox.people_found(step)
    return (name, found[0]) if len(found) == 1 else None


def _rank(builder: Options, scores: dict[Tool, float]) -> tuple[list[Option], float, Tool | None]:
    """The calls that can be made, the score of the best, and the write that was withheld."""
    found: dict[str, Option] = {}
    question, first, best = builder.question, next(iter(scores)), 0.0
    for tool, score in scores.items():
        option = builder.for_tool(tool)
        last_resort = not found and option and builder.is_search(option)
        if not tool.examples and tool.group == first.group:  # likeness can't rule this one out
            score = max(score, best, _SURE)
        elif score < max(0 if last_resort else _PLAUSIBLE, _CLOSE_TO_BEST * best):
            continue
        elif not _reads(tool) and (found or (tool.is_write and score < _SURE)):
            continue  # in doubt, only look
        elif _reads(tool) and not found and score < _OBVIOUS and asks_for_change(question.text):
            best = best or score
            continue  # a read is no answer to a request for a change
        ways = [way for way in scores if way.name in tool.helpers]
        if tool.is_write and not (option and _is_asked_for(option, builder, scores)):
            if not found and (option or not question.mentions[Shape.NAME]):
                # A read that takes the same ids shows the record; without an id, a list does.
                alike = [t for t in scores if t.identifiers and t.identifiers == tool.identifiers]
                ways = alike + ways if "<code>" in question.terms else ways + alike
                return builder.first_read(ways), score, tool
            option = None
        for each in [option] if option else builder.first_read(ways):
            found.setdefault(each.tool.name, each)
            best = best or score
    return _on_topic(question, list(found.values())[:_MOST_OPTIONS]), best, None


def _is_asked_for(option: Option, builder: Options, scores: dict[Tool, float]) -> bool:
    write, text = option.tool, builder.question.text.lower()
    by_name = asks_for_change(text) and any(word in text for word in write.keywords)
    rivals = [s for tool, s in scores.items() if tool.name not in [write.name, *write.helpers]]
    is_clear = scores[write] >= min(_OBVIOUS, max(rivals, default=0) / _CLOSE_TO_BEST)
    return (is_clear or by_name or not write.examples) and builder.wants(option)


def _found_nothing(builder: Options, step: Step) -> bool:
    is_search = builder.question.text in step.arguments.values()
    return is_search and isinstance(step.data, dict) and not any(step.data.values())


def _reads(tool: Tool) -> bool:
    return not tool.is_write and tool.name != hand_over.name


def _on_topic(question: Question, options: list[Option]) -> list[Option]:
    """Drop the calls that ignore the person, id or period that the likeliest call uses."""
    stated = question.mentioned + ([str(question.period.first)] if question.period else [])

    def heeds(option: Option) -> bool:
        choices = [value for schema in option.open.values() for value in schema.get("enum", ())]
        return any(value in stated for value in [*option.settled.values(), *choices])

    if options and heeds(options[0]):
        return [o for o in options if heeds(o) or not o.tool.examples]
    return options
