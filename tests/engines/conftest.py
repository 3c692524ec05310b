import pytest


@pytest.fixture(params=["in one go", "by tiles"])
def either_path(request, monkeypatch):
    """Run a test twice, so that small inputs also exercise the code for large ones."""
    if request.param == "by tiles":
        monkeypatch.setattr("widetree.metrics.small_inputs.MOST_SAMPLES", 0)
