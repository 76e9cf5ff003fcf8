"""A company's own JWTs, checked against the keys that its identity provider publishes."""

import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import httpx
import jwt
from pydantic import HttpUrl

from handrail.checkpoints import clock, people
from handrail.checkpoints.credentials import SESSION_SECONDS, Grant
from handrail.checkpoints.errors import HandrailError, SetupError
from handrail.checkpoints.log import log_error
from handrail.checkpoints.people import DEFAULT_TENANT, Person
from handrail.checkpoints.sql import Sql
from handrail.server.access.origins import is_loopback
from handrail.server.access.refusals import NotSignedIn
from handrail.settings import FromEnvironment

# No HMAC: its key would be one that the provider publishes.
_ALGORITHMS = [*(f"{kind}{n}" for kind in ("RS", "PS", "ES") for n in (256, 384, 512)), "EdDSA"]
_CLOCK_SKEW_SECONDS = 30
_KEEP_KEYS_SECONDS = 300
_FETCH_KEYS_EVERY_SECONDS = 5  # at most, however many tokens name a key that we lack
_MAX_NAME_CHARS = 200


class JwtSettings(FromEnvironment):
    jwt_issuer: str | None = None
    jwt_audience: str | None = None
    jwt_jwks_url: HttpUrl | None = None
    jwt_user_claim: str = "sub"
    jwt_roles_claim: str = "roles"
    jwt_tenant_claim: str | None = None


class CompanyTokens:
    def __init__(self, settings: JwtSettings) -> None:
        url = settings.jwt_jwks_url
        if not (url and settings.jwt_issuer and settings.jwt_audience):
            raise SetupError(
                "Company sign-in needs all of HANDRAIL_JWT_ISSUER, HANDRAIL_JWT_AUDIENCE and "
                "HANDRAIL_JWT_JWKS_URL."
            )
        if url.scheme != "https" and not is_loopback(url.host):
            raise SetupError("HANDRAIL_JWT_JWKS_URL must be https: its keys decide who gets in.")
        self._settings, self._keys = settings, _PublishedKeys(str(url))

    @classmethod
    def from_settings(cls) -> "CompanyTokens | None":
        settings = JwtSettings.load()
        return cls(settings) if settings.model_fields_set else None

    def check(self, db: Sql, token: str) -> Grant:
        """Blocks. The person is stored with these roles, for the check when their action runs."""
        try:
            claims = jwt.decode(
                token,
                self._keys.named(jwt.get_unverified_header(token).get("kid")),
                _ALGORITHMS,
                issuer=self._settings.jwt_issuer,
                audience=self._settings.jwt_audience,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "aud"]},
            )
        except jwt.PyJWTError as fault:
            raise NotSignedIn(f"That token was refused: {str(fault).rstrip('.')}.") from None
        until = min(float(claims["exp"]), time.time() + SESSION_SECONDS)
        person = _remember(db, self._person_in(claims))
        return Grant(person, clock.stamp(datetime.fromtimestamp(until, UTC)))

    def _person_in(self, claims: Mapping[str, Any]) -> Person:
        settings, tenant = self._settings, DEFAULT_TENANT
        if settings.jwt_tenant_claim:
            tenant = _name_in(claims, settings.jwt_tenant_claim, forbidden=",/")
        roles = _claim(claims, settings.jwt_roles_claim) or []
        if not isinstance(roles, list | str):
            raise NotSignedIn(f"That token's {settings.jwt_roles_claim} claim is not a list.")
        listed = [roles] if isinstance(roles, str) else roles
        return Person(
            _name_in(claims, settings.jwt_user_claim),
            tenant,
            claims["name"] if _is_name(claims.get("name"), forbidden="") else "",
            # Roles are stored with commas between them, so "x,approver" must not become two.
            frozenset(role for role in listed if _is_name(role)),
        )


class _PublishedKeys:
    """The last keys fetched stay in use while the provider is down."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._tried_at = float("-inf")
        self._fetching = threading.Lock()

    def named(self, key_id: str | None) -> jwt.PyJWK:
        is_known = key_id in self._keys
        if self._fetching.acquire(blocking=not is_known):
            try:
                rest = _KEEP_KEYS_SECONDS if is_known else _FETCH_KEYS_EVERY_SECONDS
                if time.monotonic() - self._tried_at > rest:
                    self._fetch()
            finally:
                self._fetching.release()
        if key := self._keys.get(key_id):
            return key
        if not self._keys:
            raise HandrailError("Can't get the identity provider's keys. Try again later.")
        raise NotSignedIn("That token is signed with a key that the provider doesn't publish.")

    def _fetch(self) -> None:
        try:
            published = httpx.get(self._url, timeout=5).raise_for_status().json()
            keys = jwt.PyJWKSet.from_dict(published).keys
            signing = [key for key in keys if key.public_key_use in ("sig", None)]
            only = {None: signing[0]} if len(signing) == 1 else {}  # a token need not name it
            self._keys = {key.key_id: key for key in signing} | only
        except (httpx.HTTPError, jwt.PyJWTError, ValueError, AttributeError) as error:
            log_error("jwks_unavailable", error, True)
        self._tried_at = time.monotonic()


def _remember(db: Sql, seen: Person) -> Person:
    def as_seen(db: Sql) -> tuple[Person, Person | None]:
        key = (seen.tenant, seen.user_id)
        row = db.row("SELECT * FROM people WHERE tenant = ? AND user_id = ?", *key)
        if row is None:
            return seen, None
        if not row["active"]:
            raise NotSignedIn("This user's access has been revoked.")
        stored = people.from_row(row)
        return replace(stored, name=seen.name or stored.name, roles=seen.roles), stored

    person, stored = as_seen(db)
    if person != stored:
        with db.transaction() as transaction:  # read again, so as not to undo a revocation
            people.save(transaction, person := as_seen(transaction)[0])
    return person


def _claim(claims: Mapping[str, Any], path: str) -> Any:
    """By its name, or by a path such as realm_access.roles."""
    if path in claims:
        return claims[path]
    outer, _, rest = path.partition(".")
    return _claim(claims[outer], rest) if isinstance(claims.get(outer), dict) else None


def _name_in(claims: Mapping[str, Any], path: str, forbidden: str = ",") -> str:
    value = _claim(claims, path)
    name = str(value) if type(value) is int else value
    if not _is_name(name, forbidden):
        raise NotSignedIn(f"That token has no usable {path} claim.")
    return str(name)


def _is_name(value: object, forbidden: str = ",") -> bool:
    is_text = isinstance(value, str) and 0 < len(value) <= _MAX_NAME_CHARS and value.isprintable()
    return is_text and set(forbidden).isdisjoint(str(value))
