"""The record of each turn: who asked, what it cost, what happened and why it stopped."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from handrail.checkpoints import clock
from handrail.checkpoints.sql import Row, Sql, to_json
from handrail.checkpoints.threads import Thread


def begin(db: Sql, thread: Thread, trace_id: str, question: str, prompt_version: str) -> None:
    db.insert(
        "turns",
        {
            "trace_id": trace_id,
            "tenant": thread.tenant,
            "thread_id": thread.id,
            "user_id": thread.owner,
            "agent": thread.agent,
            "started_at": clock.now(),
            "question": question,
            "prompt_version": prompt_version,
            "status": "running",
        },
        "ON CONFLICT (trace_id) DO UPDATE SET question = excluded.question",
    )


def record(
    db: Sql, thread_id: str, trace_id: str, totals: Mapping[str, Any], events: Sequence[Row]
) -> None:
    """Set a turn's totals and extend its timeline. A trace id from another thread does nothing."""
    with db.transaction() as transaction:
        earlier = transaction.value(
            "SELECT events FROM turns WHERE trace_id = ? AND thread_id = ?", trace_id, thread_id
        )
        if earlier is not None:
            columns = {**totals, "events": to_json([*json.loads(earlier), *events]), "uncounted": 1}
            settings = ", ".join(f"{column} = ?" for column in columns)
            transaction.execute(
                f"UPDATE turns SET {settings} WHERE trace_id = ?", *columns.values(), trace_id
            )


def forget(db: Sql, trace_id: str) -> None:
    """One that was begun and turned out to be none."""
    db.execute("DELETE FROM turns WHERE trace_id = ? AND status = 'running'", trace_id)


def question_of(db: Sql, thread_id: str, trace_id: str) -> str:
    sql = "SELECT question FROM turns WHERE trace_id = ? AND thread_id = ?"
    return str(db.value(sql, trace_id, thread_id) or "")


def timeline(db: Sql, thread_or_trace_id: str) -> list[Row]:
    rows = db.rows(
        "SELECT * FROM turns WHERE thread_id = ? OR trace_id = ? ORDER BY started_at",
        thread_or_trace_id,
        thread_or_trace_id,
    )
    for row in rows:
        del row["uncounted"], row["counted"]  # the health page's bookkeeping
    return [{**row, "events": json.loads(row["events"])} for row in rows]
