"""The fitted star's answers for the rows of a table.

Rows go to the network's own scorer, which spends Python time on every node. So two cases take the
engine's likelihoods without it: Bernoulli `flags`, which may be a whole vocabulary, and a `short`
table of one kind of feature.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.data.coded import CodedRows
from bnet.data.dataset import Dataset
from bnet.data.schema import Schema
from bnet.errors import DataError, ImpossibleEvidenceError
from bnet.labels import States
from bnet.model.cpt import CPT
from bnet.model.inference.rows.coded import domain_of
from bnet.model.inference.rows.evidence import log_orderings_by_row
from bnet.model.inference.rows.frames import impossible_row
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.features import picked
from bnet.naive_bayes.flags import Flags, flags_in
from bnet.naive_bayes.nodes import flag_tables, leaves, prior
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.short import SHORT, Likelihood, short_likelihood
from bnet.naive_bayes.tally import Tally


@dataclass
class _Layout:
    """Where the features are in tables like the last one."""

    key: object
    schema: Schema
    counted: Sequence[int]
    flagged: Sequence[int]


class Star:
    """The network of a tally: the `prior`, the Bernoulli `flags`, and the other `leaves`."""

    def __init__(self, tally: Tally, settings: Settings, has_all_classes: bool, owner: str) -> None:
        self.tally, self.settings, self._owner = tally, settings, owner
        self.features = features = tally.features
        self.has_all_classes = has_all_classes
        self.class_counts: Floats = tally.nodes[features.target].table[0]
        self.states: States = tally.nodes[features.target].family.states
        self.prior = prior(tally, settings, has_all_classes)
        self.leaves = leaves(tally, settings)
        self.flags = flag_tables(tally, settings) if "on" in tally.blocks else None
        self._layout: _Layout | None = None

    @cached_property
    def core(self) -> BayesianNetwork:
        """The class and its `leaves`."""
        return BayesianNetwork([self.prior, *self.leaves])

    @cached_property
    def network(self) -> BayesianNetwork:
        """The whole star, with the features in their order."""
        if self.flags is None:
            return self.core
        features, nodes = self.features, {node.variable: node for node in self.core.nodes}
        tables = np.stack([self.flags.off.T, self.flags.on.T], axis=2)
        for at, table in zip(features.of_kind["bernoulli"], tables, strict=True):
            states = (False, True) if at in features.booleans else (0, 1)
            nodes[features.names[at]] = CPT(features.names[at], states, table, [features.target])
        order = (features.target, *features.names, features.text)
        return BayesianNetwork(nodes[name] for name in order if name in nodes)

    def posteriors(self, table: Dataset, *, log: bool = False) -> Floats:
        """Rows x classes. An impossible row is an error."""
        if (logs := self._of_short_table(table)) is not None:
            return _normalised(logs, log).T
        rows, flags = self.read(table, raw_counts=True)
        try:
            found = self._posteriors(rows, flags, log)
        except DataError:  # The scorer met a count that is a gap, or one that `read` will name.
            rows, flags = self.read(table)
            found = self._posteriors(rows, flags, log)
        if np.isnan(found[:, 0].sum()):
            row = int(np.isnan(found[:, 0]).argmax())
            raise ImpossibleEvidenceError(
                f"No class can produce {table.frame.row_name(row)}. "
                f"{self._conflict(rows, flags, row)} With alpha above 0, no table of a feature "
                "has zeros."
            )
        return found

    def log_joints(self, table: Dataset) -> Floats:
        """ln P(class, row) as rows x classes, with each text taken in one order."""
        rows, flags = self.read(table)
        totals = self.core._scorer.log_likelihoods(rows) - log_orderings_by_row(rows)
        joints = self._with_flags(rows, flags) + totals
        return np.where(np.isnan(joints), -np.inf, joints).T

    def read(self, table: Dataset, *, raw_counts: bool = False) -> tuple[CodedRows, Flags | None]:
        """The evidence in a table. A category that was never seen is a gap."""
        layout, key = self._layout, table.frame.names
        if layout is None or layout.key != key:
            layout = self._layout = self._laid_out(table, key)
        rows = layout.schema.read(table)
        if layout.counted:
            read_counts = table.numbers if raw_counts else table.counts
            rows.counts = {self.features.text: read_counts(layout.counted), **rows.counts}
        flags = flags_in(table, layout.flagged, self.settings.binarize) if layout.flagged else None
        return rows, flags

    def _laid_out(self, table: Dataset, key: object) -> _Layout:
        features, places = self.features, self.features.places(table, self._owner)
        at_of = {features.names[at]: places[at] for at in (*features.separate, *features.texts)}
        domains = {name: domain_of(self.core[name]) for name in at_of if name in self.core}
        positions = {name: at_of[name] for name in domains if at_of[name] >= 0}
        missing = self.settings.missing if positions else None
        schema = Schema(domains, positions=positions, unknown="missing", missing=missing)
        blocks = (picked(places, features.of_kind[kind]) for kind in ("multinomial", "bernoulli"))
        return _Layout(key, schema, *blocks)

    def _of_short_table(self, table: Dataset) -> Floats | None:
        """Classes x rows of log joints, each row up to a constant, unless the scorer is needed."""
        if not 0 < len(table) <= SHORT or self._short is None:
            return None
        if (logs := self._short(table, self.features.places(table, self._owner))) is None:
            return None
        logs += self._log_prior
        return logs if logs.max(axis=0).min() > -np.inf else None

    @cached_property
    def _short(self) -> Likelihood | None:
        return short_likelihood(self.features, self.leaves)

    @cached_property
    def _log_prior(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.prior.rows.T))

    def _posteriors(self, rows: CodedRows, flags: Flags | None, log: bool) -> Floats:
        if flags is None:
            return self.core._scorer.posteriors(rows, self.features.target, log=log)
        return _normalised(self._with_flags(rows, flags), log).T

    def _with_flags(self, rows: CodedRows, flags: Flags | None) -> Floats:
        """Classes x rows: the core's log posteriors, plus the log likelihood of any flags."""
        logs = self._log_prior
        if self.leaves:
            logs = self.core._scorer.posteriors(rows, self.features.target, log=True).T
        if self.flags is None or flags is None:
            return logs
        found = self.flags.log_likelihood(flags)
        found += logs
        return found

    def _conflict(self, rows: CodedRows, flags: Flags | None, row: int) -> ImpossibleEvidenceError:
        one = slice(row, row + 1)
        names, codes = rows.discrete, rows.codes[:, one]
        if flags is not None:
            names = (*names, *self.features.named("bernoulli"))
            codes = np.concatenate([codes, flags.row(row)[:, None]])
        counts = {name: matrix[one] for name, matrix in rows.counts.items()}
        alone = CodedRows(names, codes, rows.continuous, rows.values[one], counts)
        return impossible_row(self.network, alone, 0)

    def __getstate__(self) -> dict[str, Any]:
        made_on_demand = ("core", "network", "_short", "_layout")
        return {name: value for name, value in vars(self).items() if name not in made_on_demand}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _layout=None)


def _normalised(logs: Floats, log: bool) -> Floats:
    """Posteriors from classes x rows of logarithms, in place. An impossible row gets NaN."""
    with np.errstate(invalid="ignore"):
        logs -= logs.max(axis=0)
    if log:
        logs -= np.log(np.exp(logs).sum(axis=0))
    else:
        np.exp(logs, out=logs)
        logs /= logs.sum(axis=0)
    return logs
