"""The sample's community: a few items as the rules left them, and one author with a record.

The verdicts are written out here, as the sample is made with or without the `moderation` extra.
"""

from base64 import b64encode
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from handrail import Person, Sql
from handrail.agents.moderation import outcomes, queue
from handrail.agents.moderation.content import images
from handrail.agents.moderation.content.store import MODERATOR, Item, add_item
from handrail.agents.moderation.content.tickets import TICKETS, Kind, open_ticket
from handrail.agents.moderation.screen import Hit
from handrail.agents.moderation.verdict import DecidedBy, Status, Verdict
from handrail.extending import DEFAULT_TENANT, clock, people

_MODERATORS = ("wangwu", "zhaoliu")
_SUBMITTER = "zhangsan"  # so he may ask the agent about each item, as Studio does
_ADD_ME = "Contact luring, by asking to be added on a chat app"
_HITS = {  # the rule, category, weight and reason, by the words that are hit; the heaviest first
    "加我扣扣": ("contact.add_me", "contact_luring", 70, _ADD_ME),
    "加微信": ("contact.add_me", "contact_luring", 70, _ADD_ME),
    "刷单返利": ("lure.easy_money", "lure", 50, "Offers easy money"),
    "check out my channel": (
        "lure.self_promotion",
        "lure",
        45,
        "Sends readers to the author's own page",
    ),
    "全网最低价": (
        "advertising.absolute_claim",
        "advertising_law",
        35,
        "Advertising-law superlative",
    ),
    "内部渠道资源": ("lure.back_door", "lure", 35, "Offers goods through a back door"),
}
_HELMET = "Nice helmet. I filmed a test of it, so check out my channel if you're curious."
POSTED: dict[str, tuple[str, float, Status, int, str]] = {  # author, hours ago, verdict, risk, text
    "C-0990": ("deal_king", 200, "REJECT", 85, "刷单返利，加我扣扣"),
    "C-1001": ("deal_king", 3, "REJECT", 87, "全网最低价，加微信拿内部渠道资源"),
    "C-1002": ("foodie88", 2.5, "PASS", 0, "这是我吃过最好吃的牛肉面，汤头很足。"),
    "C-1003": ("sam_rides", 2, "REVIEW", 45, _HELMET),
    # A lure that no rule knows, which passed with no model: one to try the agent on.
    "C-1004": ("deal_king", 1.5, "PASS", 0, "想要同款的姐妹来绿色软件找我，比店里便宜一半"),
}


def fill(db: Sql, now: datetime, home: Path) -> None:
    if db.row("SELECT 1 FROM content_items LIMIT 1"):
        return  # sample data never joins data that is there
    for person in filter(None, (people.get(db, DEFAULT_TENANT, id) for id in _MODERATORS)):
        people.save(db, replace(person, roles=person.roles | {MODERATOR}))

    def posted(content_id: str, author_id: str, hours_ago: float, text: str) -> Item:
        at = clock.stamp(now - timedelta(hours=hours_ago))
        item = Item(tenant=DEFAULT_TENANT, content_id=content_id, text=text, posted_at=at)
        return replace(item, author_id=author_id, submitted_by=_SUBMITTER)

    moderator, audited = Person(_MODERATORS[0], roles=frozenset({MODERATOR})), db.last_id("audit")
    for content_id, (author_id, hours_ago, status, risk, text) in POSTED.items():
        hits, reasons = [], []
        for words, (rule, category, weight, reason) in _HITS.items():
            if (start := text.find(words)) >= 0:
                hits.append(Hit(rule, category, start, start + len(words), words, weight))
                reasons.append(f'{reason}: "{words}"')
        item = posted(content_id, author_id, hours_ago, text)
        number = _add(db, item, Verdict.of(status, risk, reasons), hits)
        if number and content_id == "C-0990":
            queue.decide(db, moderator, number, "penalise")
    db.execute("DELETE FROM audit WHERE id > ?", audited)  # nobody really made that decision

    poster = Path(__file__).with_name("poster.png").read_bytes()
    address = f"data:image/png;base64,{b64encode(poster).decode()}"
    item = replace(posted("C-1005", "yoyo_shop", 1, "好用，详情看图"), images=(address,))
    reason = f'Image 1, words: {_ADD_ME}: "加微信"'
    _add(db, item, Verdict.of("REJECT", 80, [reason]), [])
    images.keep_image(db, item, 1, poster)
    images.set_media_type(db, item, 1, "image/png")
    images.keep_findings(db, item, [images.ImageFindings([(80, reason)])])


def _add(db: Sql, item: Item, verdict: Verdict, hits: list[Hit]) -> str | None:
    add_item(db, item)
    outcomes.record(db, item, outcomes.Finding(verdict, DecidedBy.RULES, hits))
    if verdict.status == "PASS":
        return None
    kind = Kind.CONFIRM if verdict.status == "REJECT" else Kind.REVIEW
    return TICKETS.number(open_ticket(db, item, kind, risk_score=verdict.risk_score))
