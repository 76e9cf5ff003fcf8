import pytest


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def both_ways(request):
    """Settings under which the provider's replies come whole, and streamed."""
    return {"extra_body": {"stream": request.param}}
