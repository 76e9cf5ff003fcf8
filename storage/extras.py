"""The one message for a part of Handrail whose packages are not installed."""

from importlib.util import find_spec

from handrail.storage.errors import SetupError


def missing_extra(extra: str, purpose: str) -> SetupError:
    how = f'pip install ".[{extra}]" in a clone of Handrail, or "handrail[{extra}] @ git+URL"'
    return SetupError(f"{purpose} needs the {extra} extra: {how} with its repository's URL.")


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise unless the modules are installed. None of them is imported."""
    if not all(map(find_spec, modules)):
        raise missing_extra(extra, purpose)
