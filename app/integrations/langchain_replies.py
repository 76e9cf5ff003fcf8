"""The replies of someone else's model: checked before they enter the thread, with receipts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ExtendedModelResponse, ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langchain_core.tools import BaseTool
from langgraph.constants import TAG_NOSTREAM
from langgraph.types import Command

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.approvals.receipts import report_on
from handrail.graph.checks.answers import Failed, Passed, judge_answer
from handrail.graph.limits import Stop
from handrail.graph.messages import receipt_id, said
from handrail.integrations.langchain_turn import ForeignTurn, Update
from handrail.prompts import say, tell_model

# How OpenAI's two APIs, Anthropic, Google, Bedrock and Ollama say that a reply hit its limit.
_WHY_IT_ENDED = ("finish_reason", "status", "stop_reason", "stopReason", "done_reason")
_CUT_OFF = ("length", "incomplete", "max_tokens")


class Review:
    """One request to the model, sent again with a correction once for each kind of fault."""

    def __init__(self, turn: ForeignTurn, request: ModelRequest[Any]) -> None:
        self._turn, self._shown, self._news = turn, request.messages, turn.untold()
        self._corrected: set[Stop] = set()
        system = [m for m in (request.system_message, *self._shown) if m and m.type == "system"]
        self._prompt = "\n".join(message.text for message in system)

        ours = turn.services.agent.tools
        names = {tool.name for tool in ours}
        theirs = [t for t in request.tools if not (isinstance(t, BaseTool) and t.name in names)]
        tools = [*theirs, *(tool.wire for tool in ours if tool.permits(turn.requester))]
        # The model would overlook a result that has changed further up.
        older = [action for action in self._news if action.trace_id != turn.memory.turn.trace_id]
        news = self._news if self._shown and self._shown[-1].type == "ai" else older
        messages = [*self._shown, *([_note(report_on(news, "en"))] if news else [])]
        self.request = request.override(
            model=_unstreamed(request.model), tools=tools, messages=messages
        )

    def judge(self, response: ModelResponse[Any]) -> ExtendedModelResponse[Any] | None:
        """The response as it may enter the thread, or None if `request` is to be sent again."""
        reply, *rest = response.result
        assert isinstance(reply, AIMessage)
        verdict = self._verdict(reply, is_structured=response.structured_response is not None)
        if verdict is None:
            # Text beside calls would reach the user before there is evidence for it.
            reply = _without_text(reply) if reply.tool_calls else reply
            return self._accepted(replace(response, result=[reply, *rest]), told=[])
        if isinstance(verdict, Passed):
            notes = {"handrail": {"kind": "answer", "figures": verdict.figures}}
            reply = reply.model_copy(update={"response_metadata": reply.response_metadata | notes})
            reply = _followed_by(reply, verdict.caveats)
        elif verdict.reason in self._corrected:
            why = say(self._turn.language, f"stop.{verdict.reason}")
            reply = said("fallback", why, stop_reason=verdict.reason.value)
        else:
            self._correct(reply, verdict)
            return None
        reply = _followed_by(reply, [report_on(self._news)] if self._news else [])
        return self._accepted(ModelResponse([reply]), told=self._news)

    def _verdict(self, reply: AIMessage, *, is_structured: bool) -> Passed | Failed | None:
        """None for a reply that is not an answer in words."""
        if any(str(reply.response_metadata.get(key)).lower() in _CUT_OFF for key in _WHY_IT_ENDED):
            return Failed(Stop.OUTPUT_LIMIT)  # LangChain completes a cut call: 123 for 12345
        if reply.invalid_tool_calls:
            return Failed(Stop.INVALID_OUTPUT)
        if reply.tool_calls or is_structured:
            return None
        if not reply.text.strip():
            return Failed(Stop.EMPTY_REPLY)
        return judge_answer(self._turn.checks(self._shown, self._prompt), str(reply.text))

    def _correct(self, reply: AIMessage, failed: Failed) -> None:
        self._corrected.add(reason := failed.reason)
        key = "call.broken_arguments" if reason is Stop.INVALID_OUTPUT else f"correct.{reason}"
        refused: list[AnyMessage] = [AIMessage(reply.text)] if failed.detail else []
        advice = _note(tell_model(key, detail=failed.detail))
        self.request = self.request.override(messages=[*self.request.messages, *refused, advice])

    def _accepted(
        self, response: ModelResponse[Any], told: Sequence[Action]
    ) -> ExtendedModelResponse[Any]:
        ids = [*self._turn.memory.told, *map(receipt_id, told)]
        update = self._turn.remember(prompt=self._prompt, told=ids)
        return ExtendedModelResponse(response, Command(update=update))


def last_receipts(turn: ForeignTurn) -> Update:
    """For a run that a limit, a failure or a structured response ended without an answer."""
    actions, told = turn.actions(), turn.memory.told
    ledger.mark_told(turn.services.db, turn.thread_id, actions)
    if not (news := [action for action in actions if receipt_id(action) not in told]):
        return {}
    receipts = said("receipt", report_on(news))
    return {"messages": [receipts], **turn.remember(told=[*told, *map(receipt_id, news)])}


def _unstreamed(model: Any) -> Any:
    """So that the `messages` stream carries the checked answer, and no draft."""
    if isinstance(model, BaseChatModel):  # `bind_tools` would drop a config's tags
        return model.model_copy(update={"tags": [*(model.tags or ()), TAG_NOSTREAM]})
    return model.with_config(tags=[TAG_NOSTREAM])


def _note(text: str) -> HumanMessage:
    return HumanMessage(tell_model("note", text=text))


def _without_text(reply: AIMessage) -> AIMessage:
    """Other blocks stay, as providers want their reasoning back."""
    blocks = [b for b in reply.content if isinstance(b, dict) and b.get("type") != "text"]
    return reply.model_copy(update={"content": blocks or ""})


def _followed_by(reply: AIMessage, paragraphs: Sequence[str]) -> AIMessage:
    if not (text := "".join(f"\n\n{paragraph}" for paragraph in paragraphs)):
        return reply
    content = reply.content
    more = (
        content + text if isinstance(content, str) else [*content, {"type": "text", "text": text}]
    )
    return reply.model_copy(update={"content": more})
