"""Turns for a client that has no thread id, and sends its whole history with each question.

Each answer leaves digests of the history, by which the next question finds its thread. A question
that comes a second time is known by its digest too.
"""

import asyncio
import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from langchain_core.messages import HumanMessage

from handrail.approvals import links
from handrail.approvals.action import Action, State
from handrail.approvals.matching import RETRY_SECONDS
from handrail.approvals.receipts import receipt_for
from handrail.checkpoints import threads
from handrail.graph.auth import TrustedUser
from handrail.graph.entry import Graph
from handrail.graph.run import Framing, trace_id_of
from handrail.graph.services import Services
from handrail.graph.turn import Turn
from handrail.prompts import say
from handrail.runtime.notifications import console_link
from handrail.runtime.turns import run_turn
from handrail.storage import clock
from handrail.storage.claims import Claim, new_holder
from handrail.storage.people import Person
from handrail.storage.sql import Row, Sql
from handrail.tools.executor import off_loop

_ANSWERING = Claim("completions", holder="holder", until="held_until")
_MESSAGES_COMPARED = 20


@dataclass(frozen=True)
class Chat:
    person: Person
    model: str
    earlier: Sequence[tuple[str, str]]
    """The speaker and the text of each message before the question, as the client has them."""
    asked: Sequence[tuple[str, str]]
    """The same for the user's messages after those."""
    question: HumanMessage
    """What they asked, as one message."""

    def digest(self, *said: object) -> str:
        whole = json.dumps([self.person.identity, self.model, *said])
        return hashlib.sha256(whole.encode()).hexdigest()[:32]

    def history(self, *more: tuple[str, str]) -> str:
        """A short digest of each of the last messages, as a client may drop its oldest."""
        return "".join(self.digest(m)[:8] for m in [*self.earlier, *more][-_MESSAGES_COMPARED:])


@dataclass(frozen=True)
class Completion:
    """A question that has been given its thread, and that no other request is answering."""

    chat: Chat
    services: Services
    thread_id: str
    holder: str
    last_at: str | None
    """When the thread's last answer that the client has was begun. None if it has none."""
    requested: Sequence[Action]
    """What the same question has asked for before."""
    is_resent: bool

    @property
    def trace_id(self) -> str:
        return trace_id_of(self.thread_id, self.holder)


async def begin(services: Services, chat: Chat, new_thread_id: str) -> Completion:
    """Claim a question. A retry waits for the first try, to learn what that one requested."""
    while (completion := await off_loop(_claim, services, chat, new_thread_id)) is None:
        await asyncio.sleep(0.1)
    return completion


async def answer(
    completion: Completion,
    graph: Graph,
    doubts: Sequence[Row],
    on_text: Callable[[str], object] | None,
) -> tuple[str, Turn]:
    """Run the turn, and return the whole answer. `on_text` gets the same text in pieces."""
    chat, db, shown = completion.chat, completion.services.db, list[str]()
    turn, ending = Turn(), dict[str, object]()

    def show(piece: str) -> None:
        shown.append(piece)
        if on_text:
            on_text(piece)

    try:
        if completion.is_resent:
            paragraphs, actions = _as_requested_before(completion), completion.requested
        else:
            before = [{"kind": "sent_before", "ref": a.ref} for a in completion.requested[-1:]]
            ended = await run_turn(
                graph,
                completion.thread_id,
                TrustedUser(chat.person.identity),
                chat.question,
                framing=Framing(() if completion.last_at else chat.earlier, [*doubts, *before]),
                run_id=completion.holder,
                on_text=on_text and show,
            )
            actions = await off_loop(links.of_thread, db, completion.thread_id)
            turn, paragraphs = ended.turn, ended.paragraphs(actions)
            paragraphs[:0] = _missed_receipts(completion, actions, paragraphs)
        paragraphs += (
            say(a.language, "receipt.link", ref=a.ref, url=console_link(f"inbox/{a.ref}"))
            for a in actions
            if a.state is State.PENDING
        )
        streamed = "".join(shown)
        for paragraph in (each for each in paragraphs if each not in streamed):
            show("\n\n" * bool(shown) + paragraph)
        said = ("assistant", "".join(shown).strip())
        history = chat.history(*chat.asked, said)
        ending = {"answer": chat.digest(said), "history": history}
        return "".join(shown), turn
    finally:
        key = {"trace_id": completion.trace_id}
        await off_loop(lambda: _ANSWERING.release(db, key, completion.holder, **ending))


def _claim(services: Services, chat: Chat, new_thread_id: str) -> Completion | None:
    asked = chat.digest(*chat.earlier, chat.question.text)
    with services.db.locking(asked) as db:
        tries = db.rows("SELECT * FROM completions WHERE asked = ? ORDER BY at", asked)
        if any(map(_ANSWERING.is_held, tries)):
            return None
        last = _last_answer(db, chat)
        thread_id, requested, is_resent = last["thread_id"] if last else new_thread_id, [], False
        for tried in reversed(tries):
            if requested := links.of_task(db, tried["trace_id"]):
                # Long after, the same opening may be a new chat's. The ledger's rule is the same.
                since = clock.now(-RETRY_SECONDS)
                is_recent = any(a.is_open or (a.ended_at or "") > since for a in requested)
                if is_resent := is_recent or tried["thread_id"] == thread_id:
                    thread_id = tried["thread_id"]
                break
        last_at = last["at"] if last else None
        found = Completion(chat, services, thread_id, new_holder(), last_at, requested, is_resent)
        threads.bind(db, thread_id, chat.person, services.agent.name)  # so that erasing finds it
        row = {"trace_id": found.trace_id, "tenant": chat.person.tenant, "thread_id": thread_id}
        # A turn may first wait twice its own time for its thread.
        held = {"holder": found.holder, "held_until": clock.now(4 * services.limits.turn_seconds)}
        db.insert("completions", {**row, **held, "at": clock.now(), "asked": asked})
        return found


def _last_answer(db: Sql, chat: Chat) -> Row | None:
    """The completion that the client's history ends with, if all of that history is ours."""
    if not chat.earlier:
        return None
    return db.row(
        "SELECT * FROM completions WHERE answer = ? AND history LIKE ?"
        " ORDER BY LENGTH(history), at DESC LIMIT 1",
        chat.digest(chat.earlier[-1]),
        f"%{chat.history()}",
    )


def _as_requested_before(completion: Completion) -> list[str]:
    """The answer to a resent question. Its time makes the history differ for the next one."""
    now = f"{datetime.now(completion.services.tools.time_zone):%Y-%m-%d %H:%M:%S}"
    resent = say(completion.requested[0].language, "receipt.resent", now=now)
    return [resent, *map(receipt_for, completion.requested)]


def _missed_receipts(
    completion: Completion, actions: Sequence[Action], paragraphs: Sequence[str]
) -> list[str]:
    """The receipts that were in an answer which the client has since lost or regenerated."""
    read = "\n".join([*(text for _, text in completion.chat.earlier), *paragraphs])
    ended = (a for a in actions if (a.ended_at or "") > (completion.last_at or ""))
    return [receipt for receipt in map(receipt_for, ended) if receipt not in read]
