"""Each provider's address and best defaults. What a model refuses is learnt, in `quirks`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from handrail.graph.model.exchange import CACHE_POINT


@dataclass(frozen=True)
class Profile:
    name: str
    default_url: str | None = None
    hosts: tuple[str, ...] = ()
    port: int | None = None
    key_variable: str | None = None
    """Where the provider's own docs tell people to put the key."""
    options: Mapping[str, Any] = field(default_factory=dict)
    options_with_tools: Mapping[str, Any] = field(default_factory=dict)
    output_limit_field: str = "max_tokens"
    quota_error_is_throttling: bool = False
    may_think_unmarked: bool = False
    """Unless it is started with a reasoning parser, the server leaves reasoning in the text."""
    context_chars: int | None = None
    """A cap on the history, for a provider that cuts long requests in silence."""


_ALL = (
    Profile(
        "dashscope",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        hosts=("aliyuncs.com",),
        key_variable="DASHSCOPE_API_KEY",
        options={"enable_thinking": False},
        options_with_tools={"parallel_tool_calls": True},
        quota_error_is_throttling=True,
    ),
    Profile(
        "openai",
        "https://api.openai.com/v1",
        hosts=("api.openai.com",),
        key_variable="OPENAI_API_KEY",
        output_limit_field="max_completion_tokens",
    ),
    Profile(
        "azure",
        hosts=(
            "openai.azure.com",
            "openai.azure.cn",
            "openai.azure.us",
            "cognitiveservices.azure.com",
            "services.ai.azure.com",
            "api.cognitive.microsoft.com",
        ),
        key_variable="OPENAI_API_KEY",
        output_limit_field="max_completion_tokens",
    ),
    Profile(
        "deepseek",
        "https://api.deepseek.com",
        hosts=("api.deepseek.com",),
        key_variable="DEEPSEEK_API_KEY",
        options={"thinking": {"type": "disabled"}},
    ),
    Profile(
        "openrouter", "https://openrouter.ai/api/v1", hosts=("openrouter.ai",), options=CACHE_POINT
    ),
    Profile(
        "vllm",
        options={"chat_template_kwargs": {"enable_thinking": False}},
        may_think_unmarked=True,
    ),
    Profile(
        "ollama",
        "http://localhost:11434/v1",
        port=11434,
        options={"reasoning_effort": "none"},
        context_chars=6000,  # of 4k tokens
    ),
    Profile("llama.cpp", options_with_tools={"parallel_tool_calls": True}, may_think_unmarked=True),
    Profile("generic"),
)
PROFILES = {profile.name: profile for profile in _ALL}


@lru_cache
def profile_for(base_url: str) -> Profile:
    url = urlsplit(base_url)
    for profile in _ALL:
        if f".{url.hostname}".endswith(tuple(f".{host}" for host in profile.hosts)):
            return profile
        if profile.port and profile.port == url.port:
            return profile
    return PROFILES["generic"]


def address_of(base_url: str, profile: Profile, api_key: str) -> dict[str, Any]:
    """A client's arguments for a URL as a portal shows it, perhaps with an operation or a query."""
    url = urlsplit(base_url)
    path = re.sub(r"/(chat/completions|responses)$", "", url.path.rstrip("/"))
    query = dict(parse_qsl(url.query))
    is_azure = profile.name == "azure" or "api-version" in query
    if profile.name == "azure" and re.fullmatch(r"(/api/projects/[^/]+)?", path):
        path, query = "/openai/v1", {}  # the address of a whole resource or project
    return {
        "base_url": f"{url.scheme}://{url.netloc}{path}",
        "api_key": api_key or "none",
        "default_query": query,
        "default_headers": {"api-key": api_key} if is_azure and api_key else {},
    }
