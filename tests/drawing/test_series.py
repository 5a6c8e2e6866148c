"""Charts of beliefs over time."""

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.drawing import style
from tests.drawing.rendered import SVG, needs_dot, rendered

pytestmark = needs_dot


def spans(picture, colour):
    """The top and the bottom of each rectangle of a colour."""
    shapes = [each for each in picture.root.iter(f"{SVG}polygon") if each.get("fill") == colour]
    ys = [[float(corner.split(",")[1]) for corner in each.get("points").split()] for each in shapes]
    return np.array([(min(each), max(each)) for each in ys])


def test_a_gaussian_belief_is_a_line_in_a_band_of_two_deviations():
    picture = rendered(bnet.draw(pd.DataFrame({"mean": [100, 400], "std": [50, 100]})))
    assert picture.lines()[:3] == ["600", "300", "0"]
    band = spans(picture, style.paler(style.BLUE))

    def values(heights):  # The line is 8 units thick.
        return np.interp(heights, [band.min(), band.max()], [600, 0])

    assert values(spans(picture, style.BLUE).mean(axis=1)) == pytest.approx([100, 400], abs=5)
    assert values(band.ravel()[[0, 3, 4, 7]]) == pytest.approx([200, 0, 600, 200], abs=8)


def test_a_shared_bar_covers_the_bands_of_its_rows_and_a_constant_has_a_scale():
    long = pd.DataFrame({"mean": [0] * 999 + [100], "std": 0})
    assert rendered(bnet.draw(long)).lines()[:3] == ["100", "50", "0"]
    assert rendered(bnet.draw(long[:1])).lines()[:3] == ["1.00", "0.00", "\N{MINUS SIGN}1.00"]


@pytest.mark.parametrize(
    "columns",
    [
        {"mean": [1], "std": [-1]},
        {"mean": [np.nan], "std": [1]},
        {"mean": [], "std": []},
        {"a": ["x"]},
    ],
)
def test_other_frames_are_refused(columns):
    with pytest.raises(bnet.ModelError, match='"mean" and "std"'):
        bnet.draw(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("index", "ends"),
    [
        ([7, 1944], ["row 7", "row 1944"]),
        (pd.Index([1871, 1872], name="year"), ["year 1871", "year 1872"]),
        (
            pd.MultiIndex.from_product([[2], [1, 2]], names=["id", "step"]),
            ["id 2, step 1", "id 2, step 2"],
        ),
    ],
)
def test_the_axis_says_that_it_is_rows(index, ends):
    *_, first, last, axis, _ = rendered(
        bnet.draw(pd.DataFrame({"a": 0.3, "b": 0.7}, index))
    ).lines()
    assert [first, last] == ends
    assert "2 rows in order" in axis


def test_a_polars_forecast_of_several_sequences_is_drawn_without_its_labels():
    pl = pytest.importorskip("polars")
    coin = bnet.TemporalNetwork(step=[bnet.CPT("coin", ["heads", "tails"], [0.5, 0.5])])
    tosses = pl.DataFrame({"id": [7, 8], "coin": ["heads", "tails"]})
    picture = bnet.draw(coin.forecast(tosses, "coin", steps=2, by="id"))
    assert repr(picture) == "<Picture of a belief over 4 rows>"
