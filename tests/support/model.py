"""Scripting the model from a test."""

import json
import uuid

from support.scripted_model import Conversation, Reply

ORDER, SHIPPED, LISIS, SECOND = (f"SO2026092700{n}" for n in (1, 2, 3, 4))


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


def cancel(order_no=ORDER, **more):
    return call("cancel_order", order_no=order_no, **more)


def _as_reply(written):
    if isinstance(written, Reply):
        return written
    if isinstance(written, str):
        return Reply(content=written)
    return Reply(tool_calls=written if isinstance(written, list) else [written])


class Model:
    """One conversation on the scripted server."""

    def __init__(self, server):
        name = uuid.uuid4().hex
        self.url = f"http://127.0.0.1:{server.server_port}/{name}/v1"
        self.conversation = server.conversations[name] = Conversation([Reply(content="Hello.")])

    def will(self, *replies):
        """A reply is a text, a call, a list of calls or a `Reply`. The last one repeats."""
        self.conversation.replies = [_as_reply(reply) for reply in replies]
        self.conversation.served = 0

    @property
    def requests(self):
        return [entry["body"] for entry in self.conversation.log]

    @property
    def malformed(self):
        return [entry["malformed"] for entry in self.conversation.log if entry["malformed"]]

    @property
    def heard(self):
        """The last request's messages, as one text."""
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    @property
    def results(self):
        """The envelopes in the last request."""
        messages = self.requests[-1]["messages"]
        return [json.loads(m["content"]) for m in messages if m["role"] == "tool"]

    @property
    def offered(self):
        return [tool["function"]["name"] for tool in self.requests[-1].get("tools", ())]
