"""The copies of an item's images, by their place in it, and what judging them has cost."""

from handrail.agents.moderation.content.store import THIS_ITEM, Item
from handrail.checkpoints.sql import Row, Sql

_THIS_IMAGE = f"{THIS_ITEM} AND place = ?"


def kept_image(db: Sql, item: Item, place: int) -> Row | None:
    sql = f"SELECT media_type, data FROM content_images WHERE {_THIS_IMAGE}"
    return db.row(sql, *item.key, place)


def kept_places(db: Sql, item: Item) -> set[int]:
    rows = db.rows(f"SELECT place FROM content_images WHERE {THIS_ITEM}", *item.key)
    return {row["place"] for row in rows}


def keep_image(db: Sql, item: Item, place: int, media_type: str, data: bytes) -> None:
    row = {"tenant": item.tenant, "content_id": item.content_id, "place": place}
    copy = {"media_type": media_type, "data": data}
    db.insert("content_images", row | copy, "ON CONFLICT DO NOTHING")


def charge_image(db: Sql, item: Item, place: int, micros: int) -> None:
    sql = f"UPDATE content_images SET unbilled_micros = unbilled_micros + ? WHERE {_THIS_IMAGE}"
    db.execute(sql, micros, *item.key, place)


def bill_images(db: Sql, item: Item) -> int:
    """What the vision model has cost for this item since the last bill, in millionths."""
    if not item.images:
        return 0
    cost = db.value(f"SELECT SUM(unbilled_micros) FROM content_images WHERE {THIS_ITEM}", *item.key)
    db.execute(f"UPDATE content_images SET unbilled_micros = 0 WHERE {THIS_ITEM}", *item.key)
    return int(cost or 0)
