"""What every hosted model shares: a connection for each event loop, and learning from a 400."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from handrail.graph.model.exchange import Fault, ModelFailure, Reply, Request, WireMessage
from handrail.graph.model.faults import failure_of, status_of
from handrail.graph.model.profiles import PROFILES, Profile
from handrail.graph.model.quirks import Quirks
from handrail.graph.model.replies import has_lone_think_tag, with_text_read

Connection = TypeVar("Connection")

_MAX_ADAPTATIONS = 8


@dataclass(frozen=True)
class Outgoing:
    """A request as this model takes it."""

    messages: Sequence[WireMessage]
    tools: Sequence[dict[str, Any]]
    fields: Mapping[str, Any]
    """The rest of the request's body."""
    on_text: Callable[[str], None]


@dataclass(kw_only=True)
class HostedModel(ABC, Generic[Connection]):
    api_key: str = field(default="", repr=False)
    profile: Profile = PROFILES["generic"]
    stream: bool = False
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    """The user's own fields, which are never adapted. None removes a field."""
    quirks: Quirks = field(default_factory=Quirks)
    _connection: tuple[asyncio.AbstractEventLoop, Connection] | None = field(
        default=None, repr=False
    )

    @abstractmethod
    def _connect(self) -> Connection:
        """Make the client that `_send` is given. This may block."""

    @abstractmethod
    def _fields(self, request: Request) -> dict[str, Any]:
        """The optional fields that go out unless the model is known to refuse them."""

    @abstractmethod
    async def _send(self, connection: Connection, outgoing: Outgoing) -> Reply:
        """One request. The reply's content is as the model wrote it."""

    async def prepare(self) -> None:
        await self._connected()

    async def complete(self, request: Request) -> Reply:
        # A guess is kept only once it has worked: an error may just be quoting the user's words.
        trial, tried = self.quirks, list[Outgoing]()
        while True:
            outgoing = self._outgoing(request, trial)
            tried.append(outgoing)
            try:
                reply = await self._send(await self._connected(), outgoing)
                break
            except ModelFailure:
                raise
            except Exception as error:
                failure, trial = failure_of(error, self.profile, self.api_key), deepcopy(trial)
                if not (
                    failure.fault is Fault.BAD_REQUEST
                    and status_of(error) in (400, 422)
                    and len(tried) <= _MAX_ADAPTATIONS
                    and trial.adapt(str(error), request, [o.fields for o in tried], self.extra_body)
                ):
                    raise failure from None
        self.quirks.learn(trial)
        if not self.quirks.thinks_unmarked:
            self.quirks.thinks_unmarked = has_lone_think_tag(reply.content)
        reply = with_text_read(reply, request)
        calls = [replace(call, name=trial.own_name(call.name)) for call in reply.calls]
        return replace(reply, calls=calls)

    def _outgoing(self, request: Request, quirks: Quirks) -> Outgoing:
        ours = {**self._fields(request), "stream": self.stream or request.on_text is not None}
        fields = {**quirks.fields_for(ours), **self.extra_body, **request.provider_options}
        if not fields.get("stream"):
            fields |= {"stream": None, "stream_options": None}
        is_unknown = quirks.thinks_unmarked is None and self.profile.may_think_unmarked
        follows = None if quirks.thinks_unmarked or is_unknown else request.on_text
        return Outgoing(
            quirks.messages_for(request.messages),
            [quirks.renamed(tool.wire) for tool in request.tools],
            {name: value for name, value in fields.items() if value is not None},
            follows or (lambda text: None),
        )

    async def _connected(self) -> Connection:
        """A connection pool works only on the loop that opened it."""
        loop, connection = asyncio.get_running_loop(), self._connection
        if connection is None or connection[0] is not loop:
            connection = self._connection = (loop, await asyncio.to_thread(self._connect))
        return connection[1]
