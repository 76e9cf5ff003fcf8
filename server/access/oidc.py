"""Signing in at the company's OpenID Connect provider: the authorization code flow, with PKCE.

Authlib speaks the protocol and checks the ID token. Nothing is stored until that has passed.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit

import httpx2
import jwt
from authlib.integrations import base_client
from authlib.integrations.httpx_client import OAuth2Client
from pydantic import BaseModel, BeforeValidator, Field, SecretStr

from handrail.runtime.settings import FromEnvironment
from handrail.server.access.claims import ClaimNames, NoRoles
from handrail.server.access.origins import is_loopback
from handrail.server.access.refusals import NotSignedIn
from handrail.storage.credentials import Grant
from handrail.storage.errors import HandrailError, SetupError
from handrail.storage.sql import Sql

_TIMEOUT_SECONDS = 5

Roles = Annotated[
    list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class OidcSettings(FromEnvironment):
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_client_auth: Literal["client_secret_basic", "client_secret_post"] | None = None
    """By default the first, unless the provider lists only the second."""
    oidc_name: str | None = None
    """What the sign-in page calls the provider."""
    oidc_scopes: str = "openid profile email"
    oidc_user_claim: str = "sub"
    oidc_roles_claim: str | None = None
    oidc_role_map: dict[str, Roles] | None = None
    oidc_tenant_claim: str | None = None


class Attempt(BaseModel):
    """What the provider's answer must match. The browser keeps it, so any worker can finish."""

    state: str = Field(pattern="^[A-Za-z0-9]+$")
    nonce: str = Field(min_length=1)
    code_verifier: str


class Finished(NamedTuple):
    grant: Grant
    no_roles: NoRoles | None
    id_token: str
    """For the provider's sign-out page. Empty if it has none."""


class _Client(
    base_client.OAuth2Mixin[httpx2.Response],
    base_client.OpenIDMixin,
    base_client.BaseApp[httpx2.Response],
):
    client_cls = OAuth2Client


class Provider:
    """Its methods block. It is first contacted at a sign-in, so it may be down at the start."""

    def __init__(self, settings: OidcSettings) -> None:
        issuer, secret = settings.oidc_issuer, settings.oidc_client_secret
        if not (issuer and settings.oidc_client_id):
            raise SetupError(
                "OpenID Connect needs both HANDRAIL_OIDC_ISSUER and HANDRAIL_OIDC_CLIENT_ID."
            )
        address = urlsplit(issuer)
        if address.scheme != "https" and not is_loopback(address.hostname):
            raise SetupError("HANDRAIL_OIDC_ISSUER must be https: it decides who gets in.")
        if settings.oidc_role_map is not None and not settings.oidc_roles_claim:
            raise SetupError("HANDRAIL_OIDC_ROLE_MAP needs HANDRAIL_OIDC_ROLES_CLAIM.")
        self.name = settings.oidc_name or address.netloc
        self._names = ClaimNames(
            settings.oidc_user_claim,
            settings.oidc_roles_claim,
            settings.oidc_tenant_claim,
            settings.oidc_role_map,
        )
        self._client_auth = settings.oidc_client_auth
        scopes = dict.fromkeys(["openid", *settings.oidc_scopes.replace(",", " ").split()])
        self._client = _Client(
            base_client.FrameworkIntegration("oidc"),
            client_id=settings.oidc_client_id,
            client_secret=secret.get_secret_value().strip() if secret else None,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(scopes),
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
            },
        )

    @classmethod
    def from_settings(cls) -> "Provider | None":
        settings = OidcSettings.load()
        return cls(settings) if settings.model_fields_set else None

    def begin(self, callback: str) -> tuple[str, Attempt]:
        """The provider's page to send the browser to."""
        with _named_faults():
            begun = self._client.create_authorization_url(callback)
        return begun["url"], Attempt(**begun)

    def finish(self, db: Sql, callback: str, attempt: Attempt, code: str) -> Finished:
        with _named_faults():
            token = self._token_for(callback, attempt, code)
            claims = self._claims_in(token, attempt)
            id_token = token["id_token"] if self.has_sign_out() else ""
        person, no_roles = self._names.remember(db, claims, is_fresh=True)
        return Finished(Grant(person), no_roles, id_token)

    def has_sign_out(self) -> bool:
        with _named_faults():
            return "end_session_endpoint" in self._client.load_server_metadata()

    def sign_out_page(self, come_back_to: str, id_token: str | None) -> str:
        client = self._client
        with _named_faults():
            page = client.create_logout_url(come_back_to, id_token, client_id=client.client_id)
        return str(page["url"])

    def _token_for(self, callback: str, attempt: Attempt, code: str) -> dict[str, Any]:
        client, post = self._client, "client_secret_post"
        offered = client.load_server_metadata().get("token_endpoint_auth_methods_supported") or ()
        only_post = post in offered and "client_secret_basic" not in offered
        if client.client_secret and (method := self._client_auth or (post if only_post else None)):
            client.client_kwargs["token_endpoint_auth_method"] = method
        return client.fetch_access_token(callback, code=code, code_verifier=attempt.code_verifier)

    def _claims_in(self, token: dict[str, Any], attempt: Attempt) -> dict[str, Any]:
        client = self._client
        checked = client.parse_id_token(token, attempt.nonce)
        if checked is None:
            raise NotSignedIn("The provider sent no ID token.")
        claims = dict(checked)
        # Some providers keep the ID token small, and give the other claims only when asked.
        if not self._names.are_all_in(claims) and "userinfo_endpoint" in client.server_metadata:
            claims = {**client.userinfo(token={**token, "userinfo": checked}), **claims}
        # Keycloak puts roles in the access token alone. It came with the ID token, straight from
        # the provider, so it needs no signature check; but it must be about the same person.
        with suppress(jwt.PyJWTError):
            access = jwt.decode(token.get("access_token", ""), options={"verify_signature": False})
            if all(access.get(name) == claims[name] for name in ("iss", "sub")):
                return {**access, **claims}
        return claims


@contextmanager
def _named_faults() -> Iterator[None]:
    try:
        yield
    except base_client.OAuthError as fault:
        raise NotSignedIn(f"The sign-in was refused: {fault}") from None
    except (httpx2.HTTPError, ValueError, RuntimeError) as fault:
        raise HandrailError(f"Can't use the identity provider: {fault!r}") from None
