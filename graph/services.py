"""What is given to the graph, as against what changes: the agent, its model and its storage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path

from handrail.approvals.policy import Policy
from handrail.checkpoints.errors import SetupError
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Database
from handrail.graph.agent import Agent
from handrail.graph.limits import Limits, Prices
from handrail.graph.model.exchange import ChatModel
from handrail.tools.context import ToolContext
from handrail.tools.definition import Tool
from handrail.tools.executor import off_loop
from handrail.tools.ranking import Embedder
from handrail.tools.routing import Router


@dataclass(frozen=True, kw_only=True)
class Services:
    agent: Agent
    db: Database
    model: ChatModel
    home: Path
    limits: Limits
    """The agent's, with the settings on top."""
    policies: Mapping[str, Policy] = field(default_factory=dict)
    prices: Prices = field(default_factory=Prices)
    time_zone: tzinfo = UTC
    embedder: Embedder | None = None
    documents: Path | None = None
    log_payloads: bool = False

    def __post_init__(self) -> None:
        for tool in self.agent.registry.values():
            if self.timeout_of(tool) + self.limits.model_timeout > self.limits.turn_seconds:
                raise SetupError(
                    f"Tool {tool.name} may take {tool.timeout:g} s, which with one model request "
                    f"is more than the turn timeout ({self.limits.turn_seconds:g} s)."
                )
        if self.limits.turn_cost and self.prices == Prices():
            raise SetupError(
                "A cost limit needs prices: set HANDRAIL_INPUT_PRICE and HANDRAIL_OUTPUT_PRICE."
            )

    @cached_property
    def router(self) -> Router:
        return Router(
            self.agent.registry,
            pages=self.agent.pages,
            always=self.agent.general_tools,
            top=self.limits.tools_offered,
            embedder=self.embedder,
            cache=self.home / "embeddings",
        )

    async def prepare(self) -> None:
        """Fetch and load the models, which may take minutes once, before any timeout runs."""
        await self.model.prepare()
        if self.embedder:
            await off_loop(self.embedder.prepare)

    def timeout_of(self, tool: Tool) -> float:
        return tool.timeout or self.limits.tool_timeout

    def policy_for(self, tool: Tool) -> Policy:
        return self.policies.get(tool.name) or self.agent.policies.get(tool.name) or Policy()

    def context(self, caller: Person, thread_id: str, trace_id: str, language: str) -> ToolContext:
        return ToolContext(
            caller=caller,
            language=language,
            trace_id=trace_id,
            thread_id=thread_id,
            db=self.db,
            home=self.home,
            time_zone=self.time_zone,
            _documents=self.documents,
            _embedder=self.embedder,
        )
