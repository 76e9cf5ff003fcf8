"""Where a client without a token learns of the company's sign-in (RFC 9728)."""

from urllib.parse import quote

from fastapi import APIRouter, Request

from handrail.server.access.callers import SignIn
from handrail.storage.errors import NotFound

METADATA = "/.well-known/oauth-protected-resource"

router = APIRouter(include_in_schema=False)


@router.get(METADATA + "{path:path}")
async def describe_resource(path: str, request: Request) -> dict[str, object]:
    sign_in: SignIn = request.app.state.access.sign_in
    if not sign_in.issuer:
        raise NotFound("This server takes no tokens of an identity provider.")
    return {
        "resource": sign_in.address(request) + path,
        "authorization_servers": [sign_in.issuer],
        "bearer_methods_supported": ["header"],
    }


def challenge(sign_in: SignIn, request: Request) -> str:
    """The `WWW-Authenticate` header of a 401."""
    path = quote(request.scope["path"])
    url = sign_in.address(request) + METADATA + path
    return f'Bearer resource_metadata="{url}"' if sign_in.issuer else "Bearer"
