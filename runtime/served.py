"""Which agents the settings ask for: the shipped ones unless they are off, and the user's own."""

from collections.abc import Iterable
from dataclasses import replace

from handrail.graph.agent import Agent
from handrail.runtime.extension import Extension, OnFault, reported
from handrail.runtime.loading import absolute, load_agent, own_part
from handrail.runtime.settings import Settings
from handrail.runtime.shipped import SHIPPED
from handrail.storage.errors import SetupError


def load_served(settings: Settings, on_fault: OnFault | None = None) -> dict[str, Agent]:
    shipped = SHIPPED.values() if settings.serve_shipped else ()
    return load_all([*shipped, *settings.agent_specs], on_fault)


def load_all(specs: Iterable[str], on_fault: OnFault | None = None) -> dict[str, Agent]:
    """The agents by name. With `on_fault`, one that can't be loaded is reported and left out."""
    agents: dict[str, Agent] = {}
    for spec in specs:
        with reported(spec, on_fault):
            agent = load_agent(absolute(spec))
            extension_of(agent)
            agents.setdefault(agent.name, agent)
    return agents


def extension_of(agent: Agent) -> Extension:
    """The agent's extension. `Agent` holds it untyped, as the graph is below the runtime."""
    if not isinstance(agent.extension, Extension | None):
        raise SetupError(f"Agent {agent.name}: extension takes a handrail.Extension.")
    extension = agent.extension or Extension()
    return replace(extension, **{name: own_part(agent, it) for name, it in vars(extension).items()})
