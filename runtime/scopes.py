"""Checks the agent and tool that a freeze names, as a misspelt name would stop nothing."""

from contextlib import suppress

from handrail.runtime.workspace import Workspace
from handrail.storage.errors import InputError, SetupError


def checked_scope(workspace: Workspace, agent: str, tool: str) -> tuple[str, str]:
    """The agent's name and the tool's. Names in the ledger count, as a file may be broken."""
    agent = workspace.agents.get(agent).name if ":" in agent else agent
    known = workspace.agents.names() if agent or tool else []
    if agent and agent not in known and not _is_on_record(workspace, "agent", agent):
        raise InputError.of("no_agent", name=agent[:64], known=", ".join(known))
    if tool and not _is_on_record(workspace, "tool", tool, agent):
        writes: list[str] = []
        for name in [agent] if agent else known:
            with suppress(SetupError):
                writes += [each.name for each in workspace.agents.get(name).tools if each.is_write]
        if tool not in writes:
            some = ", ".join(writes[:20]) or {"en": "none that this process can load", "zh": "无"}
            raise InputError.of("no_write_tool", name=tool[:64], known=some)
    return agent, tool


def _is_on_record(workspace: Workspace, column: str, name: str, agent: str = "") -> bool:
    sql = f"SELECT 1 FROM actions WHERE {column} = ? AND ? IN ('', agent) LIMIT 1"
    return name.isprintable() and bool(workspace.db.row(sql, name, agent))
