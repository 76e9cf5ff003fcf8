"""From an identity provider's claims to a person of ours."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from handrail.server.access.refusals import NotSignedIn, Revoked
from handrail.storage import people
from handrail.storage.log import logger
from handrail.storage.people import DEFAULT_TENANT, Person
from handrail.storage.sql import Sql

_MAX_NAME_CHARS = 200

NoRoles = Literal["no_roles", "too_many_groups"]
"""Why a person has lost their roles, though the provider may not have meant that."""


class _TokenAge(NamedTuple):
    """Sorts tokens, the newest last. Tokens without `iat` come first, in the order of `exp`."""

    issued: float = 0
    expires: float = 0

    @classmethod
    def of(cls, claims: Mapping[str, Any]) -> "_TokenAge":
        return cls(float(claims["iat"])) if "iat" in claims else cls(0, float(claims["exp"]))


@dataclass(frozen=True)
class _Known:
    """A person, with what the provider last said of them."""

    person: Person
    provided_name: str | None
    """A name that differs from this one is an administrator's, and stays."""
    age: _TokenAge
    """Of the newest token that has stated their roles."""


@dataclass(frozen=True)
class ClaimNames:
    """Which claims say who someone is. Each is a name, or a path such as realm_access.roles."""

    user: str
    roles: str | None
    """Without it, people keep the roles that they were given in Handrail."""
    tenant: str | None
    role_map: Mapping[str, list[str]] | None = None
    """The roles that each of the provider's groups gives. With a map, other groups give none."""

    def are_all_in(self, claims: Mapping[str, Any]) -> bool:
        wanted = filter(None, (self.user, self.roles, self.tenant))
        return all(_claim(claims, path) is not None for path in wanted)

    def remember(
        self, db: Sql, claims: Mapping[str, Any], *, is_fresh: bool = False
    ) -> tuple[Person, NoRoles | None]:
        """Store the person with the provider's newest word on their roles. It blocks.

        A missing claim gives no roles: it is also how providers say that the last one is gone.
        `is_fresh` means that the claims came straight from the provider, at a sign-in.
        """
        seen = self._person_in(claims)
        stored = _stored(db, seen)
        known = self._updated(stored, seen, claims, is_fresh)
        why = self._why_no_roles(claims, stored) if not known.person.roles else None
        if known != stored:
            with db.transaction() as transaction:  # read again, so as not to undo a newer change
                known = self._updated(_stored(transaction, seen), seen, claims, is_fresh)
                _save(transaction, known)
            if self._lacks_roles(claims):
                detail = f"The provider sent no {self.roles} claim for {seen.identity}."
                logger.warning("roles_missing", extra={"fault": why, "detail": detail})
        return people.with_covers(db, known.person), why

    def _updated(
        self, stored: _Known | None, seen: Person, claims: Mapping[str, Any], is_fresh: bool
    ) -> _Known:
        """What is known once a token has been read. An older token changes nothing.

        If it is unclear which token is the newer, the person keeps only the roles that both give.
        """
        known, age = stored or _Known(seen, None, _TokenAge()), _TokenAge.of(claims)
        if 0 < age.issued < known.age.issued:
            return known
        person = known.person
        if seen.name and person.name in ("", known.provided_name):
            person = replace(person, name=seen.name)
        known = replace(known, person=person, provided_name=seen.name or known.provided_name)
        if not self.roles:
            return known
        roles = seen.roles if is_fresh or age > known.age else seen.roles & person.roles
        return replace(known, person=replace(person, roles=roles), age=max(age, known.age))

    def _lacks_roles(self, claims: Mapping[str, Any]) -> bool:
        return self.roles is not None and _claim(claims, self.roles) is None

    def _why_no_roles(self, claims: Mapping[str, Any], stored: _Known | None) -> NoRoles | None:
        if not self._lacks_roles(claims):
            return None
        if "hasgroups" in claims or _claim(claims, f"_claim_names.{self.roles}"):
            return "too_many_groups"  # Entra sends a pointer in their place
        return "no_roles" if stored and stored.person.roles else None

    def _person_in(self, claims: Mapping[str, Any]) -> Person:
        if self.user == "email" and claims.get("email_verified") in (False, "false"):
            raise NotSignedIn("The provider has not verified that e-mail address.")
        return Person(
            _name_in(claims, self.user),
            _name_in(claims, self.tenant, forbidden=",/") if self.tenant else DEFAULT_TENANT,
            claims["name"] if _is_name(claims.get("name"), forbidden="") else "",
            self._roles_in(claims),
        )

    def _roles_in(self, claims: Mapping[str, Any]) -> frozenset[str]:
        given = (self.roles and _claim(claims, self.roles)) or []
        if not isinstance(given, list | str):
            raise NotSignedIn(f"That token's {self.roles} claim is not a list.")
        listed = [given] if isinstance(given, str) else given
        if self.role_map is not None:
            listed = [role for group in listed for role in self.role_map.get(str(group), ())]
        # Roles are stored with commas between them, so "x,approver" must not become two.
        return frozenset(filter(_is_name, listed))


def _stored(db: Sql, seen: Person) -> _Known | None:
    row = db.row("SELECT * FROM people WHERE tenant = ? AND user_id = ?", seen.tenant, seen.user_id)
    if row is None:
        return None
    if not row["active"]:
        raise Revoked("This user's access has been revoked.")
    age = _TokenAge(row["token_issued"], row["token_expires"])
    return _Known(people.from_row(row), row["provided_name"], age)


def _save(db: Sql, known: _Known) -> None:
    people.save(db, known.person)
    key = {"tenant": known.person.tenant, "user_id": known.person.user_id}
    age = {"token_issued": known.age.issued, "token_expires": known.age.expires}
    db.update("people", key, {"provided_name": known.provided_name, **age})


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
