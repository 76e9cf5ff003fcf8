"""Which code stands behind an agent's name, and behind each request.

A request keeps the spec (FILE.py:NAME) that it was made under, and always runs that code. A name
only says where new turns go.
"""

import threading
from contextlib import suppress

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.graph.agent import Agent
from handrail.runtime.loading import absolute, load_agent, spec_of
from handrail.runtime.settings import Settings
from handrail.runtime.shipped import SHIPPED
from handrail.storage import folder
from handrail.storage.errors import InputError, SetupError
from handrail.storage.sql import Sql

_NOTE = "agent:"


class KnownAgents:
    def __init__(self, db: Sql, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._in_use: dict[str, Agent] = {}
        self._by_spec: dict[str, Agent] = {}
        self._specs: dict[Agent, str] = {}
        self._loading = threading.RLock()

    def get(self, name_or_spec: str) -> Agent:
        """Load an agent without changing which code a known name means. A new name is noted.

        The empty name means the default agent.
        """
        name_or_spec = name_or_spec or self._settings.default_agent
        if ":" in name_or_spec:
            agent = self._load(name_or_spec)
            if not folder.noted(self._db, _NOTE + agent.name):
                self._remember(agent)
            return agent
        if here := self._in_this_process(name_or_spec):
            return here
        if spec := folder.noted(self._db, _NOTE + name_or_spec):
            return self._load(spec)
        self._use_configured()  # it names a file that can't be loaded, which may be this agent's
        names = ", ".join(name for name in self.names() if name != name_or_spec)
        raise SetupError(f"There is no agent {name_or_spec!r}: use {names} or FILE.py:NAME.")

    def use(self, agent: Agent | str) -> Agent:
        """Load an agent to run turns with it. From now on its name means this code."""
        with self._loading:
            agent = self.get(agent) if isinstance(agent, str) else agent
            if self._in_use.get(agent.name) is not agent:
                if agent not in self._specs and (spec := spec_of(agent)):
                    self._specs[agent], self._by_spec[spec] = spec, agent
                self._remember(agent)
                self._in_use[agent.name] = agent
            return agent

    def of_request(self, action: Action) -> Agent:
        try:
            if action.agent_spec and action.agent not in SHIPPED:
                agent: Agent | None = self._load(action.agent_spec)
            else:
                agent = self._in_this_process(action.agent)
            if agent and agent.name == action.agent:
                return agent
            cause = "It is not in this process."
        except SetupError as error:
            cause = str(error)
        raise SetupError(
            f"{action.ref} needs the code of the agent {action.agent} that it was made under."
            f" {cause} To name its file, run `handrail agents move {action.agent} FILE.py:NAME`."
        )

    def move(self, name: str, spec: str) -> int:
        """Say that an agent's code is now elsewhere. Returns how many open requests follow it."""
        agent = self._load(spec)
        if agent.name != name or name in SHIPPED:
            raise InputError(
                f"{spec} is the agent {agent.name}, not an agent of yours named {name}."
            )
        with self._db.transaction() as transaction:
            folder.note(transaction, _NOTE + name, self.spec(agent))
            return ledger.move_agent(transaction, name, self.spec(agent))

    def names(self) -> list[str]:
        with suppress(SetupError):
            self._use_configured()
        return list(dict.fromkeys([*SHIPPED, *self._in_use, *folder.noted_under(self._db, _NOTE)]))

    def spec(self, agent: Agent) -> str:
        """The agent's spec: empty for a shipped one, and for one that no other process can load."""
        return "" if agent.name in SHIPPED else self._specs.get(agent, "")

    def _in_this_process(self, name: str) -> Agent | None:
        if name not in self._in_use and name in SHIPPED:
            return self._load(SHIPPED[name])
        if name not in self._in_use:
            with suppress(SetupError):
                self._use_configured()
        return self._in_use.get(name)

    def _use_configured(self) -> None:
        """Load the agents in HANDRAIL_AGENTS. The first failure is raised once all were tried."""
        fault = None
        for spec in self._settings.agent_specs:
            try:
                if (agent := self._load(spec)).name not in self._in_use:
                    self.use(agent)
            except SetupError as error:
                fault = fault or error
        if fault:
            raise fault

    def _load(self, spec: str) -> Agent:
        with self._loading:
            if (spec := absolute(spec)) not in self._by_spec:
                self._by_spec[spec] = load_agent(spec)
                self._specs.setdefault(self._by_spec[spec], spec)
            return self._by_spec[spec]

    def _remember(self, agent: Agent) -> None:
        spec, noted = self.spec(agent), folder.noted(self._db, _NOTE + agent.name)
        if agent.name not in SHIPPED and (noted is None or spec not in ("", noted)):
            folder.note(self._db, _NOTE + agent.name, spec)
