"""Running the agent on one item, through the same graph, guardrail and ledger as any other."""

from dataclasses import replace

from handrail import HandrailError, Limits, Person, Prompt
from handrail.agents.moderation.agent import for_scene, moderation
from handrail.agents.moderation.content.store import Item
from handrail.agents.moderation.content.subject import REVIEWER, question_about
from handrail.agents.moderation.outcomes import Finding
from handrail.agents.moderation.reasons import Reason
from handrail.agents.moderation.screen import Judgement
from handrail.agents.moderation.settings import ModerationSettings
from handrail.agents.moderation.verdict import DecidedBy, Verdict
from handrail.extending import (
    Ran,
    Runner,
    Stop,
    StorageError,
    Workspace,
    is_local,
    log_error,
    off_loop,
    people,
)

ACCOUNT = "moderation-agent"

_LOCAL_MODEL_CHARS = 1500  # its adapter would drop the middle of a longer item, unread


class Reviewer:
    def __init__(self, workspace: Workspace, settings: ModerationSettings) -> None:
        self._workspace, self._settings = workspace, settings
        self._runners: dict[tuple[str, str], Runner] = {}

    def runner(self, prompt: Prompt, scene: str) -> Runner:
        if (key := (prompt.version, scene)) not in self._runners:
            agent = replace(moderation, prompt=for_scene(prompt, scene))
            prices = self._settings.prices_over(self._workspace.settings.prices)
            self._runners[key] = Runner(self._workspace, agent, prices=prices, limits=self._limits)
        return self._runners[key]

    async def review(self, item: Item, prompt: Prompt, judgement: Judgement) -> Finding:
        """Whatever stops the agent short of a verdict gives REVIEW."""
        try:
            account = await off_loop(self._account, item.tenant)
            ran = await self.runner(prompt, item.scene).ask(question_about(item), user=account)
        except StorageError:
            raise
        except Exception as error:  # one item must not stop those behind it
            is_ours = isinstance(error, HandrailError)
            log_error("review_failed", error, is_ours, content_id=item.content_id)
            ran = Ran(Stop.INTERNAL_ERROR)
        if ran.stop_reason is Stop.ANSWERED:
            verdict, decided_by = Verdict.model_validate(ran.output), DecidedBy.AGENT
        else:
            reasons = [Reason.NO_VERDICT(stop=ran.stop_reason), *judgement.reasons]
            verdict = Verdict.of("REVIEW", judgement.risk_score, reasons)
            decided_by = DecidedBy.FALLBACK
        return Finding(
            verdict,
            decided_by,
            cost_micros=ran.cost_micros,
            tokens=ran.tokens,
            stop_reason=ran.stop_reason.value,
            trace_id=ran.trace_id,
        )

    def _limits(self, limits: Limits) -> Limits:
        own = self._settings
        if is_local(self._workspace.settings.model_for(moderation.name, own.moderation_model)):
            limits = replace(limits, message_chars=min(limits.message_chars, _LOCAL_MODEL_CHARS))
        return replace(limits, turn_cost=own.moderation_max_cost or limits.turn_cost)

    def _account(self, tenant: str) -> str:
        """The agent's account is made on first use. Once it is revoked, items go to people."""
        db, person = self._workspace.db, Person(ACCOUNT, tenant, roles=frozenset({REVIEWER}))
        if not db.row("SELECT 1 FROM people WHERE tenant = ? AND user_id = ?", tenant, ACCOUNT):
            people.save(db, replace(person, name="Moderation agent"))
        return person.identity
