"""What a LangGraph server loads by path. It passes nothing in, so the folder is opened here."""

import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver

from handrail.checkpoints.saver import open_saver
from handrail.graph.agent import Agent
from handrail.graph.gate import Graph, build_graph
from handrail.graph.services import Services
from handrail.tools.invoke import off_loop
from handrail.workspace import Workspace

_opening = threading.Lock()


def server_workspace() -> Workspace:
    """Blocks on first use, so call it off the loop."""
    with _opening:
        return _open()


@cache
def _open() -> Workspace:
    is_dev_server = os.environ.get("LANGSMITH_LANGGRAPH_API_VARIANT") == "local_dev"
    return Workspace.open(allow_sample=is_dev_server)


def graph_for(agent: Agent) -> Graph:
    """The graph to name in langgraph.json."""

    def services() -> Services:
        workspace = server_workspace()
        return workspace.services(workspace.register(agent))

    return build_graph(agent.name, services)


@asynccontextmanager
async def checkpointer() -> AsyncIterator[BaseCheckpointSaver[Any]]:
    """The dev server's own saver loses a pause when it is killed."""
    workspace = await off_loop(server_workspace)
    async with open_saver(workspace.home) as saver:
        yield saver
