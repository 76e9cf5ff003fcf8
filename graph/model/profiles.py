"""What each provider needs, beyond the common format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit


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
    without_temperature: re.Pattern[str] | None = None
    """Models that refuse a temperature."""
    wants_reasoning_back: bool = False
    quota_error_is_throttling: bool = False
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
        hosts=("api.openai.com", "openai.azure.com"),
        key_variable="OPENAI_API_KEY",
        output_limit_field="max_completion_tokens",
        without_temperature=re.compile(r"o\d|gpt-[5-9]"),
    ),
    Profile(
        "deepseek",
        "https://api.deepseek.com",
        hosts=("api.deepseek.com",),
        key_variable="DEEPSEEK_API_KEY",
        options={"thinking": {"type": "disabled"}},
        wants_reasoning_back=True,  # for the models that always think
    ),
    Profile("vllm", options={"chat_template_kwargs": {"enable_thinking": False}}),
    Profile("ollama", "http://localhost:11434/v1", port=11434, context_chars=6000),  # of 4k tokens
    Profile("llama.cpp", options_with_tools={"parallel_tool_calls": True}),
    Profile("generic"),
)
PROFILES = {profile.name: profile for profile in _ALL}


def profile_for(base_url: str) -> Profile:
    url = urlsplit(base_url)
    for profile in _ALL:
        if f".{url.hostname}".endswith(tuple(f".{host}" for host in profile.hosts)):
            return profile
        if profile.port and profile.port == url.port:
            return profile
    return PROFILES["generic"]
