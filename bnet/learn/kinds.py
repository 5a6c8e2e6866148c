"""Which columns of numbers are learned as Gaussian variables, and which are cut into bins.

Unless `kinds=` says otherwise, a column is binned if it must be the cause of a category, if it
piles up at one end, or if it has a long tail and is no part of a regression. The functions here
add such kinds to a dataset, in which variables are known by their columns' `positions`.
"""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from bnet.data.counting import strata
from bnet.data.dataset import Dataset
from bnet.data.kinds import Domain
from bnet.data.shapes import Sample
from bnet.graph.dag import DAG
from bnet.labels import Name
from bnet.learn.fitted import LearnedDAG

Positions = Mapping[Name, int]
Sampler = Callable[[list[int]], Dataset]
"""Gives weighted rows that stand for a whole frame, as far as some of its columns go."""


def as_learned(dag: object, data: Dataset, positions: Positions) -> Dataset:
    """A dataset with the kinds that a DAG was learned with, where it has none of its own."""
    learned = dag.kinds if isinstance(dag, LearnedDAG) else {}
    open_ones = [(name, at) for name, at in positions.items() if not data.given_kind(at)]
    return data.with_kinds({at: learned[name] for name, at in open_ones if name in learned})


def binned_by_shape(data: Dataset, positions: Positions) -> Dataset:
    """A dataset with bins for the numbers that no Gaussian describes, whatever the graph.

    Among numbers alone any may be part of a regression. And a tail may be a category's doing.
    """
    categories = [at for at in positions.values() if data.kind_at(at) != "gaussian"]

    def is_binned(sample: Sample) -> bool:
        groupings = (data.at(at, data.kind_at(at)).values for at in categories)
        return not sample.is_gaussian(groupings) if categories else sample.is_piled()

    numbers = filter(data.is_undecided, positions.values())
    return data.with_kinds({at: "binned" for at in numbers if is_binned(data.sample(at))})


def binned_as_causes(data: Dataset, positions: list[int], precedes: NDArray[np.bool_]) -> Dataset:
    """A dataset with bins for the numbers that can be a discrete column's cause but not its effect.

    ``precedes[child, parent]`` says which columns are in that order.
    """
    is_open = np.array([data.is_undecided(at) for at in positions], bool)
    is_discrete = np.array([data.kind_at(at) != "gaussian" for at in positions], bool)
    while (is_cause := is_open & ~is_discrete & precedes[is_discrete].any(axis=0)).any():
        is_discrete |= is_cause
    causes = np.flatnonzero(is_open & is_discrete).tolist()
    return data.with_kinds({positions[at]: "binned" for at in causes})


def binned_for(
    dag: DAG,
    data: Dataset,
    positions: Positions,
    hidden: Mapping[Name, Domain],
    sampled: Sampler | None = None,
) -> Dataset:
    """A dataset with the bins that fitting a DAG calls for.

    The domains of `hidden` variables and texts are known. Shapes are judged on `sampled` rows if
    the dataset is only the start of a larger frame.
    """
    kinds = {name: domain.kind for name, domain in hidden.items()}
    kinds |= {name: data.kind_at(at) for name, at in positions.items() if name not in kinds}
    free: set[Name] = set()
    for name in dag.topological_order if "gaussian" in kinds.values() else ():
        may_be_cut = all(kinds[p] != "gaussian" or p in free for p in dag.parents(name))
        if name not in hidden and data.is_undecided(positions[name]) and may_be_cut:
            free.add(name)
    uncut = [at for at in positions.values() if data.lacks_edges(at)]
    if not free and not uncut:
        return data
    family = {each for name in free for each in (name, *dag.parents(name)) if each not in hidden}
    rows = sampled(sorted({*map(positions.__getitem__, family), *uncut})) if sampled else data

    def is_undescribed(name: Name) -> bool:
        parents, children = dag.parents(name), dag.children(name)
        in_regression = any(kinds[other] == "gaussian" for other in (*parents, *children))
        if in_regression and not parents:
            return False  # Nothing depends on the shape of a mere predictor.
        sample = rows.sample(positions[name])
        # A mixture can have a long tail, but on a pile it would put a spike.
        if in_regression or any(parent in hidden for parent in parents):
            return sample.is_piled()
        columns = [rows.at(positions[p], data.kind_at(positions[p])) for p in parents]
        return not sample.is_gaussian(strata(own, len(rows))[0] for own in [columns] if own)

    for name in filter(free.__contains__, reversed(dag.topological_order)):
        is_cause = any(kinds[child] != "gaussian" for child in dag.children(name))
        if is_cause or is_undescribed(name):
            kinds[name] = "binned"
            uncut.append(positions[name])
    return data.with_kinds({at: rows.chosen_bins(at) for at in uncut})
