"""Signing in with the company's own JWTs."""

import time

import pytest

from handrail import HandrailError, SetupError
from handrail.server.access.claims import ClaimNames
from handrail.server.access.company import CompanyTokens
from handrail.server.access.refusals import NotSignedIn
from handrail.storage import credentials, people
from handrail.storage.schema import CORE_TABLES
from support.endpoints import Provider, new_key
from support.model import ORDER, call
from support.services import wait_until


def send(server, token, method="GET", path="/api/session"):
    return server.http().request(method, path, headers={"Authorization": f"Bearer {token}"})


def test_a_newcomer_approves_with_the_role_in_their_token(server, company, provider):
    request = company.request_cancel()
    approve = ("POST", f"/api/approvals/{request}/approve")

    assert send(server, provider.token("u7", company.tenant), *approve).status_code == 403
    assert send(server, provider.token("u7", "other", ["approver"]), *approve).status_code == 404
    decided = send(
        server, provider.token("u7", company.tenant, ["approver"], name="周八"), *approve
    )

    assert decided.json()["decided_by"][0]["name"] == "周八"
    assert company.refunds() == [(ORDER, "")]


def test_roles_as_last_seen_are_checked_when_the_action_runs(server, company, provider):
    ship = call("update_order_status", order_no=ORDER, status="SHIPPED")
    chat = company.say(f"Mark {ORDER} as shipped", ship, "Noted.", user="wangwu")

    send(server, provider.token("wangwu", company.tenant, ["employee"]))
    decided = company.post("zhaoliu", f"/approvals/{chat['requests'][0]['id']}/approve")

    assert decided.json()["state"] == "stale"
    stored = people.get(company.db, company.tenant, "wangwu")
    assert (stored.roles, stored.name, stored.manager_id) == ({"employee"}, "王五", "zhaoliu")


def test_an_older_token_cannot_approve_with_a_role_that_was_taken_away(server, company, provider):
    request, now = company.request_cancel(), int(time.time())
    older = provider.token("u6", company.tenant, ["approver"], iat=now - 60)
    assert send(server, older).json()["roles"] == ["approver"]
    send(server, provider.token("u6", company.tenant, iat=now))

    assert send(server, older, "POST", f"/api/approvals/{request}/approve").status_code == 403
    assert people.get(company.db, company.tenant, "u6").roles == set()


@pytest.mark.parametrize(
    ("tokens", "kept"),
    [
        ([("a", 1, 9), ("", 2, 5), ("a", 1, 9)], ""),
        ([("", 1, 9), ("", 3, 9), ("a", 2, 9)], ""),  # the older one was not seen before
        ([("a", 2, 9), ("b", 1, 9)], "a"),
        ([("a", 1, 9), ("", 2, 9), ("a", 3, 9)], "a"),
        ([("ab", 1, 9), ("bc", 1, 9), ("ab", 1, 9)], "b"),  # issued in the same second
        ([("a", None, 5), ("b", None, 6), ("a", None, 5), ("b", None, 7)], "b"),
        ([("a", None, 9), ("", None, 5), ("a", None, 9)], ""),
        ([("", 1, 5), ("a", None, 9)], ""),
        ([("a", None, 9), ("b", 1, 5)], "b"),
    ],
)
def test_the_newest_token_decides_and_doubt_gives_no_role(database, tokens, kept):
    database.migrate(CORE_TABLES)
    for roles, issued, expires in tokens:
        claims = {"sub": "u", "roles": list(roles), "exp": 1_800_000_000 + expires}
        claims |= {"iat": 1_800_000_000 + issued} if issued else {}
        person, _ = ClaimNames("sub", "roles", None).remember(database, claims)

    assert person.roles == people.named(database, "u").roles == set(kept)


@pytest.mark.parametrize(
    "fault",
    [
        {"iss": "https://other.example"},
        {"aud": "another app"},
        {"aud": None},
        {"exp": 1_000_000},
        {"exp": None},
        {"nbf": time.time() + 86400},
        {"sub": None},
        {"org": None},
        {"org": "a/b"},
        {"roles": {"approver": True}},
        {"algorithm": "none"},
        {"algorithm": "HS256", "key": "k" * 32},
        {"key": new_key()},
    ],
    ids=lambda fault: next(iter(fault)),
)
def test_a_faulty_token_is_refused(server, provider, fault):
    token = provider.token(**{"user": "stranger", "org": "default", **fault})

    assert send(server, token).status_code == 401
    assert people.get(server.db, "default", "stranger") is None


def test_a_role_with_a_comma_is_not_two_roles(server, company, provider):
    send(server, provider.token("lisi", company.tenant, ["sales,approver", "employee"]))

    assert company.get("lisi", "/session")["roles"] == ["employee"]


def test_a_revoked_person_stays_out_though_their_token_is_good(server, company, provider):
    credentials.revoke_person(company.db, people.get(company.db, company.tenant, "lisi"))

    refused = send(server, provider.token("lisi", company.tenant))

    assert refused.status_code == 401 and "revoked" in refused.json()["detail"]


def test_keys_are_fetched_again_after_a_rotation_but_not_for_each_token(server, monkeypatch):
    with Provider() as provider:
        for name, value in provider.settings.items():
            monkeypatch.setenv(name, value)
        tokens, old = CompanyTokens.from_settings(), provider.token("u8", "rotating")
        for _ in range(20):
            tokens.check(server.db, old)
        provider.rotate()

        def new_is_accepted():
            try:
                return tokens.check(server.db, provider.token("u8", "rotating"))
            except NotSignedIn:
                return None

        wait_until(new_is_accepted, "the new key")

        assert provider.tries == 2
        with pytest.raises(NotSignedIn, match="doesn't publish"):
            tokens.check(server.db, old)


def test_a_provider_that_is_down_is_not_the_callers_fault(server, monkeypatch):
    with Provider() as provider:
        for name, value in provider.settings.items():
            monkeypatch.setenv(name, value)
        provider.status = 500

        with pytest.raises(HandrailError, match="provider's keys") as refusal:
            CompanyTokens.from_settings().check(server.db, provider.token("u9", "default"))

    assert not isinstance(refusal.value, NotSignedIn)


def test_half_a_set_up_is_refused(monkeypatch):
    monkeypatch.setenv("HANDRAIL_JWT_ISSUER", "https://id.example")
    monkeypatch.setenv("HANDRAIL_JWT_JWKS_URL", "http://id.example/keys")
    with pytest.raises(SetupError, match="HANDRAIL_JWT_AUDIENCE"):
        CompanyTokens.from_settings()

    monkeypatch.setenv("HANDRAIL_JWT_AUDIENCE", "handrail")
    with pytest.raises(SetupError, match="must be https"):
        CompanyTokens.from_settings()
