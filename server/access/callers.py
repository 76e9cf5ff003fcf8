"""From a request's credential to a person, with their rights as they are now."""

from dataclasses import dataclass

from starlette.requests import Request

from handrail.graph.auth import DECIDES_AS
from handrail.runtime.sample import ASKS, DECIDES
from handrail.runtime.workspace import Workspace
from handrail.server.access import internal_tokens
from handrail.server.access.company import CompanyTokens, JwtSettings
from handrail.server.access.oidc import Provider
from handrail.server.access.origins import check_is_own_page
from handrail.server.access.refusals import NotSignedIn
from handrail.server.access.settings import ServerSettings
from handrail.storage import credentials, people
from handrail.storage.credentials import TOKEN_PREFIX, Grant
from handrail.storage.errors import InputError, NotFound
from handrail.storage.people import DEFAULT_TENANT, Person

COOKIE = "handrail_session"
_SAMPLE_USER_HEADER = "x-handrail-user"


@dataclass(frozen=True)
class Caller:
    person: Person
    decider: Person
    """The same person, except in the sample when the request names nobody."""

    def as_internal_token(self) -> str:
        others = [] if self.decider == self.person else [DECIDES_AS + self.decider.identity]
        return internal_tokens.issue(self.person.identity, others)


class SignIn:
    """Its methods block."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.settings = ServerSettings.load()
        self.provider = Provider.from_settings()
        self._company = CompanyTokens.from_settings()
        self.issuer = JwtSettings.load().jwt_issuer

    def caller_of(self, request: Request) -> Caller:
        person = self._person_of(request)
        if person:
            return Caller(person, person)
        if not self.workspace.is_sample:
            raise NotSignedIn("Sign in, or send a token: Authorization: Bearer TOKEN.")
        asks, decides = (self.sample_user(f"{DEFAULT_TENANT}/{user}") for user in (ASKS, DECIDES))
        return Caller(asks, decides)

    def address(self, request: Request) -> str:
        """Where clients reach this server, with no slash at the end."""
        return str(self.settings.public_url or request.base_url).rstrip("/")

    def check(self, token: str) -> Grant:
        """One of ours, or one of the company's."""
        if self._company and not token.startswith(TOKEN_PREFIX):
            return self._company.check(self.workspace.db, token)
        if grant := credentials.check_token(self.workspace.db, token):
            return grant
        raise NotSignedIn.of("bad_token")

    def sample_user(self, user: str) -> Person:
        if not self.workspace.is_sample:
            raise NotSignedIn("Only the sample lets you choose a user. Send a token.")
        try:
            return people.named(self.workspace.db, user)
        except (NotFound, InputError) as refusal:
            raise NotSignedIn(str(refusal)) from None

    def _person_of(self, request: Request) -> Person | None:
        headers = request.headers
        if authorization := headers.get("authorization"):
            scheme, _, token = authorization.partition(" ")
            if scheme.lower() != "bearer":
                raise NotSignedIn("Send the token as Authorization: Bearer TOKEN.")
            return self.check(token.strip()).person
        # Where the SDK puts `api_key`. By default that is a LangSmith key, and not meant for us.
        if (key := headers.get("x-api-key", "")).startswith(TOKEN_PREFIX):
            return self.check(key).person
        if user := headers.get(_SAMPLE_USER_HEADER):
            return self.sample_user(user)
        cookie = request.cookies.get(COOKIE)
        if cookie and request.scope["path"].startswith("/api/"):
            check_is_own_page(request, self.settings.public_url)
            grant = credentials.check_session(self.workspace.db, cookie)
            return grant.person if grant else None
        return None
