"""Commands for people who build agents."""

import typer


def register(app: typer.Typer) -> None:
    pass
