"""The sufficient statistics of the star, batch after batch."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.flags import flags_in
from bnet.data.kinds import Domain
from bnet.data.schema import Schema
from bnet.data.spelling import joined_states
from bnet.data.texts import found_words
from bnet.errors import DataError, listing
from bnet.labels import Name, States
from bnet.learn.parameters.estimators import ESTIMATORS
from bnet.learn.parameters.families import Family, family_of
from bnet.learn.parameters.gaussians import GaussianMoments
from bnet.learn.parameters.tables import StateCounts
from bnet.learn.parameters.words import FlagCounts, WordCounts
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
        counts = self.statistics.get("categorical")
        return (
            dict(zip(counts.family.variables, counts.family.states, strict=True)) if counts else {}
        )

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
    features, earlier, weights = before.features, dict(before.statistics), table.weights
    target, of_kind = features.target, features.of_kind
    parents = {target: labels.classes.states}
    domains = {target: Domain("categorical", parents[target])}
    at = {kind: picked(places, positions) for kind, positions in of_kind.items()}

    table.frame.check_room(at["categorical"])
    states, respelt = {}, before.states()
    for name, own, old in _states(before, table, places, settings):
        states[name] = own
        domains[name] = Domain("categorical", own)
        if old:
            respelt[name] = old
    if counts := earlier.get("categorical"):
        family = counts.family._replace(states=list(respelt.values()))
        earlier["categorical"] = replace(counts, family=family)
    for text in features.texts:
        known = earlier[text].family.states[0] if text in earlier else ()
        words = found_words(table.frame, places[text], known)
        domains[features.names[text]] = Domain("multinomial", words)
    positions = {features.names[p]: places[p] for p in (*of_kind["categorical"], *features.texts)}
    positions = {name: place for name, place in positions.items() if name in domains}
    columns = Schema(domains, positions=positions, missing="unobserved").read(table).columns
    columns[target] = Column(target, labels.codes, parents[target])

    found: dict[str | int, Any] = {
        "class": StateCounts.of_columns(family_of(target, [], domains), columns, weights)
    }
    if states:
        family_of(
            max(states, key=lambda name: len(states[name])), [target], domains
        )  # Does it fit?
        family = Family(list(states), "categorical", list(states.values()), parents)
        found["categorical"] = StateCounts.of_columns(family, columns, weights)
    if at["gaussian"]:
        family = Family(features.named("gaussian"), "gaussian", (), parents)
        values = table.values(at["gaussian"])
        found["gaussian"] = GaussianMoments.of_block(family, values, labels.codes, weights)
    if at["bernoulli"]:
        family = Family(features.named("bernoulli"), "bernoulli", (), parents)
        flags = flags_in(table, at["bernoulli"], settings.binarize)
        found["bernoulli"] = FlagCounts.of_block(family, flags, labels.codes, weights)
    texts: dict[str | int, Name] = {text: features.names[text] for text in features.texts}
    if at["multinomial"]:
        texts["multinomial"] = features.text
        columns[features.text] = table.numbers(at["multinomial"])
        domains[features.text] = Domain("multinomial", features.named("multinomial"))
    try:
        for key, name in texts.items():
            found[key] = WordCounts.of_columns(family_of(name, [target], domains), columns, weights)
    except DataError:
        table.counts(at["multinomial"])  # It names the cell of a negative count.
        raise

    for key, each in earlier.items():
        found[key] += each.over(found[key].family)
    return Tally(features, labels.classes, found)


def _states(
    before: Tally, table: Dataset, places: Sequence[int], settings: Settings
) -> Iterator[tuple[Name, States, States]]:
    """Each categorical feature's states in all batches, and the earlier ones as now spelt."""
    known, names = before.states(), before.features.names
    for at in before.features.of_kind["categorical"]:
        name, least = (
            names[at],
            0 if settings.min_categories is None else settings.min_categories[at],
        )
        old, new = known.get(name, ()), table.at(places[at], "categorical").states
        spare: States = ()
        if least and all(type(state) is int for state in (*old, *new)):
            spare = tuple(range(int(least)))
        elif least and len({*old, *new}) < int(least):
            raise DataError(
                f"min_categories adds the codes 0 to {int(least) - 1}, but {name!r} holds "
                f"{listing(new)}. Declare its categories with pandas.Categorical."
            )
        if old != new and (old or spare):
            is_ordered = table.distinct(places[at]).is_declared
            new, positions = joined_states(name, old, new, spare, is_ordered)
            old = tuple(new[position] for position in positions[: len(old)])
        if new:
            yield name, new, old
