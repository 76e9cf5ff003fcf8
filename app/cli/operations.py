"""`prune`, `erase`, `backup`, `restore` and `move`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from handrail.cli.common import open_workspace
from handrail.cli.output import AsJson, print_result, warn
from handrail.storage.errors import InputError, SetupError

if TYPE_CHECKING:
    from handrail.runtime.workspace import Workspace


def prune(
    older_than: Annotated[int, typer.Option(metavar="DAYS", min=0, max=36_500, help="The age.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove old threads and checkpoints, unless something is still open."""
    from handrail.runtime.upkeep import forgetting

    with _open_existing() as workspace:
        pruned = forgetting.prune(workspace, older_than, dry_run)
    text = (
        f"Threads removed: {pruned.removed}. In use, so only compacted: {pruned.compacted}. "
        f"Kept, as something is open: {pruned.kept}.{' (A dry run.)' if dry_run else ''}"
    )
    print_result(vars(pruned), text, as_json)


def erase(
    user: Annotated[str, typer.Argument(metavar="USER", help="A user id, or TENANT/ID.")],
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase one person's conversations. The ledger and the audit log stay."""
    from handrail.runtime.upkeep import forgetting, retention

    with _open_existing() as workspace:
        person = retention.anyone_named(workspace.db, user)
        if not yes and not sys.stdin.isatty():
            raise InputError("This can't be undone. Add --yes to go ahead.")
        if not yes:
            typer.confirm(f"Erase all conversations of {user} for good?", abort=True, err=True)
        count = forgetting.erase(workspace, person)
    text = f"Conversations erased: {count}. Earlier backups still hold them."
    print_result({"user": person.identity, "erased": count}, text, as_json)


def backup(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder.")],
    as_json: AsJson = False,
) -> None:
    """Copy the database and the data folder's files, while they are in use."""
    from handrail.runtime.upkeep.backups import back_up

    with _open_existing() as workspace:
        manifest = back_up(workspace, folder)
    print_result({"folder": folder, "at": manifest.at}, f"Backed up to {folder}.", as_json)


def restore(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="What `backup` made.")],
    as_json: AsJson = False,
) -> None:
    """Load a backup into a new data folder, or an empty PostgreSQL database."""
    from handrail.runtime.settings import Settings
    from handrail.runtime.upkeep import backups

    restored = backups.restore(Settings.load(), folder)
    text = f"Restored as of {restored.at}. Repeat any revoking and erasing done since."
    if restored.unknown:
        text += (
            f"\nThese may have run in another system since: {', '.join(restored.unknown)}."
            " Settle them: see `handrail approvals list --unknown`."
        )
    print_result(vars(restored), text, as_json)


def move(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The pilot's data folder.")],
    as_json: AsJson = False,
) -> None:
    """Move a SQLite folder into the empty PostgreSQL database at HANDRAIL_DATABASE_URL."""
    from handrail.runtime.settings import Settings
    from handrail.runtime.upkeep import moving

    moved = moving.move(Settings.load(), folder, lambda line: warn(line, "dim"))
    text = f"Moved to {moved.database}. The SQLite files in {folder} take no more writes."
    if moved.was_sample:
        text += "\nThis was the sample company. Its people now need tokens: `handrail tokens add`."
    print_result(vars(moved), text, as_json)


def _open_existing() -> "Workspace":
    """A nightly job with the wrong folder must fail, not back up a new sample company."""
    from handrail.runtime.settings import Settings
    from handrail.storage.sqlite import LEDGER_FILE

    settings = Settings.load()
    if not (settings.database_url or (settings.home / LEDGER_FILE).exists()):
        raise SetupError(f"There is no database in {settings.home}. Check HANDRAIL_HOME.")
    return open_workspace()
