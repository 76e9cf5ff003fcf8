"""Telling people what waits for them and how it ended.

The sweeper reads the records, so no request waits for a notification. It queues each one in the
transaction that marks its record as announced, so none is lost, and none is queued twice.
"""

import os
from collections.abc import Iterator, Mapping
from datetime import tzinfo

from handrail.checkpoints import clock, outbox
from handrail.checkpoints.errors import HandrailError
from handrail.checkpoints.log import logger
from handrail.checkpoints.sql import Row, Sql
from handrail.runtime.notifications import notices
from handrail.runtime.notifications.channels import Channel, read_channels
from handrail.runtime.notifications.notices import Notice
from handrail.runtime.workspace import Workspace
from handrail.server.access.settings import DEFAULT_PORT, ServerSettings

_KIND = "notification"
_BATCH = 200
_OLD_NEWS_SECONDS = 24 * 3600
_ALL_TENANTS = ""


def notify(workspace: Workspace) -> int:
    """Queue what is new and send what is due. Says how many messages went."""
    db, channels = workspace.db, read_channels(workspace.home)
    if not channels:  # perhaps a sweep that lacks the server's settings: leave it the fresh news
        old, cutoff = "announced = 0 AND at < ?", clock.now(-_OLD_NEWS_SECONDS)
        if db.row(f"SELECT id FROM action_steps WHERE {old} LIMIT 1", cutoff):
            db.execute(f"UPDATE action_steps SET announced = 1 WHERE {old}", cutoff)
        return 0
    while _has_news(db):
        with db.transaction() as transaction:
            for notice in filter(None, _take_news(transaction, workspace.settings.time_zone)):
                queue_notice(transaction, notice, channels)
    return outbox.deliver(db, _KIND, lambda message: _send(message, channels))


def _has_news(db: Sql) -> bool:
    return db.row("SELECT id FROM action_steps WHERE announced = 0 LIMIT 1") is not None or any(
        _last_id(db, table) > _last_announced(db, table) for table in ("handovers", "audit")
    )


def _take_news(db: Sql, zone: tzinfo) -> Iterator[Notice | None]:
    for step in db.rows(
        "SELECT * FROM action_steps WHERE announced = 0 ORDER BY id LIMIT ?", _BATCH
    ):
        db.execute("UPDATE action_steps SET announced = 1 WHERE id = ?", step["id"])
        yield notices.of_step(db, step, zone)
    for ticket in _take_rows(db, "handovers", "state = 'open'"):
        yield notices.of_handover(db, ticket)
    recent = clock.now(-_OLD_NEWS_SECONDS)  # a first channel is spared the whole history
    for entry in _take_rows(db, "audit", "status = 'DENIED' AND at > ?", recent):
        yield notices.of_denial(db, entry)


def _take_rows(db: Sql, table: str, condition: str, *values: str) -> list[Row]:
    sql = f"SELECT * FROM {table} WHERE id > ? AND {condition} ORDER BY id LIMIT ?"
    rows = db.rows(sql, _last_announced(db, table), *values, _BATCH)
    up_to = rows[-1]["id"] if len(rows) == _BATCH else _last_id(db, table)
    outbox.mark_announced(db, _ALL_TENANTS, table, str(up_to))
    return rows


def _last_id(db: Sql, table: str) -> int:
    return db.value(f"SELECT MAX(id) FROM {table}") or 0


def _last_announced(db: Sql, table: str) -> int:
    return int(outbox.announced_up_to(db, _ALL_TENANTS, table) or 0)


def queue_notice(db: Sql, notice: Notice, channels: Mapping[str, Channel]) -> None:
    for name, channel in channels.items():
        if notice.is_for(db, channel):
            outbox.add(db, notice.tenant, _KIND, name, notice.message(channel.language))


def _send(message: outbox.Message, channels: Mapping[str, Channel]) -> None:
    channel, said = channels.get(message.destination), message.payload
    if channel is None or channel.tenant != message.tenant:
        raise HandrailError(f"There is no longer such a channel for the tenant {message.tenant}.")
    body = f"{said['text']}\n{console_link(said['page'])}"
    if not channel.service().notify(body, said["title"], body_format="text"):
        logger.warning("notification_failed", extra={"channel": message.destination})
        raise HandrailError("Its endpoint is out of reach, or refused the message.")


def console_link(page: str) -> str:
    url = ServerSettings.load().public_url or os.environ.get("LANGGRAPH_API_URL")
    server = str(url or f"http://127.0.0.1:{DEFAULT_PORT}").rstrip("/")
    return f"{server}/console/#/{page}"
