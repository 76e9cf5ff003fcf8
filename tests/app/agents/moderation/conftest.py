import pytest

from handrail.runtime.workspace import Workspace
from support.moderation import Host, Site


@pytest.fixture
def setting(monkeypatch, _no_real_settings):
    def set_all(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"HANDRAIL_MODERATION_{name.upper()}", str(value))

    set_all(audit_share=0)
    return set_all


@pytest.fixture
def site(monkeypatch, model, setting):
    monkeypatch.setenv("HANDRAIL_MODEL", "scripted")
    monkeypatch.setenv("HANDRAIL_BASE_URL", model.url)
    with Workspace.open() as workspace:
        yield Site(workspace)
    assert model.malformed == []


@pytest.fixture
def host():
    with Host() as host:
        yield host
