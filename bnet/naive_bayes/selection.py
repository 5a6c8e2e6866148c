"""The choice of a classifier's network, by the log loss of the class on held-out rows."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.graph.dag import DAG
from bnet.learn.parameters.em import Effort, solve
from bnet.learn.parameters.families import family_of
from bnet.learn.parameters.priors import Prior
from bnet.learn.parameters.problem import Problem
from bnet.learn.parameters.rows import Rows
from bnet.learn.structure.learning import learn_structure
from bnet.model.inference.interface import log_joints
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.blending import WEIGHTS, Votes, blended_network, links_from, log_losses
from bnet.naive_bayes.folds import Cases, Fold

STRUCTURES = ("star", "tan", "searched")

_MOST_HELD, _FEWEST_HELD = 10_000, 500  # rows
_MOST_LOGS = 3e7  # held-out log likelihoods in memory
_TRIAL_ITERATIONS, _ITERATIONS = 3, 30  # of EM, after which predictions hardly change


class Candidate(NamedTuple):
    """A structure, its held-out log loss, and what fits it to all rows."""

    structure: str
    loss: float
    fit: Callable[[], BayesianNetwork]


def candidates(cases: Cases, structures: Collection[str]) -> Iterator[Candidate]:
    """Each of some `STRUCTURES`. The graphs are learned once, from all rows."""
    columns, target = cases.columns, cases.target
    logs_in_row = len(columns) * len(cases.classes.states) * (2 * len(WEIGHTS) + 1)
    folds = cases.folds(min(max(int(_MOST_LOGS / logs_in_row), _FEWEST_HELD), _MOST_HELD))
    held = sum(float(fold.held.weights.sum()) for fold in folds)
    data = _for_search(cases)
    if blended := [each for each in structures if each != "searched"]:
        tree = learn_structure(data, "tan", target=target) if "tan" in blended else DAG((), columns)
        features = [name for name in columns if name != target]
        votes = Votes({v: links_from(set(tree.parents(v)) - {target}) for v in features}, folds)
        for structure in blended:
            links, loss = votes.best(may_have_parents=structure == "tan")
            yield Candidate(structure, loss / held, partial(blended_network, links, cases))
    if "searched" in structures:
        dag = learn_structure(data)
        loss = sum(_held_out_loss(dag, fold) for fold in folds)
        yield Candidate("searched", loss / held, partial(_fitted, dag, cases, _ITERATIONS))


def _for_search(cases: Cases) -> Dataset:
    """The rows as a search takes them, which is without weights."""
    columns = cases.unweighted()
    numbers = {name: "gaussian" for name, column in columns.items() if not column.is_discrete}
    series = {
        name: own.values if name in numbers else _as_categorical(own)
        for name, own in columns.items()
    }
    # So few different rows can be fitted perfectly, and their copies would seem to confirm that.
    is_first = ~pd.DataFrame(dict(enumerate(series.values()))).duplicated().to_numpy()
    if is_first.sum() <= len(numbers):
        series = {name: values[is_first] for name, values in series.items()}
    return Dataset(series, dict.fromkeys(columns, "categorical") | numbers)


def _as_categorical(column: Column) -> Any:
    return pd.Categorical.from_codes(column.values, pd.RangeIndex(len(column.states)))


def _fitted(dag: DAG, cases: Cases, iterations: int) -> BayesianNetwork:
    coded = cases.coded()
    families = [family_of(name, dag.parents(name), coded.domains) for name in cases.columns]
    rows, prior = Rows(coded, cases.unequal_weights), Prior(dict.fromkeys(cases.columns), {})
    problem = Problem(rows, coded.domains, families, frozenset(), prior, None)
    return solve(problem, Effort(iterations, 0.0, 1, np.random.default_rng(0)))


def _held_out_loss(dag: DAG, fold: Fold) -> float:
    train, held = fold
    if not all(column.observed().any() for column in train.columns.values()):
        return np.inf
    net = _fitted(dag, train, _TRIAL_ITERATIONS)
    logs = log_joints(net, held.coded(without=held.target), held.target)
    return float(log_losses(logs.T, held.classes.values, held.weights))
