"""Effects from frames with bins, identifiers, gaps and odd scales."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import Between, Bins, DataError, ModelError

CONFOUNDED = "x <- z -> y <- x"
effect = partial(bnet.effect, resamples=20)


@pytest.fixture
def frame():
    z, chance, noise = np.random.default_rng(0).normal(size=(3, 400))
    x = 1 * (z > chance)
    return pd.DataFrame({"z": z, "x": x, "y": 2 * x + z + noise})


def test_a_binned_response_has_a_mean(frame):
    found = effect("x -> y", frame, "x", "y", kinds={"y": "binned"})
    assert found.treated.value == pytest.approx(frame.y[frame.x == 1].mean())


@pytest.mark.parametrize("outcome", ["0 to inf", 3, Between(low=0)])
def test_the_risk_of_a_bin_or_a_range(frame, outcome):
    kinds = {"y": Bins([-np.inf, 0, np.inf])}
    found = effect("x -> y", frame, "x", "y", outcome=outcome, kinds=kinds)
    assert found.control.value == pytest.approx((frame.y[frame.x == 0] >= 0).mean())


def test_a_measurement_has_no_states(frame):
    with pytest.raises(DataError, match="Between"):
        effect(CONFOUNDED, frame, "x", "y", outcome=1)


def test_the_origin_of_the_response_does_not_matter(frame):
    near, far = (effect(CONFOUNDED, frame.assign(y=frame.y + y), "x", "y") for y in (0, 1e12))
    assert far.difference == pytest.approx(near.difference, abs=0.002)


def test_without_events_there_is_no_ratio_and_intervals_hold_their_estimates(frame):
    found = effect(CONFOUNDED, frame.assign(y=0), "x", "y")
    assert found.ratio is None
    assert found.treated.low <= found.treated.value <= found.treated.high


@pytest.mark.parametrize("is_dose", [False, True])
def test_a_confounder_that_settles_the_exposure_is_refused(frame, is_dose):
    dated = frame.assign(z=pd.date_range("2020", periods=400), x=frame.z if is_dose else frame.x)
    with pytest.raises(DataError, match="No cases with the same 'z' differ in 'x'"):
        effect(CONFOUNDED, dated, "x", "y")


def test_a_dose_that_a_measurement_settles_is_refused(frame):
    with pytest.raises(DataError, match="No cases with the same 'z' differ in 'x'"):
        effect(CONFOUNDED, frame.assign(x=2 * frame.z + 1), "x", "y")


def test_too_few_cases_are_refused(frame):
    with pytest.raises(DataError, match="needs 5 cases with x=1, and the frame has 2"):
        effect("x -> y", frame.assign(x=[1, 1] + [0] * 398), "x", "y")
    with pytest.raises(DataError, match="too few cases"):
        effect(CONFOUNDED, frame, "x", "y", weights=[1e6] + [0.5] * 399)


def test_only_a_needed_column_costs_many_rows(frame):
    frame["w"] = frame.z.where(frame.y > 1) ** 2
    found = effect(f"{CONFOUNDED}; w -> y", frame, "x", "y")
    assert (found.adjusted, found.dropped) == (("z",), 0)
    found = effect(f"{CONFOUNDED}; x <- w -> y", frame, "x", "y")
    assert (found.adjusted, found.dropped) == (("z", "w"), frame.w.isna().sum())


def test_exposure_and_response_the_wrong_way_round(frame):
    with pytest.raises(ModelError, match="No directed path leads from 'y' to 'x'"):
        effect(CONFOUNDED, frame, "y", "x")


@pytest.mark.parametrize(
    ("weights", "weights_are", "message"),
    [
        (np.full(400, 1 / 400), None, 'weights_are="counts".*weights_are="survey"'),
        (np.arange(400) + 900, None, 'weights_are="counts".*weights_are="survey"'),
        (np.arange(400) + 0.5, "counts", "whole numbers"),
    ],
)
def test_weights_of_unclear_meaning_are_refused(frame, weights, weights_are, message):
    with pytest.raises(DataError, match=message):
        effect(CONFOUNDED, frame, "x", "y", weights=weights, weights_are=weights_are)


def test_survey_weights_give_the_standard_error_of_a_weighted_mean(frame):
    weights = np.random.default_rng(0).uniform(500, 5000, 400)
    found = effect("x -> y", frame, "x", "y", weights=weights, resamples=2000)
    y, own = frame.y[frame.x == 1], weights[frame.x == 1]
    mean = np.average(y, weights=own)
    error = np.linalg.norm(own * (y - mean)) / own.sum()
    expected = mean, mean - 1.96 * error, mean + 1.96 * error
    assert found.treated == pytest.approx(expected, abs=0.2 * error)
    assert found.cases == 400


def test_the_scale_of_survey_weights_does_not_matter(frame):
    weights, risk = np.arange(400) % 7 + 1, Between(low=1)
    small, large = (
        effect(CONFOUNDED, frame, "x", "y", outcome=risk, weights=each, weights_are="survey")
        for each in (weights / 1000, weights * 1000)
    )
    assert small.difference == pytest.approx(large.difference)


def test_bins_leave_no_confounding_behind(frame):
    binned = effect(CONFOUNDED, frame, "x", "y", kinds={"z": Bins([-9, 0, 9])})
    assert binned == effect(CONFOUNDED, frame, "x", "y")


def test_an_effect_as_a_frame(frame):
    found = effect(CONFOUNDED, frame.assign(y=frame.y + 9), "x", "y")
    table = found.to_pandas()
    assert list(table.index) == ["treated", "control", "difference", "ratio"]
    assert table.loc["difference"].to_dict() == found.difference._asdict()


def test_a_confounder_that_changes_the_slope_of_a_dose():
    z, own, noise = np.random.default_rng(0).normal(size=(3, 4000))
    frame = {"z": z, "x": z + own, "y": (z + own) * z**2 + noise}
    assert effect(CONFOUNDED, frame, "x", "y").difference.value == pytest.approx(1, abs=0.2)
