import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax
from scipy.stats import norm

from bnet import CPT, BayesianNetwork, ImpossibleEvidenceError, ModelError, MultinomialCPD
from bnet.data.coded import CodedRows
from bnet.model.inference.rows.frames import impossible_row
from bnet.model.stack import BernoulliStack, CategoricalStack, Flags, GaussianStack

KINDS = {"k": ("a", "b", "c")}
PRIOR = CPT("k", KINDS["k"], [0.2, 0.3, 0.5])


def star(rows, matrix):
    """A network with a stack of each kind, blocks with gaps, and the log joints by formula."""
    random = np.random.default_rng(rows)
    tables = [random.dirichlet(np.ones(size), 3) for size in (2, 5, 1)]
    states = [tuple(range(table.shape[1])) for table in tables]
    categories = CategoricalStack(["p", "q", "r"], states, np.hstack(tables), KINDS)
    gaussians = GaussianStack(["x", "y"], random.uniform(0.5, 2, (2, 3, 2)), KINDS)
    on = random.random((3, 4))
    on[0, 0], on[1, 1] = 0, 1
    flags = BernoulliStack(range(4), 1 - on, on, KINDS)

    codes = random.integers(-1, [2, 5, 1], (rows, 3))
    values = np.where(random.random((rows, 2)) < 0.2, np.nan, random.normal(size=(rows, 2)))
    marks = random.integers(-1, 2, (rows, 4))
    joints = np.tile(PRIOR.rows, (rows, 1))
    for column, table in zip(codes.T, tables, strict=True):
        joints *= np.where(column[:, None] < 0, 1, table.T[column])
    for column, parameters in zip(values.T, gaussians.parameters, strict=True):
        joints *= np.nan_to_num(norm.pdf(column[:, None], *parameters.T), nan=1)
    for column, chances in zip(marks.T, on.T, strict=True):
        joints *= np.array([1 - chances, chances, np.ones(3)])[column]
    marked = Flags(*(matrix((marks == mark).astype(np.uint8)) for mark in (1, -1)))
    blocks = {categories: codes, gaussians: values, flags: marked}
    with np.errstate(divide="ignore"):
        return BayesianNetwork([PRIOR, *blocks]), CodedRows.of_blocks(rows, blocks), np.log(joints)


@pytest.mark.parametrize("matrix", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rows", [1, 200])
def test_stacks_score_as_the_formula_says_without_the_engine(rows, matrix, tier):
    net, data, joints = star(rows, matrix)
    assert_allclose(net._scorer.log_joints(data, "k"), joints)
    assert_allclose(net._scorer.posteriors(data, "k"), softmax(joints, axis=1))
    assert net._encoding.cache_info().currsize == 0
    assert_allclose(net._scorer.log_likelihoods(data), np.logaddexp.reduce(joints, axis=1))


def test_batches_on_threads_keep_their_rows(monkeypatch):
    monkeypatch.setattr("bnet.model.inference.rows.star._BATCH_CELLS", 1)
    net, data, joints = star(300, sparse.csr_array)
    assert_allclose(net._scorer.log_joints(data, "k"), joints)


def test_a_stacked_network_is_that_of_its_nodes():
    net, data, _ = star(1, np.asarray)
    nodes = [PRIOR, *(node for stack in data.stacked for node in stack)]
    assert net == BayesianNetwork(nodes) == pickle.loads(pickle.dumps(net))
    assert net.dag == BayesianNetwork(nodes).dag
    order = net.variables[::-1]
    assert BayesianNetwork([PRIOR, *data.stacked], order=order).dag.nodes == order


def test_the_targets_ancestors_can_make_a_row_impossible():
    cause = CPT("cause", [0, 1], [1, 0])
    kind = CPT("k", KINDS["k"], [[0.5, 0.5, 0], [0, 0, 1]], ["cause"])
    flags = BernoulliStack(["f"], [[1], [1], [0.5]], [[0], [0], [0.5]], KINDS)
    net = BayesianNetwork([cause, kind, flags])
    data = CodedRows.of_blocks(2, {flags: Flags(sparse.csr_array([[0], [1]]))})
    assert_allclose(net._scorer.posteriors(data, "k"), [[0.5, 0.5, 0], [np.nan] * 3])
    assert "f=1 never happens" in str(impossible_row(net, data, 1))
    with pytest.raises(ImpossibleEvidenceError, match="row 1"):
        net.predict_proba({"f": [0, 1]}, "k")


def test_a_far_fetched_text_leaves_the_prior_its_digits():
    text = MultinomialCPD("text", ["u", "v"], [[0.5, 0.5]] * 3, KINDS)
    posteriors = BayesianNetwork([PRIOR, text]).predict_proba({"text": [{"u": 1e15}]}, "k")
    assert_allclose(posteriors, PRIOR.rows)


def test_numbers_that_are_no_state_are_coded_as_gaps():
    stack = CategoricalStack("pq", [(3, 0), (1,)], [[0.5, 0.5, 1]], {})
    numbers = np.array([[0, 1], [3, 3], [0.5, np.nan], [-1, 1e30]])
    assert stack.coded(numbers).tolist() == [[1, 0], [0, -1], [-1, -1], [-1, -1]]
    assert CategoricalStack("p", [("a",)], [[1]], {}).coded(numbers[:, :1]) is None


def test_faults_in_a_stack_are_named():
    with pytest.raises(ModelError, match="standard deviation of 'y'"):
        GaussianStack("xy", [[[0, 1]], [[0, -1]]], {})
    with pytest.raises(ModelError, match=r"'q' sum to 0\.5"):
        CategoricalStack("pq", [(0,), (0,)], [[1, 0.5]], {})
    stack = GaussianStack("x", np.ones((1, 3, 2)), KINDS)
    with pytest.raises(ModelError, match="'x' has two nodes"):
        BayesianNetwork([PRIOR, stack, stack])
    with pytest.raises(ModelError, match="parents' states"):
        BayesianNetwork([CPT("k", ["c", "b", "a"], [0, 0, 1]), stack])
    with pytest.raises(ModelError, match="is in a stack"):
        BayesianNetwork([PRIOR, stack, CPT("z", [0], [1], ["x"])])


@pytest.mark.parametrize("names", [range(2), [1, "x"]])
def test_a_numbered_variable_is_in_only_one_stack(names):
    stacks = [GaussianStack(each, [[[0, 1]]] * 2, {}) for each in (range(2), names)]
    with pytest.raises(ModelError, match="has two nodes"):
        BayesianNetwork(stacks)
