import numpy as np
import pytest

from bnet._jit.sorting import sort_descending


@pytest.mark.parametrize("size", [0, 1, 2, 9, 10, 500])
def test_items_fall_by_key_and_a_few_keep_their_ties_in_order(size):
    rng = np.random.default_rng(size)
    items, keys = rng.permutation(size), rng.integers(1 + size // 3, size=size)
    expected = sorted(items.tolist(), key=lambda item: -keys[item])
    sort_descending(items, keys)
    assert sorted(items) == list(range(size))
    assert keys[items].tolist() == keys[expected].tolist()
    assert size > 9 or items.tolist() == expected
