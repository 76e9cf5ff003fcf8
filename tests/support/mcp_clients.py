"""The official MCP client, connected to Handrail over either transport."""

import os
import sys
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


def over_command(command, *args, env=None, **options):
    started = StdioServerParameters(command=command, args=list(args), env=env)
    return Client(stdio_client(started, errlog=sys.__stderr__), **options)


def over_stdio(agent="desk", user="zhangsan", **env):
    arguments = ["-m", "handrail", "mcp", "--agent", agent, "--user", user]
    return over_command(sys.executable, *arguments, env={**os.environ, **env})


@asynccontextmanager
async def over_http(server, user, agent="desk", **options):
    http = httpx2.AsyncClient(headers=server.headers(user), timeout=120, trust_env=False)
    transport = streamable_http_client(f"{server.url}/api/mcp/{agent}", http_client=http)
    async with http, Client(transport, **options) as client:
        yield client


async def use(client, tool, /, **arguments):
    """The call's `{code, data, msg}`."""
    result = await client.call_tool(tool, arguments)
    assert result.is_error == (result.structured_content["code"] not in (0, 202))
    return result.structured_content


async def names(client):
    return {tool.name for tool in (await client.list_tools()).tools}
