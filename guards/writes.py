"""Holds what an answer says was done against the writes and the results, record by record."""

import re
from collections.abc import Container, Iterator
from decimal import Decimal
from functools import cached_property

from handrail.guards.claims import ANY_DONE, SUBMITTED, TRUE_OF_ANY, WITHDRAWN, verbs_of, words_of
from handrail.guards.evidence import Progress, Write
from handrail.guards.fields import speaks_of
from handrail.guards.figures.readings import Quantity, Role
from handrail.guards.figures.text import fold, has_token
from handrail.guards.mentions import Answer, Mention
from handrail.guards.records import Record
from handrail.guards.statements import Statement, identifiers_of
from handrail.guards.verdict import Fault, Objection
from handrail.guards.vocabulary import STATUS_OF, key_words, stem

_EVERY = re.compile(
    r"(?P<two>\bboth\b|两[个笔单张次](?=.{0,12}[都均]))|\ball\b(?! set| done)|都|全部"
    r"|\b(?:your|the) [a-z]+s (?=have|are|were)"
)
_ONLY_REQUESTED = re.compile(r"(?<!under )request|submitted|raised|filed|logged|提交|申请|发起")
_DECIDED = re.compile("approved|批准|通过")
_DOER = re.compile(r"\b(?:i|we)\b|successful|成功|[为帮][您你]|我")
_JUST_NOW = re.compile(r"\b(?:been|now)\b|已")
_OF_BUSINESS = re.compile(
    r"\b(?:i|we)\b.* (?:made|placed|initiated|processed|arranged|booked|reserved|submitted|sent"
    r"|applied|moved|credited|granted|waived|issued|transferred|rescheduled|extended|renewed|raised"
    r"|(?:up|down)graded|(?:de|re)?activated|suspended|restored|redeemed|assigned|charged|switched"
    r"|enrolled|opened|closed|emailed|texted|notified|escalated|paid|(?:un)?b?locked|cancell?ed"
    r"|refunded|deleted|purchased|set \w* ?up)\b"
    r"|办理|开通|提交|创建|预[订约留]|约好|[退扣付]款|充值|发送|修改|取消|下单|重置|解锁|冻结|清空"
)
_OF_A_LOOK_UP = re.compile(r"identity|authenticat|verif|account|search|check|look|details")
_BESIDE_AMOUNT = re.compile(r"(?:[ :*为了]|you|a total of|the full|[金全]额|has|been|was|\w+ly)*")


class Audit:
    """The claims that an answer makes in one word, held against the writes that fit the word."""

    def __init__(self, answer: Answer, word: str) -> None:
        self._answer, self._word, tools = answer, word, answer.evidence.tools
        self._is_guess = not any(word in tool.done_words for tool in tools.values())
        fitting = [t for t in tools.values() if word in (ANY_DONE, SUBMITTED, *words_of(t))]
        self._synonyms = {fold(each) for tool in fitting for each in words_of(tool)}
        self._verbs = {stem(verb) for t in fitting for verb in verbs_of(t.name, t.summary)}
        self._verbs |= {each.strip("已成功了") for each in self._synonyms if not each.isascii()}
        question = fold(answer.evidence.question[:2000])
        self._is_asked_for = any(verb and verb in question for verb in self._verbs)
        self._asked = _names(Answer(question, answer.evidence, answer.lookup).figures)
        fits_any, writes = self._is_guess and word in TRUE_OF_ANY, answer.evidence.writes
        self._writes = [write for write in writes if fits_any or tools.get(write.tool) in fitting]

    def objections(self, said: Statement, worked: Container[Mention]) -> Iterator[Objection]:
        """`worked` are the figures that code worked out."""
        answer, word, named = self._answer, said.word, _names(identifiers_of(self._answer, said))
        if not (self._is_withdrawn if self._word == WITHDRAWN else self._is_true)(said, named):
            text = answer.text[slice(*said.sentence)].strip()
            start = answer.text.find(text, said.sentence[0])
            truth = "; ".join(map(str, self._writes[-5:]))
            yield Objection(Fault.NOT_DONE, text, start, start + len(text), truth)
            return
        # The amount in "I refunded $15" must be the write's own, not just one on its record.
        facts = [f for w in self._writes if w.progress is Progress.DONE for f in w.source.facts]
        amounts = [f for f in facts if f in f.record.amounts and not speaks_of("balance", f)]
        own = [f for f in facts if f.number and speaks_of(fold(word.text), f)] or amounts
        own += [fact for fact in amounts if fact.path[0] == "arguments"]
        values = [fact.number.value for fact in own if fact.number]
        right = [Quantity(Decimal(each)) for each in (*values, sum(set(values)), sum(values))]
        beside = answer.between(*said.clause, word.start) if own else []
        for each in (m for m in beside if m.is_money and m not in worked):
            gap = answer.folded[word.end : each.start] + answer.folded[each.end : word.start]
            is_detail = any(m.is_subject for m in beside if m.start < each.start < word.start)
            is_right = each.quantity and any(map(each.quantity.states, right))
            if _BESIDE_AMOUNT.fullmatch(gap) and not (is_detail or is_right):
                truth = f"{self._writes[-1].tool}: {own[-1].key} = {own[-1].value}"
                yield Objection(Fault.WRONG_FIELD, each.text, each.start, each.end, truth)

    def _is_true(self, said: Statement, named: list[str]) -> bool:
        present = [write for write in self._writes if write.this_turn]
        may_mean_otherwise = self._is_guess and self._word != SUBMITTED and not present
        if may_mean_otherwise and self._means_otherwise(said, named):
            return True
        done = [write for write in self._writes if self._bears_out(write, said)]
        vouched = {n for n in (*named, *self._asked) if n in self._shown or _is_about(done, n)}
        every = _EVERY.search(said.words)
        # "Both refunds on IN-7" counts writes. "Both items of SO1" may have needed only one.
        noun = "".join(key_words(said.words[every.end() :][:20])[:1]) if every else ""
        if named and not (stem(noun) in self._verbs and vouched >= {*named}):
            return vouched >= {*named}
        if every:
            stated = (m.quantity for m in self._answer.between(*said.clause) if m.quantity)
            least = (
                2 if every["two"] else next((n.value for n in stated if n.role is Role.COUNT), 1)
            )
            made = len({r.label or r for r in self._showing}) + sum(map(_things_changed, done))
            is_left_undone = not {*map(_subject, present)} <= {*map(_subject, done)}
            means_asked = len(self._asked) == least > 1 or re.match(r"\W*(都|all are)", said.words)
            if made < least or is_left_undone or (means_asked and not vouched >= {*self._asked}):
                return False
        # "It is cancelled" is about this turn's request, or else about what the user just named.
        if present:
            return any(write.this_turn for write in done)
        if self._asked and (not self._is_guess or self._is_asked_for):
            return not vouched.isdisjoint(self._asked)
        spoken = [w for w in self._writes if stem("".join(key_words(w.tool)[:1])) in said.words]
        return any(self._showing) or any(write in done for write in (spoken or self._writes)[-1:])

    def _bears_out(self, write: Write, said: Statement) -> bool:
        is_done, waits = write.progress is Progress.DONE, write.progress is Progress.WAITING
        if self._word != SUBMITTED:
            is_requested = _ONLY_REQUESTED.search(said.words) and not _DECIDED.search(said.words)
            return is_done or bool(waits and is_requested and self._word == ANY_DONE)
        # A done write's own result may say that its record awaits approval.
        left = {STATUS_OF.get(re.split("[ _]", f.wordings[0])[0]) for f in write.source.statuses}
        says_waiting = re.search("waiting|pending|等待", said.words)
        return waits or (is_done and left == {"pending"}) or not says_waiting

    def _is_withdrawn(self, said: Statement, named: list[str]) -> bool:
        """A request that still waits from an earlier turn was neither withdrawn nor replaced."""
        meant = [write for write in self._writes if _is_about([write], *named)] or self._writes
        states = {(write.progress, write.this_turn) for write in meant}
        if (Progress.WITHDRAWN, True) in states or (Progress.WAITING, False) in states:
            return (Progress.WITHDRAWN, True) in states
        if (Progress.WAITING, True) in states:  # it was revised
            return bool(re.search("replaced|替换", said.words))
        # The request may be a business record, such as one for leave, that a tool took back.
        return any(self._showing) or any(each is not Progress.NOT_DONE for each, _ in states)

    def _means_otherwise(self, said: Statement, named: list[str]) -> bool:
        """Whether a guessed word may tell of a look-up, or of another tool's write."""
        answer, evidence = self._answer, self._answer.evidence
        done = [write for write in evidence.writes if write.progress is Progress.DONE]
        has_amount = any(each.is_money for each in answer.between(*said.sentence))
        if _is_about(done, *named) or (has_amount and any(write.this_turn for write in done)):
            return True  # a cancellation "returned" the money
        # A write that was refused is in no ledger, but it shows what the turn is about.
        called = {s.tool for s in evidence.sources[evidence.turn_start :] if not s.is_prose}
        has_looked = called or any(each.identified for each in answer.between(*said.sentence))
        only_looked = has_looked and called.isdisjoint(evidence.tools) and not self._is_asked_for
        # "I've paired the flights" tells of the answer, and "I've switched your plan" of a write.
        is_vague = self._word == ANY_DONE and not _OF_BUSINESS.search(said.words)
        is_own_work = only_looked or re.match("i(?:'ve| have)", fold(said.word.text))
        if is_vague and (is_own_work or _OF_A_LOOK_UP.search(said.words)):
            return True
        is_history = answer.reads and re.search(r"\bw(?:as|ere) \w+ (?:back )?on\b", said.words)
        # "Your reservation is confirmed" may repeat what get_reservation returned.
        lead = answer.words((said.clause[0], said.word.end))
        keys = (key for read in answer.reads if read.root.fields for key in (read.tool, *read.keys))
        known = {stem(word) for key in keys for word in key_words(key)}
        is_known = not known.isdisjoint(map(stem, re.findall("[a-z]{4,}(?= )", lead)))
        is_so = (is_known or answer.proposal < said.sentence[0]) and not _JUST_NOW.search(lead)
        return bool(only_looked or is_history or is_so) and not _DOER.search(said.words)

    @cached_property
    def _showing(self) -> list[Record]:
        """The records that a read found in the state which the word tells of."""
        # Asked to cancel a pending order, "it is submitted" can only mean the cancellation.
        waiting = set() if self._is_asked_for else {"pending"}
        general = {ANY_DONE: set(), SUBMITTED: waiting, WITHDRAWN: {"withdrawn"}}
        same = general.get(self._word, self._synonyms)
        same = same | {each for each in STATUS_OF if STATUS_OF[each] in map(STATUS_OF.get, same)}
        results, stems = self._answer.lookup.results, set(map(stem, same))
        held = [fact for s in results for each in same for fact in s.values.get(each, ())]
        held += [f for s in results for f in s.statuses if stems & {*map(stem, key_words(f.value))}]
        return [fact.record for fact in held]

    @cached_property
    def _shown(self) -> set[str]:
        """All the values that those records are known by."""
        kin = {each for record in self._showing for each in (*record.lineage(), *record.family)}
        return {fact.wordings[0] for record in kin for fact in record.facts}


def _names(mentions: list[Mention]) -> list[str]:
    names = (fold(each.text).removeprefix("#") for each in mentions if each.is_identifier)
    return list(dict.fromkeys(name for name in names if "@" not in name))


def _is_about(writes: list[Write], *names: str) -> bool:
    """People call credit_card_2582853 "card 2582853"."""
    texts = [text for w in writes for text in (w.source.text, w.source.text.replace("_", " "))]
    return any(has_token(text, name) for text in texts for name in names)


def _subject(write: Write) -> str:
    """The first identifier in its arguments, which a second try at the same write shares."""
    passed = (fact for fact in write.source.facts if fact.path[0] == "arguments")
    return next((fact.value for fact in passed if fact.is_id), "")


def _things_changed(write: Write) -> int:
    """One write may change several things: the members of a list in its arguments."""
    return max([1, *(int(f.value) for f in write.source.root.lengths if f.path[0] == "arguments")])
