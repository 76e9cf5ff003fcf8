"""The funnel: the rules settle what they can, the agent takes the grey zone, people get the rest.

`admit` stores items and applies the rules, for thousands a second. `finish` does the slow part
for one that is still due. Each step commits with its result, so a kill repeats no verdict.
"""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import replace

from handrail import Conflict, Sql
from handrail.agents.moderation import outcomes
from handrail.agents.moderation.arms import Arm, Arms, arms_of
from handrail.agents.moderation.content.images import ImageFindings, bill_images, keep_image
from handrail.agents.moderation.content.store import (
    CONTENT_LOCK,
    Item,
    Source,
    Visibility,
    add_item,
    get_item,
)
from handrail.agents.moderation.content.tickets import TICKETS, Kind, open_ticket, ticket_for
from handrail.agents.moderation.images.fetching import inline_bytes, short_name
from handrail.agents.moderation.images.inspection import findings_for, needs_another_look
from handrail.agents.moderation.outcomes import Finding
from handrail.agents.moderation.reasons import Reason
from handrail.agents.moderation.reviewer import Reviewer
from handrail.agents.moderation.screen import Judgement, Screen, Triage, screen_in
from handrail.agents.moderation.screen.judgement import HIGH_FROM, MEDIUM_FROM
from handrail.agents.moderation.settings import ModerationSettings
from handrail.agents.moderation.verdict import MOST_REASONS, DecidedBy, Status, Verdict
from handrail.extending import Claim, Row, Stop, Workspace, is_local, new_holder, off_loop

_REVIEWING = Claim("content_items", holder="claim_process", until="claim_until")
_CLAIM_SECONDS = 1800  # for a process on another machine; one that died here is seen at once
_UNCHOSEN_MODEL = (
    "No model is set, so moderation uses the local one, which holds nearly everything. "
    "Set HANDRAIL_MODERATION_MODEL or HANDRAIL_MODEL."
)
_STATUS: dict[Triage, Status] = {Triage.REJECT: "REJECT", Triage.GREY: "REVIEW"}
_NEVER_ANSWERED = {
    Stop.MODEL_UNAVAILABLE,
    Stop.MODEL_TIMEOUT,
    Stop.MODEL_BAD_KEY,
    Stop.MODEL_UNPAID,
    Stop.MODEL_BAD_REQUEST,
    Stop.TURN_TIMEOUT,
    Stop.INTERNAL_ERROR,
}


class Funnel:
    def __init__(self, workspace: Workspace, *, with_model: bool = True) -> None:
        self.workspace, self.db = workspace, workspace.db
        self.settings = ModerationSettings.load()
        self.arms = arms_of(workspace.settings, self.settings) if with_model else Arms()
        self.concurrency = 1 if is_local(self.arms.model) else self.settings.moderation_concurrency
        self._slots = asyncio.Semaphore(self.concurrency)
        self._reviewer = Reviewer(workspace, self.settings)

    @property
    def unchosen_model(self) -> str | None:
        """A warning, if the agent runs on the local model only because no model was named."""
        is_named = "model" in self.workspace.settings.model_fields_set
        is_chosen = is_named or self.settings.moderation_model or not is_local(self.arms.model)
        return None if is_chosen else _UNCHOSEN_MODEL

    def admit(self, items: Sequence[Item]) -> list[Row | None]:
        """Each item's outcome, or None if it needs `finish`. A known item isn't judged again."""
        rules = screen_in(self.workspace.home)
        judgements = [rules.judge(item.text, item.scene) for item in items]
        with self.db.locking(CONTENT_LOCK) as db:
            return [self._admit(db, *pair, rules) for pair in zip(items, judgements, strict=True)]

    async def prepare(self, items: Sequence[Item]) -> None:
        """Loads the agent that these items need, so that a bad set-up raises `SetupError` here.

        `finish` would instead give each item REVIEW, with a ticket.
        """
        screen, needed = screen_in(self.workspace.home), {}
        for item in items:
            arm = self.arms.for_item(item)
            if arm.prompt and not _by_rules(item, screen.judge(item.text, item.scene), arm):
                needed[arm.name, item.scene] = arm.prompt
        for (_, scene), prompt in needed.items():
            await self._reviewer.runner(prompt, scene).prepare()

    async def finish(self, item: Item) -> Row | None:
        """Runs the agent and the image checks. None while another run is at work on the item."""
        async with self._slots:
            key, holder = item.key_columns, new_holder()
            claimed = await off_loop(self._claim, item, holder)
            if not isinstance(claimed, Item):
                return claimed
            try:
                return await off_loop(self._store, claimed, await self._examine(claimed))
            except BaseException:
                await asyncio.shield(off_loop(_REVIEWING.release, self.db, key, holder))
                raise

    def next_due(self) -> Item | None:
        """The oldest item that the server owes a verdict, and that nobody is at work on."""
        rows = self.db.rows(
            "SELECT tenant, content_id, claim_process, claim_until FROM content_items"
            " WHERE due = 'api' ORDER BY posted_at LIMIT 1000"
        )
        free = next((row for row in rows if not _REVIEWING.is_held(row)), None)
        return get_item(self.db, free["tenant"], free["content_id"]) if free else None

    def _admit(self, db: Sql, given: Item, judgement: Judgement, rules: Screen) -> Row | None:
        arm = self.arms.for_item(given)
        item = get_item(db, *given.key)
        if item is None:
            _add(db, item := given)
        elif _content_of(item) != _content_of(given):
            raise Conflict(f"{item.content_id} holds other content. Give an edit an id of its own.")
        elif not item.due:
            last = outcomes.latest(db, item)
            variables = self.arms.variables(arm, rules.version)
            if not (last and self._is_outdated(db, item, last, variables)):
                return last
            item = _start_over(db, item)
        finding = _by_rules(item, judgement, arm)
        if finding is None or item.images:
            return None
        return self._settle(db, item, self._labelled(finding, item, judgement, rules))

    def _is_outdated(self, db: Sql, item: Item, last: Row, variables: dict[str, str]) -> bool:
        """Whether a file's row gets a new verdict. What a person said of it always stands."""
        if item.source is not Source.FILE:
            return False
        is_stale = (
            last["variables"] != variables
            or last["stop_reason"] in _NEVER_ANSWERED
            or needs_another_look(db, item, self.settings)
        )
        return is_stale and not outcomes.latest(db, item, f"NOT ({outcomes.BY_MACHINE})")

    async def _examine(self, item: Item) -> Finding:
        rules, arm = await off_loop(screen_in, self.workspace.home), self.arms.for_item(item)
        judgement = await off_loop(rules.judge, item.text, item.scene)
        finding = _by_rules(item, judgement, arm)
        if finding is None:
            assert arm.prompt  # an arm with no agent always has the rules' verdict
            finding = await self._reviewer.review(item, arm.prompt, judgement)
        # However the text fared, and whether or not the agent looked, the images have their say.
        found = ImageFindings.joined(await findings_for(self.db, item, self.workspace.settings))
        return self._labelled(_with_images(finding, found), item, judgement, rules)

    def _labelled(
        self, finding: Finding, item: Item, judgement: Judgement, rules: Screen
    ) -> Finding:
        """The finding with the rules' hits, and with the canary arm that it counts for."""
        if _was_reported(item):  # no fair sample of traffic, so it counts for no arm
            return replace(finding, hits=judgement.hits)
        arm, trial = self.arms.for_item(item), self.arms.trial
        variables = self.arms.variables(arm, rules.version)
        return replace(finding, hits=judgement.hits, arm=arm.name, variables=variables, trial=trial)

    def _store(self, claimed: Item, finding: Finding) -> Row | None:
        with self.db.locking(CONTENT_LOCK) as db:
            item = get_item(db, *claimed.key)
            if not (item and item.due and item.round == claimed.round):  # our claim had run out
                return outcomes.latest(db, claimed)
            cost = finding.cost_micros + bill_images(db, item)
            return self._settle(db, item, replace(finding, cost_micros=cost))

    def _settle(self, db: Sql, item: Item, finding: Finding) -> Row:
        verdict = finding.verdict
        if verdict.status == "PASS" and (_was_reported(item) or ticket_for(db, item)):
            why = Reason.REPORTED if _was_reported(item) else Reason.SOMEONE_ASKED
            verdict = Verdict.of("REVIEW", verdict.risk_score, [why(), *verdict.reasons])
        kind = {"PASS": Kind.AUDIT, "REJECT": Kind.CONFIRM, "REVIEW": Kind.REVIEW}[verdict.status]
        if kind is not Kind.AUDIT or random.random() < self.settings.moderation_audit_share:
            key = {"id": open_ticket(db, item, kind)["id"]}
            db.update(TICKETS.table, key, {"kind": kind.value, "risk_score": verdict.risk_score})
        return outcomes.record(db, replace(item, due=None), replace(finding, verdict=verdict))

    def _claim(self, item: Item, holder: str) -> Item | Row | None:
        """The item, if it is now the holder's to judge. Its outcome, if it is settled already."""
        with self.db.locking(CONTENT_LOCK) as db:
            stored = get_item(db, *item.key)
            if not (stored and stored.due):
                return outcomes.latest(db, item)
            return stored if _REVIEWING.take(db, item.key_columns, holder, _CLAIM_SECONDS) else None


def _add(db: Sql, item: Item) -> None:
    """Inline images are kept apart, so that reading an item stays cheap."""
    add_item(db, replace(item, images=tuple(map(short_name, item.images))))
    for place, source in enumerate(item.images, 1):
        if data := inline_bytes(source):
            keep_image(db, item, place, data)


def _by_rules(item: Item, judgement: Judgement, arm: Arm) -> Finding | None:
    """What the screen makes of the text. None if the agent is to judge the item."""
    is_vouched_for = judgement.outcome is Triage.PASS and not (item.images or _was_reported(item))
    if arm.prompt and not (judgement.outcome is Triage.REJECT or is_vouched_for):
        return None
    status = _STATUS.get(judgement.outcome, "PASS")
    verdict = Verdict.of(status, judgement.risk_score, judgement.reasons)
    return Finding(verdict, DecidedBy.SCORER if judgement.by_scorer else DecidedBy.RULES)


def _with_images(finding: Finding, found: ImageFindings) -> Finding:
    """What was found in the images can only make a verdict stricter."""
    verdict, status = finding.verdict, finding.verdict.status
    in_doubt = found.risk_score >= MEDIUM_FROM and finding.decided_by is not DecidedBy.AGENT
    if found.risk_score >= HIGH_FROM:
        status = "REJECT"
    elif status == "PASS" and (found.gaps or in_doubt):
        status = "REVIEW"
    if status == "PASS":
        return finding
    risk = max(verdict.risk_score, found.risk_score)
    new = [each for each in (*found.findings[:3], *found.gaps) if each not in verdict.reasons]
    reasons = [*verdict.reasons[: max(MOST_REASONS - len(new), 1)], *new]
    return replace(finding, verdict=Verdict.of(status, risk, reasons, verdict.suggested_action))


def _was_reported(item: Item) -> bool:
    """Whether a due item was held already, as after complaints. Only a person may pass it."""
    return item.state is Visibility.HELD


def _content_of(item: Item) -> tuple[object, ...]:
    return item.text, tuple(map(short_name, item.images)), item.scene, item.category, item.author_id


def _start_over(db: Sql, item: Item) -> Item:
    db.update(TICKETS.table, item.key_columns, {"state": "superseded"})
    afresh = {"state": "pending", "round": item.round + 1, "due": "file", "image_findings": None}
    db.update("content_items", item.key_columns, afresh)
    return replace(item, state=Visibility.PENDING, round=item.round + 1, due=Source.FILE)
