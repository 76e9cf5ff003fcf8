"""Commands for content moderation."""

import typer


def register(app: typer.Typer) -> None:
    pass
