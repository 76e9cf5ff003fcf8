"""The funnel: the rules settle what they can, the agent takes the grey zone, people get the rest.

`admit` stores items and applies the rules, for thousands a second. `finish` does the slow part
for one that is still due. Each step commits with its result, so a kill repeats no verdict.
"""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from handrail.agents.moderation import outcomes
from handrail.agents.moderation.arms import Arm, Arms
from handrail.agents.moderation.content.images import bill_images
from handrail.agents.moderation.content.store import (
    THIS_ITEM,
    Item,
    Source,
    Visibility,
    add_item,
    get_item,
)
from handrail.agents.moderation.content.tickets import Kind, open_ticket, ticket_for
from handrail.agents.moderation.images import inspect_images
from handrail.agents.moderation.outcomes import Finding
from handrail.agents.moderation.screen import Judgement, Triage
from handrail.agents.moderation.screen.judgement import HIGH_FROM, MEDIUM_FROM
from handrail.agents.moderation.screens import Versioned, screen_in
from handrail.agents.moderation.settings import ModerationSettings
from handrail.agents.moderation.verdict import DecidedBy, Status, Verdict
from handrail.checkpoints.claims import Claim, new_holder
from handrail.checkpoints.errors import Conflict
from handrail.checkpoints.sql import Row, Sql
from handrail.graph.limits import Stop
from handrail.runtime.workspace import Workspace
from handrail.settings import is_local
from handrail.tools.executor import off_loop

if TYPE_CHECKING:
    from handrail.agents.moderation.reviewer import Reviewer

_REVIEWING = Claim("content_items", holder="claim_process", until="claim_until")
_CLAIM_SECONDS = 1800  # for a process on another machine; one that died here is seen at once
_NEVER_ANSWERED = {
    Stop.MODEL_UNAVAILABLE,
    Stop.MODEL_TIMEOUT,
    Stop.MODEL_BAD_KEY,
    Stop.MODEL_UNPAID,
    Stop.MODEL_BAD_REQUEST,
}


class Funnel:
    def __init__(self, workspace: Workspace, *, with_model: bool = True) -> None:
        self.workspace, self.db = workspace, workspace.db
        self.settings = ModerationSettings.load()
        self.arms = Arms.of(workspace.settings, self.settings) if with_model else Arms(Arm("main"))
        one_at_a_time = is_local((self.arms.canary or self.arms.main).model)
        self.concurrency = 1 if one_at_a_time else self.settings.moderation_concurrency
        self._slots = asyncio.Semaphore(self.concurrency)
        self._reviewer: Reviewer | None = None

    def admit(self, items: Sequence[Item]) -> list[Row | None]:
        """Each item's outcome, or None if it needs `finish`. A known item isn't judged again."""
        rules = screen_in(self.workspace.home)
        judgements = [rules.screen.judge(item.text, item.scene) for item in items]
        with self.db.transaction() as db:
            return [self._admit(db, *pair, rules) for pair in zip(items, judgements, strict=True)]

    async def prepare(self, item: Item) -> None:
        """Raises `SetupError` if its agent can't run. `finish` would make a ticket of that."""
        if prompt := self.arms.for_item(item).prompt:
            await (await self._loaded_reviewer()).prepare(prompt, item.scene)

    async def finish(self, item: Item) -> Row | None:
        """Its outcome, or None while another run is at work on it."""
        async with self._slots:
            holder = new_holder()
            claimed = await off_loop(self._claim, item, holder)
            if claimed is None:
                return await off_loop(self._outcome_if_settled, item)
            try:
                return await off_loop(self._store, claimed, await self._examine(claimed))
            except BaseException:
                await asyncio.shield(off_loop(_REVIEWING.release, self.db, _key(item), holder))
                raise

    def next_due(self) -> Item | None:
        """The oldest item that the server owes a verdict, and that nobody is at work on."""
        rows = self.db.rows(
            "SELECT tenant, content_id, claim_process, claim_until FROM content_items"
            " WHERE due = 'api' ORDER BY posted_at LIMIT 1000"
        )
        free = next((row for row in rows if not _REVIEWING.is_held(row)), None)
        return get_item(self.db, free["tenant"], free["content_id"]) if free else None

    def _admit(self, db: Sql, given: Item, judgement: Judgement, rules: Versioned) -> Row | None:
        arm = self.arms.for_item(given)
        item = get_item(db, *given.key)
        if item is None:
            add_item(db, item := given)
        elif _content_of(item) != _content_of(given):
            raise Conflict(f"{item.content_id} holds other content. Give an edit an id of its own.")
        elif not item.due:
            last = outcomes.latest(db, item)
            if not (last and _is_outdated(db, item, last, arm.variables(rules.version))):
                return last
            item = _start_over(db, item)
        finding = _by_rules(item, judgement, arm)
        if finding is None:
            return None
        return self._settle(db, item, _labelled(finding, item, judgement, arm, rules))

    async def _examine(self, item: Item) -> Finding:
        rules, arm = await off_loop(screen_in, self.workspace.home), self.arms.for_item(item)
        judgement = await off_loop(rules.screen.judge, item.text, item.scene)
        finding = _by_rules(item, judgement, arm)
        if finding is None and arm.prompt:
            finding = await (await self._loaded_reviewer()).review(item, arm.prompt, judgement)
        elif finding is None:
            finding = await self._by_image_rules(item, judgement)
        return _labelled(finding, item, judgement, arm, rules)

    async def _by_image_rules(self, item: Item, judgement: Judgement) -> Finding:
        settings = self.workspace.settings
        found = await inspect_images(self.db, item, settings, self.settings, with_model=False)
        risk = max(judgement.risk_score, found.risk_score)
        in_doubt = risk >= MEDIUM_FROM or found.gaps or _was_reported(item)
        status: Status = "REJECT" if risk >= HIGH_FROM else "REVIEW" if in_doubt else "PASS"
        reasons = [*judgement.reasons, *found.findings[:3], *found.gaps]
        return Finding(Verdict.of(status, risk, reasons), DecidedBy.RULES)

    def _store(self, claimed: Item, finding: Finding) -> Row | None:
        with self.db.transaction() as db:
            item = get_item(db, *claimed.key)
            if not (item and item.due and item.round == claimed.round):  # our claim had run out
                return outcomes.latest(db, claimed)
            cost = finding.cost_micros + bill_images(db, item)
            return self._settle(db, item, replace(finding, cost_micros=cost))

    def _settle(self, db: Sql, item: Item, finding: Finding) -> Row:
        verdict = finding.verdict
        if verdict.status == "PASS" and ticket_for(db, item):
            reasons = ["A moderator was asked for.", *verdict.reasons]
            verdict = Verdict.of("REVIEW", verdict.risk_score, reasons)
        kind = {"PASS": Kind.AUDIT, "REJECT": Kind.CONFIRM, "REVIEW": Kind.REVIEW}[verdict.status]
        if kind is not Kind.AUDIT or random.random() < self.settings.moderation_audit_share:
            db.execute(
                "UPDATE content_tickets SET kind = ?, risk_score = ? WHERE id = ?",
                kind.value,
                verdict.risk_score,
                open_ticket(db, item, kind)["id"],
            )
        return outcomes.record(db, replace(item, due=None), replace(finding, verdict=verdict))

    def _claim(self, item: Item, holder: str) -> Item | None:
        with self.db.transaction() as db:
            stored = get_item(db, *item.key)
            is_ours = (
                stored and stored.due and _REVIEWING.take(db, _key(item), holder, _CLAIM_SECONDS)
            )
            return stored if is_ours else None

    def _outcome_if_settled(self, item: Item) -> Row | None:
        stored = get_item(self.db, *item.key)
        return outcomes.latest(self.db, item) if stored and not stored.due else None

    async def _loaded_reviewer(self) -> "Reviewer":
        def load() -> "Reviewer":
            from handrail.agents.moderation.reviewer import Reviewer  # and with it LangGraph

            return Reviewer(self.workspace, self.settings)

        if self._reviewer is None:
            self._reviewer = await off_loop(load)
        return self._reviewer


def _by_rules(item: Item, judgement: Judgement, arm: Arm) -> Finding | None:
    """None if the screen alone can't settle it."""
    status: Status
    if judgement.outcome is Triage.REJECT:
        status = "REJECT"
    elif item.images:
        return None
    elif judgement.outcome is Triage.PASS and not _was_reported(item):
        status = "PASS"
    elif arm.prompt:
        return None
    else:
        status = "REVIEW" if judgement.outcome is Triage.GREY or _was_reported(item) else "PASS"
    verdict = Verdict.of(status, judgement.risk_score, judgement.reasons)
    return Finding(verdict, DecidedBy.SCORER if judgement.by_scorer else DecidedBy.RULES)


def _labelled(
    finding: Finding, item: Item, judgement: Judgement, arm: Arm, rules: Versioned
) -> Finding:
    if _was_reported(item):  # no fair sample of traffic, so it counts for no arm
        return replace(finding, hits=judgement.hits)
    variables = arm.variables(rules.version)
    return replace(finding, hits=judgement.hits, arm=arm.name, variables=variables)


def _was_reported(item: Item) -> bool:
    """Only complaints leave an item both held and due."""
    return item.state is Visibility.HELD


def _key(item: Item) -> Row:
    return {"tenant": item.tenant, "content_id": item.content_id}


def _content_of(item: Item) -> tuple[object, ...]:
    return item.text, item.images, item.scene, item.category, item.author_id


def _is_outdated(db: Sql, item: Item, last: Row, variables: dict[str, str]) -> bool:
    """Whether a file's row gets a new verdict. What a person said of it always stands."""
    changed = last["variables"] != variables or last["stop_reason"] in _NEVER_ANSWERED
    by_people = f"NOT ({outcomes.BY_MACHINE})"
    return item.source is Source.FILE and changed and not outcomes.latest(db, item, by_people)


def _start_over(db: Sql, item: Item) -> Item:
    db.execute(f"UPDATE content_tickets SET state = 'superseded' WHERE {THIS_ITEM}", *item.key)
    db.execute(
        "UPDATE content_items SET state = 'pending', round = round + 1, due = 'file'"
        f" WHERE {THIS_ITEM}",
        *item.key,
    )
    return replace(item, state=Visibility.PENDING, round=item.round + 1, due=Source.FILE)
