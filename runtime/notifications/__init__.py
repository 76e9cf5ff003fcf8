"""Telling people what waits for them and how it ended.

The sweeper reads the records, so no request waits for a notification. It queues each one in the
transaction that marks its record as announced, so none is lost, and none is queued twice.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from handrail.prompts import say
from handrail.runtime.notifications import news
from handrail.runtime.notifications.channels import Channel, read_channels, since_when
from handrail.runtime.notifications.notices import Notice, messages_of
from handrail.runtime.settings import DEFAULT_PORT, AddressSettings
from handrail.runtime.workspace import Workspace
from handrail.storage import outbox
from handrail.storage.errors import HandrailError
from handrail.storage.sql import Sql

KIND = "notification"


def notify(workspace: Workspace) -> int:
    """Queue what is new and send what is due. Says how many messages went."""
    db, channels = workspace.db, read_channels(workspace.home)
    if not channels:  # perhaps a sweep that lacks the server's settings: leave it the fresh news
        news.forget_old(db)
        return 0
    since = {name: since_when(db, workspace.home, name) for name in channels}
    for steps in news.tasks_to_announce(db):
        with db.locking(KIND) as transaction:
            of_task = news.take_steps(transaction, steps, workspace.settings.time_zone)
            _queue(transaction, filter(None, of_task), channels, since)
    while news.has_other_news(db):
        with db.locking(KIND) as transaction:
            for notice in filter(None, news.take_other_news(transaction)):
                _queue(transaction, [notice], channels, since)
    return outbox.deliver(db, KIND, lambda message: _send(db, message, channels))


def queue_notice(db: Sql, notice: Notice, home: Path) -> None:
    """Queue a notice for a data folder's channels. `db` is the transaction that caused it."""
    _queue(db, [notice], read_channels(home), {})


def send_test(db: Sql, name: str, channel: Channel) -> None:
    """Send a test message at once, past the outbox. It raises if the channel refuses."""
    text = say(channel.language, "notify.test", channel=name)
    channel.send(db, say(channel.language, "notify.test.title"), f"{text}\n{console_link('inbox')}")


def console_link(page: str) -> str:
    url = AddressSettings.load().public_url or os.environ.get("LANGGRAPH_API_URL")
    server = str(url or f"http://127.0.0.1:{DEFAULT_PORT}").rstrip("/")
    return f"{server}/console/#/{page}"


def _queue(
    db: Sql, together: Iterable[Notice], channels: Mapping[str, Channel], since: Mapping[str, str]
) -> None:
    notices = list(together)
    for name, channel in channels.items():
        theirs = [n for n in notices if n.at >= since.get(name, "") and n.is_for(db, channel)]
        for message in messages_of(theirs, channel.language):
            outbox.add(db, channel.tenant, KIND, name, message)


def _send(db: Sql, message: outbox.Message, channels: Mapping[str, Channel]) -> None:
    channel, said = channels.get(message.destination), message.payload
    if channel is None or channel.tenant != message.tenant:
        raise HandrailError(f"There is no longer such a channel for the tenant {message.tenant}.")
    channel.send(db, said["title"], f"{said['text']}\n{console_link(said['page'])}")
