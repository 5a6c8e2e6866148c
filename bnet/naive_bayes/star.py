"""The network of a tally, and its scorer's answers for the rows of X."""

from collections.abc import Callable
from math import isnan
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.data.coded import CodedRows
from bnet.data.dataset import Dataset
from bnet.errors import DataError, ImpossibleEvidenceError
from bnet.learn.parameters.statistics import Smoothing
from bnet.model.cpt import CPT
from bnet.model.inference.interface import log_joints, posteriors
from bnet.model.inference.rows.frames import impossible_row
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.evidence import Reader
from bnet.naive_bayes.features import picked
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.tally import Tally


class Star:
    """The `network` of the class's `prior`, and of the `leaves`, which have the tally's keys."""

    def __init__(self, tally: Tally, settings: Settings, owner: str) -> None:
        self.tally, self.settings, self.features = tally, settings, tally.features
        self._owner, self._positions = owner, tally.positions()
        self.prior = self._prior()
        self.leaves = {key: self._leaf(key) for key in self._positions}
        self.network = BayesianNetwork([self.prior, *self.leaves.values()], order=self._order())
        self._last_reader: tuple[object, Any] = None, None

    def posteriors(self, table: Dataset, *, log: bool = False) -> Floats:
        """Rows x classes. An impossible row is an error."""
        net, target = self.network, self.features.target
        try:
            found = posteriors(net, self.read(table, Dataset.numbers), target, log=log)
        except DataError:  # The scorer met a count that is a gap, or a bad one that `read` names.
            found = posteriors(net, self.read(table), target, log=log)
        # An impossible row has NaN, and argmax stops at the first.
        if len(found) and isnan(found.item(row := int(found[:, 0].argmax()), 0)):
            raise ImpossibleEvidenceError(
                f"No class can produce {table.frame.row_name(row)}. "
                f"{impossible_row(net, self.read(table), row)} With alpha above 0, no "
                "table of a feature has zeros."
            )
        return found

    def log_joints(self, table: Dataset) -> Floats:
        """ln P(class, row) as rows x classes, with each text taken in one order."""
        return log_joints(self.network, self.read(table), self.features.target)

    def read(self, table: Dataset, counts: Callable[..., Any] = Dataset.counts) -> CodedRows:
        """The evidence in a table. A category that was never seen is a gap."""
        columns, reader = self._last_reader
        if columns != table.frame.names:
            places = self.features.places(table, self._owner)
            at = {key: picked(places, own) for key, own in self._positions.items()}
            reader = Reader(self.leaves, at, self.settings)
            self._last_reader = table.frame.names, reader
        rows: CodedRows = reader.read(table, counts)
        return rows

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
