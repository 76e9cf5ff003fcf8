import pytest

from handrail import Agent, openapi_tools
from support.api import Api, write_spec


@pytest.fixture
def api():
    with Api() as api:
        yield api


@pytest.fixture
def open_api(api, open_office):
    """An office whose agent has the API's tools, with a token for each person."""

    async def open_one(spec=None, **given):
        given.setdefault("headers", lambda context: {"Authorization": f"Key of-{context.user_id}"})
        tools = openapi_tools(spec or write_spec(), base_url=api.url, **given)
        return await open_office(Agent(name="tickets", tools=tools))

    return open_one


@pytest.fixture
async def office(open_api):
    return await open_api()
