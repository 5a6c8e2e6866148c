import pytest

from tests.model.inference.rows.cases import forced_method


@pytest.fixture(params=["blocks", "singly"])
def method(request):
    """Runs a test twice: on one plan for blocks of rows, and on a plan for each row."""
    with forced_method(request.param):
        yield request.param
