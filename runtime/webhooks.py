"""Sending a log's new rows to another application: through the outbox, as Standard Webhooks."""

import base64
import hmac
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from pydantic import HttpUrl, SecretStr

from handrail.storage import clock, outbox
from handrail.storage.errors import HandrailError, SetupError
from handrail.storage.sql import Row, Sql, to_json

if TYPE_CHECKING:
    import httpx

_BATCH = 200
_OLD_NEWS_SECONDS = 24 * 3600
_SEND_SECONDS = 10
_SHORTEST_KEY = 16


@dataclass(frozen=True, kw_only=True)
class Webhook:
    kind: str
    """Its name in the outbox."""
    url: HttpUrl
    key: bytes
    tenant: str
    log: str
    """A table that only grows, with the columns `id`, `tenant` and `at`."""
    payloads: Callable[[Sql, str, int, int], list[Row]]
    """`(db, tenant, after, limit)`: what to send, oldest first. `sequence` is the row's id."""
    id_prefix: str

    def deliver(self, db: Sql) -> int:
        """Queue what is new, and send what is due. Says how many went."""
        while self.payloads(db, self.tenant, self._queued_up_to(db), 1):
            with db.locking(self.kind) as transaction:
                self._queue_news(transaction)
        if not db.row("SELECT id FROM outbox WHERE kind = ? LIMIT 1", self.kind):
            return 0
        import httpx  # here, as every agent's extension loads this module

        with httpx.Client(timeout=_SEND_SECONDS) as client:
            return outbox.deliver(db, self.kind, partial(self._send, client))

    def failure(self, db: Sql) -> Row | None:
        """While sending fails: how many `messages` wait, `since` when, and an `error`."""
        return next((w for w in outbox.waiting(db) if w["kind"] == self.kind and w["error"]), None)

    def _queued_up_to(self, db: Sql) -> int:
        if noted := outbox.announced_up_to(db, self.tenant, self.kind):
            return int(noted)
        # A new webhook is spared the whole history.
        sql = f"SELECT MAX(id) FROM {self.log} WHERE tenant = ? AND at < ?"
        start = int(db.value(sql, self.tenant, clock.now(-_OLD_NEWS_SECONDS)) or 0)
        outbox.mark_announced(db, self.tenant, self.kind, str(start))
        return start

    def _queue_news(self, db: Sql) -> None:
        last = db.last_id(self.log)  # after it, a row with a lower id may yet commit
        news = self.payloads(db, self.tenant, self._queued_up_to(db), _BATCH)
        for payload in (payload for payload in news if payload["sequence"] <= last):
            outbox.add(db, self.tenant, self.kind, "platform", payload)
            outbox.mark_announced(db, self.tenant, self.kind, str(payload["sequence"]))

    def _send(self, client: "httpx.Client", message: outbox.Message) -> None:
        if message.tenant != self.tenant:
            raise HandrailError(f"The webhook is no longer that of the tenant {message.tenant}.")
        name, moment = f"{self.id_prefix}_{message.payload['sequence']}", str(int(time.time()))
        body = to_json(message.payload).encode()
        signature = hmac.digest(self.key, f"{name}.{moment}.".encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "Webhook-Id": name,
            "Webhook-Timestamp": moment,
            "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        with client.stream("POST", str(self.url), content=body, headers=headers) as response:
            if not response.is_success:
                raise HandrailError(f"The platform answered {response.status_code}.")


def new_secret() -> str:
    """A signing secret, in the form that Standard Webhooks' libraries take."""
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def signing_key(given: SecretStr | None, setting: str) -> bytes:
    secret = given.get_secret_value().strip() if given else ""
    try:
        key = base64.b64decode(f"{secret[6:]}==") if secret.startswith("whsec_") else b""
    except ValueError:
        key = b""
    if len(key) < _SHORTEST_KEY:
        raise SetupError(
            f"Set {setting}, to whsec_ and the base64 of {_SHORTEST_KEY} bytes or more."
        )
    return key
