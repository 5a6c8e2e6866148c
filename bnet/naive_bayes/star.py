"""The network of a tally, and the rows of X as evidence on it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bnet.data.coded import CodedRows
from bnet.data.dataset import Dataset
from bnet.learn.parameters.statistics import Smoothing
from bnet.model.cpt import CPT
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.base import Model
from bnet.naive_bayes.evidence import Reader
from bnet.naive_bayes.features import picked
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.tally import Tally


class Star(Model):
    """The `network` of the class's `prior`, and of the `leaves`, which have the tally's keys."""

    def __init__(self, tally: Tally, settings: Settings, owner: str) -> None:
        self.tally, self.settings, self.features = tally, settings, tally.features
        self.classes = tally.classes
        self._owner, self._positions = owner, tally.positions()
        self.prior = self._prior()
        self.leaves = {key: self._leaf(key) for key in self._positions}
        self.network = BayesianNetwork([self.prior, *self.leaves.values()], order=self._order())
        self._last_reader: tuple[object, Any] = None, None

    def read(self, table: Dataset, counts: Callable[..., Any] = Dataset.counts) -> CodedRows:
        columns, reader = self._last_reader
        if columns != table.frame.names:
            places = self.features.places(table, self._owner)
            at = {key: picked(places, own) for key, own in self._positions.items()}
            reader = Reader(self.leaves, at, self.settings)
            self._last_reader = table.frame.names, reader
        rows: CodedRows = reader.read(table, counts)
        return rows

    def stored(self) -> dict[str, Any]:
        return self.tally.stored()

    def _prior(self) -> Any:
        settings, classes, target = self.settings, self.tally.classes, self.features.target
        counts = self.tally.statistics["class"]
        # A class that only rows of weight zero have named stays impossible.
        is_real = (counts.table[0] > 0) | classes.are_all
        if settings.priors is None:
            return counts.node(Smoothing(is_real * settings.class_alpha))
        if isinstance(settings.priors, str) and settings.priors == "uniform":
            return CPT(target, classes.states, is_real / is_real.sum())
        return CPT(target, classes.states, settings.fixed_prior(target, classes.states))

    def _leaf(self, key: str | int) -> Any:
        statistics, alpha = self.tally.statistics[key], self.settings.alpha
        own_alpha = alpha[self._positions[key]] if np.ndim(alpha) else alpha
        if self.settings.leans and key == "categorical":
            own_alpha = statistics.default_alpha()
        smoothing = Smoothing(
            own_alpha, self.settings.var_smoothing, doubts_few_rows=self.settings.doubts_few_rows
        )
        if key == "bernoulli":
            return statistics.stack(smoothing, self.features.booleans)
        is_text = statistics.family.kind == "multinomial"
        return statistics.node(smoothing) if is_text else statistics.stack(smoothing)

    def _order(self) -> list[Any] | None:
        """The class, the features that have nodes in their order, and the text that some share."""
        if len(self.leaves) < 2:
            return None
        features, positions = self.features, dict(self._positions)
        shared = [features.text] if positions.pop("multinomial", None) else []
        own = sorted(at for each in positions.values() for at in each)
        return [features.target, *picked(features.names, own), *shared]
