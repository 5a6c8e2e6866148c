"""The sufficient statistics of the star, batch after batch."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.flags import flags_in
from bnet.data.kinds import Domain, as_counts
from bnet.data.schema import Schema
from bnet.data.spelling import joined_states
from bnet.data.texts import found_words
from bnet.errors import DataError, listing
from bnet.labels import Name, States
from bnet.learn.parameters.estimators import ESTIMATORS
from bnet.learn.parameters.families import Family, family_of
from bnet.learn.parameters.gaussians import GaussianMoments
from bnet.learn.parameters.tables import StateCounts
from bnet.learn.parameters.words import FlagCounts
from bnet.naive_bayes.classes import Classes, Labelled
from bnet.naive_bayes.features import Features, picked
from bnet.naive_bayes.settings import Settings


class Tally(NamedTuple):
    """All that is kept of the rows seen so far."""

    features: Features
    classes: Classes
    statistics: dict[str | int, Any]
    """Of the "class", of all the features of each kind together, and of each column of texts by its
    position. A categorical feature is left out until it has had a value."""

    def states(self) -> dict[Name, States]:
        """The states of the categorical features."""
        if (counts := self.statistics.get("categorical")) is None:
            return {}
        return dict(zip(counts.family.variables, counts.family.states, strict=True))

    def positions(self) -> dict[str | int, Sequence[int]]:
        """The positions of the features behind each of the `statistics` but the class's."""
        features, known = self.features, self.states()
        valued = [at for at in features.of_kind["categorical"] if features.names[at] in known]
        found: dict[Any, Sequence[int]] = {at: [at] for at in features.texts}
        found |= features.of_kind | {"categorical": valued}
        return {key: positions for key, positions in found.items() if positions}

    def stored(self) -> dict[str, Any]:
        """The tally as plain values, which name none of bnet's classes."""
        statistics = {
            key: {field.name: getattr(each, field.name) for field in fields(each)}
            | {"family": each.family._asdict()}
            for key, each in self.statistics.items()
        }
        features, classes = self.features._asdict(), self.classes._asdict()
        return {"features": features, "classes": classes, "statistics": statistics}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Tally":
        """The tally that was `stored`."""
        statistics = {}
        for key, each in stored["statistics"].items():
            family = Family(**each["family"])
            statistics[key] = ESTIMATORS[family.kind](**each | {"family": family})
        return cls(Features(**stored["features"]), Classes(**stored["classes"]), statistics)


def tallied(
    before: Tally, table: Dataset, places: Sequence[int], labels: Labelled, settings: Settings
) -> Tally:
    """A new tally, of the earlier rows and a table's, which has the features at `places`."""
    features, earlier = before.features, dict(before.statistics)
    states, respelt = _categories(before, table, places, settings)
    if counts := earlier.get("categorical"):
        earlier["categorical"] = replace(counts, family=counts.family._replace(states=respelt))
    domains = {name: Domain.of(own) for name, own in states.items()}
    for at in features.texts:
        known = earlier[at].family.states[0] if at in earlier else ()
        words = found_words(table.frame, places[at], known)
        domains[features.names[at]] = Domain("multinomial", words)
    found = _statistics(features, domains, table, places, labels, settings)
    for key, each in earlier.items():
        found[key] += each.over(found[key].family)
    return Tally(features, labels.classes, found)


def _statistics(
    features: Features,
    domains: dict[Name, Domain],
    table: Dataset,
    places: Sequence[int],
    labels: Labelled,
    settings: Settings,
) -> dict[str | int, Any]:
    """Those of one table. `domains` has the categorical features and the columns of texts."""
    names, target, codes, weights = features.names, features.target, labels.codes, table.weights
    at = {kind: picked(places, positions) for kind, positions in features.of_kind.items()}
    labelled = (*features.of_kind["categorical"], *features.texts)
    positions = {names[own]: places[own] for own in labelled if names[own] in domains}
    columns = Schema(domains, positions=positions, missing="unobserved").read(table).columns
    states = {name: own.states for name, own in domains.items() if own.is_discrete}
    parents = {target: labels.classes.states}
    columns[target] = Column(target, codes, parents[target])
    domains = domains | {target: Domain("categorical", parents[target])}

    def alone(name: Name) -> Any:
        family = family_of(name, [] if name == target else [target], domains)
        return ESTIMATORS[family.kind].of_columns(family, columns, weights)

    found: dict[str | int, Any] = {"class": alone(target)}
    found |= {text: alone(names[text]) for text in features.texts}
    if states:
        widest = family_of(max(states, key=lambda name: len(states[name])), [target], domains)
        family = widest._replace(variables=list(states), states=list(states.values()))
        found["categorical"] = StateCounts.of_columns(family, columns, weights)
    if at["gaussian"]:
        family = Family(features.named("gaussian"), "gaussian", (), parents)
        values = table.values(at["gaussian"])
        found["gaussian"] = GaussianMoments.of_block(family, values, codes, weights)
    if at["bernoulli"]:
        family = Family(features.named("bernoulli"), "bernoulli", (), parents)
        flags = flags_in(table, at["bernoulli"], settings.binarize)
        found["bernoulli"] = FlagCounts.of_block(family, flags, codes, weights)
    if at["multinomial"]:
        columns[features.text] = table.numbers(at["multinomial"])
        domains[features.text] = Domain("multinomial", features.named("multinomial"))
        try:
            found["multinomial"] = alone(features.text)
        except DataError:
            table.counts(at["multinomial"])  # It names the cell of a negative count.
            raise
    return found


def _categories(
    before: Tally, table: Dataset, places: Sequence[int], settings: Settings
) -> tuple[dict[Name, States], list[States]]:
    """The categorical features' states in all batches, and the earlier ones as those spell them."""
    known, features = before.states(), before.features
    states: dict[Name, States] = {}
    table.frame.check_room(features.of_kind["categorical"])
    common, declared = settings.declared_kinds(features.names)
    for at in features.of_kind["categorical"]:
        name, kind = features.names[at], declared.get(at) or common
        if at in features.bins:
            states[name] = features.bins[at]
            continue
        least = 0 if settings.min_categories is None else int(settings.min_categories[at])
        old, new = known.get(name, ()), table.at(places[at], "categorical").states
        spare = tuple(range(least)) if least and {*map(type, old + new)} <= {int} else ()
        if least and not spare and len({*old, *new}) < least:
            raise DataError(
                f"min_categories adds the codes 0 to {least - 1}, but {name!r} holds "
                f"{listing(new)}. Declare its categories with pandas.Categorical."
            )
        if spare or (old and old != new):
            is_ordered = table.distinct(places[at]).is_declared
            new, positions = joined_states(name, old, new, spare, is_ordered)
            if old:
                known[name] = tuple(new[position] for position in positions[: len(old)])
        if new:
            states[name] = as_counts(new, True) if kind == "count" else new
            if kind is None:
                states[name] = table.marked(places[at], new)
    return states, list(known.values())
