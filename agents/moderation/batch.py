"""A file through the funnel: in order, a chunk at a time, and picking up where a run was killed."""

import asyncio
import hashlib
import json
import re
from collections.abc import AsyncGenerator, Iterable
from itertools import islice
from typing import Any

from pydantic import ValidationError

from handrail.agents.moderation.content.store import Item, Source
from handrail.agents.moderation.funnel import Funnel
from handrail.agents.moderation.screen import Scene
from handrail.agents.moderation.submission import Submission
from handrail.agents.moderation.verdict import Verdict
from handrail.extending import Row, describe_faults
from handrail.importing import TEXT_TITLES, FileRow

FIELDS = {
    "text": TEXT_TITLES,
    "id": ("id", "content_id", "comment_id", "review_id", "post_id", "编号", "序号", "评论ID"),
    "author_id": ("author_id", "author", "user_id", "作者", "用户ID"),
    "scene": ("scene",),
    "category": ("category", "类目"),
    "images": ("images", "image", "image_url", "image_urls", "图片"),
}

_CHUNK = 500
_BETWEEN_IMAGES = re.compile(r"[\s|]+|[,;](?=\s*(?:https?://|data:))")
_PRINTED = ("status", "risk_score", "reasons", "suggested_action", "decided_by", "content_id")


async def moderate_records(
    funnel: Funnel, records: Iterable[FileRow], tenant: str, scene: Scene
) -> AsyncGenerator[dict[str, Any], None]:
    """One result for each record. A bad record's result has `error`, and nothing is stored."""
    entries = (_entry(n, record, tenant, scene) for n, record in enumerate(records, 1))
    while chunk := list(islice(entries, _CHUNK)):
        items = {item.content_id: item for _, item in chunk if isinstance(item, Item)}
        settled = dict(zip(items, funnel.admit(list(items.values())), strict=True))
        grey = [items[content_id] for content_id, outcome in settled.items() if outcome is None]
        await funnel.prepare(grey)
        tasks = {item.content_id: asyncio.create_task(_finished(funnel, item)) for item in grey}
        try:
            for row_id, item in chunk:
                if isinstance(item, Item):
                    outcome = settled[item.content_id] or await tasks[item.content_id]
                    yield {"id": row_id, **{name: outcome[name] for name in _PRINTED}}
                else:
                    verdict = Verdict.of("REVIEW", 0, [item]).model_dump()
                    yield {"id": row_id, **verdict, "decided_by": "input", "error": item}
        finally:
            for task in tasks.values():
                task.cancel()
            await asyncio.gather(*tasks.values(), return_exceptions=True)


async def _finished(funnel: Funnel, item: Item) -> Row:
    while (outcome := await funnel.finish(item)) is None:  # another run has this row
        await asyncio.sleep(0.5)
    return outcome


def _entry(number: int, record: FileRow, tenant: str, scene: Scene) -> tuple[Any, Item | str]:
    """The row's id, with its item or else its fault."""
    place, values, fault = record
    row_id = values.pop("id", str(number))
    if not isinstance(row_id, int) and not (isinstance(row_id, str) and row_id.isprintable()):
        row_id = json.dumps(row_id)
    if fault:
        return row_id, fault
    if isinstance(images := values.get("images"), str):
        values["images"] = list(filter(None, _BETWEEN_IMAGES.split(images)))
    try:
        submission = Submission.model_validate({"scene": scene, **values})
    except ValidationError as error:
        return row_id, f"{place}: {describe_faults(error).removeprefix('value: ')}."
    # The content id is made from the row alone, so that it stays the same when the file changes.
    digest = hashlib.sha256(f"{row_id}\n{submission.model_dump_json()}".encode())
    return row_id, submission.item(tenant, f"F-{digest.hexdigest()[:16]}", Source.FILE)
