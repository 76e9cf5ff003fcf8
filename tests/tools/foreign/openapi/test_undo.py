import pytest

from handrail import Conflict
from support.api import TEXT, write_spec


async def done(office, tool, **arguments):
    request = await office.app.request(tool, {"id": "7", **arguments}, user="zhangsan")
    await office.approve(request["id"])
    return request


@pytest.mark.parametrize("tool", ["edit", "replace"])
@pytest.mark.parametrize("title", ["No sound", None])
async def test_a_patch_or_a_put_is_undone_with_the_values_from_before(office, api, tool, title):
    api.tickets["7"]["title"] = title
    first = await done(office, tool, title="Silent", state="closed")

    await office.approve((await office.app.undo(first["id"], user="zhangsan"))["id"])
    assert (api.tickets["7"]["title"], api.tickets["7"]["state"]) == (title, "open")


async def test_the_undo_is_stale_if_a_changed_field_has_moved_on(office, api):
    first = await done(office, "edit", title="Silent")
    api.tickets["7"]["title"] = "Mute"

    assert (await office.app.undo(first["id"], user="zhangsan"))["state"] == "stale"


async def test_an_old_value_that_is_missing_or_cannot_be_sent_rules_out_an_undo(office, api):
    api.tickets["7"] = {"state": {"name": "open"}}

    for change in ({"title": "Silent"}, {"state": "closed"}):
        assert "old values" in (await done(office, "edit", **change))["irreversible"]
    assert "no way" in (await done(office, "remove"))["irreversible"]


@pytest.mark.parametrize("default", [False, True])
async def test_a_false_value_that_a_put_leaves_out_is_shown_and_put_back(open_api, api, default):
    fields = {"properties": {"title": TEXT, "public": {"type": "boolean"}}}
    put = {"operationId": "put", "requestBody": {"content": {"*/*": {"schema": fields}}}}
    office = await open_api(write_spec({"/tickets/{id}": {"get": {}, "put": put}}))
    api.tickets["7"] = {"title": "No sound", "public": False}
    api.after = lambda request: (200, {"public": default} | api.tickets["7"], {})

    first = await done(office, "put", title="Silent")
    assert office.actions()[0].preview["changes"]["public"] == {"before": False, "after": None}
    await office.approve((await office.app.undo(first["id"], user="zhangsan"))["id"])
    assert api.tickets["7"] == {"title": "No sound", "public": False}


@pytest.mark.parametrize(("since", "state"), [({}, "pending"), ({"title": "Mute"}, "stale")])
async def test_a_field_that_is_gone_from_the_record_can_be_put_back(office, api, since, state):
    first = await done(office, "replace", state="closed")
    api.tickets["7"] |= since

    undo = await office.app.undo(first["id"], user="zhangsan")
    assert undo["state"] == state and (since or undo["args"]["title"] == "No sound")


async def test_a_value_that_was_read_with_a_credential_masked_is_never_written_back(open_api, api):
    office = await open_api(headers={"X-Api-Key": "k-123456"})
    api.tickets["7"]["title"] = "Renew k-123456"

    with pytest.raises(Conflict, match="hidden credential"):
        await done(office, "replace", title="Renew …", state="closed")
    assert "old values" in (await done(office, "edit", title="Renewed"))["irreversible"]
