"""Which tools to offer for a question: by role, then page, then keywords, then ranking.

A hit narrows and a miss widens. No model is called, and no permitted tool becomes unreachable.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from handrail.checkpoints.people import Person
from handrail.tools.definition import Tool, tool
from handrail.tools.ranking import Embedder, Ranker, entry_for
from handrail.tools.registry import Registry


@tool(
    use_when="None of your tools fits.",
    not_when="One does.",
    returns="Further tools.",
    requires="Nothing.",
    group="general",
)
def more_tools(need: Annotated[str, "What you need to do."]) -> str:
    return need  # the guardrail answers this call itself, as it changes the turn's offer


@dataclass(frozen=True)
class Router:
    registry: Registry
    pages: Mapping[str, Sequence[str]]
    always: Sequence[str]
    top: int
    embedder: Embedder | None = None
    cache: Path | None = None

    def offer(
        self,
        person: Person,
        question: str,
        page: str | None = None,
        used_before: Sequence[str] = (),
        offered_before: Sequence[str] = (),
    ) -> list[str]:
        """Names, in the registry's order, so that equal offers make a prefix that can be cached."""
        permitted = [t for t in self.registry.permitted(person) if t.name not in self.always]
        on_page = _within(permitted, self.pages.get(page or "", ()))
        hits = self._keyword_hits(on_page, question) or self._keyword_hits(permitted, question)
        topics = {hit.group or hit.name for hit in hits}
        chosen = self._best(_within(permitted, topics) or on_page or permitted, question, hits)
        # "Yes, that one" says nothing of its own, so a miss keeps what the last turn had.
        kept = [*used_before, *(() if hits else self._carried_over(offered_before, question))]
        return self._with_helpers(person, [*chosen, *kept, *self.always])

    def widen(self, person: Person, need: str, offered: Sequence[str]) -> list[str]:
        rest = [tool for tool in self.registry.permitted(person) if tool.name not in offered]
        return self._with_helpers(person, [*offered, *self._best(rest, need)])

    def tools(self, person: Person, offered: Collection[str]) -> list[Tool]:
        """The offer as the model gets it: with a way to ask for the rest, if any are left."""
        permitted = self.registry.permitted(person)
        tools = [tool for tool in permitted if tool.name in offered]
        return tools if len(tools) == len(permitted) else [*tools, more_tools]

    def _best(self, tools: Sequence[Tool], question: str, first: Sequence[Tool] = ()) -> list[str]:
        names = [tool.name for tool in tools]
        if len(names) <= self.top:
            return names
        among = set(names)
        ranked = [name for name, _ in self._ranker.rank(question) if name in among]
        sure = {tool.name for tool in first}
        return sorted(ranked, key=lambda name: name not in sure)[: self.top]

    def _carried_over(self, offered: Sequence[str], question: str) -> Sequence[str]:
        """Capped, or a run of misses would add up to every tool."""
        if len(offered) <= 2 * self.top:
            return offered
        return self._best(_within(self.registry.values(), offered), question)

    def _with_helpers(self, person: Person, names: Iterable[str]) -> list[str]:
        wanted = {name for name in names if name in self.registry}
        while helpers := {h for name in wanted for h in self.registry[name].helpers} - wanted:
            wanted |= helpers
        return [tool.name for tool in self.registry.permitted(person) if tool.name in wanted]

    def _keyword_hits(self, tools: Iterable[Tool], question: str) -> list[Tool]:
        return [t for t in tools if t.keywords and self._keywords[t.name].search(question)]

    @cached_property
    def _keywords(self) -> dict[str, re.Pattern[str]]:
        """A keyword starts a word: "order" is in "orders", and not in "border"."""
        return {
            name: re.compile(
                "|".join("(?<![a-z])" * word.isascii() + re.escape(word) for word in tool.keywords),
                re.IGNORECASE,
            )
            for name, tool in self.registry.items()
        }

    @cached_property
    def _ranker(self) -> Ranker:
        entries = [
            entry_for(
                tool.name, f"{tool.use_when} {tool.returns}", tool.parameters, [*tool.examples]
            )
            for tool in self.registry.values()
        ]
        return Ranker(entries, self.embedder, self.cache)


def _within(tools: Iterable[Tool], names_or_groups: Collection[str]) -> list[Tool]:
    return [tool for tool in tools if tool.name in names_or_groups or tool.group in names_or_groups]
