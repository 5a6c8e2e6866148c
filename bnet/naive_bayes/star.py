"""The network of a tally, and the rows of X as evidence on it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.data.coded import CodedRows
from bnet.data.column import MISSING
from bnet.data.dataset import Dataset
from bnet.data.flags import flags_in
from bnet.data.kinds import Domain
from bnet.data.schema import Schema
from bnet.errors import DataError, ImpossibleEvidenceError
from bnet.learn.parameters.statistics import Smoothing
from bnet.model.cpt import CPT
from bnet.model.inference.interface import log_joints, posteriors
from bnet.model.inference.rows.frames import impossible_row
from bnet.model.network import BayesianNetwork
from bnet.model.stack import Flags
from bnet.naive_bayes.features import picked
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.tally import Tally


class Star:
    """The estimates of a tally: the class's `prior`, and the `leaves` under the tally's keys."""

    def __init__(self, tally: Tally, settings: Settings, owner: str) -> None:
        self.tally, self.settings, self.features, self._owner = (
            tally,
            settings,
            tally.features,
            owner,
        )
        self.positions = dict(self.features.of_kind)
        """Those of the features that are in each stack, or in the shared text."""
        known, names = tally.states(), self.features.names
        self.positions["categorical"] = [
            p for p in self.positions["categorical"] if names[p] in known
        ]
        self.prior = self._prior()
        self.leaves = {key: self._leaf(key) for key in tally.statistics if key != "class"}
        self.network = self._network()
        self._reader: _Reader | None = None

    def posteriors(self, table: Dataset, *, log: bool = False) -> Floats:
        """Rows x classes. An impossible row is an error."""
        try:
            found = posteriors(
                self.network, self.read(table, Dataset.numbers), self.features.target, log=log
            )
        except DataError:  # Counts are checked only now: one may be a gap, or need naming.
            found = posteriors(self.network, self.read(table), self.features.target, log=log)
        # An impossible row has NaN, and argmax stops at the first.
        if len(found) and isnan(found.item(row := int(found[:, 0].argmax()), 0)):
            raise ImpossibleEvidenceError(
                f"No class can produce {table.frame.row_name(row)}. "
                f"{impossible_row(self.network, self.read(table), row)} With alpha above 0, no "
                "table of a feature has zeros."
            )
        return found

    def log_joints(self, table: Dataset) -> Floats:
        """ln P(class, row) as rows x classes, with each text taken in one order."""
        return log_joints(self.network, self.read(table), self.features.target)

    def read(self, table: Dataset, counts: Callable[..., Any] = Dataset.counts) -> CodedRows:
        """The evidence in a table. A category that was never seen is a gap."""
        reader = self._reader
        if reader is None or reader.columns != table.frame.names:
            places = self.features.places(table, self._owner)
            reader = self._reader = _Reader(self, table.frame.names, places)
        return reader.read(table, counts)

    def _network(self) -> BayesianNetwork:
        """The class, then the features in their order, and last the text that some share."""
        features, order = self.features, None
        if len(self.leaves) > 1:
            absent = {*features.of_kind["categorical"], *self.positions["multinomial"]}
            absent -= set(self.positions["categorical"])
            names = (name for at, name in enumerate(features.names) if at not in absent)
            order = [features.target, *names, *[features.text] * ("multinomial" in self.leaves)]
        return BayesianNetwork([self.prior, *self.leaves.values()], order=order)

    def _prior(self) -> Any:
        target, settings, counts = (
            self.features.target,
            self.settings,
            self.tally.statistics["class"],
        )
        # A class that only rows of weight zero have named stays impossible.
        is_real, states = (
            (counts.table[0] > 0) | self.tally.classes.are_all,
            self.tally.classes.states,
        )
        if settings.priors is None:
            return counts.node(Smoothing(is_real * settings.class_alpha))
        if isinstance(settings.priors, str) and settings.priors == "uniform":
            return CPT(target, states, is_real / is_real.sum())
        return CPT(target, states, settings.fixed_prior(target, states))

    def _leaf(self, key: str | int) -> Any:
        statistics, alpha = self.tally.statistics[key], self.settings.alpha
        if np.ndim(alpha):
            alpha = alpha[key if isinstance(key, int) else self.positions[key]]
        smoothing = Smoothing(alpha, self.settings.var_smoothing)
        if key == "bernoulli":
            return statistics.stack(smoothing, self.features.booleans)
        return statistics.stack(smoothing) if key in _STACKED else statistics.node(smoothing)


_STACKED: tuple[Any, ...] = ("categorical", "gaussian")


class _Reader:
    """Reads tables with certain `columns` into a block for each of a star's leaves."""

    def __init__(self, star: Star, columns: object, places: Sequence[int]) -> None:
        self.columns, self._places = columns, places
        self._features, self._leaves, self._settings = star.features, star.leaves, star.settings
        self._at = {kind: picked(places, own) for kind, own in star.positions.items() if own}
        self._stacked = [kind for kind in _STACKED if kind in self._at]
        self._has_all = isinstance(places, range) or -1 not in places

    def read(self, table: Dataset, counts: Callable[..., Any]) -> CodedRows:
        at, leaves = self._at, self._leaves
        blocks = self._whole(table) if self._stacked else {}
        texts: dict[Any, Any] = {}
        if blocks is None or self._features.texts:
            rows = self._schema.read(table)
            by_kind = {"categorical": (rows.codes.T, MISSING), "gaussian": (rows.values, np.nan)}
            blocks = {leaves[kind]: _widened(*by_kind[kind], at[kind]) for kind in self._stacked}
            texts.update(rows.counts)
        if "multinomial" in at:
            texts[self._features.text] = counts(table, at["multinomial"])
        if "bernoulli" in at:
            flags = flags_in(table, at["bernoulli"], self._settings.binarize)
            blocks[leaves["bernoulli"]] = Flags(*flags)
        return CodedRows.of_blocks(len(table), blocks, texts)

    def _whole(self, table: Dataset) -> dict[Any, Any] | None:
        """The stacks' blocks, if the table is one array of numbers with no labels to look up."""
        if not self._has_all or table.frame.matrix_type() is None:
            return None
        blocks = {}
        for kind in self._stacked:
            stack, at = self._leaves[kind], self._at[kind]
            if kind == "gaussian":
                block = table.values(at)
            elif (block := table.frame.dense(at)) is not None:
                block = stack.coded(block)
            if not isinstance(block, np.ndarray):
                return None
            blocks[stack] = block
        return blocks

    @cached_property
    def _schema(self) -> Schema:
        domains, places = {}, {}
        for kind in self._stacked:
            stack = self._leaves[kind]
            states = getattr(stack, "states", [()] * len(stack.variables))
            for name, own, place in zip(stack.variables, states, self._at[kind], strict=True):
                domains[name], places[name] = Domain(kind, own), place
        for at in self._features.texts:
            text = self._leaves[at]
            domains[text.variable] = Domain("multinomial", text.words)
            places[text.variable] = self._places[at]
        positions = {name: place for name, place in places.items() if place >= 0}
        missing = self._settings.missing if positions else None
        return Schema(domains, positions=positions, unknown="missing", missing=missing)


def _widened(block: Any, gap: float, places: Sequence[int]) -> Any:
    """A block of the features that have a column, with gaps for those whose place is -1."""
    if block.shape[1] == len(places):
        return block
    whole = np.full((len(block), len(places)), gap, block.dtype)
    whole[:, np.array(places) >= 0] = block
    return whole
