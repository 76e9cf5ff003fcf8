"""Which few calls are worth putting to the model at this point of a turn."""

import re
from dataclasses import replace

from handrail.local_model.conversation import Conversation, Step
from handrail.local_model.mentions import Shape
from handrail.local_model.options import Option, Options
from handrail.local_model.toolbox import Example, Question, Toolbox
from handrail.tools.definition import Tool

MOST_CALLS = 3  # in one turn
_SHORTLIST = 3
_CLOSE_TO_BEST = 0.5
# "And last month?", "那李四呢": the question before says what is wanted.
_CONTINUES = re.compile(
    r"^(?:and |what about |how about |same for |那)|^[^多怎什]{1,16}呢\W?$", re.I
)
_SUBJECTS = {"<speaker>", "<person>"}
_AND = r"(?:,? and |, ?| ?[和与跟及、，] ?)"


def shortlist(
    toolbox: Toolbox, conversation: Conversation, *, gathering: bool
) -> tuple[Question, list[Option]]:
    """The question as it now stands and its options, the likeliest first; none, to answer.

    When `gathering` evidence for a structured answer, every tool not yet called stays on offer.
    """
    steps = conversation.turn.steps
    question = _in_context(toolbox, conversation)
    if len(steps) >= MOST_CALLS:
        return question, []
    unfinished = gathering or not steps
    for step in steps:
        rest = _what_remains(toolbox, question, step)
        question, unfinished = rest or question, gathering or rest is not None
    if not unfinished:
        return question, []
    spent = {step.tool for step in steps if gathering or _looked_up(toolbox, step)}
    return question, _rank(Options(toolbox, conversation, question), spent, gathering)


def _in_context(toolbox: Toolbox, conversation: Conversation) -> Question:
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
            listed = re.compile(rf"{this}{_AND}(?={those})|{_AND}{this}")
            if others and listed.search(question.text):
                text = listed.sub("", question.text, count=1)
                return replace(question, text=text, mentions={**question.mentions, shape: others})
    return None


def _looked_up(toolbox: Toolbox, step: Step) -> tuple[str, str] | None:
    """The name that the step was given and the one id that it found. Namesakes go to the user."""
    names = [
        step.arguments[parameter]
        for tool in toolbox.tools
        if tool.name == step.tool
        for parameter in step.arguments
        if toolbox.shapes(tool, parameter) == {Shape.NAME}
    ]
    parameters = {parameter for tool in toolbox.tools for parameter in tool.identifiers}
    found = [value for parameter in parameters for value in step.values(parameter)]
    return (str(names[0]), found[0]) if names and len(found) == 1 else None


def _rank(options: Options, spent: set[str], gathering: bool) -> list[Option]:
    toolbox, question = options.toolbox, options.question
    scores = toolbox.scores(question)
    ranked = sorted(toolbox.tools, key=lambda tool: -scores[tool.name])
    if not gathering and ranked[0].name in spent:  # the look-up was all that was asked for
        return []
    by_name = {tool.name: tool for tool in toolbox.tools}
    found: dict[str, Option] = {}
    for tool in ranked:
        # Without examples, words can't show that a tool is the wrong one.
        close = scores[tool.name] >= _CLOSE_TO_BEST * scores[ranked[0].name]
        if not (gathering or not tool.examples or (close and len(found) < _SHORTLIST)):
            continue
        if not tool.examples and tool not in toolbox.group_of(ranked[0]) and not close:
            continue
        ways = [tool, *(by_name[name] for name in tool.helpers if name in by_name)]
        possible = (options.for_tool(way) for way in ways if way.name not in spent)
        if option := next(filter(None, possible), None):
            if option.tool is not tool:
                option.examples = _on_the_way(toolbox, question, tool, option)
            found.setdefault(option.tool.name, option)
    return _on_topic(question, _in_period(question, list(found.values())))


def _on_the_way(toolbox: Toolbox, question: Question, goal: Tool, helper: Option) -> list[Example]:
    """A small model can't plan, so it is shown the goal's question answered by the helper."""
    borrowed = [
        Example(example.question, dict.fromkeys(helper.required, people[0]))
        for example in toolbox.nearest(question, goal)
        if (people := example.question.mentions[Shape.HANDLE])
    ]
    return [*borrowed[:1], *helper.examples]


def _in_period(question: Question, options: list[Option]) -> list[Option]:
    """Asked about last week, the model must not be able to pick a call that ignores it."""
    period = question.period
    dated = [o for o in options if period and str(period.first) in o.settled.values()]
    return dated if dated and dated[0] is options[0] else options


def _on_topic(question: Question, options: list[Option]) -> list[Option]:
    """Asked about lisi, the model must not be able to fetch the caller's own figures."""
    mentioned = [value for values in question.mentions.values() for value in values]

    def uses_a_mention(option: Option) -> bool:
        choices = [value for schema in option.open.values() for value in schema.get("enum", ())]
        return any(value in mentioned for value in [*option.settled.values(), *choices])

    if options and uses_a_mention(options[0]):
        return [o for o in options if uses_a_mention(o) or not o.tool.examples]
    return options
