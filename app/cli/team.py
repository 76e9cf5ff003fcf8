"""Commands for running a team's server."""

import typer


def register(app: typer.Typer) -> None:
    pass
