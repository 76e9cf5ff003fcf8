"""MCP on the production server. It has no session, so any worker takes any call."""

import uuid

import pytest

from support.mcp_clients import over_http, use

pytestmark = pytest.mark.cluster


async def test_a_write_asked_of_two_workers_happens_once(cluster):
    one, other = cluster.workers
    item = uuid.uuid4().hex[:8]
    async with over_http(one, "lisi", "shop") as first, over_http(other, "lisi", "shop") as second:
        request = (await use(first, "buy_here", item=item))["data"]["id"]
        assert (await use(second, "buy_here", item=item))["data"]["id"] == request
        other.http("wangwu").post(f"/api/approvals/{request}/approve").raise_for_status()

        assert (await use(first, "handrail_outcome", request=request))["data"]["state"] == "done"
        assert (await use(second, "buy_here", item=item))["data"]["id"] == request
    assert cluster.purchases(item) == 1
    assert one.http().post("/api/mcp/shop", json={}).status_code == 401
