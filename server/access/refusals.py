"""A refusal as HTTP: a status, and one sentence as `detail`."""

from starlette.requests import Request
from starlette.responses import JSONResponse

from handrail.storage.errors import (
    Conflict,
    HandrailError,
    InputError,
    NotAllowed,
    NotFound,
    SetupError,
)
from handrail.storage.log import log_error

OPENAI = "/api/v1/"
"""Under this path, a refusal has OpenAI's shape."""


class NotSignedIn(HandrailError):
    """The request has no credential, or one that is no good."""


class Revoked(NotSignedIn):
    """The company vouches for this person, but their access to Handrail was revoked."""


class TooLarge(HandrailError):
    """The body is over the limit."""


class TooOften(HandrailError):
    def __init__(self, sentence: str, wait_seconds: int) -> None:
        super().__init__(sentence)
        self.wait_seconds = wait_seconds


_STATUS = {
    NotSignedIn: 401,
    NotAllowed: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    InputError: 422,
    TooOften: 429,
    SetupError: 500,
    HandrailError: 503,
}


def language_asked(request: Request) -> str:
    return "zh" if request.headers.get("accept-language", "").lower().startswith("zh") else "en"


def refusal_for(error: Exception, request: Request) -> JSONResponse:
    """A `HandrailError` of any other kind is about a service that is out of reach, and may pass."""
    status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 500)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, TooOften):
        headers["Retry-After"] = str(error.wait_seconds)
    if status >= 500:
        log_error("request_failed", error, isinstance(error, HandrailError))
    if not isinstance(error, HandrailError):  # a bug, whose text is not for the caller
        error = HandrailError.of("server_fault")
        headers["Connection"] = "close"  # as uvicorn drops it after such an error
    if request.scope["path"].startswith(OPENAI):
        return JSONResponse(openai_error(error, status), 400 if status == 422 else status, headers)
    language = language_asked(request)
    headers["Content-Language"] = language if error.zh else "en"
    return JSONResponse({"detail": error.said_in(language)}, status, headers)


def openai_error(error: HandrailError, status: int = 503) -> dict[str, object]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}.get(status)
    return {"error": {"message": str(error), "type": kind, "param": None, "code": code}}
