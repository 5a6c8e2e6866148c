"""The choice of a classifier's network, by the log loss of the class on held-out rows."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnet.data.coded import CodedRows
from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.kinds import Domain
from bnet.graph.dag import DAG
from bnet.labels import Name
from bnet.learn.parameters.em import Effort, Problem, solve
from bnet.learn.parameters.families import family_of
from bnet.learn.parameters.priors import Prior
from bnet.learn.parameters.rows import Rows
from bnet.learn.structure.learning import learn_structure
from bnet.model.inference.interface import log_joints
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.blending import (
    WEIGHTS,
    Columns,
    Evidence,
    Fold,
    Link,
    estimated,
    linked,
    log_losses,
)

STRUCTURES = ("star", "tan", "searched")

_FOLDS = 5
_MOST_HELD, _FEWEST_HELD = 10_000, 500  # rows
_MOST_LOGS = 3e7  # held-out log likelihoods in memory
_TRIAL_ITERATIONS, _ITERATIONS = 3, 30  # of EM, after which predictions hardly change


class Candidate(NamedTuple):
    """A structure, its held-out log loss, and what fits it to all rows."""

    structure: str
    loss: float
    fit: Callable[[], BayesianNetwork]


def candidates(columns: Columns, target: Name, structures: Collection[str]) -> Iterator[Candidate]:
    """Each of some `STRUCTURES` over these columns. The graphs are learned once, from all rows."""
    folds, features = _folds(columns, target), [name for name in columns if name != target]
    data = Dataset(
        {name: _as_series(column) for name, column in columns.items()},
        {name: "categorical" if each.is_discrete else "gaussian" for name, each in columns.items()},
    )
    if blended := [each for each in structures if each != "searched"]:
        tree = learn_structure(data, "tan", target=target) if "tan" in blended else DAG((), columns)
        links = {name: _links(set(tree.parents(name)) - {target}) for name in features}
        evidence = Evidence(links, target, folds)
        for structure in blended:
            chosen, loss = evidence.best(may_have_parents=structure == "tan")
            yield Candidate(structure, loss, partial(_blended, chosen, target, columns))
    if "searched" in structures:
        dag = learn_structure(data)
        loss = sum(_held_out_loss(dag, target, fold) for fold in folds)
        rows = sum(len(fold.held[target]) for fold in folds)
        yield Candidate("searched", loss / rows, partial(_fitted, dag, columns, _ITERATIONS))


def _folds(columns: Columns, target: Name) -> list[Fold]:
    """Stratified, and the same in any order of the rows. Of many rows, only some are held out."""
    classes = columns[target]
    order = np.lexsort([*(column.values for column in columns.values()), classes.values])
    if len(order) < 2 * _FOLDS:
        return [Fold(columns, columns)]
    logs_in_row = len(columns) * len(classes.states) * (2 * len(WEIGHTS) + 1)
    most = min(max(int(_MOST_LOGS / logs_in_row), _FEWEST_HELD), _MOST_HELD)
    step = _FOLDS * -(-len(order) // most)
    parts = ((np.delete(order, np.s_[at::step]), order[at::step]) for at in range(_FOLDS))
    return [Fold(*({n: c.take(rows) for n, c in columns.items()} for rows in p)) for p in parts]


def _as_series(column: Column) -> object:
    if column.is_discrete:
        return pd.Categorical.from_codes(column.values, pd.RangeIndex(len(column.states)))
    return column.values


def _links(parents: set[Name]) -> list[Link]:
    """The first is that of naive Bayes."""
    alone = [Link((), weight) for weight in (*WEIGHTS, 0.0)]
    return alone + [Link((parent,), weight) for parent in parents for weight in WEIGHTS]


def _blended(links: Mapping[Name, Link], target: Name, columns: Columns) -> BayesianNetwork:
    features = (linked(name, [link], target, columns)[0] for name, link in links.items())
    return BayesianNetwork([estimated(target, (), columns), *features])


def _fitted(dag: DAG, columns: Columns, iterations: int) -> BayesianNetwork:
    rows = _coded(columns)
    families = [family_of(name, dag.parents(name), rows.domains) for name in columns]
    prior = Prior(dict.fromkeys(columns), {})
    problem = Problem(Rows(rows), rows.domains, families, frozenset(), prior, None)
    return solve(problem, Effort(iterations, 0.0, 1, np.random.default_rng(0)))


def _held_out_loss(dag: DAG, target: Name, fold: Fold) -> float:
    if not all(column.observed().any() for column in fold.train.values()):
        return np.inf
    evidence = _coded(fold.held, without=target)
    logs = log_joints(_fitted(dag, fold.train, _TRIAL_ITERATIONS), evidence, target)
    return float(log_losses(logs.T, fold.held[target].values))


def _coded(columns: Columns, without: Name | None = None) -> CodedRows:
    rows = len(next(iter(columns.values())))
    columns = {name: column for name, column in columns.items() if name != without}
    codes = {name: column.values for name, column in columns.items() if column.is_discrete}
    values = {name: column.values for name, column in columns.items() if name not in codes}
    domains = {name: Domain(column.kind, column.states) for name, column in columns.items()}
    blocks = tuple(codes), list(codes.values()), tuple(values), list(values.values())
    return CodedRows(*blocks, None, domains, rows)
