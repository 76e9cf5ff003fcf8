"""Telling the platform each outcome, through the outbox, signed as Standard Webhooks are."""

import base64
import hmac
import time
from functools import partial

import httpx

from handrail.agents.moderation import outcomes
from handrail.agents.moderation.settings import ModerationSettings
from handrail.checkpoints import clock, outbox
from handrail.checkpoints.errors import HandrailError, SetupError
from handrail.checkpoints.sql import Sql, to_json

_KIND = "moderation_webhook"
_BATCH = 200
_OLD_NEWS_SECONDS = 24 * 3600
_SEND_SECONDS = 10
_SHORTEST_KEY = 16


def deliver(db: Sql, settings: ModerationSettings) -> int:
    """Queue the outcomes that are new, and send what is due. Says how many went."""
    if settings.moderation_webhook_url is None:
        return 0
    key, tenant = signing_key(settings), settings.moderation_webhook_tenant
    while outcomes.since(db, tenant, _queued_up_to(db, tenant), 1):
        with db.transaction() as transaction:
            _queue_news(transaction, tenant)
    if not db.row("SELECT id FROM outbox WHERE kind = ? LIMIT 1", _KIND):
        return 0
    with httpx.Client(timeout=_SEND_SECONDS) as client:
        return outbox.deliver(db, _KIND, partial(_send, client, settings, key))


def signing_key(settings: ModerationSettings) -> bytes:
    given = settings.moderation_webhook_secret
    secret = given.get_secret_value().strip() if given else ""
    try:
        key = base64.b64decode(secret[6:]) if secret.startswith("whsec_") else secret.encode()
    except ValueError:
        key = b""
    if len(key) < _SHORTEST_KEY:
        raise SetupError(
            f"Set HANDRAIL_MODERATION_WEBHOOK_SECRET, to {_SHORTEST_KEY} bytes or more."
        )
    return key


def _queued_up_to(db: Sql, tenant: str) -> int:
    if noted := outbox.announced_up_to(db, tenant, _KIND):
        return int(noted)
    # A new webhook is spared the whole history.
    sql = "SELECT MAX(id) FROM content_outcomes WHERE tenant = ? AND at < ?"
    start = int(db.value(sql, tenant, clock.now(-_OLD_NEWS_SECONDS)) or 0)
    outbox.mark_announced(db, tenant, _KIND, str(start))
    return start


def _queue_news(db: Sql, tenant: str) -> None:
    for outcome in outcomes.since(db, tenant, _queued_up_to(db, tenant), _BATCH):
        outbox.add(db, tenant, _KIND, "platform", outcomes.public(outcome))
        outbox.mark_announced(db, tenant, _KIND, str(outcome["id"]))


def _send(
    client: httpx.Client, settings: ModerationSettings, key: bytes, message: outbox.Message
) -> None:
    if message.tenant != settings.moderation_webhook_tenant:
        raise HandrailError(f"The webhook is no longer that of the tenant {message.tenant}.")
    name, moment = f"outcome_{message.payload['sequence']}", str(int(time.time()))
    body = to_json(message.payload).encode()
    signature = hmac.digest(key, f"{name}.{moment}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "Webhook-Id": name,
        "Webhook-Timestamp": moment,
        "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    url = str(settings.moderation_webhook_url)
    with client.stream("POST", url, content=body, headers=headers) as response:
        if not response.is_success:
            raise HandrailError(f"The platform answered {response.status_code}.")
