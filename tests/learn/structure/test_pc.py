from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet import DAG, TooLargeError
from bnet.learn.structure.ci_tests import CITests
from bnet.learn.structure.constraints import Constraints
from bnet.learn.structure.pc import CIResult, pc
from tests.learn.structure import frames


def found_by(ci_test, size, **constraints):
    parents = pc(ci_test, Constraints(range(size), **constraints))
    return DAG([(p, child) for child, own in enumerate(parents) for p in own], range(size))


def oracle(truth):
    return lambda x, y, given: CIResult(truth.d_separated(x, y, given), 1.0)


@pytest.mark.parametrize("density", [0.15, 0.3, 0.6])
def test_an_oracle_gives_the_true_class(density):
    for seed in range(40):
        truth = frames.random_dag(seed, 4 + seed % 7, density)
        assert found_by(oracle(truth), len(truth.nodes)).cpdag() == truth.cpdag()


def test_true_knowledge_keeps_the_class_and_the_true_order_settles_the_graph():
    for seed in range(30):
        truth = frames.random_dag(seed, 8)
        most = max(len(truth.parents(node)) for node in truth.nodes)
        known = {"required": truth.edges[::4], "max_parents": most}
        assert found_by(oracle(truth), 8, **known).cpdag() == truth.cpdag()
        assert found_by(oracle(truth), 8, tiers=truth.topological_order) == truth


def test_verdicts_that_contradict_each_other_still_give_a_graph_within_the_constraints():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        forbidden = frames.random_dag(seed, 9).edges

        def ci_test(*_, rng=rng):
            return CIResult(rng.random() < 0.1, rng.random())

        dag = found_by(ci_test, 9, forbidden=forbidden, max_parents=3)
        assert dag.edges
        assert set(forbidden).isdisjoint(dag.edges)
        assert max(len(dag.parents(node)) for node in dag.nodes) <= 3


@pytest.mark.parametrize("rows", [40, 400])
def test_the_shortcut_never_changes_the_verdict_of_a_test(rows):
    data = bnet.Dataset(frames.discrete(2, rows, size=7)[1])
    names = data.columns
    ci_tests = CITests([data[name] for name in names], "auto", 0.01)
    seen = set()
    for x, y, z in combinations(range(7), 3):
        for given in (), (z,):
            test = bnet.independence_test(data, names[x], names[y], [names[g] for g in given])
            if test.testable:
                assert ci_tests(x, y, given).is_independent == (test.p_value > 0.01)
                seen.add(test.p_value > 0.01)
    assert seen == {True, False}


@pytest.mark.parametrize("seed", range(5))
def test_renaming_the_columns_changes_nothing(seed):
    frame = frames.discrete(seed, size=10)[1]
    names = dict(zip(frame, np.random.default_rng(seed).permutation(10).tolist(), strict=True))
    renamed = [(names[a], names[b]) for a, b in bnet.learn_structure(frame, "pc").edges]
    dag = bnet.learn_structure(frame.rename(columns=names), "pc")
    assert dag.is_equivalent(DAG(renamed, range(10)))


def test_a_column_keeps_its_edges_when_it_has_a_copy():
    frame = frames.hybrid()[["kind", "size"]]
    dag = bnet.learn_structure(frame.assign(copy=frame["kind"]), "pc")
    assert dag.markov_blanket("size")


def test_a_hidden_common_cause_of_everything_meets_the_limit():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(20_000, 1)) + rng.normal(size=(20_000, 8)))
    with bnet.limits(operations=1e7):
        with pytest.raises(TooLargeError, match="max_parents=1"):
            bnet.learn_structure(frame, "pc")
        assert bnet.learn_structure(frame, "pc", max_parents=1).edges


def test_a_level_too_small_to_invert_keeps_only_certain_edges():
    frame = {"a": [0, 1] * 1000, "b": [0, 1] * 1000, "c": [0, 0, 1, 1] * 500}
    dag = bnet.learn_structure(frame, method="pc", alpha=1e-320)
    assert [sorted(edge) for edge in dag.edges] == [["a", "b"]]


def test_screening_does_not_take_the_g_of_matched_pairs_for_dependence():
    # Each of 100 pairs has the same G however it is shuffled, and the other rows balance exactly.
    x, y = [0, 1] * 100 + [0, 0, 1, 1] * 10, [0, 1] * 100 + [0, 1, 0, 1] * 10
    pair = np.minimum(np.arange(240) // 2, 100)
    data = bnet.Dataset({"x": x, "y": y, "tens": pair // 10, "units": pair % 10}, "categorical")
    ci_tests = CITests([data[name] for name in data.columns], "auto", 0.01)
    assert ci_tests(0, 1, (2, 3)).is_independent


def test_columns_that_are_functions_of_others_leave_families_small(data_folder):
    net = bnet.load(data_folder / "networks" / "hailfinder.bif.gz")
    frame = net.sample(1000, seed=0)
    found = bnet.description_length(bnet.learn_structure(frame, "pc"), frame)
    assert found.parameters <= bnet.description_length(net, frame).parameters


@pytest.mark.parametrize("unit", [1e-12, 1, 1e9])
def test_a_number_that_causes_a_category_is_judged_in_its_bins(unit):
    rng = np.random.default_rng(0)
    dose, arm = rng.normal(size=300), rng.integers(2, size=300)
    grade = np.digitize(dose + 2 * arm + rng.normal(size=300) / 2, np.linspace(-1, 3, 9))
    frame = {"dose": dose * unit, "arm": arm, "grade": [f"g{each}" for each in grade]}
    dag = bnet.learn_structure(frame, "pc", tiers=[["dose", "arm"], ["grade"]])
    table = pd.DataFrame(frame)
    table["dose"] = np.digitize(table["dose"], dag.kinds["dose"].edges[1:-1])

    def bic(parents):
        rows = [table.groupby([*parents, *more]).transform("size") for more in (["grade"], [])]
        parameters = table[list(parents)].nunique().prod() * (table["grade"].nunique() - 1)
        return np.log(rows[0] / rows[1]).sum() - parameters * np.log(300) / 2

    # The whole family has too many parameters for the rows, so it is trimmed by BIC.
    assert dag.parents("grade") == max([("dose",), ("arm",), ("dose", "arm")], key=bic)
