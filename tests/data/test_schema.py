import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bnet import DataError, Dataset, UnknownNameError
from bnet.data.kinds import Domain
from bnet.data.schema import Schema

pytestmark = pytest.mark.usefixtures("tier")

GARDEN = {"Soil": ("low", "mid", "high"), "Crop": ("bad", "good"), "Rain": "gaussian"}


def schema_of(variables, **options):
    """From each variable's states, or "gaussian", or None."""
    domains = {
        name: Domain("categorical", own) if isinstance(own, tuple) else own and Domain(own)
        for name, own in variables.items()
    }
    return Schema(domains, **options)


def codes(states, values, **options):
    """A column's codes, which must be the same from both ways of reading it."""
    schema, data = (
        schema_of({"a": states}, **options),
        Dataset(values if hasattr(values, "columns") else {"a": values}),
    )
    quick = schema.read(data).codes[0].tolist()
    long = Dataset(pd.concat([data.frame.native] * 20))
    assert quick * 20 == schema.for_fitting(long)["a"].values.tolist()
    return quick


def through_csv(columns, **options):
    return pd.read_csv(
        io.StringIO(pd.DataFrame({**columns, "z": 0}).to_csv(index=False)), **options
    )


def test_declared_states_keep_their_order():
    assert codes(("low", "mid", "high"), ["high", "low", None, ""]) == [2, 0, -1, -1]
    assert codes((2, 0, 1), [0, 1, 2]) == [1, 2, 0]


@pytest.mark.parametrize(
    "states",
    [
        ("TRUE", "FALSE"),
        ("1", "0"),
        ("02", "01"),
        ("0.50", "1e3"),
        (True, False),
        (7, 3),
        ("1_0", "10"),
    ],
)
@pytest.mark.parametrize("gaps", [[], [None]])
def test_a_trip_through_csv_changes_nothing(states, gaps):
    frame = through_csv({"a": [states[1], states[0], *gaps]})
    assert codes(states, frame) == [1, 0] + [-1] * len(gaps)


def test_the_closest_spelling_wins():
    assert codes(("yes", "no"), [" YES", "No "]) == [0, 1]
    assert codes(("AA", "Aa"), ["Aa", "AA "]) == [1, 0]
    assert codes(("01", "1", "1.0"), ["1.0", " 1", "01"]) == [2, 1, 0]
    assert codes((True, False), [0, 1]) == [1, 0]


@pytest.mark.parametrize(
    ("states", "value"), [(("AA", "Aa"), "aa"), (("01", "1"), 1), (("True", "TRUE"), True)]
)
def test_an_ambiguous_value_is_refused(states, value):
    with pytest.raises(DataError, match="could be any of the states"):
        codes(states, [value])


@pytest.mark.parametrize(("states", "value"), [(("low", "high"), 0), ((1, 2), True), ((0, 1), 0.9)])
def test_a_value_is_never_a_position_or_rounded(states, value):
    with pytest.raises(DataError, match="is not a state"):
        codes(states, [value])
    assert codes(states, [value], unknown="missing") == [-1]


def test_an_unknown_value_is_named_with_its_row_and_the_nearest_state():
    frame = pd.DataFrame({"a": ["low", "hgih"]}, index=[30, 10])
    with pytest.raises(DataError, match=r"row 1 \(index 10\): 'hgih'.*Did you mean 'high'"):
        codes(("low", "high"), frame)


def test_an_unused_level_need_not_be_declared():
    assert codes(("x", "y"), pd.Categorical(["y"], ["other", "y"])) == [1]


@pytest.mark.parametrize("other", ["Mild", "2"])
@pytest.mark.parametrize("dtype", [None, "category"])
def test_a_state_that_pandas_read_as_missing_is_noticed(other, dtype):
    states, frame = ("None", other), through_csv({"a": [other, "None"]}, dtype=dtype)
    with pytest.raises(DataError, match=r"'None'.*keep_default_na=False"):
        codes(states, frame)
    assert codes(states, frame, missing="state") == [1, 0]
    assert codes(states, frame, missing={"a": "unobserved"}) == [1, -1]


def test_gaps_that_cannot_be_a_lost_state_are_missing():
    states = ("None", "Mild")
    assert codes(states, ["None", None], missing="state") == [0, -1]
    assert codes(states, through_csv({"a": ["Mild", None]}, keep_default_na=False)) == [1, -1]
    assert codes(states, pd.Categorical(["Mild", None], states)) == [1, -1]


def test_gaps_cannot_stand_for_two_states():
    with pytest.raises(DataError, match="'None', 'NA'"):
        codes(("None", "NA", "x"), ["x", None], missing="state")


@pytest.mark.parametrize(
    "options", [{"unknown": "skip"}, {"missing": "x"}, {"missing": {"b": "state"}}]
)
def test_options_are_checked(options):
    with pytest.raises(UnknownNameError):
        schema_of({"a": ("x",)}, **options)


def test_fitting_needs_every_variable_that_is_not_hidden():
    data = Dataset({"id": [[]], "crop ": ["bad"], "Sol": ["low"], "Rain": [2]})
    with pytest.raises(DataError, match=r"no column for 'Soil'. Is 'Sol' meant to be 'Soil'"):
        schema_of(GARDEN).for_fitting(data)
    assert list(schema_of(GARDEN).for_fitting(data, hidden=["Soil"])) == ["Crop", "Rain"]
    assert list(schema_of(GARDEN, columns={"Sol": "Soil"}).for_fitting(data)) == list(GARDEN)
    with pytest.raises(UnknownNameError, match="'Sun'"):
        schema_of(GARDEN).for_fitting(data, hidden=["Sun"])


def test_fitting_cannot_find_states_in_an_empty_column():
    with pytest.raises(DataError, match="'a' has no values"):
        schema_of({"a": None}).for_fitting(Dataset({"a": [None, None]}))


@pytest.mark.parametrize(
    ("names", "columns", "used"),
    [
        (["Soil"], None, ["Soil"]),
        (["Rain", "id", "Soil"], None, ["Soil", "Rain"]),
        (["Soil", "Crop"], None, ["Soil"]),
        (["Soil", "id"], ["Soil"], ["Soil"]),
        (["Soil", "id"], {"id": None}, ["Soil"]),
        (["Soil", "mm"], {"mm": "Rain"}, ["Soil", "Rain"]),
        (["Soil", "Rain"], [], []),
    ],
)
def test_prediction_allows_spare_columns_or_absent_variables(names, columns, used):
    data = Dataset({name: [None] for name in names})
    found = schema_of(GARDEN, columns=columns).read(data, ["Crop"])
    assert [*found.discrete, *found.continuous] == used


@pytest.mark.parametrize(
    ("text", "options", "shown"),
    [
        ("Soil,Rian\nlow,2", {}, "Is 'Rian' meant to be 'Rain'"),
        ("Soil;Rain\nlow;2", {}, "'Soil;Rain'.*wrong separator"),
        ("Soil,Rain\nlow,2\nmid,3", {"header": 1}, "columns are 'low', '2'"),
    ],
)
def test_prediction_refuses_both_at_once(text, options, shown):
    with pytest.raises(DataError, match=shown):
        schema_of(GARDEN).read(Dataset(pd.read_csv(io.StringIO(text), **options)), ["Crop"])


def test_a_column_serves_one_variable_and_a_variable_has_one_column():
    schema = schema_of({"a": ("x",), "A": ("x",)})
    assert schema.read(Dataset({"A": ["x"]})).discrete == ("A",)
    with pytest.raises(DataError, match="Several columns could be 'a'"):
        schema.read(Dataset(pd.DataFrame([["x", "x"]], columns=["a", "a"])))
    with pytest.raises(UnknownNameError, match="'b' is not a variable"):
        schema_of({"a": ("x",)}, columns=["b"]).read(Dataset({"b": ["x"]}))


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("repeats", [0, 1, 20])
def test_matrices_hold_few_rows_and_many(kind, repeats):
    columns = {"Rain": [1.5, None], "Crop": ["good", None], "Soil": ["mid", "high"]}
    frame = kind({name: values * 20 for name, values in columns.items()})[: 2 * repeats]
    found = schema_of(GARDEN).read(Dataset(frame))
    assert (found.discrete, found.continuous) == (("Soil", "Crop"), ("Rain",))
    assert found.codes.tolist() == [[1, 2] * repeats, [1, -1] * repeats]
    np.testing.assert_array_equal(found.values[:, 0], [1.5, np.nan] * repeats)
