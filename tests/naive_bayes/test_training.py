import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import bnet
from bnet import NaiveBayes

KINDS = {"wet": "bernoulli", ("tea", "ice"): "multinomial"}
CELLS = {
    "sky": ["sun", "sun", "rain", None, "fog", "rain", "sun", "fog"],
    "heat": [21.5, 25.0, 11.0, 14.5, None, 9.5, 18.0, 3.5],
    "wet": [0, 0, 1, 1, 0, None, 0, 1],
    "tea": [0, 1, 3, 2, 4, 2, None, 5],
    "ice": [3, 2, 0, 1, 0, 0, 2, 0],
}
X = pd.DataFrame(CELLS)
Y = np.array(["walk", "walk", "stay", "stay", "ski", "stay", "walk", "ski"])


def fitted(*arguments, **options):
    return NaiveBayes(kinds=KINDS, **options).fit(*arguments or (X, Y))


def assert_same(first, second, rows=X):
    np.testing.assert_allclose(first.predict_proba(rows), second.predict_proba(rows), atol=1e-12)


def test_kinds_follow_the_values_unless_declared():
    frame = X.assign(floor=[1, 2] * 4, age=range(8), open=[True, False] * 4)
    assert fitted(frame, Y).kinds_ == {
        **{"sky": "categorical", "heat": "gaussian", "wet": "bernoulli"},
        **{"tea": "multinomial", "ice": "multinomial"},
        **{"floor": "categorical", "age": "gaussian", "open": "categorical"},
    }
    assert NaiveBayes().fit(sparse.eye(2), [0, 1]).kinds_ == {0: "multinomial", 1: "multinomial"}


def test_a_gap_is_left_out_of_its_own_feature_only():
    net = fitted(alpha=0).network_
    assert net["class"].table.tolist() == [2 / 8, 3 / 8, 3 / 8]
    assert net["sky"]["stay"]["rain"] == 1
    assert net["wet"]["stay"][1] == 1
    assert net["heat"].intercepts[0] == 3.5
    assert net["counts"].rows[2].tolist() == [1 / 8, 7 / 8]


@pytest.mark.parametrize("container", [dict, pl.DataFrame, pa.table, bnet.Dataset])
def test_every_kind_of_frame_gives_the_same_model(container):
    weights = [1, 0, 2, 1, 1, 1, 1, 1]
    assert_same(fitted(container(CELLS), Y, weights), fitted(X, Y, weights), container(CELLS))


def test_rows_without_names_go_by_position():
    clf, expected = fitted(), fitted().predict_proba(X)
    for rows in X.to_numpy(), X.to_numpy().tolist():
        np.testing.assert_allclose(clf.predict_proba(rows), expected)
        named = NaiveBayes(kinds=KINDS).fit(rows, Y, feature_names=list(X))
        np.testing.assert_allclose(named.predict_proba(X), expected)


def test_named_columns_go_by_name():
    clf, expected = fitted(), fitted().predict_proba(X)
    for frame in X.iloc[:, ::-1], X.assign(note="x"), X.rename(columns=str.upper):
        np.testing.assert_allclose(clf.predict_proba(frame), expected)
    for name in X:
        without = clf.predict_proba(X.drop(columns=name))
        np.testing.assert_allclose(without, clf.predict_proba(X.assign(**{name: np.nan})))
    with pytest.raises(bnet.DataError, match="Is 'heta' meant to be 'heat'"):
        clf.predict(X.rename(columns={"heat": "heta"}))


def test_a_mapping_of_single_values_is_one_row():
    np.testing.assert_allclose(
        fitted().predict_proba(dict(X.iloc[3])), fitted().predict_proba(X[3:4])
    )


def test_no_rows_get_no_answers():
    assert fitted().predict_proba(X[:0]).shape == (0, 3)
    assert fitted().predict(X[:0]).shape == (0,)


def test_the_class_variable_takes_no_features_name():
    frame = pd.DataFrame({"class": [1, 2], "counts": [3, 0], "sparse": ["a", "b"]})
    clf = NaiveBayes(kinds={"counts": "multinomial"}).fit(frame, [0, 1])
    assert clf.network_.variables == ("class_", "class", "sparse", "counts_")


def test_weights_repeat_rows():
    weights = np.array([2, 1, 3, 1, 2, 1, 1, 2])
    assert_same(fitted(X, Y, weights), fitted(X.loc[X.index.repeat(weights)], Y.repeat(weights)))


@pytest.mark.parametrize("options", [{}, {"class_alpha": 1}, {"priors": "uniform"}])
def test_rows_of_weight_zero_add_no_states(options):
    is_kept = Y != "ski"
    weighted = fitted(X, Y, 1.0 * is_kept, **options)
    assert weighted.network_.states("sky") == ("rain", "sun")
    assert weighted.classes_.tolist() == ["ski", "stay", "walk"]
    expected = fitted(X[is_kept], Y[is_kept], **options).predict_proba(X)
    np.testing.assert_allclose(weighted.predict_proba(X), np.pad(expected, [(0, 0), (1, 0)]))


@pytest.mark.parametrize("classes", [None, ["walk", "ski", "stay"], {"ski", "walk", "stay"}])
@pytest.mark.parametrize("size", [1, 3])
def test_batches_add_up_to_one_fit(size, classes):
    clf = NaiveBayes(kinds=KINDS)
    for start in range(0, 8, size):
        clf.partial_fit(X[start : start + size], Y[start : start + size], classes)
    assert clf.classes_.tolist() == ["ski", "stay", "walk"]
    assert clf.network_.states("sky") == ("fog", "rain", "sun")
    assert_same(clf, fitted())


def test_the_first_values_of_a_column_fix_its_kind():
    clf = NaiveBayes().partial_fit({"floor": [1, 2, 1, 2], "late": [None] * 4}, [0, 1, 0, 1])
    assert "late" not in clf.network_
    clf.partial_fit({"floor": [3, 40, 7], "late": [0.5, 2.5, 4.5]}, [0, 1, 1])
    assert clf.kinds_ == {"floor": "categorical", "late": "gaussian"}
    assert clf.network_["late"].intercepts.tolist() == [0.5, 3.5]


def test_a_category_read_as_text_in_a_later_batch_keeps_its_counts():
    clf = bnet.CategoricalNB().partial_fit([[1], [2]], [0, 0]).partial_fit([["1"], ["x"]], [0, 0])
    assert dict(zip(clf.categories_[0], clf.category_count_[0][0], strict=True)) == {
        "1": 2,
        2: 1,
        "x": 1,
    }


def test_a_refused_batch_changes_nothing():
    clf = NaiveBayes(kinds=KINDS).partial_fit(X, Y, classes=np.unique(Y))
    with pytest.raises(bnet.DataError, match="'swim', but the classes were given"):
        clf.partial_fit(X[:1], ["swim"])
    with pytest.raises(bnet.DataError, match="no column for 'ice'"):
        clf.partial_fit(X.drop(columns="ice"), Y)
    with pytest.raises(bnet.DataError, match="is not the same as"):
        clf.partial_fit(X[:1], Y[:1], classes=["walk"])
    assert_same(clf.partial_fit(X, Y, sample_weight=np.zeros(8)), fitted())


def test_priors_are_a_list_or_a_mapping():
    for priors in [0.5, 0.2, 0.3], {"walk": 0.3, "ski": 0.5, "stay": 0.2}:
        assert fitted(priors=priors).class_prior_.tolist() == [0.5, 0.2, 0.3]


def test_a_category_that_pandas_reads_as_missing_is_not_lost_in_silence():
    frame, asked = {"pest": ["None", "moth"]}, {"pest": [None, "moth"]}
    with pytest.raises(bnet.DataError, match="keep_default_na"):
        NaiveBayes().fit(frame, [0, 1]).predict(asked)
    clf = NaiveBayes(missing="state").fit(frame, [0, 1])
    assert clf.predict_proba(asked)[0, 0] == pytest.approx(2 / 3)


@pytest.mark.parametrize("form", [bnet.MultinomialNB, bnet.BernoulliNB])
def test_a_large_vocabulary_stays_sparse(form):
    rows, words = 2000, 100_000
    matrix = sparse.csr_array((np.ones(rows), np.arange(rows) * 50, np.arange(rows + 1)))
    matrix.resize(rows, words)
    y = np.arange(rows) % 2
    tracemalloc.start()
    predicted = form().fit(matrix, y).predict(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert predicted.tolist() == y.tolist()
    assert peak < rows * words / 2  # Dense, even booleans would take twice this.


@pytest.mark.parametrize("form", [bnet.MultinomialNB, bnet.BernoulliNB])
def test_every_way_to_store_a_matrix_gives_the_same_model(form, tier):
    dense = np.array([[1, 0, 1], [0, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 0], [1, 0, 0]])
    y = [0, 1, 1, 0, 1, 0]
    halves = sparse.csr_array(dense / 2)
    repeated = sparse.csr_array(
        (halves.data.repeat(2), halves.indices.repeat(2), halves.indptr * 2)
    )
    frame = pd.DataFrame(dense).astype(pd.SparseDtype(int, 0))
    expected = form().fit(dense, y).predict_proba(dense)
    for matrix in dense > 0, sparse.csr_array(dense > 0), repeated, frame:
        np.testing.assert_allclose(form().fit(matrix, y).predict_proba(matrix), expected)
    assert repeated.nnz == 2 * halves.nnz


@pytest.mark.parametrize(
    ("options", "rows", "y", "message"),
    [
        ({"alpha": -1}, X, Y, "alpha must be finite and not negative"),
        ({"alpha": [1, 2]}, X, Y, "one for each of the 5 features"),
        ({"kinds": "normal"}, X, Y, "'normal' is not a kind of feature"),
        ({"kinds": {"skye": "gaussian"}}, X, Y, "Did you mean 'sky'"),
        ({"kinds": "gaussian"}, X, Y, "'sky' must hold numbers"),
        ({"priors": [0.5, 0.5]}, X, Y, "a probability for each class"),
        ({"priors": [0.5, 0.5, 0.5]}, X, Y, "sum to 1.5"),
        ({"loss": [[0, 1], [1, 0]]}, X, Y, "square array"),
        ({"missing": "drop"}, X, Y, "a choice for missing="),
        ({}, X, Y[:3], "X has 8 rows, but y has 3"),
        ({}, X, [*Y[:7], None], "no class in row 7"),
        ({}, X, [*Y[:7], np.nan], "no class in row 7"),
        ({}, X, X["heat"], "continuous value 21.5"),
        ({}, X, np.array([1, "a"] * 4, object), "of one type"),
        ({}, X[["sky", "sky"]], Y, "Several columns are named 'sky'"),
        ({}, ["a text", "another"], [0, 1], "CountVectorizer"),
        ({}, [[1, 2], [3]], [0, 1], "the same length"),
        ({}, [[1.5], [np.inf]], [0, 1], "infinite in row 1"),
        ({}, sparse.csr_array([[1, 0], [0, -2]]), [0, 1], "column 1 has -2 in row 1"),
        ({"kinds": "bernoulli", "binarize": None}, [[0], [2]], [0, 1], "0 or 1.* 2 in row 1"),
        ({"kinds": "bernoulli", "binarize": -1}, sparse.eye(2), [0, 1], "binarize below 0"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, rows, y, message):
    with pytest.raises(bnet.BnetError, match=message):
        NaiveBayes(**options).fit(rows, y)


def test_a_sparse_matrix_is_not_made_dense_past_the_memory_limit():
    with bnet.limits(memory=2**20), pytest.raises(bnet.TooLargeError, match="stay sparse"):
        bnet.GaussianNB().fit(sparse.eye(1000), np.arange(1000) % 2)


def test_a_column_of_texts_is_its_words_in_columns():
    texts = [{w: row[w] for w in ("tea", "ice") if row[w] > 0} for _, row in X.iterrows()]
    frame = X.drop(columns=["tea", "ice"]).assign(order=texts)
    kinds = {"wet": "bernoulli", "order": "multinomial"}
    whole, batched = NaiveBayes(kinds=kinds).fit(frame, Y), NaiveBayes(kinds=kinds)
    for rows in slice(1), slice(1, None):
        batched.partial_fit(frame[rows], Y[rows])
    for clf in whole, batched:
        assert clf.kinds_["order"] == "multinomial"
        np.testing.assert_allclose(clf.predict_proba(frame), fitted().predict_proba(X))
    weights = whole.contributions({"order": {"tea": 2, "unheard of": 1}})
    assert dict(weights) == {("order", "tea"): fitted().contributions({"tea": 2})["tea"]}
    assert "order: tea" in repr(weights)


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, pd.DataFrame])
def test_each_gaussian_feature_gets_its_own_moments(layout, tier):
    rng = np.random.default_rng(0)
    values = rng.normal([0, 1e9, 0, 5], [1, 1, 1e-6, 0], (40, 4))
    values[rng.random(values.shape) < 0.2] = np.nan
    y, weights = np.arange(40) % 3, rng.integers(1, 4, 40)
    clf = bnet.GaussianNB(var_smoothing=0).fit(layout(values), y, weights)
    groups = pd.DataFrame(values.repeat(weights, axis=0)).groupby(y.repeat(weights))
    np.testing.assert_allclose(clf.theta_, groups.mean(), rtol=1e-12)
    np.testing.assert_allclose(clf.var_[:, :3], groups.var(ddof=0).iloc[:, :3], rtol=1e-6)
    assert len(set(clf.var_[:, 3])) == 1


def test_moments_add_up_over_blocks_of_rows(tier, monkeypatch):
    monkeypatch.setattr("bnet.stats.leaf_moments._CACHED_CELLS", 1)
    rng = np.random.default_rng(0)
    values, y = rng.normal([0, 1e6], 1, (2500, 2)), np.arange(2500) // 900
    clf = bnet.GaussianNB(var_smoothing=0).fit(values, y)
    groups = pd.DataFrame(values).groupby(y)
    np.testing.assert_allclose(clf.theta_, groups.mean(), rtol=1e-10)
    np.testing.assert_allclose(clf.var_, groups.var(ddof=0), rtol=1e-8)


def test_a_later_batch_of_flags_without_gaps_may_bring_a_class():
    X, y = [[1, None], [0, 1], [1, 1], [0, 0]], list("abcb")
    clf = bnet.BernoulliNB().partial_fit(X[:2], y[:2]).partial_fit(X[2:], y[2:])
    assert clf.network_ == bnet.BernoulliNB().fit(X, y).network_


def test_the_feature_whose_units_are_beyond_doubles_is_named():
    frame = {"fine": [1.0, 2.5], "tiny": [1e-158, 2e-158]}
    with pytest.raises(bnet.ModelError, match="standard deviation of 'tiny'"):
        bnet.GaussianNB().fit(frame, [0, 0])


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_a_negative_count_is_refused_in_prediction_too(container, tier):
    clf = bnet.MultinomialNB().fit([[1, 0], [0, 1]], [0, 1])
    with pytest.raises(bnet.DataError, match="column 0 has -3 in row 1"):
        clf.predict(container([[1, 0], [-3, 1]]))


@pytest.mark.parametrize("classes", [3, 20])
def test_dense_counts_are_summed_by_class(classes):
    rng = np.random.default_rng(0)
    counts, y, weights = rng.poisson(2, (60, 4)), np.arange(60) % classes, rng.random(60)
    expected = pd.DataFrame(counts * weights[:, None]).groupby(y).sum()
    np.testing.assert_allclose(
        bnet.MultinomialNB().fit(counts, y, weights).feature_count_, expected
    )
    with pytest.raises(bnet.DataError, match="finite"):
        bnet.MultinomialNB().fit(np.where(counts == 0, np.inf, counts), y)


def test_each_feature_gets_its_own_alpha():
    frame = X.assign(none=None, order=[{"tea": 1, "bun": row} for row in range(8)])
    frame = frame[["none", "order", "tea", "wet", "sky", "ice", "heat"]]
    kinds, alphas = KINDS | {"order": "multinomial"}, [9, 2, 3, 4, 5, 3, 0]
    net = NaiveBayes(kinds=kinds, alpha=alphas).fit(frame, Y).network_
    assert net.variables == ("class", "order", "wet", "sky", "heat", "counts")
    for name, alpha in {"order": 2, "counts": 3, "wet": 4, "sky": 5, "heat": 0}.items():
        assert net[name] == NaiveBayes(kinds=kinds, alpha=alpha).fit(frame, Y).network_[name]


def test_a_categorical_feature_without_values_has_empty_attributes():
    clf = bnet.CategoricalNB().fit({"none": [None] * 2, "sky": ["sun", "rain"]}, [0, 1])
    assert clf.categories_ == [(), ("rain", "sun")]
    assert [each.tolist() for each in clf.category_count_] == [[[], []], [[0, 1], [1, 0]]]
    empty = bnet.CategoricalNB().fit({"none": [None] * 3}, [0, 1, 1])
    np.testing.assert_allclose(empty.predict_proba({"none": ["x"]}), [[1 / 3, 2 / 3]])
    assert empty.feature_log_prob_[0].shape == (2, 0)


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.int64])
@pytest.mark.parametrize("least", [None, 6])
def test_an_array_of_codes_gives_the_model_that_its_cells_do_as_objects(dtype, least, monkeypatch):
    monkeypatch.setattr("bnet.naive_bayes.categories._BLOCK_CELLS", 1)
    rng = np.random.default_rng(0)
    codes, y = (rng.integers(3, size=(400, 3)) * [1, 2, 0]).astype(dtype), rng.integers(3, size=400)
    codes[300:, 0] += 3
    weights = rng.integers(3, size=400) / 2
    models = [bnet.CategoricalNB(min_categories=least) for _ in range(2)]
    for clf, cells in zip(models, (codes, codes.astype(object)), strict=True):
        for rows in slice(300), slice(300, None):
            clf.partial_fit(cells[rows], y[rows], sample_weight=weights[rows])
    assert models[0].categories_[1] == (tuple(range(6)) if least else (0, 2, 4))
    assert models[0].network_ == models[1].network_


def test_an_ordinal_column_is_categorical():
    clf = NaiveBayes(kinds={"heat": "ordinal"}).fit(X[["heat"]], Y)
    assert clf.network_ == NaiveBayes(kinds="categorical").fit(X[["heat"]], Y).network_
