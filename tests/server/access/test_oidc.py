"""OpenID Connect against oidc-provider-mock, and a scripted provider for what it can't do."""

import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from urllib.parse import parse_qsl

import httpx
import jwt
import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from uv import find_uv_bin

from handrail import SetupError
from handrail.server.access import oidc
from handrail.storage import people
from handrail.storage.schema import CORE_TABLES
from support.api import Api
from support.endpoints import Provider, new_key
from support.model import Model
from support.server import Server
from support.services import free_port, wait_until


class OpenProvider(Api):
    """A code is worth one ID token, for the sign-in in `asked` and with the `claims`."""

    def __init__(self, keys):
        super().__init__()
        self.keys, self.asked, self.claims, self.userinfo = keys, {}, {}, {}
        self.metadata, self.access_token, self.form = {}, "a", {}

    def answer(self, request):
        if answer := self.before(request):
            return answer
        if request.target == "/token":
            return self._token(dict(parse_qsl(request.content.decode())))
        names = ("authorization", "token", "userinfo", "end_session")
        metadata = {f"{name}_endpoint": f"{self.url}/{name}" for name in names}
        metadata |= {"issuer": self.url, "jwks_uri": f"{self.url}/keys", **self.metadata}
        documents = {"/keys": self.keys.document, "/userinfo": self.userinfo}
        return 200, documents.get(request.target, metadata), {}

    def _token(self, form):
        asked, self.asked, self.form = self.asked, {}, form
        if create_s256_code_challenge(form["code_verifier"]) != asked.get("code_challenge"):
            return 400, {"error": "invalid_grant"}, {}
        claims = {"iss": self.url, "iat": int(time.time()), "nonce": asked["nonce"]}
        token = self.keys.token("wangwu", **{"org": "default"} | claims | self.claims)
        return (
            200,
            {"access_token": self.access_token, "token_type": "Bearer", "id_token": token},
            {},
        )


@pytest.fixture(scope="module")
def company_server(tmp_path_factory, model_server):
    with Provider() as keys, OpenProvider(keys) as provider:
        settings = {
            "HANDRAIL_OIDC_ISSUER": provider.url,
            "HANDRAIL_OIDC_CLIENT_ID": "handrail",
            "HANDRAIL_OIDC_TENANT_CLAIM": "org",
        }
        folder = tmp_path_factory.mktemp("oidc")
        with Server(folder, Model(model_server), real=True, **settings) as server:
            yield server, provider


class Browser(httpx.Client):
    def begin(self, return_to="#/inbox/A-1"):
        """What the provider is asked."""
        begun = self.get("/api/session/oidc/start", params={"return_to": return_to})
        return dict(httpx.URL(begun.headers["location"]).params)

    def come_back(self, asked, **answer):
        """Where the browser is sent, from the console on."""
        self.provider.asked = asked
        query = {"state": asked["state"], **(answer or {"code": "c"})}
        ended = self.get(asked["redirect_uri"], params=query)
        return ended.headers["location"].removeprefix(f"{self.base_url}/console/")

    def person(self):
        return self.get("/api/session").json()


@pytest.fixture
def browser(company_server):
    server, provider = company_server
    provider.claims, provider.userinfo, provider.before = {}, {}, lambda request: None
    with Browser(base_url=server.url, timeout=120, trust_env=False) as browser:
        browser.provider = provider
        yield browser


def test_two_tabs_each_return_to_their_page_once_and_roles_are_kept(browser):
    first, second = browser.begin(), browser.begin("#/audit?user=lisi")

    pages = [browser.come_back(asked) for asked in (first, second, first)]

    assert pages == ["#/inbox/A-1", "#/audit?user=lisi", "?sign_in=expired"]
    assert first["code_challenge_method"] == "S256"
    assert set(browser.cookies) == {"handrail_session", "handrail_sign_in_id_token"}
    assert "approver" in browser.person()["roles"]  # no claim was named for them


@pytest.mark.parametrize(
    "claims",
    [
        {"iss": "http://127.0.0.1:1"},
        {"aud": "another"},
        {"nonce": None},
        {"exp": 1},
        {"key": new_key()},
        {"algorithm": "none"},
        {"org": "a/b"},
    ],
    ids=lambda claims: next(iter(claims)),
)
def test_a_bad_id_token_signs_nobody_in(browser, claims):
    browser.provider.claims = claims

    assert browser.come_back(browser.begin()) == "?sign_in=refused#/inbox/A-1"
    assert list(browser.cookies) == []


def test_a_claim_that_the_id_token_lacks_is_asked_for_and_must_be_the_same_persons(browser):
    browser.provider.claims = {"org": None}
    browser.provider.userinfo = {"sub": "lisi", "org": "north"}
    assert browser.come_back(browser.begin()).startswith("?sign_in=refused")

    browser.provider.userinfo["sub"] = "wangwu"
    browser.come_back(browser.begin())

    assert (browser.person()["tenant"], browser.person()["roles"]) == ("north", [])


def test_a_refusal_and_an_outage_are_told_apart(browser):
    declined = browser.come_back(browser.begin(), error="access_denied")
    browser.provider.before = lambda request: (502, b"<h1>Bad gateway</h1>", {})
    unreachable = browser.come_back(browser.begin())

    assert declined == "?sign_in=declined#/inbox/A-1"
    assert unreachable == "?sign_in=unreachable#/inbox/A-1"


@pytest.mark.parametrize("address", ["//127.0.0.1:1", "../api", "#/a\r\nSet-Cookie: a=b", "#/a\n"])
def test_a_sign_in_returns_to_the_console_alone(browser, address):
    assert browser.get("/api/session/oidc/start", params={"return_to": address}).status_code == 422


def test_the_page_offers_the_providers_sign_out(browser, server):
    browser.come_back(browser.begin())
    browser.delete("/api/session", headers={"X-Handrail-Console": "1"})

    page = browser.get(browser.get("/api/session/oidc").json()["sign_out_url"]).next_request.url

    hint = jwt.decode(page.params["id_token_hint"], options={"verify_signature": False})
    assert (page.path, hint["sub"], page.params["client_id"]) == (
        "/end_session",
        "wangwu",
        "handrail",
    )
    assert page.params["post_logout_redirect_uri"] == f"{browser.base_url}/console/"
    assert list(browser.cookies) == []
    assert server.http().get("/api/session/oidc").json() is None


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"oidc_client_id": None}, "CLIENT_ID"),
        ({"oidc_issuer": "http://id.example"}, "https"),
        ({"oidc_role_map": {"finance": "approver"}}, "ROLES_CLAIM"),
    ],
)
def test_a_fault_in_the_settings_is_named(settings, cause):
    usable = {"oidc_issuer": "https://id.example", "oidc_client_id": "handrail"}

    with pytest.raises(SetupError, match=cause):
        oidc.Provider(oidc.OidcSettings.load(**usable | settings))


CALLBACK = "https://handrail.example/api/session/oidc/callback"


def client_of(issuer, **settings):
    own = {"oidc_issuer": issuer, "oidc_client_id": "handrail", "oidc_client_secret": "secret"}
    return oidc.Provider(oidc.OidcSettings.load(**own | settings))


@pytest.fixture
def db(database):
    database.migrate(CORE_TABLES)
    return database


def test_roles_are_found_in_keycloaks_access_token_and_their_loss_has_a_cause(db, provider):
    with OpenProvider(provider) as theirs:
        theirs.metadata = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
        theirs.userinfo = {"sub": "wangwu"}
        client = client_of(theirs.url, oidc_roles_claim="access.roles")

        def sign_in(roles_of=None, **claims):
            page, attempt = client.begin(CALLBACK)
            theirs.asked, theirs.claims = dict(httpx.URL(page).params), {"access": None, **claims}
            theirs.access_token = provider.token(roles_of, "default", ["approver"], iss=theirs.url)
            ended = client.finish(db, CALLBACK, attempt, "c")
            return set(ended.grant.person.roles), ended.no_roles

        assert sign_in("wangwu") == ({"approver"}, None)
        assert theirs.form["client_secret"] == "secret"
        assert [sign_in("lisi"), sign_in()] == [(set(), "no_roles"), (set(), None)]
        assert sign_in(_claim_names={"access.roles": "src1"}) == (set(), "too_many_groups")
        assert sign_in("wangwu", iat=int(time.time()) - 60) == (set(), None)
        assert sign_in("wangwu") == ({"approver"}, None)


@pytest.fixture(scope="module")
def mock_provider():
    """A client of oidc-provider-mock. It needs an older Authlib, so uv runs it apart."""
    port = free_port()
    run = [find_uv_bin(), "tool", "run", "--system-certs", "--with", "authlib==1.6.5"]
    with (
        subprocess.Popen([*run, "oidc-provider-mock@0.3.4", "--port", str(port)]) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as browser,
    ):

        def is_up():
            assert process.poll() is None
            with suppress(httpx.ConnectError):
                return browser.get("/.well-known/openid-configuration").is_success

        try:
            wait_until(is_up, "oidc-provider-mock")
            yield browser
        finally:
            process.terminate()


@pytest.mark.install
@pytest.mark.parametrize("method", ["client_secret_basic", "client_secret_post"])
def test_a_name_follows_the_provider_until_an_administrator_sets_one(db, mock_provider, method):
    wanted = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": method}
    given = mock_provider.post("/oauth2/clients", json=wanted).json()
    settings = {f"oidc_{name}": given[name] for name in ("client_id", "client_secret")}
    settings |= {"oidc_client_auth": method, "oidc_roles_claim": "groups"}
    client = client_of(str(mock_provider.base_url), **settings)

    def sign_in(**claims):
        mock_provider.put("/users/zoe", json=claims).raise_for_status()
        page, attempt = client.begin(CALLBACK)
        back = httpx.URL(mock_provider.post(page, data={"sub": "zoe"}).headers["location"])
        return client.finish(db, CALLBACK, attempt, back.params["code"]).grant.person

    assert sign_in(name="Zoe Berg", groups=["auditor"]).roles == {"auditor"}
    married = sign_in(name="Zoë Øberg", groups=[])
    assert (married.name, married.roles) == ("Zoë Øberg", set())
    people.save(db, replace(married, name="Zoë (Finance)"))
    assert [sign_in(name=name).name for name in ("Zoë Øberg", "Z")] == ["Zoë (Finance)"] * 2
