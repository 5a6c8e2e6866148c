"""Arguments past any use are refused at once, and those just short of the limits work."""

import numpy as np
import pytest

import bnet

FRAME = {"a": list("xxxyyy"), "b": list("ppqqqp"), "g": [0.5, 1.5, 2.5, 4.0, 5.0, 6.5]}
HOLED = FRAME | {"a": [None, *FRAME["a"][1:]]}
DAG = "a -> b; a -> g"
X, Y = [[1, 0], [2, 1], [0, 3]], [0, 0, 1]

CALLS = {
    "weights": lambda n: bnet.fit(DAG, HOLED, weights=[n] * 6),
    "alpha": lambda n: bnet.fit(DAG, HOLED, alpha=n),
    "sample size": lambda n: bnet.fit(DAG, FRAME, equivalent_sample_size=n),
    "prior rows": lambda n: bnet.update(bnet.fit(DAG, FRAME), FRAME, n),
    "score": lambda n: bnet.score("a -> b", FRAME, "bdeu", equivalent_sample_size=n),
    "search": lambda n: bnet.learn_structure(
        FRAME, score="bdeu", equivalent_sample_size=n, columns=["a", "b"]
    ),
    "sample weight": lambda n: bnet.MultinomialNB().fit(X, Y, [n] * 3),
    "classifier's alpha": lambda n: bnet.MultinomialNB(alpha=n).fit(X, Y),
    "class alpha": lambda n: bnet.NaiveBayes(class_alpha=n).fit(X, Y),
    "smoothing": lambda n: bnet.GaussianNB(var_smoothing=n).fit(X, Y),
}


@pytest.mark.parametrize("number", [1e307, 10**400], ids=["float", "int"])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_an_amount_near_the_end_of_floats_is_refused(call, number):
    with pytest.raises(bnet.BnetError, match="must be"):
        call(number)


@pytest.mark.parametrize(
    "call",
    [
        lambda: bnet.fit("h -> a", FRAME, hidden={"h": 10**10}),
        lambda: bnet.fit("h -> a", FRAME, hidden={"h": range(10**30)}),
        lambda: bnet.fit("h -> a", FRAME, hidden="h", restarts=10**21),
        lambda: bnet.CategoricalNB(min_categories=10**10).fit(X, Y),
    ],
)
def test_a_count_past_its_limit_is_refused(call):
    with pytest.raises(bnet.BnetError, match=r"100,000|1e\+06"):
        call()


def test_an_alpha_that_leaves_no_digits_is_refused():
    with pytest.raises(bnet.ModelError, match="0 or at least 1e-300"):
        bnet.BernoulliNB(alpha=1e-320).fit(X, Y)


def test_the_largest_weights_give_maximum_likelihood():
    net = bnet.fit(DAG, FRAME, weights=[1e200] * 6)
    assert net["b"].rows[0] == pytest.approx([2 / 3, 1 / 3])
    assert net["g"].stds[0] ** 2 == pytest.approx(2 / 3)


def test_the_largest_sample_size_scores_uniform_tables():
    found = bnet.score("a -> b", FRAME, "bdeu", equivalent_sample_size=1e9)
    assert found == pytest.approx(12 * np.log(0.5), abs=1e-4)


@pytest.mark.parametrize("frame", [FRAME, HOLED])
def test_a_value_too_large_to_square_is_named(frame):
    with pytest.raises(bnet.DataError, match=r"'g'.*too large to square"):
        bnet.fit(DAG, frame | {"g": [0.5, 1e200, 2.5, 4, 5, 6]})
