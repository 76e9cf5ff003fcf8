from dataclasses import replace

import pytest

from handrail.storage import credentials, handovers, people
from handrail.storage.errors import Conflict, InputError
from handrail.storage.handovers import HANDOVERS
from handrail.storage.people import Person
from handrail.storage.schema import CORE_TABLES
from handrail.storage.worklists import Worklist

ANN, BO = Person("ann", name="安娜"), Person("bo", name="Bo Li")
ALL = Worklist("handovers", [("requester = ?", ["ann"]), ("tenant = ?", ["default"])])


@pytest.fixture
def db(database):
    database.migrate(CORE_TABLES)
    people.save(database, Person("bo", "elsewhere", "安娜"))
    for n, (who, text) in enumerate([(ANN, "Refund 50%!"), (BO, "refund 500"), (BO, "a_b 退款")]):
        people.save(database, who)
        handovers.file(database, who, "thread", f"trace{n}", "user_asked", text)
    return database


def found_by(db, text, worklist=ALL):
    """The ids, paged one at a time, and checked against the count."""
    found = handovers.search(db, worklist, text)
    ids = [(page := found.page(db, 1)).rows]
    while page.next:
        ids.append((page := found.page(db, 1, page.next)).rows)
    assert found.count(db) == sum(map(len, ids))
    return [row["id"] for rows in ids for row in rows]


def test_a_condition_with_an_or_is_paged_to_its_end(db):
    either = Worklist("handovers", [("requester = ? OR requester = ?", ["ann", "bo"])])

    assert [row["id"] for row in either.page(db, 5, either.page(db, 1).next).rows] == [2, 3]


def test_a_search_wants_every_word_however_it_is_typed(db):
    for text in ("Zoë Øberg, Straße", "ZOE\u0308 OBERG strasse (50)"):
        handovers.file(db, ANN, "thread", text, "user_asked", text)
    db.execute("UPDATE handovers SET words = NULL WHERE id = 4")  # as an earlier release left it
    searches = {"": [1, 2, 3, 4, 5], "REFUND": [1, 2], "refund li": [2], "安": [1, 4, 5]}
    searches |= {
        "退款，bo": [3],
        "ZOË": [4, 5],
        "“øberg” ＳＴＲＡＳＳＥ!": [4, 5],
        "zoe (50%)": [5],
    }
    searches |= {"refund " * 300 + "li": [2], "%": [], "'": [], "\0": [], "a_b": [3], "a%c": []}

    assert {text: found_by(db, text) for text in searches} == searches


def test_several_ids_find_each_of_their_rows_and_an_exact_one_comes_first(db):
    for text in ("Order SO1234", "订单SO123，退款", "SO777 and SO1235"):
        handovers.file(db, ANN, "thread", text, "user_asked", text)
    searches = {"#SO123,": [5, 4, 6], "so1234;SO1235": [4, 6], "SO1234 SO777 order": [4]}
    searches |= {"H-00002": [2], "h2, #H-3": [2, 3], "#5": [5, 1, 2, 6], "H-9": [], "፩": []}

    assert {text: found_by(db, text) for text in searches} == searches
    assert found_by(db, "SO123", replace(ALL, newest_first=True)) == [5, 6, 4]
    assert found_by(db, " ".join(f"SO{n}" for n in range(700, 800))) == [6]
    with pytest.raises(InputError, match="at most 100 ids"):
        found_by(db, " ".join(f"SO{n}" for n in range(101)))
    for key in (["1"], [1, 2]):
        with pytest.raises(InputError, match="cursor"):
            ALL.page(db, 1, key)


def test_a_ticket_is_one_persons_until_their_time_is_up_and_can_be_reopened(db):
    ticket = HANDOVERS.find(db, "default", "H-1")
    assert HANDOVERS.holder(HANDOVERS.take(db, ANN, ticket, -1)) is None
    assert HANDOVERS.holder(HANDOVERS.take(db, BO, ticket, 60)) == "bo"
    with pytest.raises(Conflict, match=r"bo \(Bo Li\) is looking at H-00001"):
        HANDOVERS.take(db, ANN, ticket, 60)

    HANDOVERS.close(db, BO, ticket, "closed", {})
    with pytest.raises(Conflict, match="already closed"):
        HANDOVERS.take(db, ANN, ticket, 60)
    HANDOVERS.reopen(db, BO, ticket, {})
    assert HANDOVERS.holder(HANDOVERS.take(db, ANN, ticket, 60)) == "ann"
    assert db.value("SELECT COUNT(*) FROM audit WHERE user_id = 'bo'") == 2


def test_a_hand_over_is_freed_when_its_taker_is_revoked_or_is_no_approver_any_more(db):
    db.migrate(credentials.CREDENTIAL_TABLES)
    approver = replace(BO, roles=frozenset({"approver"}))
    for lose_the_right in (credentials.revoke_person, people.save):
        people.save(db, approver)
        assert HANDOVERS.holder(handovers.take(db, approver, "H-1")) == "bo"
        lose_the_right(db, BO)
        assert HANDOVERS.holder(HANDOVERS.find(db, "default", "H-1")) is None
