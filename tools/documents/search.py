"""`search_policy`: rules come from the documents, never from the model's memory."""

import logging
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from handrail.tools.context import ToolContext
from handrail.tools.definition import Tool, tool
from handrail.tools.documents.library import BEING_READ, Library
from handrail.tools.documents.passages import Passage
from handrail.tools.errors import BusinessError
from handrail.tools.parameters import Param
from handrail.tools.ranking import Embedder
from handrail.tools.ranking.terms import terms
from handrail.tools.results import Noted
from handrail.tools.words import sentence

log = logging.getLogger(__name__)

PASSAGES = 3
_FAULTS_SHOWN = 5
# Every document here is a company policy, so these words tell nothing about which one is meant.
_GOES_WITHOUT_SAYING = re.compile(
    r"\b(?:company|polic(?:y|ies)|rules?)\b|公司|政策|制度|规定", re.IGNORECASE
)
_EXAMPLES = (
    *("What is the lodging limit?", "Can I expense a rental car?", "Is a visa fee reimbursable?"),
    *("Do I need a receipt for this?", "Will the company pay for my phone bill?"),
    *("What is the most that I may spend on a room?", "Am I allowed to upgrade my seat?"),
    *("How do I get reimbursed, and by when?", "What is the deadline for a claim?"),
    *("出差坐飞机有什么规定？", "话费可以报销吗？", "租车的费用能不能报？", "没有发票怎么办？"),
    *("出差补贴的标准是多少？", "报销流程是什么，一般要多久？", "住宾馆每晚上限多少钱？"),
)

Query = Annotated[
    str, Field(min_length=1, max_length=500), Param("The user's question, in their own language.")
]


def policy_search(folder: Path | None = None, embedder: Embedder | None = None) -> Tool:
    """The tool for one folder: by default HANDRAIL_DOCUMENTS, or `policies` in the data folder."""
    library_for = cache(Library)

    @tool(
        use_when="The user asks what company rules allow or require: limits, receipts, dates.",
        not_when="They ask what someone has spent or has left: use the expense tools.",
        returns="A few passages from the policy documents with their source, or none.",
        requires="A question or a few words.",
        examples={question: {"query": question} for question in _EXAMPLES},
        group="policy",
        keywords=[
            *("policy", "policies", "rule", "allowed", "allowance", "lodging", "per diem"),
            *("政策", "制度", "规定", "标准", "补贴", "住宿"),
        ],
        progress={"en": "Searching the policies…", "zh": "正在查阅制度…"},
    )
    def search_policy(context: ToolContext, query: Query) -> Noted:
        root = policy_folder(folder or context._documents, context.home)
        if not root.is_dir():
            log.warning("Policy search has no folder %s.", root)
            raise BusinessError(sentence("policies.missing"), "Say so. Don't answer from memory.")
        library = library_for(root, context.home, embedder or context._embedder)
        topic = _GOES_WITHOUT_SAYING.sub(" ", query)
        shelf, found = library.search(context.caller, topic if terms(topic) else query)
        data: dict[str, Any] = {"passages": [cited(*one) for one in found[:PASSAGES]]}
        if found:
            note = "Answer from these alone and name the source. If they don't say, say so."
        elif shelf.passages or shelf.faults:
            note = "Nothing in the policies matches. Try other words, or say so. Don't guess."
        else:
            note = "Nothing matches: this user has no policy documents. Say so. Don't guess."
        if shelf.faults:
            faults = sorted(shelf.faults.items(), key=lambda fault: fault[1] != BEING_READ)
            data["unread"] = [{"file": name, "why": why} for name, why in faults[:_FAULTS_SHOWN]]
            data["unread_count"] = len(shelf.faults)
        if BEING_READ in shelf.faults.values():
            note += " Tell the user that some files are still being read, and to ask again soon."
        if set(shelf.faults.values()) - {BEING_READ}:
            note += " Tell the user that some files could not be read."
        return Noted(data, note)

    return search_policy


def policy_folder(chosen: Path | None, home: Path) -> Path:
    return (chosen or home / "policies").expanduser().absolute()


def cited(file: str, passage: Passage) -> dict[str, str]:
    place = f"page {passage.page}" if passage.page else passage.heading
    return {"text": passage.text, "source": f"{file}, {place}" if place else file}
