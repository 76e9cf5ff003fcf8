"""A run's hold on its thread, from before the checkpoint is read until after it is saved."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from handrail.checkpoints import threads, turns
from handrail.checkpoints.threads import LEASE, Hold
from handrail.graph.journal import Journal
from handrail.storage import clock
from handrail.storage.claims import new_holder
from handrail.storage.errors import Conflict, StorageError
from handrail.storage.sql import Database, Row
from handrail.tools.executor import off_loop

LEASE_SECONDS = 60  # renewed while the run lasts, so a machine that is lost frees its threads soon


class Lease:
    def __init__(self, db: Database, thread_id: str) -> None:
        self.hold = Hold(db, thread_id, "")
        self._db, self._thread_id, self._key = db, thread_id, {"id": thread_id}
        # A cancelled run leaves `_take` running in its thread, which must not outlive `_release`.
        self._lock, self._is_over = threading.Lock(), False
        self.unfinished: list[Row] = []
        """The thread's turns that earlier runs left without an end."""
        self.journals: list[Journal] = []
        """To write at the release."""

    @asynccontextmanager
    async def held(self, turn_seconds: float) -> AsyncIterator[None]:
        """Waits while another run has the thread."""
        give_up_at = time.monotonic() + 2 * turn_seconds + LEASE_SECONDS
        renewing = asyncio.create_task(self._keep_renewing())
        try:
            while not await off_loop(self._take):
                if time.monotonic() > give_up_at:
                    raise Conflict(f"Thread {self._thread_id} is busy with another run.")
                await asyncio.sleep(0.1)
            yield
        finally:
            renewing.cancel()
            await off_loop(self._release)

    def _take(self) -> bool:
        with self._lock, self._db.bookkeeping(self._thread_id) as transaction:
            self.hold = hold = Hold(self._db, self._thread_id, new_holder())
            if self._is_over or not LEASE.take(transaction, self._key, hold.holder, LEASE_SECONDS):
                if threads.get(transaction, self._thread_id) is None:
                    raise Conflict(f"Thread {self._thread_id} has just been removed. Ask again.")
                return False
            self.unfinished = turns.unfinished(transaction, self._thread_id)
            return True

    def _renew(self) -> bool:
        with self._db.bookkeeping(self._thread_id) as transaction:
            return LEASE.renew(transaction, self._key, self.hold.holder, LEASE_SECONDS)

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 4)
            with suppress(StorageError):  # there are two more chances
                await off_loop(self._renew)

    def _release(self) -> None:
        with self._lock, self._db.bookkeeping(self._thread_id) as transaction:
            self._is_over = True
            if LEASE.release(transaction, self._key, self.hold.holder, updated_at=clock.now()):
                for journal in self.journals:
                    journal.write(transaction, self._thread_id)
