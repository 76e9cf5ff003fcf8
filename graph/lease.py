"""A run's hold on its thread, from before the checkpoint is read until after it is saved."""

import asyncio
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from handrail.approvals import ledger
from handrail.checkpoints import threads, turns
from handrail.checkpoints.errors import Conflict, StorageError
from handrail.checkpoints.log import logger
from handrail.checkpoints.saver import FileSaver, Loan
from handrail.checkpoints.sql import Sql
from handrail.graph.limits import Stop
from handrail.graph.run import Run
from handrail.tools.executor import off_loop

LEASE_SECONDS = 60  # renewed while the run lasts, so a machine that is lost frees its threads soon

_TOTALS = {"status", "rounds", "input_tokens", "output_tokens", "cost_micros", "busy_ms"}


class Lease:
    """`take` and `release` block. Each is one trip off the loop, with all that is read or saved."""

    def __init__(self, saver: FileSaver | None) -> None:
        self._id, self._saver = uuid.uuid4().hex, saver
        self._holder: Run | None = None
        self.loan: Loan | None = None
        # A cancelled run leaves `take` running in its thread, and that must not outlive `release`.
        self._lock, self._is_over = threading.Lock(), False

    def take(self, run: Run) -> None:
        """If the thread is free."""
        with self._lock:
            if self._is_over:
                return
            with run.services.db.bookkeeping() as transaction:
                if not threads.take_lease(transaction, run.thread.id, self._id, LEASE_SECONDS):
                    return
                self._holder = run
                if run.question is not None:
                    run.record_question(transaction, run.question)
                run.actions_at_start = ledger.of_thread(transaction, run.thread.id)
            if self._saver:
                self.loan = self._saver.lend(run.thread.id)

    async def wait_until_taken(self, run: Run) -> None:
        now = asyncio.get_running_loop().time
        give_up_at = now() + 2 * run.services.limits.turn_seconds + LEASE_SECONDS
        while not self._holder:
            if now() > give_up_at:
                raise Conflict(f"Thread {run.thread.id} is busy with another run.")
            await asyncio.sleep(0.1)
            await off_loop(self.take, run)

    @contextmanager
    def renewed(self, run: Run) -> Iterator[None]:
        renewing = asyncio.create_task(self._renew(run))
        try:
            yield
        finally:
            renewing.cancel()

    def release(self, finished: bool, on_saved: Callable[[Run, Sql], object] | None) -> None:
        with self._lock:
            self._is_over = True
        if (run := self._holder) is None:
            return
        is_saved = False
        try:
            if self._saver and self.loan:
                self._saver.take_back(self.loan)
            is_saved = finished
        finally:
            with run.services.db.bookkeeping() as transaction:
                _record(transaction, run)
                if is_saved:
                    ledger.mark_told(transaction, run.thread.id, run.told)
                if is_saved and on_saved:
                    on_saved(run, transaction)
                threads.release_lease(transaction, run.thread.id, self._id)

    async def _renew(self, run: Run) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 4)
            with suppress(StorageError):  # there are two more chances
                db = run.services.db
                await off_loop(threads.renew_lease, db, run.thread.id, self._id, LEASE_SECONDS)


def _record(db: Sql, run: Run) -> None:
    turn = run.turn
    if run.question is not None and not (turn and turn.trace_id == run.new_trace_id):
        turns.forget(db, run.new_trace_id)  # it was stopped first, or the message was an old one
    if turn is None:
        return
    totals = turn.model_dump(include=_TOTALS) | {
        "stop_reason": Stop.AWAITING_APPROVAL.value
        if turn.status == "paused"
        else turn.stop_reason and turn.stop_reason.value,
        "tool_calls": sum(turn.called.values()),
        "corrections": len(turn.corrections),
        "widened": int(turn.widened),
    }
    turns.record(db, run.thread.id, turn.trace_id, totals, run.events)
    logger.info("turn", extra={"trace_id": turn.trace_id, "thread_id": run.thread.id, **totals})
