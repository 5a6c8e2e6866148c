"""Adjustment sets and instruments, against the definitions and against linear models."""

import random
from itertools import islice

import networkx as nx
import numpy as np
import pytest

from bnet import DAG, ModelError
from tests.graph.reference import all_blocked, all_paths, random_dag, random_questions, subsets


def is_directed(graph, path):
    return nx.is_path(graph, path)


def by_definition(dag, x, y, effect, candidates):
    """Shpitser's criterion, path by path. A path may pass one outcome on its way to another."""
    graph = nx.DiGraph(dag.to_networkx())
    paths = [path for end in y for path in all_paths(graph, x, [end])]
    causal = [p for p in paths if is_directed(graph, p) and (effect == "total" or len(p) == 2)]
    below = {node for path in causal for node in path[1:]} if effect == "total" else set(y)
    barred = dag.unobserved.union(below, *(nx.descendants(graph, node) for node in below))
    others = [path for path in paths if path not in causal]
    return [z for z in candidates if not z & barred and all_blocked(graph, others, z)]


@pytest.mark.parametrize("effect", ["total", "direct"])
@pytest.mark.parametrize("seed", range(40))
def test_sets_equal_brute_force(seed, effect):
    dag = random_dag(seed, size=8, hidden=seed % 3)
    for x, y, given in random_questions(dag, seed, count=4):
        y = y if effect == "total" else y[:1]
        candidates = subsets([node for node in dag.nodes if node not in x + y])
        valid = by_definition(dag, x, y, effect, candidates)
        assert [z for z in candidates if dag.is_adjustment_set(x, y, z, effect=effect)] == valid

        for include, exclude in ((), ()), (given[:1], given[1:2]):
            options = {"effect": effect, "include": include, "exclude": exclude}
            fitting = [z for z in valid if z.issuperset(include) and z.isdisjoint(exclude)]
            minimal = [z for z in fitting if not any(other < z for other in fitting)]
            found = list(dag.adjustment_sets(x, y, **options))
            assert sorted(map(sorted, found)) == sorted(map(sorted, minimal))
            assert dag.adjustment_set(x, y, smallest=False, **options) in (minimal or [None])
            assert dag.adjustment_set(x, y, optimal=True, **options) in (fitting or [None])
            fewest = [z for z in fitting if len(z) == len(fitting[0])]
            assert dag.adjustment_set(x, y, **options) in (fewest or [None])
            marked = DAG(dag, roles=dict.fromkeys(include, "adjusted"))
            assert list(marked.adjustment_sets(x, y, effect=effect, exclude=exclude)) == found


class Linear:
    """A linear Gaussian model on a DAG, with its covariances and total effects in closed form."""

    def __init__(self, dag, seed):
        rng, self.at = np.random.default_rng(seed), {n: i for i, n in enumerate(dag.nodes)}
        slopes = np.zeros((len(dag.nodes),) * 2)
        for parent, child in dag.edges:
            slopes[self.at[child], self.at[parent]] = rng.uniform(0.5, 1.5)
        self.effects = np.linalg.inv(np.eye(len(slopes)) - slopes)
        self.joint = self.effects @ self.effects.T

    def covariance(self, a, b, given):
        a, b, z = self.at[a], self.at[b], [self.at[node] for node in given]
        explained = self.joint[a, z] @ np.linalg.solve(self.joint[np.ix_(z, z)], self.joint[z, b])
        return self.joint[a, b] - explained

    def effect(self, x, y):
        return self.effects[self.at[y], self.at[x]]


def causal_pairs(dag):
    seen = [node for node in dag.nodes if node not in dag.unobserved]
    return [(x, y) for x in seen for y in seen if y in dag.descendants(x)]


@pytest.mark.parametrize("seed", range(20))
def test_the_optimal_set_gives_the_least_variance(seed):
    dag = random_dag(seed)
    model = Linear(dag, seed)
    for x, y in causal_pairs(dag)[:4]:

        def variance(z, x=x, y=y):
            return model.covariance(y, y, [x, *z]) / model.covariance(x, x, z)

        valid = by_definition(dag, [x], [y], "total", subsets(set(dag.nodes) - {x, y}))
        best = dag.adjustment_set(x, y, optimal=True)
        assert variance(best) == pytest.approx(min(map(variance, valid)))


@pytest.mark.parametrize("seed", range(60))
def test_selection_against_linear_models(seed):
    """A set is valid when, in generic models, selection and it leave the slope at the effect."""
    plain = random_dag(seed, size=6)
    selected = random.Random(seed).choice(plain.nodes)
    dag, model = DAG(plain, roles={selected: "selected"}), Linear(plain, seed)
    for x, y in [pair for pair in causal_pairs(dag) if selected not in pair]:
        for z in subsets(set(dag.nodes) - {x, y, selected}):
            slope = model.covariance(x, y, [*z, selected]) / model.covariance(x, x, [*z, selected])
            is_right = slope == pytest.approx(model.effect(x, y))
            tells_nothing = abs(model.covariance(y, selected, [x, *z])) < 1e-9
            assert dag.is_adjustment_set(x, y, z) == (is_right and tells_nothing)


@pytest.mark.parametrize("seed", range(80))
def test_instruments_equal_brute_force(seed):
    dag = random_dag(seed, size=8, hidden=2)
    graph, model = nx.DiGraph(dag.to_networkx()), Linear(dag, seed)
    for x, y in causal_pairs(dag):
        causal = list(nx.all_simple_paths(graph, x, y))
        cut = nx.restricted_view(graph, [], [tuple(path[:2]) for path in causal])
        mediators = {node for path in causal for node in path[1:]}
        barred = {x, *dag.unobserved, *mediators, *dag.descendants(mediators)}
        expected = [
            z
            for z in dag.nodes
            if z not in barred
            and any(
                nx.is_d_separator(cut, z, y, w) and not nx.is_d_separator(graph, z, x, w)
                for w in subsets((nx.ancestors(cut, z) | nx.ancestors(cut, y)) - barred - {z})
            )
        ]
        found = dag.instruments(x, y)
        assert [each.node for each in found] == expected
        for z, given in found:
            ratio = model.covariance(z, y, given) / model.covariance(z, x, given)
            assert ratio == pytest.approx(model.effect(x, y))


def test_shrier_and_platt(data_folder):
    dag = DAG((data_folder / "corpus" / "dagitty" / "Shrier_2008.txt").read_text())
    sets = list(dag.adjustment_sets("WarmUpExercises", "Injury"))
    assert len(set(sets)) == len(sets) == 7
    assert {"NeuromuscularFatigue", "TissueWeakness"} in sets


def test_the_first_of_very_many_sets_come_at_once():
    """Each of 60 back doors can be blocked at either of two nodes."""
    dag = DAG("x -> y; " + "; ".join(f"x <- a{i} -> b{i} -> y" for i in range(60)))
    found = list(islice(dag.adjustment_sets("x", "y"), 20))
    assert len(set(found)) == 20
    assert {len(each) for each in found} == {60}


def test_all_that_is_wrong_with_an_adjustment_set_is_said():
    dag = DAG("x -> m -> y; x <-> z <-> y; h [latent]")
    assert str(dag.explain_adjustment("x", "y", ["z", "m", "h"])).splitlines() == [
        "Adjusting for {z, m, h} does not identify the total effect of x on y.",
        "h is unobserved.",
        "m lies on or below a causal path.",
        "The biasing path x <- U(x,z) -> z <- U(y,z) -> y is open.",
        "  The fork at U(x,z) is open, because it is not given.",
        "  The collider at z is open, because it is given.",
        "  The fork at U(y,z) is open, because it is not given.",
    ]


def test_roles_name_the_exposure_and_outcome():
    assert DAG("x [exposure]; y [outcome]; x <- z -> y <- x").adjustment_set() == {"z"}
    with pytest.raises(ModelError, match="no outcome"):
        DAG("x [exposure]; x -> y").adjustment_set()


def test_bad_questions():
    dag = DAG("x <- z -> y <- x")
    with pytest.raises(ModelError, match="both adjusted for and left out"):
        dag.adjustment_sets("x", "y", include="z", exclude="z")
    with pytest.raises(ValueError, match="kind of effect"):
        dag.adjustment_sets("x", "y", effect="indirect")
    with pytest.raises(ModelError, match="one exposure"):
        dag.instruments(["x", "z"], "y")
