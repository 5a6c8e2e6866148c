import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def _one_blas_thread():
    """Thousands of small products crawl when their threads wait for a busy core."""
    with threadpool_limits(1):
        yield
