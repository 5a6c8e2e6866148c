"""The sufficient statistics of the star, batch after batch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.kinds import Domain
from bnet.data.schema import Schema
from bnet.data.spelling import joined_states
from bnet.data.texts import found_words
from bnet.errors import DataError, listing
from bnet.labels import Name, States
from bnet.learn.parameters.families import Family, family_of
from bnet.learn.parameters.moments import FamilyMoments, stacked_family
from bnet.learn.parameters.statistics import Counts, Statistics, gather, word_counts
from bnet.naive_bayes.classes import Labelled, states_of
from bnet.naive_bayes.features import Features, picked
from bnet.naive_bayes.flags import flags_in
from bnet.naive_bayes.settings import Settings
from bnet.stats.leaf_moments import moments_of_leaves


class Tally(NamedTuple):
    """All that is kept of the rows seen so far."""

    features: Features
    classes: NDArray[Any]
    nodes: dict[Name, Statistics]
    """For the class, each text, and each categorical feature."""
    blocks: dict[str, Statistics]
    """Many features at once: the "gaussian" ones, and how often each Bernoulli one was "on" or had
    "gaps". What no batch has had is absent."""


class Batch(NamedTuple):
    """Rows to learn from. `places` has each feature's position in the table."""

    table: Dataset
    places: Sequence[int]
    labels: Labelled


def tallied(before: Tally, batch: Batch, settings: Settings) -> Tally:
    """A new tally, of the earlier rows and a batch, whose classes include the earlier ones."""
    features, (table, places, labels) = before.features, batch
    target, earlier = features.target, dict(before.nodes)
    domains = {target: Domain("categorical", states_of(labels.classes))}
    categorical = features.of_kind["categorical"]
    table.frame.check_room(categorical)
    for at in categorical:
        name = features.names[at]
        least = 0 if settings.min_categories is None else int(settings.min_categories[at])
        old = earlier[name].family.states if name in earlier else ()
        states, respelt = _states(table, places[at], name, old, least)
        domains[name] = Domain("categorical", states)
        if old:
            family = earlier[name].family._replace(states=respelt)
            earlier[name] = replace(earlier[name], family=family)
    for at in features.texts:
        name = features.names[at]
        old = earlier[name].family.states if name in earlier else ()
        domains[name] = Domain("multinomial", found_words(table.frame, places[at], old))

    positions = {features.names[at]: places[at] for at in (*categorical, *features.texts)}
    columns = Schema(domains, positions=positions, missing="unobserved").read(table).columns
    columns[target] = Column(target, labels.codes, domains[target].states)
    if counted := features.of_kind["multinomial"]:
        columns[features.text] = table.numbers(picked(places, counted))
        domains[features.text] = Domain("multinomial", features.named("multinomial"))
    families = [family_of(name, [] if name == target else [target], domains) for name in domains]
    try:
        nodes = gather(families, columns, table.weights)
    except DataError:
        table.counts(picked(places, counted))  # It names the cell of a negative count.
        raise

    parents = {target: domains[target].states}
    blocks: dict[str, Statistics] = {}
    if features.of_kind["gaussian"]:
        blocks["gaussian"] = _moments(features, batch, parents)
    if features.of_kind["bernoulli"]:
        blocks |= _flag_counts(features, batch, settings, parents, before.blocks)
    return Tally(features, labels.classes, _sum(nodes, earlier), _sum(blocks, before.blocks))


def _moments(features: Features, batch: Batch, parents: dict[Name, States]) -> FamilyMoments:
    table, places, labels = batch
    values = table.values(picked(places, features.of_kind["gaussian"]))
    columns = values.T if isinstance(values, np.ndarray) else values
    family = stacked_family(features.named("gaussian"), parents)
    stack = moments_of_leaves(columns, labels.codes, len(labels.classes), table.weights)
    return FamilyMoments.of(family, stack)


def _flag_counts(
    features: Features,
    batch: Batch,
    settings: Settings,
    parents: dict[Name, States],
    earlier: dict[str, Statistics],
) -> dict[str, Counts]:
    """Flags are counted as if they were the words of a text."""
    table, places, labels = batch
    family = Family("flags", "multinomial", features.named("bernoulli"), parents)
    on, gaps = flags_in(table, picked(places, features.of_kind["bernoulli"]), settings.binarize)
    found = {"on": word_counts(family, on, labels.codes, table.weights)}
    if gaps is not None:
        found["gaps"] = word_counts(family, gaps, labels.codes, table.weights)
    elif "gaps" in earlier:
        found["gaps"] = Counts(family, np.zeros_like(found["on"].table))
    return found


def _sum(new: dict[Any, Statistics], old: dict[Any, Statistics]) -> dict[Any, Statistics]:
    return {
        key: old[key].over(each.family) + each if key in old else each for key, each in new.items()
    }


def _states(
    table: Dataset, position: int, name: Name, old: States, least: int
) -> tuple[States, States]:
    """A feature's states in all batches, and the `old` ones as they are spelt among those."""
    new = table.at(position, "categorical").states
    spare: States = ()
    if all(type(state) is int for state in (*old, *new)):
        spare = tuple(range(least))
    elif len({*old, *new}) < least:
        raise DataError(
            f"min_categories adds the codes 0 to {least - 1}, but {name!r} holds "
            f"{listing(new)}. Declare its categories with pandas.Categorical."
        )
    if old == new or not (old or spare):
        return new, old
    states, places = joined_states(name, old, new, spare, table.distinct(position).is_declared)
    return states, tuple(states[place] for place in places[: len(old)])
