from collections import Counter

import numpy as np
import pytest

from bnet import TooLargeError
from bnet.arrays import code_type
from bnet.data.column import Column
from bnet.data.counting import count, strata
from bnet.stats.counts import tally


def random_columns(sizes, rows, gaps):
    rng = np.random.default_rng(len(sizes))
    codes = [np.where(rng.random(rows) < gaps, -1, rng.integers(size, size=rows)) for size in sizes]
    columns = [
        Column(index, values.astype(code_type(size)), tuple(range(size)))
        for index, (values, size) in enumerate(zip(codes, sizes, strict=True))
    ]
    return columns, [tuple(row) for row in np.transpose(codes).tolist()]


@pytest.mark.parametrize("sizes", [[3], [127], [2, 64], [1, 200], [200, 2], [5, 1, 7, 4], [40] * 3])
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("weighted", [False, True])
def test_counts_are_those_of_the_complete_rows(tier, sizes, gaps, weighted):
    columns, rows = random_columns(sizes, 2003, gaps)
    weights = np.arange(len(rows)) / 4 if weighted else None
    expected = np.zeros(sizes)
    for index, row in enumerate(rows):
        if min(row) >= 0:
            expected[row] += weights[index] if weighted else 1
    np.testing.assert_array_equal(count(columns, weights), expected)


@pytest.mark.parametrize("sizes", [[2, 3], [300, 300], [2] * 150])
@pytest.mark.parametrize("gaps", [0, 0.002])
def test_strata_number_the_combinations_that_occur(tier, sizes, gaps):
    columns, rows = random_columns(sizes, 250, gaps)
    columns, rows = [column.take(np.arange(500) % 250) for column in columns], rows * 2
    groups, size = strata(columns, len(rows))
    expected = Counter(row for row in rows if min(row) >= 0)
    assert size <= len(rows)
    assert np.append(tally(groups, size), 0)[groups].tolist() == [expected[row] for row in rows]


def test_a_table_past_the_memory_limit_is_refused():
    with pytest.raises(TooLargeError, match="cells"):
        count(random_columns([100] * 8, 5, 0)[0])
