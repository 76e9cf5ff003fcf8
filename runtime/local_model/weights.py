"""Find a model's GGUF file: on disk, in the cache, or on the hub, from which it comes once."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from handrail.runtime.local_model.convert import Checkpoint
from handrail.runtime.local_model.hub import Hub, announce, fetch_once, in_bytes, tell
from handrail.storage.errors import SetupError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_PREFERRED_PRECISIONS = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}")
_ROOM_TO_CONVERT = 1.35  # the download and its 4-bit copy, side by side


def find_weights(spec: str, cache: Path, hub: Hub) -> Path:
    """The GGUF file that `spec` names: a path, a hub repository, or the default if empty."""
    spec = spec.strip() or DEFAULT_MODEL
    path = Path(spec).expanduser()
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise SetupError(f"{path} is not a GGUF file.")
        return path.resolve()
    if not _REPOSITORY.fullmatch(spec) or spec.lower().endswith(".gguf"):
        raise SetupError(f"{spec} is neither a GGUF file nor a hub repository such as owner/name.")
    return fetch_once(spec, cache, partial(_fetch, hub, spec), ".gguf")


def _fetch(hub: Hub, repository: str, workshop: Path) -> Path:
    sizes, what = hub.sizes(repository), f"the local model {repository}"
    if ready_made := _choose_gguf(sizes):
        announce(f"{what} ({ready_made})", sizes[ready_made], workshop)
        return hub.download(repository, ready_made, workshop)
    shards = [name for name in sizes if re.fullmatch(r"model[\w-]*\.safetensors", name)]
    if not shards:
        raise SetupError(f"{repository} holds neither a one-file GGUF model nor safetensors.")
    announce(what, sum(sizes[name] for name in shards), workshop, room=_ROOM_TO_CONVERT)
    for name in _DESCRIPTIONS:
        if name in sizes:
            hub.download(repository, name, workshop)
    checkpoint = Checkpoint(workshop, repository)
    for name in shards:
        hub.download(repository, name, workshop)
    converted = workshop / "converted.gguf"
    tell("Converting it to 4 bits.")  # the bar below shows on a terminal alone
    checkpoint.convert(converted)
    tell(f"Keeping the copy, of {in_bytes(converted.stat().st_size)}, and deleting the download.")
    return converted


def _choose_gguf(sizes: Mapping[str, int]) -> str | None:
    models = [n for n in sizes if n.endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(n)]
    preferred = [n for kind in _PREFERRED_PRECISIONS for n in models if kind in n.lower()]
    return preferred[0] if preferred else min(models, key=sizes.__getitem__, default=None)
