"""A credential goes to the origin that it was set for, and to no other."""

from contextlib import suppress

import pytest

from handrail import Handrail, mcp_tools
from handrail.runtime.embeddings import embedder_for
from handrail.runtime.notifications.channels import Channel
from handrail.storage.errors import HandrailError
from handrail.tools.ranking import EmbeddingFailed
from support.endpoints import Moved

KEY = "not-a-real-key"
AS_AZURE = "?api-version=2026-01-01"


@pytest.fixture
def moved(endpoint):
    with Moved(to=f"http://{endpoint.address}") as moved:
        yield moved
    assert KEY in str(moved.as_sent)


@pytest.mark.parametrize("operation", ["chat/completions", "responses"])
async def test_a_models_key(moved, endpoint, operation):
    url = f"http://{moved.address}/v1/{operation}{AS_AZURE}"
    endpoint.document = {"error": {"message": "Incorrect API key"}}
    async with Handrail("desk", model="any", base_url=url, api_key=KEY) as app:
        await app.ask("Hello", user="zhangsan")
    assert endpoint.as_sent and KEY not in str(endpoint.as_sent)


def test_an_embedding_models_key(moved, endpoint):
    with suppress(EmbeddingFailed):
        embedder_for("any", f"http://{moved.address}/v1{AS_AZURE}", KEY).embed(["a"])
    assert endpoint.as_sent and KEY not in str(endpoint.as_sent)


def test_a_notices_token(moved, endpoint):
    with pytest.raises(HandrailError, match="refused the message"):
        Channel(url=f"gotify://{moved.address}/{KEY}").send(None, "Title", "Text")
    assert endpoint.tries == 0


def test_an_mcp_servers_header(moved, endpoint):
    with pytest.raises(HandrailError):
        mcp_tools(f"http://{moved.address}/mcp", headers={"X-Api-Key": KEY})
    assert endpoint.tries == 0
