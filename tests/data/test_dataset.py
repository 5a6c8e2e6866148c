import io
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnet import DataError, Dataset, UnknownNameError

pytestmark = pytest.mark.usefixtures("tier")

FRAMES = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow in chunks": lambda columns: pa.Table.from_batches(pa.table(columns).to_batches(3)),
    "mapping": dict,
}
every_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def cells(column):
    return [None if code < 0 else column.states[code] for code in column.values]


@every_frame
def test_every_kind_of_frame_gives_the_same_columns(frame):
    columns = {
        "text": ["wet", "dry", None, "wet", "a rather long label", "dry"],
        "whole": [10, 2, 2, None, 10, 10],
        "flag": [True, None, False, True, True, True],
        "real": [0.5, 1.0, None, 2.0, 2.0, 2.0],
    }
    data = Dataset(frame(columns))
    assert list(data.kinds.values()) == ["categorical"] * 3 + ["gaussian"]
    assert data["text"].states == ("a rather long label", "dry", "wet")
    assert repr(data["whole"].states) == "(2, 10)"
    assert repr(data["flag"].states) == "(False, True)"
    for name in ["text", "whole", "flag"]:
        assert cells(data[name]) == columns[name]
        assert data[name].values.dtype == np.int8
    np.testing.assert_array_equal(data["real"].values, [0.5, 1, np.nan, 2, 2, 2])
    assert all(data[name].has_gaps for name in columns)


@every_frame
def test_a_frame_without_rows_has_empty_columns(frame):
    empty = Dataset(frame({"a": ["x"], "b": [1.5]})).frame.native[:0]
    assert [len(Dataset(empty)[name]) for name in "ab"] == [0, 0]


# Labels of many lengths that differ in one place only, which may be far from both ends.
near_twins = st.builds(
    lambda before, letter, after: "x" * before + letter + "x" * after,
    st.integers(0, 20),
    st.sampled_from("xyé\0"),
    st.integers(0, 20),
)


@pytest.mark.parametrize("frame", [pa.table, pl.DataFrame], ids=["arrow", "polars"])
@given(st.lists(st.none() | near_twins, min_size=2, max_size=60), st.integers(0, 1))
def test_text_is_told_apart_wherever_it_differs(frame, texts, skipped):
    texts = [*texts, "x" * 12 + "y" + "x" * 12, "x" * 25, "x"]
    assert cells(Dataset(frame({"a": texts})[skipped:])["a"]) == texts[skipped:]


@every_frame
@pytest.mark.parametrize("count", [127, 128, 300])
def test_a_column_may_have_many_states(frame, count):
    columns = {"text": [f"s{i}" for i in range(count)] * 2, "number": list(range(count)) * 2}
    data = Dataset(frame(columns), kinds="categorical")
    assert {name: cells(data[name]) for name in columns} == columns


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype", [np.int64, np.uint8, ">i4", np.float32, float, object, "U1", "U5"]
)
def test_an_array_has_numbered_columns(dtype, order):
    array = np.random.default_rng(0).integers(4, size=(2500, 70)).astype(dtype, order)
    data = Dataset(array)
    assert data.columns == tuple(range(70))
    for name in [0, 63, 69]:
        assert cells(data[name]) == array[:, name].tolist()


def test_the_mask_of_an_array_marks_missing_cells():
    array = np.ma.array([[1], [2], [1], [9]], mask=[[0], [0], [0], [1]])
    assert cells(Dataset(array)[0]) == [1, 2, 1, None]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"a": pd.Categorical(["high", "low", None], ["low", "mid", "high"])}),
        pl.DataFrame({"a": ["high", "low", None]}, {"a": pl.Enum(["low", "mid", "high"])}),
        pa.table({"a": pa.DictionaryArray.from_arrays([2, 0, None], ["low", "mid", "high"])}),
    ],
)
def test_a_categorical_type_keeps_its_order_and_unused_levels(frame):
    column = Dataset(frame)["a"]
    assert column.states == ("low", "mid", "high")
    assert cells(column) == ["high", "low", None]


def test_polars_categories_of_other_columns_are_not_states():
    frame = pl.DataFrame({"a": ["y", "x", None], "b": ["p", "q", "r"]}).cast(pl.Categorical)
    assert Dataset(frame)["a"].states == ("x", "y")
    assert cells(Dataset(frame)["a"]) == ["y", "x", None]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (list(range(10)) * 2, "categorical"),
        ([float(i) for i in range(10)] * 2, "categorical"),
        (list(range(11)) * 2, "gaussian"),
        ([1, 2, 1], "gaussian"),
        ([0.5, 1.5] * 10, "gaussian"),
        ([1.0] * 1000 + [1.5], "gaussian"),
        ([1] * 1000 + list(range(20)), "gaussian"),
        (["1.5", "2.5", "3.5"], "categorical"),
        ([True, False], "categorical"),
    ],
)
@pytest.mark.parametrize("dtype", [None, object])
def test_few_whole_numbers_are_categories(values, kind, dtype):
    assert Dataset(pd.DataFrame({"a": values}, dtype=dtype)).kind("a") == kind


def test_kinds_override_the_guess_and_add_up():
    first = Dataset({"a": [0.5, 10.0, 2.0], "b": ["1.5", " 2", ""]}, {"a": "categorical"})
    second = Dataset(first, {"b": "gaussian"})
    assert second["a"].states == ("0.5", 2, 10)
    np.testing.assert_array_equal(second["b"].values, [1.5, 2, np.nan])
    assert first.kind("b") == "categorical"
    with pytest.raises(UnknownNameError, match="Did you mean 'gaussian'"):
        Dataset(first, "gausian")


def test_an_ordinal_column_is_categorical_with_a_mark():
    plain = Dataset({"a": [30, 2.5, 100]}, "categorical")
    assert not plain["a"].is_ordinal
    column = Dataset(plain, "ordinal")["a"]
    assert (column.kind, column.states) == ("categorical", ("2.5", 30, 100))
    assert column.is_ordinal
    assert column.take([0]).is_ordinal
    assert not plain["a"].is_ordinal


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table])
@pytest.mark.parametrize("ordered", [False, True])
def test_an_ordered_type_is_ordinal_unless_kinds_says_otherwise(convert, ordered):
    levels = ("low", "mid", "high")
    frame = convert(pd.DataFrame({"a": pd.Categorical(["high", "low"], levels, ordered)}))
    assert Dataset(frame)["a"].is_ordinal == ordered
    assert Dataset(frame, "ordinal")["a"].states == levels
    assert not Dataset(frame, "categorical")["a"].is_ordinal


def test_a_rating_scale_is_ordinal_unless_kinds_says_otherwise():
    data = Dataset({"rating": [1, 2, 3, 4, 5] * 2, "code": [0, 1, 2, 3, 4] * 2})
    assert (data["rating"].is_ordinal, data["code"].is_ordinal) == (True, False)
    assert not Dataset(data, "categorical")["rating"].is_ordinal


def test_text_has_no_order():
    with pytest.raises(DataError, match="text has no order"):
        Dataset({"a": ["low", "mid", "high"]}, "ordinal")["a"]


def test_text_that_looks_missing_or_numeric_is_ordinary_states():
    texts = ["NA", "None", "01", "1", "1.0"]
    assert cells(Dataset({"a": [*texts, "", "  "]})["a"]) == [*texts, None, None]


def test_type_and_outer_spaces_do_not_split_a_state():
    column = Dataset({"a": [1, "1", "yes", "yes ", 1.0]})["a"]
    assert cells(column) == ["1", "1", "yes", "yes", "1"]


def test_spellings_that_differ_in_case_stay_apart_with_a_warning():
    with pytest.warns(UserWarning, match="'AA', 'Aa'"):
        assert Dataset({"gene": ["Aa", "AA", "b"]})["gene"].states == ("AA", "Aa", "b")


def test_dates_become_text():
    frame = pd.DataFrame({"day": pd.to_datetime(["2020-01-02", None, "2020-01-01"])})
    assert Dataset(frame)["day"].values.tolist() == [1, -1, 0]
    assert Dataset(frame)["day"].states[0].startswith("2020-01-01")


def test_only_the_columns_used_are_read():
    data = Dataset({"a": ["x", "y"], "lists": [[1], [2]]})
    assert data["a"] is data["a"]
    with pytest.raises(DataError, match="'lists' must be a single label"):
        data["lists"]


def test_nested_cells_and_repeated_names_are_refused():
    with pytest.raises(DataError, match="'a' must be a single label"):
        Dataset(pl.DataFrame({"a": [{"x": 1}]}))["a"]
    with pytest.raises(DataError, match="share a name"):
        Dataset(pa.table([["x"], ["y"]], names=["a", "a"]))


def test_bytes_are_text():
    assert cells(Dataset(np.array([[b"wet"], [b""], [b"dry"]]))[0]) == ["wet", None, "dry"]


def test_a_bad_number_is_named_with_its_row():
    frame = pd.DataFrame({"a": [1.5, np.inf], "b": ["1.5", "1,5"]}, index=["p", "q"])
    with pytest.raises(DataError, match=r"'a' is infinite in row 1 \(index 'q'\)"):
        Dataset(frame)["a"]
    with pytest.raises(DataError, match=r"row 1 \(index 'q'\) has '1,5'"):
        Dataset(frame, "gaussian")["b"]
    with pytest.raises(DataError, match="1 is infinite in row 0"):
        Dataset(np.array([[0.5, -np.inf]])).values([0, 1])


def test_column_names_match_loosely_but_never_ambiguously():
    data = Dataset(pd.DataFrame([["x", "y", "z", "w"]], columns=[" Soil", "AB", "Ab", "7"]))
    assert [data[name].states for name in ["soil", "Ab", 7]] == [("x",), ("z",), ("w",)]
    with pytest.raises(DataError, match="'AB', 'Ab'"):
        data["ab"]
    with pytest.raises(UnknownNameError, match="Did you mean ' Soil'"):
        data["soyl"]


def test_the_wrong_separator_is_suggested():
    with pytest.raises(UnknownNameError, match=r"'a;b'.*wrong separator"):
        Dataset(pd.read_csv(io.StringIO("a;b\nx;y")))["a"]


@pytest.mark.parametrize(
    "data", ["cases.csv", None, np.zeros(3), pl.LazyFrame({"a": [1]}), {"a": [1], "b": [1, 2]}]
)
def test_what_is_not_a_table_is_refused(data):
    with pytest.raises(DataError):
        Dataset(data)


def test_weights_are_checked():
    data = Dataset({"w": [1, 2], "bad": [1, None]})
    assert data.weighted("w").weights.tolist() == data.weighted([1, 2]).weights.tolist() == [1, 2]
    for weights, message in [("bad", "row 1"), ([-1, 1], "row 0"), ([1], "2 rows"), (["x"], "x")]:
        with pytest.raises(DataError, match=message):
            data.weighted(weights)


def test_results_keep_the_pandas_index():
    frame = Dataset(pd.DataFrame({"a": ["x", "y"]}, index=[7, 7])).frame
    expected = pd.DataFrame(np.eye(2), [7, 7], [True, False])
    pd.testing.assert_frame_equal(frame.table(np.eye(2), [True, False]), expected)
    labels = frame.labels(np.array([1, -1]), (10, 20), "gear")
    pd.testing.assert_series_equal(
        labels, pd.Series(pd.Categorical([20, None], [10, 20]), [7, 7], name="gear")
    )


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table])
def test_results_are_of_the_frames_own_kind(kind):
    frame = Dataset(kind({"a": ["x", "y"]})).frame
    assert frame.table(np.eye(2), [1, 2]).equals(kind({"1": [1.0, 0.0], "2": [0.0, 1.0]}))
    assert frame.series(np.ones(2), "p").equals(kind({"p": [1.0, 1.0]})["p"])
    assert frame.labels(np.array([1, -1]), (10, 20), "g").equals(kind({"g": [20, None]})["g"])


@pytest.mark.parametrize("tier", ["plain"], indirect=True)
def test_pandas_and_polars_need_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import bnet, pandas, polars\n"
        "for frame in pandas.DataFrame, polars.DataFrame:\n"
        "    assert bnet.Dataset(frame({'a': ['y', None, 'x']}))['a'].values.tolist() == [1, -1, 0]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@given(st.lists(st.none() | st.text("ab\0", min_size=1, max_size=7), min_size=20, max_size=200))
def test_short_texts_are_told_apart(texts):
    assert cells(Dataset(pa.table({"a": [*texts, "a"]}))["a"]) == [*texts, "a"]


MEASURED = [f"{value:.2f}" for value in np.linspace(-1.01, 1.37, 30)]
AGES = list(map(str, range(20, 50)))


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ([*MEASURED, "?"], "?"),
        ([*MEASURED, "#DIV/0!"], "#DIV/0!"),
        ([*map(float, MEASURED), "kg"], "kg"),
        ([cell.replace(".", ",") for cell in MEASURED[15:]], "0,22"),
        ([*AGES, "NA"], "NA"),
        ([*AGES, "#DIV/0!"], "#DIV/0!"),
        ([*map(str, range(18, 90)), "90+", "unknown"], "90+"),
        ([*AGES, " "], ""),
    ],
)
def test_measurements_read_as_text_are_not_taken_for_states(cells, shown):
    with pytest.raises(DataError, match="'x' looks like numbers") as caught:
        Dataset({"x": cells}).kind("x")
    assert (f"such as {shown!r}" if shown else "blank text") in str(caught.value)
    assert len(Dataset({"x": cells}, "categorical")["x"].states) >= len(cells) - 1


@pytest.mark.parametrize(
    "cells", [AGES, [*AGES, "X", "Y"], [*(f"0{age}" for age in AGES), "?"], ["0.5", "1.5", "?"]]
)
def test_numbered_labels_stay_labels(cells):
    assert Dataset({"x": cells}).kind("x") == "categorical"


def test_a_space_after_the_separator_is_no_part_of_a_state():
    assert Dataset({"x": [" no", " yes", " no"]})["x"].states == ("no", "yes")


@pytest.mark.parametrize("make", [pd.DataFrame, pl.from_pandas, pa.table])
def test_dates_are_spelt_alike_in_every_kind_of_frame(make, tier):
    times = pd.Series(pd.to_datetime(["2020-01-31 00:00", None, "2020-02-01 09:30"]))
    columns = {"time": times, "day": times.dt.date, "zoned": times.dt.tz_localize("Europe/Paris")}
    data = Dataset(make(pd.DataFrame(columns)))
    assert data["time"].states == ("2020-01-31", "2020-02-01 09:30:00")
    assert data["day"].states == ("2020-01-31", "2020-02-01")
    assert data["zoned"].states == ("2020-01-31 00:00:00+01:00", "2020-02-01 09:30:00+01:00")
    assert all(data[name].values.tolist() == [0, -1, 1] for name in columns)


def test_a_lazy_frame_is_told_how_to_load():
    with pytest.raises(DataError, match=r"\.collect\(\)"):
        Dataset(pl.LazyFrame({"x": [1]}))


@pytest.mark.parametrize("first", ["a", 7])
def test_the_cells_of_a_single_row_keep_their_types(first):
    frame = pd.DataFrame({"s": [first], "n": [2**60 + 1], "b": [True], "x": [0.5]})
    cells = Dataset(frame.astype({"s": "category"})).frame.as_lists(range(4))
    assert [(type(cell), cell) for (cell,) in cells] == [
        (type(first), first),
        (int, 2**60 + 1),
        (bool, True),
        (float, 0.5),
    ]


def test_a_title_above_the_header_is_pointed_out():
    frame = pd.read_csv(io.StringIO("Survey,,\nsoil,crop,rain\nwet,good,3\n"))
    with pytest.raises(UnknownNameError, match="wrong header row"):
        Dataset(frame)["soil"]
