import pytest

from handrail.storage import people
from handrail.storage.errors import InputError
from handrail.storage.worklists import Worklist

STAFF = """工号,姓名,部门,角色,直属上级,年度额度
chenqi,陈七,销售部,,孙八,"20,000.00"
sunba,孙八,销售部,经理、Approver,NULL,
"""


def test_people_arrive_with_roles_managers_and_quotas(db, load, stored):
    report = load("people", STAFF)
    assert (report.imported, report.skipped, report.notes) == (2, 0, [])
    assert people.named(db, "chenqi") == people.Person(
        "chenqi", "default", "陈七", frozenset({"employee"}), "销售部", "sunba"
    )
    assert people.named(db, "sunba").roles == {"manager", "approver"}
    assert stored("expense_quotas", "*") == [("default", "chenqi", 2_000_000, "CNY")]
    assert load("people", STAFF).skipped == 2


def test_a_file_of_quotas_leaves_the_rest_of_a_person_alone(db, load, stored):
    load("people", STAFF)
    report = load("people", "user,quota\nSunBa,500\nchenqi,600\n", update=True)
    assert report.imported == 2
    assert people.named(db, "sunba").roles == {"manager", "approver"}
    assert stored("expense_quotas", "yearly_cents") == [(50_000,), (60_000,)]


def test_new_rights_need_update_and_a_revoked_person_stays_out(db, load):
    load("people", STAFF)
    db.execute("UPDATE people SET active = 0 WHERE user_id = 'sunba'")
    promoted = "user_id,roles\nchenqi,finance auditor\nsunba,finance\n"
    assert "stored 'employee', file 'auditor,finance'" in load("people", promoted).notes[0]
    assert people.named(db, "chenqi").roles == {"employee"}
    load("people", promoted, update=True)
    assert people.named(db, "chenqi").roles == {"finance", "auditor"}
    assert people.get(db, "default", "sunba") is None


def test_a_renamed_person_is_found_by_the_new_name_alone(db, load):
    load("people", "user_id,name\nzhangsan,Sam Chang\n", update=True)
    everyone = Worklist("people", [("TRUE", [])])
    found = [everyone.search(db, name, people.NAMES).condition for name in ("chang", "张三")]
    counts = [db.value(f"SELECT COUNT(*) FROM people WHERE {sql}", *given) for sql, given in found]
    assert counts == [1, 0]


def test_someone_who_is_no_longer_an_approver_gives_back_their_hand_overs(db, load):
    load("people", STAFF)
    texts = ("trace_id", "thread_id", "requester", "owner", "reason", "summary", "created_at")
    taken = {"tenant": "default", "state": "open", "lease_by": "sunba"}
    db.insert("handovers", dict.fromkeys(texts, "x") | taken)
    load("people", "user_id,roles\nsunba,approver\n", update=True)
    assert db.value("SELECT lease_by FROM handovers") == "sunba"
    load("people", "user_id,roles\nsunba,manager\n", update=True)
    assert db.value("SELECT lease_by FROM handovers") is None


def test_a_job_title_grants_no_rights(db, load):
    report = load("people", "user_id,role\nchenqi,Finance Intern\n")
    assert "finance" not in people.named(db, "chenqi").roles
    assert "'finance intern'" in report.notes[0]


def test_a_person_twice_must_be_the_same(load):
    assert load("people", "user_id,name\na,Ann\nA,Ann\n").skipped == 1
    with pytest.raises(InputError, match="Lines 2 and 3 say different things of 'b'"):
        load("people", "user_id,name\nb,Bob\nB,Ben\n")
