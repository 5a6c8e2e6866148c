import pandas as pd
import polars as pl
import pytest

import bnet
from bnet import DataError, Dataset

WEIGHTS = [61.5, 70.2, None, 82.0, 55.1, 90.4, 66.6, 73.0, 58.8, 77.7]
SUM = 635.3
DAMAGE = ["none", "partial"] * 5


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([*WEIGHTS, SUM], "gaussian"),
        ([*range(20, 40), 590], "gaussian"),
        ([0, 1] * 8 + [8], "categorical"),
        ([SUM, *WEIGHTS], "gaussian"),
        ([*WEIGHTS[:4], SUM, *WEIGHTS[4:]], "gaussian"),
    ],
)
def test_a_row_of_totals_is_refused_unless_the_kind_is_given(frame, cells, kind):
    with pytest.raises(DataError, match=f"row of totals.*'x': \"{kind}\""):
        Dataset(frame({"x": cells}))["x"]
    assert len(Dataset(frame({"x": cells}), {"x": kind})["x"]) == len(cells)


@pytest.mark.parametrize(
    "cells",
    [
        [*WEIGHTS, SUM + 1],
        [*WEIGHTS, None],
        [1, 1, 1, *[0] * 20, 3],
        [1, *(2**power for power in range(12))],
        [*range(-6, 7), 0],
        [-0.05] * 19 + [0.95],
        [*DAMAGE, "total"],
        ["Total", *DAMAGE, "Total"],
        ["none", "partial", "Total"],
    ],
)
def test_other_rows_are_cases(cells):
    assert len(Dataset({"x": cells})["x"]) == len(cells)


def test_a_sum_beside_other_numbers_is_chance_unless_it_has_a_caption():
    frame = {"x": [*WEIGHTS, SUM], "age": [*range(30, 40), 34.5], "damage": [*DAMAGE, "none"]}
    assert len(bnet.fit("x; age; damage", frame)) == 3
    with pytest.raises(DataError, match="'damage', row 10 looks like a row of totals"):
        bnet.fit("x; age; damage", frame | {"damage": [*DAMAGE, "GRAND TOTAL:"]})


@pytest.mark.parametrize("form", [bnet.NaiveBayes, bnet.GaussianNB, bnet.MultinomialNB])
def test_the_classifiers_agree_about_a_row_of_totals(form):
    X = pd.DataFrame({"id": [*range(10), None], "x": [*WEIGHTS, SUM]})
    y = [*DAMAGE, "Total"]
    with pytest.raises(DataError, match="row of totals"):
        form().fit(X, y)
    assert form().fit(X, y, [1] * 10 + [0]).class_count_.sum() == 10
    assert bnet.NaiveBayes(kinds="gaussian").fit(X, y).class_count_.sum() == 11
