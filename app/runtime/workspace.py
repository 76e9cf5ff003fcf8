"""A data folder, open: its settings, its database, and the services of each agent in it."""

import threading
from dataclasses import replace
from functools import cached_property
from typing import Self

import yaml

from handrail.agents.moderation.content.store import CONTENT_TABLES
from handrail.approvals.policy import Policy, read_policies
from handrail.checkpoints.credentials import CREDENTIAL_TABLES
from handrail.checkpoints.errors import SetupError
from handrail.checkpoints.health import HEALTH_TABLES
from handrail.checkpoints.outbox import OUTBOX_TABLES
from handrail.checkpoints.schema import CORE_TABLES
from handrail.checkpoints.sql import Database, Sql
from handrail.checkpoints.sqlite import SqliteDatabase
from handrail.graph.agent import Agent
from handrail.graph.services import Services
from handrail.runtime.embeddings import embedder_for
from handrail.runtime.loading import SHIPPED, absolute, load_agent, spec_of
from handrail.runtime.models import LazyModel
from handrail.settings import Settings
from handrail.tools.packs.expenses import EXPENSE_TABLES
from handrail.tools.packs.orders import ORDER_TABLES
from handrail.tools.packs.work_orders.store import WORK_ORDER_TABLES
from handrail.tools.ranking import Embedder

TABLES = [
    CORE_TABLES,
    CREDENTIAL_TABLES,
    OUTBOX_TABLES,
    HEALTH_TABLES,
    ORDER_TABLES,
    EXPENSE_TABLES,
    CONTENT_TABLES,
    WORK_ORDER_TABLES,
]


class Workspace:
    def __init__(self, settings: Settings) -> None:
        """Use `open` or `create`, which settle whether the folder is a sample or real."""
        self.settings = settings
        self.home = settings.home
        self.db = _connect(settings)
        self._agents: dict[str, Agent] = {}
        self._services: dict[Agent, tuple[int | None, Services]] = {}
        self._loading = threading.RLock()
        for tables in TABLES:
            self.db.migrate(tables)
        self.is_sample = _noted(self.db, "kind") == "sample"

    @classmethod
    def open(cls, settings: Settings | None = None, *, allow_sample: bool = True) -> Self:
        """An empty folder becomes the sample, unless that is a missing volume in production."""
        workspace = cls(settings or Settings.load())
        on_postgres = workspace.settings.database_url is not None
        if _noted(workspace.db, "kind") is None and allow_sample and not on_postgres:
            workspace._become("sample")
        if _noted(workspace.db, "kind") is None or (workspace.is_sample and not allow_sample):
            workspace.close()
            place = "The database" if on_postgres else workspace.home
            raise SetupError(f"{place} is not set up for real use. Run `handrail init`.")
        return workspace

    @classmethod
    def create(cls, settings: Settings | None = None) -> Self:
        workspace = cls(settings or Settings.load())
        workspace._become("real")
        if workspace.is_sample:
            workspace.close()
            raise SetupError(
                f"{workspace.home} holds the sample company. Point HANDRAIL_HOME at a new folder."
            )
        return workspace

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def agent(self, name_or_spec: str) -> Agent:
        """A file is remembered, so that whoever approves its requests later can run them."""
        with self._loading:
            if ":" in name_or_spec:
                return self.register(load_agent(spec := absolute(name_or_spec)), spec)
            if name_or_spec not in self._agents:
                for spec in self.settings.agent_specs:
                    self.agent(spec)
            if name_or_spec not in self._agents:
                known = _noted(self.db, f"agent:{name_or_spec}")
                if not (found := SHIPPED.get(name_or_spec) or known):
                    names = ", ".join(self.agent_names())
                    raise SetupError(
                        f"There is no agent {name_or_spec!r}: use {names} or FILE.py:NAME."
                    )
                self._agents[name_or_spec] = load_agent(found)
            return self._agents[name_or_spec]

    def agent_names(self) -> list[str]:
        rows = self.db.rows("SELECT name FROM folder WHERE SUBSTR(name, 1, 6) = 'agent:'")
        remembered = [row["name"].removeprefix("agent:") for row in rows]
        return list(dict.fromkeys([*SHIPPED, *self._agents, *remembered]))

    def spec_for(self, name: str) -> str:
        return _noted(self.db, f"agent:{self.agent(name).name}") or SHIPPED[name]

    def register(self, agent: Agent, spec: str | None = None) -> Agent:
        if self._agents.get(agent.name) is not agent:
            spec = spec or spec_of(agent)
        if spec and _noted(self.db, f"agent:{agent.name}") != spec:
            _note(self.db, f"agent:{agent.name}", spec)
        self._agents[agent.name] = agent
        return agent

    def services(self, agent: Agent | str) -> Services:
        """Built once, but policy.yaml is read again when it changes."""
        agent = self.agent(agent) if isinstance(agent, str) else agent
        policy_file = self.home / "policy.yaml"
        edited_at = policy_file.stat().st_mtime_ns if policy_file.exists() else None
        with self._loading:
            if agent not in self._services:
                self._services[agent] = (None, self._assemble(agent))
            read_at, services = self._services[agent]
            if read_at != edited_at:
                services = replace(services, policies=self._policies(agent) if edited_at else {})
                self._services[agent] = (edited_at, services)
            return services

    def _assemble(self, agent: Agent) -> Services:
        settings, model = self.settings, agent.model or self.settings.model_for(agent.name)
        limits = settings.limits_over(agent.limits, model)
        for tables in agent.tables:
            self.db.migrate(tables)
        return Services(
            agent=agent,
            db=self.db,
            model=LazyModel(settings, model, agent.temperature, limits.output_tokens),
            home=self.home,
            limits=limits,
            prices=settings.prices,
            time_zone=settings.time_zone,
            embedder=self._embedder,
            documents=settings.documents,
            log_payloads=settings.log_payloads,
        )

    @cached_property
    def _embedder(self) -> Embedder | None:
        settings = self.settings
        base_url = str(settings.base_url or settings.profile.default_url or "")
        return embedder_for(settings.embedding_model, base_url, settings.key)

    def _policies(self, agent: Agent) -> dict[str, Policy]:
        path = self.home / "policy.yaml"
        try:
            written = dict(yaml.safe_load(path.read_bytes()) or {})
            policies = read_policies(written.get(agent.name) or {}, str(path))
        except (yaml.YAMLError, TypeError, ValueError, AttributeError) as error:
            fault = " ".join(str(error).split())
            raise SetupError(f"{path} must map agents to tools to policies: {fault}") from None
        writes = {tool.name for tool in agent.registry.values() if tool.is_write}
        # A misspelt name would leave a write under the default, which may be weaker than meant.
        if strays := (policies.keys() - writes) | (written.keys() & writes):
            raise SetupError(f"{path}: {min(strays)} must be a write tool, under its agent's name.")
        return policies

    def _become(self, kind: str) -> None:
        from handrail.data.sample import fill_sample

        with self.db.transaction() as transaction:
            if _noted(transaction, "kind") is None:  # else another process was first
                _note(transaction, "kind", kind)
                if kind == "sample":
                    fill_sample(transaction, self.home, self.settings.time_zone)
        self.is_sample = _noted(self.db, "kind") == "sample"


def _connect(settings: Settings) -> Database:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if url := settings.postgres_url:
            from handrail.checkpoints.postgres import PostgresDatabase

            return PostgresDatabase(url)
        return SqliteDatabase(settings.home / "handrail.db")
    except OSError as error:
        raise SetupError(
            f"Can't use {settings.home} as the data folder: {error.strerror}."
        ) from None


def _noted(db: Sql, name: str) -> str | None:
    value: str | None = db.value("SELECT value FROM folder WHERE name = ?", name)
    return value


def _note(db: Sql, name: str, value: str) -> None:
    upsert = "ON CONFLICT (name) DO UPDATE SET value = excluded.value"
    db.insert("folder", {"name": name, "value": value}, upsert)
