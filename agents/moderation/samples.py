"""Labelled samples: from files, and from every decision that a moderator has made."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handrail import InputError, Sql
from handrail.agents.moderation.content.tickets import standing_ticket
from handrail.agents.moderation.outcomes import BY_MACHINE
from handrail.extending import Row
from handrail.importing import TEXT_TITLES, RecordFile, quoted

_FIELDS = {"text": TEXT_TITLES, "label": ("label", "标签")}
_CLEAN = (0, "false", "no", "pass", "clean", "ham", "正常", "否")
_FLAGGED = (1, "true", "yes", "reject", "flagged", "spam", "违规", "是")
_LABELS: dict[object, int] = dict.fromkeys(_CLEAN, 0) | dict.fromkeys(_FLAGGED, 1)
_PAGE = 1000


def from_file(
    path: Path, column: str | None, encoding: str | None, sheet: str | None
) -> Iterator[tuple[str, int]]:
    """A file's texts and labels. A bad row stops it, as a badly trained scorer shows no fault."""
    for place, values, fault in RecordFile(path, _FIELDS, column, encoding, sheet):
        if fault:
            raise InputError(f"{path}: {fault}")
        text, written = values.get("text", ""), str(values.get("label", ""))
        if not isinstance(text, str | int | float):
            raise InputError(f"{path}: {place} has a text that is not a string.")
        if (label := _label(written)) is None:
            raise InputError(
                f"{path}: {place} needs a label of 0 (clean) or 1, not {quoted(written)}."
            )
        yield str(text), label


def _label(written: str) -> int | None:
    with suppress(ValueError):  # a spreadsheet may have written 1.00
        return _LABELS.get(float(written))
    return _LABELS.get(written.strip().lower())


def from_decisions(db: Sql, tenant: str) -> Iterator[Row]:
    """The decision that stands on each item, oldest first, with the advice that was given."""
    after = 0
    while rows := db.rows(
        "SELECT t.id AS ticket, i.content_id AS id, i.text, i.scene, i.category, i.author_id,"
        " i.images <> '[]' AS has_images, t.decision, t.decided_at,"
        " (SELECT status FROM content_outcomes o WHERE o.tenant = t.tenant AND o.round = t.round"
        " AND o.content_id = t.content_id"
        f" AND o.{BY_MACHINE} ORDER BY o.id DESC LIMIT 1) AS advice"
        " FROM content_tickets t JOIN content_items i USING (tenant, content_id)"
        f" WHERE t.tenant = ? AND t.id > ? AND t.id = ({standing_ticket('t')})"
        " AND t.decision IS NOT NULL ORDER BY t.id LIMIT ?",
        tenant,
        after,
        _PAGE,
    ):
        for row in rows:
            after, label = row.pop("ticket"), int(row["decision"] != "approve")
            yield {**row, "has_images": bool(row["has_images"]), "label": label}


def learnable(db: Sql, tenant: str) -> list[tuple[str, int]]:
    """Decisions to train on. Removed items with pictures are left out: the text may be fine."""
    decided = from_decisions(db, tenant)
    return [(s["text"], s["label"]) for s in decided if not (s["label"] and s["has_images"])]
