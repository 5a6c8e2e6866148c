import numpy as np
import pytest

from bnet._jit import Kernel
from bnet.data.column import Column
from bnet.data.counting import count
from bnet.stats.bitsets import bitsets_of, count_against


def count_into(sets, family, others, counts):
    found = count_against(sets, family, others)
    for table, cell in np.ndindex(found.shape):
        counts[table, cell] = found[table, cell]


@pytest.mark.parametrize("rows", [1, 63, 64, 2049, 16_385])
def test_sets_count_as_rows_do(rows, tier, kernel):
    rng = np.random.default_rng(rows)
    columns = [
        Column(name, rng.integers(-gaps, size, size=rows).astype(np.int8), tuple(range(size)))
        for name, (size, gaps) in enumerate([(2, 0), (3, 1), (1, 0), (4, 1), (3, 0)])
    ]
    columns.insert(2, Column("gaussian", rng.random(rows)))
    sets = bitsets_of([c.values for c in columns], [len(c.states) for c in columns])
    for family, others in [([0], [1, 3, 5]), ([1, 3, 0], [4, 5]), ([5, 4], [])]:
        own = [columns[node] for node in family]
        tables = [count(own), *(table for o in others for table in count([columns[o], *own]))]
        counts = np.empty((1 + sets.sizes[others].sum(), sets.sizes[family].prod()))
        kernel.for_work(0)(sets, np.array(family), np.array(others, np.int64), counts)
        assert counts.tolist() == [table.ravel().tolist() for table in tables]


@pytest.fixture(scope="module")
def kernel():
    return Kernel(count_into, "counting by sets")
