"""`ask`, `chat` and `call`."""

import re
import uuid
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.cli.common import (
    AgentName,
    User,
    json_object,
    open_workspace,
    print_turn,
    progress,
    with_app,
)
from handrail.cli.output import AsJson, out, plain, print_json, warn
from handrail.storage.errors import InputError

if TYPE_CHECKING:
    from handrail.runtime.client import Handrail, TurnResult

Thread = Annotated[str | None, typer.Option(help="Any name. Use it again to go on talking.")]


def ask(
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    user: User,
    thread: Thread = None,
    agent: AgentName = "",
    page: Annotated[str | None, typer.Option(help="The page that the user is on.")] = None,
    as_json: AsJson = False,
) -> None:
    """Ask one question."""
    with progress() as show:
        turn = with_app(
            lambda app: app.ask(text, user=user, thread=thread, page=page, on_progress=show), agent
        )
    print_turn(turn, as_json)
    if not as_json:
        _print_next_step(turn)


def chat(
    user: Annotated[str | None, typer.Option(help="Who you are. In the sample, zhangsan.")] = None,
    thread: Thread = None,
    agent: AgentName = "",
) -> None:
    """Talk in the terminal."""
    import asyncio

    from handrail.runtime.client import Handrail
    from handrail.runtime.sample import ASKS

    with open_workspace() as workspace:
        if user is None and not workspace.is_sample:
            raise InputError("Say who you are, with --user.")
        caller = workspace.person(user or ASKS).identity
    name = thread or str(uuid.uuid4())
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing and history)

    # The loop rests while we wait for a line, so that Ctrl-C at the prompt ends the chat at once.
    with asyncio.Runner() as loop, suppress(EOFError, KeyboardInterrupt):
        app = loop.run(Handrail(agent).__aenter__())
        warn(f"You are {caller}, on thread {name}. Ctrl-D ends the chat.", "dim")
        try:
            while (line := input("\n> ").strip()) not in ("exit", "quit"):
                if line:
                    loop.run(_chat_turn(app, line, caller, name))
        finally:
            loop.run(app.__aexit__())


async def _chat_turn(app: "Handrail", text: str, user: str, thread: str) -> None:
    shown: list[str] = []
    with ExitStack() as spinner:
        show = spinner.enter_context(progress())

        def on_text(piece: str) -> None:
            spinner.close()
            shown.append(piece)
            out.print(plain(piece), end="", soft_wrap=True)

        def on_progress(text: str) -> None:
            if not shown:  # a spinner would write over the line
                show(text)

        turn = await app.ask(
            text, user=user, thread=thread, on_progress=on_progress, on_text=on_text
        )
    rest = turn.answer
    if shown:
        out.print()
        for paragraph in "".join(shown).split("\n\n"):
            rest = rest.replace(paragraph, "", 1)
    if rest := re.sub(r"\n{3,}", "\n\n", rest).strip():  # receipts, what waits, or a fallback
        print_turn(replace(turn, answer=rest))
    _print_next_step(turn)


def _print_next_step(turn: "TurnResult") -> None:
    for request in turn.approvals if turn.status == "paused" else ():
        command = f"handrail approvals approve {request['id']} --user APPROVER"
        warn(f"To decide it: {command}", "dim")


def call(
    tool: Annotated[str, typer.Argument(metavar="TOOL")],
    user: User,
    args: Annotated[str, typer.Option(metavar="JSON", help="The tool's arguments.")] = "{}",
    agent: AgentName = "",
    as_json: AsJson = False,
) -> None:
    """Run a read tool without a model."""
    import asyncio

    from handrail.tools.direct import call_directly
    from handrail.tools.executor import off_loop

    arguments = json_object(args, "--args")
    with open_workspace() as workspace:
        services, caller = workspace.services(agent), workspace.person(user)
        envelope = asyncio.run(off_loop(call_directly, services.tools, caller, tool, arguments))
    print_json(envelope.plain(), indent=None if as_json else 2)
