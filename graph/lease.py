"""A run's hold on its thread, which gives the thread one run at a time."""

import asyncio
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from handrail.checkpoints import threads
from handrail.checkpoints.errors import Conflict, StorageError
from handrail.checkpoints.sql import Database, Sql
from handrail.tools.threads import off_loop

LEASE_SECONDS = 60  # renewed while the run lasts, so a machine that is lost frees its threads soon


class Lease:
    """Its plain methods block."""

    def __init__(self) -> None:
        self._id = uuid.uuid4().hex
        self._held: tuple[Database, str] | None = None
        # A cancelled run leaves `take` running in its thread, and that must not outlive `release`.
        self._lock, self._is_over = threading.Lock(), False

    def take(self, db: Database, thread_id: str) -> None:
        """If the thread is free."""
        with self._lock:
            if not self._is_over:
                with db.bookkeeping() as transaction:
                    if threads.take_lease(transaction, thread_id, self._id, LEASE_SECONDS):
                        self._held = (db, thread_id)

    async def wait_for(self, db: Database, thread_id: str, seconds: float) -> None:
        """For a run that may take `seconds`, or else for its lease to lapse."""
        now = asyncio.get_running_loop().time
        give_up_at = now() + seconds + LEASE_SECONDS
        while not self._held:
            if now() > give_up_at:
                raise Conflict(f"Thread {thread_id} is busy with another run.")
            await asyncio.sleep(0.1)
            await off_loop(self.take, db, thread_id)

    @contextmanager
    def renewed(self) -> Iterator[None]:
        renewing = asyncio.create_task(self._renew())
        try:
            yield
        finally:
            renewing.cancel()

    def release(self, last_words: Iterable[Callable[[Sql], object]]) -> None:
        """`last_words` run in the same transaction, and so before the thread's next run."""
        with self._lock:
            self._is_over = True
        if self._held:
            db, thread_id = self._held
            with db.bookkeeping() as transaction:
                for words in last_words:
                    words(transaction)
                threads.release_lease(transaction, thread_id, self._id)

    async def _renew(self) -> None:
        while self._held:
            await asyncio.sleep(LEASE_SECONDS / 4)
            with suppress(StorageError):  # there are two more chances
                await off_loop(threads.renew_lease, *self._held, self._id, LEASE_SECONDS)
