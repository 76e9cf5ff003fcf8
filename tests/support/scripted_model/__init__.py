"""A scripted and strict model provider on loopback, made of the standard library alone.

For a process of its own, run ``python -m support.scripted_model --port PORT`` in ``tests/``.

A conversation is named by the first path segment, so a client needs only a base URL:

    PUT  /<name>/script               {"replies": [...], "then": "repeat_last" | "by_round"}
    POST /<name>/v1/chat/completions  the next scripted reply, streamed or not
    POST /<name>/v1/responses         the same, as OpenAI's Responses API would send it
    POST /<name>/v1/messages          the same, as Anthropic's API would send it
    GET  /<name>/log                  [{"status": ..., "error": ..., "body": ...}, ...]

A reply holds any of ``content``, ``tool_calls`` (``[{"name", "arguments", "id"?, "extra"?}]``;
string arguments are sent verbatim, so they may be malformed), ``finish_reason``,
``status`` (an HTTP error instead of a completion) and ``delay`` (seconds); ``Reply`` has the rest.

Like a strict provider it answers 400, without using up a reply, to unanswered tool
calls, stray tool messages, non-JSON arguments in the history and ``tools: []``.
"""

from support.scripted_model.script import Conversation, Reply
from support.scripted_model.server import ScriptedModelServer

__all__ = ["Conversation", "Reply", "ScriptedModelServer"]
