"""Fetching a model from the Hugging Face hub, once, with each failure as a sentence."""

import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from handrail.storage.errors import SetupError


class Hub:
    """The hub's client, which is imported only for a download."""

    def sizes(self, repository: str) -> Mapping[str, int]:
        """The bytes in each of the repository's files."""
        from huggingface_hub import HfApi, RepoFile

        with _explained(repository):
            entries = HfApi().list_repo_tree(repository)
            return {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}

    def download(self, repository: str, filename: str, folder: Path) -> Path:
        from huggingface_hub import hf_hub_download

        with _explained(repository):
            return Path(hf_hub_download(repository, filename, local_dir=folder))


def models_folder() -> Path:
    return platformdirs.user_cache_path("handrail") / "models"


def fetch_once(
    repository: str, cache: Path, fetch: Callable[[Path], Path], suffix: str = ""
) -> Path:
    """The model's file or folder in the cache. If it is missing, `fetch` makes it in a workshop.

    Only a finished model gets its name, and only one process works on it.
    """
    name = repository.replace("/", "--")
    target, workshop = cache / f"{name}{suffix}", cache / f"{name}.partial"
    if target.exists():
        return target
    try:
        with _locked(FileLock(cache / f"{name}.lock"), repository):
            if not target.exists():
                workshop.mkdir(exist_ok=True)
                fetch(workshop).replace(target)
                shutil.rmtree(workshop)
    except OSError as error:
        raise SetupError(f"Can't keep {repository} in {cache}: {error}") from error
    return target


def announce(what: str, size: int, workshop: Path, room: float = 1) -> None:
    """Say what is about to be fetched, or refuse it if `room` times its size is not free."""
    fetched = sum(file.stat().st_size for file in workshop.iterdir())
    free = shutil.disk_usage(workshop).free + fetched
    if free < size * room:
        raise SetupError(
            f"Can't fetch {what}: it needs {in_bytes(size * room)} in {workshop.parent}, "
            f"which has {in_bytes(free)} free."
        )
    tell(f"Fetching {what}, once: {in_bytes(size)}, into {workshop.parent}.")


def in_bytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def tell(sentence: str) -> None:
    print(sentence, file=sys.stderr, flush=True)


def _locked(lock: FileLock, repository: str) -> AbstractContextManager[object]:
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        tell(f"Waiting for another process, which is fetching {repository}.")
        return lock.acquire()


@contextmanager
def _explained(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's, its HTTP client's and its transfer agent's own types
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404):
            advice = f"the hub answered {status}. Check the name; a gated model needs HF_TOKEN"
        else:
            cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
            advice = f"{cause}. Run the command again, or set HF_ENDPOINT to a mirror"
        raise SetupError(f"Can't fetch {repository}: {advice}.") from error
