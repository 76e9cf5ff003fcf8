"""Commands for running a team's server."""

from importlib.util import find_spec
from typing import Annotated

import typer

from handrail.checkpoints.errors import SetupError
from handrail.cli import users
from handrail.cli.output import out, plain


def register(app: typer.Typer) -> None:
    app.command()(init)
    app.add_typer(users.users, name="users")
    app.add_typer(users.tokens, name="tokens")
    app.command()(serve)


def init() -> None:
    """Make the data folder a real one: empty, and closed to anyone without a token."""
    from handrail.workspace import Workspace

    with Workspace.create() as workspace:
        place = "The database" if workspace.settings.database_url else workspace.home
    out.print(plain(f"{place} is set up for real use. Next:"), soft_wrap=True)
    out.print("  handrail users add ID --role approver\n  handrail tokens add ID\n  handrail serve")


def serve(
    host: Annotated[str, typer.Option(help="The sample is served on loopback only.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 2024,
) -> None:
    """Serve the console, the JSON API and the agents, and run the sweeper."""
    _need_server_extra()
    from handrail.server import serving

    serving.serve(host, port, lambda line: out.print(plain(line), soft_wrap=True))


def _need_server_extra() -> None:
    if not all(map(find_spec, ("apprise", "fastapi", "jwt"))):
        raise SetupError("This needs the server extra: pip install 'handrail[server]'.")
