"""The sufficient statistics of the star, batch after batch."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.flags import flags_in
from bnet.data.kinds import Domain
from bnet.data.schema import Schema
from bnet.data.texts import found_words
from bnet.errors import DataError
from bnet.labels import Name, States
from bnet.learn.parameters.estimators import ESTIMATORS
from bnet.learn.parameters.families import Family, family_of
from bnet.learn.parameters.gaussians import GaussianMoments
from bnet.learn.parameters.tables import StateCounts
from bnet.learn.parameters.words import FlagCounts, WordCounts
from bnet.naive_bayes.categories import counted, joined, states_of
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
        return states_of(self.statistics.get("categorical"))

    def positions(self) -> dict[str | int, Sequence[int]]:
        """The positions of the features behind each of the `statistics` but the class's."""
        features, known = self.features, self.states()
        valued = [at for at in features.of_kind["categorical"] if features.names[at] in known]
        found: dict[Any, Sequence[int]] = {at: [at] for at in features.texts}
        found |= features.of_kind | {"categorical": valued}
        return {key: positions for key, positions in found.items() if positions}

    def plus(
        self, table: Dataset, places: Sequence[int], labels: Labelled, settings: Settings
    ) -> "Tally":
        """The tally with the rows of a table, which has the features at `places`."""
        features, found = self.features, {}
        target = Column(features.target, labels.codes, labels.classes.states)
        for key, own in self._statistics(table, places, target, settings):
            earlier = self.statistics.get(key)
            found[key] = own if earlier is None else own + earlier.over(own.family)
        if features.of_kind["categorical"]:
            table = features.declared_in(table, places, settings)
            batches = self.statistics.get("categorical"), counted(features, table, places, target)
            if counts := joined(batches, features, table, places, target, settings):
                found["categorical"] = counts
        return Tally(features, labels.classes, found)

    def stored(self) -> dict[str | int, Any]:
        """The `statistics` as plain values, which name none of bnet's classes."""
        return {
            key: {field.name: getattr(each, field.name) for field in fields(each)}
            | {"family": each.family._asdict()}
            for key, each in self.statistics.items()
        }

    @classmethod
    def restored(cls, features: Features, classes: Classes, stored: dict[Any, Any]) -> "Tally":
        """The tally whose statistics were `stored`."""
        statistics = {}
        for key, each in stored.items():
            family = Family(**each["family"])
            statistics[key] = ESTIMATORS[family.kind](**each | {"family": family})
        return cls(features, classes, statistics)

    def _statistics(
        self, table: Dataset, places: Sequence[int], target: Column, settings: Settings
    ) -> Iterator[tuple[str | int, Any]]:
        """Those of one table, but for its categorical features."""
        features, codes, weights = self.features, target.values, table.weights
        at = {kind: picked(places, positions) for kind, positions in features.of_kind.items()}
        parents, domains = {target.name: target.states}, {target.name: Domain.of(target.states)}

        def of_text(name: Name, words: States, matrix: Any) -> WordCounts:
            family = family_of(name, [target.name], domains | {name: Domain("multinomial", words)})
            return WordCounts.of_columns(family, {target.name: target, name: matrix}, weights)

        family = Family([target.name], "categorical", [target.states], {})
        yield "class", StateCounts.of_columns(family, {target.name: target}, weights)
        if at["gaussian"]:
            family = Family(features.named("gaussian"), "gaussian", (), parents)
            values = table.values(at["gaussian"])
            yield "gaussian", GaussianMoments.of_block(family, values, codes, weights)
        if at["bernoulli"]:
            family = Family(features.named("bernoulli"), "bernoulli", (), parents)
            flags = flags_in(table, at["bernoulli"], settings.binarize)
            yield "bernoulli", FlagCounts.of_block(family, flags, codes, weights)
        if at["multinomial"]:
            words = features.named("multinomial")
            try:
                yield "multinomial", of_text(features.text, words, table.numbers(at["multinomial"]))
            except DataError:
                table.counts(at["multinomial"])  # It names the cell of a negative count.
                raise
        for text in features.texts:
            name, earlier = features.names[text], self.statistics.get(text)
            known = earlier.family.states[0] if earlier else ()
            words = found_words(table.frame, places[text], known)
            schema = Schema({name: Domain("multinomial", words)}, positions={name: places[text]})
            yield text, of_text(name, words, schema.read(table).counts[name])
