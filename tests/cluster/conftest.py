import pytest

from support.cluster import Cluster, Obedient


@pytest.fixture(scope="session")
def _running_cluster(tmp_path_factory, model_server):
    with Cluster(tmp_path_factory.mktemp("cluster"), model_server) as cluster:
        yield cluster


@pytest.fixture
def cluster(_running_cluster):
    """Two workers. A test that stops something starts it again."""
    yield _running_cluster
    _running_cluster.model.conversation.answer_with = Obedient.answer_with
    (_running_cluster.home / "policy.yaml").unlink(missing_ok=True)
