import numpy as np
import pytest

from bnet.stats.selection import Selection


@pytest.mark.parametrize("is_weighted", [False, True])
def test_terms_of_either_response_are_chosen_and_fitted_by_least_squares(is_weighted):
    rng = np.random.default_rng(0)
    terms, noise = rng.normal(size=(6, 200)), rng.normal(size=(2, 200))
    weights = rng.integers(1, 3, 200).astype(float) if is_weighted else np.ones(200)
    responses = terms[[2, 4]] + noise
    model = Selection(np.array([0, 80]), 200, weights if is_weighted else None)
    model.force([terms[0], 2 * terms[0], np.full(200, 0.1)])
    model.offer(list(terms[1:]), [30.0] * 5)
    model.aim(responses[:1], responses[1:])
    model.select()
    assert sorted(model.chosen) == [0, 4, 6]
    assert model.freedom == weights.sum() - 5

    design = np.vstack([terms[[0, 2, 4]], np.arange(200) < 80, np.ones(200)])
    slopes = np.linalg.lstsq((design * weights**0.5).T, (responses * weights**0.5).T)[0]
    np.testing.assert_allclose(model.residuals(responses), responses - slopes.T @ design, atol=1e-9)
    model.select(1e9, afresh=True)
    assert list(model.chosen) == [0]
