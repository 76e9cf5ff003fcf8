"""A browser's way to the company's sign-in page, and back to the page that it came for."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from handrail.server.access.oidc import Attempt
from handrail.server.access.refusals import NotSignedIn, Revoked
from handrail.server.api.session import start_session
from handrail.server.dependencies import CurrentAccess
from handrail.storage.credentials import SESSION_SECONDS
from handrail.storage.errors import HandrailError, NotFound
from handrail.storage.log import logger

router = APIRouter(prefix="/session/oidc", tags=["session"])

_ATTEMPT_SECONDS = 900
_ID_TOKEN = "id_token"  # its cookie is named like an attempt's, whose state has no underscore
_MAX_COOKIE_CHARS = 3900
_PAGE = r"^(#/[!-~]{0,1000})?$"

Fault = Literal["expired", "declined", "refused", "revoked", "unreachable"]
"""The sign-in page has a sentence for each. The log has the details."""
_FAULTS: dict[type[HandrailError], Fault] = {Revoked: "revoked", NotSignedIn: "refused"}


class CompanySignIn(BaseModel):
    name: str
    sign_in_url: str
    sign_out_url: str | None = Field(description="Leads to the provider's page, if it has one.")


class _Visit(Attempt):
    """An attempt, as its cookie holds it. Each has its own cookie, so two tabs don't collide."""

    return_to: str = Field(pattern=_PAGE)


class _Browser:
    """A browser on its way to or from the provider, with the cookies that it keeps meanwhile."""

    def __init__(self, http: Request, access: CurrentAccess) -> None:
        if access.sign_in.provider is None:
            raise NotFound("OpenID Connect is not set up. See HANDRAIL_OIDC_ISSUER.")
        self.http, self.sign_in, self.provider = http, access.sign_in, access.sign_in.provider
        server = access.sign_in.address(http)
        self.console, self.callback = f"{server}/console/", f"{server}/api/session/oidc/callback"
        self.is_https = server.startswith("https")
        # Browsers let no other host of the domain set a cookie that has the prefix __Host-.
        self._prefix = f"{'__Host-' if self.is_https else ''}handrail_sign_in_"

    def cookie(self, name: str) -> str | None:
        return self.http.cookies.get(self._prefix + name)

    def keep(self, response: Response, name: str, value: str, seconds: int) -> Response:
        """Set a cookie. It is `lax`, so that it comes along when the provider sends them back."""
        name, secure = self._prefix + name, self.is_https
        response.set_cookie(name, value, seconds, httponly=True, samesite="lax", secure=secure)
        return response

    def failed(self, return_to: str, fault: Fault, detail: str) -> Response:
        logger.warning("sign_in_failed", extra={"fault": fault, "detail": detail})
        return RedirectResponse(f"{self.console}?sign_in={fault}{return_to}", 303)


Browser = Annotated[_Browser, Depends()]


@router.get("")
def get_company_sign_in(http: Request, access: CurrentAccess) -> CompanySignIn | None:
    """Null unless OpenID Connect is set up."""
    if (provider := access.sign_in.provider) is None:
        return None
    here, sign_out_url = f"{access.sign_in.address(http)}/api/session/oidc", None
    with suppress(HandrailError):  # signing in will report it
        sign_out_url = f"{here}/end" if provider.has_sign_out() else None
    return CompanySignIn(name=provider.name, sign_in_url=f"{here}/start", sign_out_url=sign_out_url)


@router.get("/start", status_code=303)
def start_company_sign_in(
    browser: Browser,
    return_to: Annotated[str, Query(pattern=_PAGE, description="Such as #/inbox/A-….")] = "",
) -> Response:
    try:
        page, attempt = browser.provider.begin(browser.callback)
    except HandrailError as error:
        return browser.failed(return_to, "unreachable", str(error))
    visit = _Visit(**dict(attempt), return_to=return_to)
    kept = urlsafe_b64encode(visit.model_dump_json().encode()).decode()
    return browser.keep(RedirectResponse(page, 303), visit.state, kept, _ATTEMPT_SECONDS)


@router.get("/callback", status_code=303)
def finish_company_sign_in(
    browser: Browser, state: str = "", code: str = "", error: str = ""
) -> Response:
    """Register this address with the provider."""
    try:
        visit = _Visit.model_validate_json(urlsafe_b64decode(browser.cookie(state) or ""))
    except ValueError:
        return browser.failed("", "expired", "This browser began no sign-in with that state.")
    if error or not code:
        response = browser.failed(visit.return_to, "declined", error[:200])
    else:
        response = _finish(browser, visit, code)
    return browser.keep(response, visit.state, "", seconds=0)


@router.get("/end", status_code=303)
def end_company_sign_in(browser: Browser) -> Response:
    """To the provider's sign-out page, with the ID token as its hint, which the browser kept."""
    page = browser.provider.sign_out_page(browser.console, browser.cookie(_ID_TOKEN))
    return browser.keep(RedirectResponse(page, 303), _ID_TOKEN, "", seconds=0)


def _finish(browser: _Browser, visit: _Visit, code: str) -> Response:
    db = browser.sign_in.workspace.db
    try:
        grant, no_roles, id_token = browser.provider.finish(db, browser.callback, visit, code)
    except HandrailError as refusal:
        fault = _FAULTS.get(type(refusal), "unreachable")
        return browser.failed(visit.return_to, fault, str(refusal))
    notice = f"?sign_in={no_roles}" if no_roles else ""
    response = RedirectResponse(f"{browser.console}{notice}{visit.return_to}", 303)
    if 0 < len(id_token) <= _MAX_COOKIE_CHARS:  # else the provider asks who is leaving
        browser.keep(response, _ID_TOKEN, id_token, SESSION_SECONDS)
    start_session(browser.http, response, browser.sign_in, grant, is_https=browser.is_https)
    return response
