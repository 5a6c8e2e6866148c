import numpy as np
import pytest
from scipy import stats

from bnet.stats.ranks import Ranks

UNTIED = np.random.default_rng(0).normal(size=50)


@pytest.mark.parametrize("values", [UNTIED, UNTIED.round(), 3 * abs(UNTIED).astype(np.int8)])
@pytest.mark.parametrize("repeats", [None, np.arange(50) % 3 + 1])
def test_scores_are_the_normal_quantiles_of_mid_ranks(values, repeats):
    ranks = Ranks.of(values, repeats)
    repeats = 1 if repeats is None else repeats
    cases = values.repeat(repeats)
    expected = stats.norm.ppf((stats.rankdata(cases) - 0.5) / len(cases))
    np.testing.assert_allclose(ranks.scores.repeat(repeats), expected, atol=1e-12)
    np.testing.assert_array_equal(ranks.places, stats.rankdata(values, "dense") - 1)
    np.testing.assert_array_equal(ranks.counts, np.unique(cases, return_counts=True)[1])
