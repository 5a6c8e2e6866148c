"""The network of a tally, and the rows of X as evidence on it: a block for each stack of leaves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bnet.data.coded import CodedRows
from bnet.data.column import MISSING
from bnet.data.dataset import Dataset
from bnet.data.flags import flags_in
from bnet.data.kinds import Domain
from bnet.labels import Name
from bnet.learn.parameters.statistics import Smoothing
from bnet.model.cpt import CPT
from bnet.model.network import BayesianNetwork
from bnet.model.stack import Flags
from bnet.naive_bayes.features import picked
from bnet.naive_bayes.model import Model, Reader
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.tally import Tally


class Star(Model):
    """The network of the class's `prior`, and of the `leaves`, which have the tally's keys."""

    def __init__(self, tally: Tally, settings: Settings, owner: str) -> None:
        self.tally, self._positions = tally, tally.positions()
        self.prior = _prior(tally, settings)
        self.leaves = {key: _leaf(tally, settings, key, at) for key, at in self._positions.items()}
        network = BayesianNetwork([self.prior, *self.leaves.values()], order=self._order())
        super().__init__(network, tally.features, tally.classes, settings, owner)

    def stored(self) -> dict[str, Any]:
        return {"statistics": self.tally.stored()}

    def _order(self) -> list[Name] | None:
        """The class, the features that have nodes in their order, and the text that some share."""
        if len(self.leaves) < 2:
            return None
        features, positions = self.tally.features, dict(self._positions)
        shared = [features.text] if positions.pop("multinomial", None) else []
        own = sorted(at for each in positions.values() for at in each)
        return [features.target, *picked(features.names, own), *shared]

    def _reader(self, places: Sequence[int]) -> Reader:
        leaves, at = self.leaves, {key: picked(places, own) for key, own in self._positions.items()}
        stacked = {kind: at[kind] for kind in ("categorical", "gaussian") if kind in at}
        needs_schema = self.features.texts or (not isinstance(places, range) and -1 in places)
        schema = None

        def read(table: Dataset, checks_counts: bool) -> CodedRows:
            nonlocal schema
            blocks = None if needs_schema else self._whole(table, stacked)
            texts: dict[Name, Any] = {}
            if blocks is None:
                schema = schema or self._schema(self._domains(), places)
                rows = schema.read(table)
                found = {"categorical": (rows.codes.T, MISSING), "gaussian": (rows.values, np.nan)}
                blocks = {leaves[kind]: _widened(*found[kind], at[kind]) for kind in stacked}
                texts.update(rows.counts)
            if "multinomial" in at:
                counts = table.counts if checks_counts else table.numbers
                texts[self.features.text] = counts(at["multinomial"])
            if "bernoulli" in at:
                flags = flags_in(table, at["bernoulli"], self.settings.binarize)
                blocks[leaves["bernoulli"]] = Flags(*flags)
            return CodedRows.of_blocks(len(table), blocks, texts)

        return read

    def _whole(self, table: Dataset, places: dict[Any, Sequence[int]]) -> dict[Any, Any] | None:
        """Some stacks' blocks, if the table is one array of numbers with no labels to look up."""
        if places and table.frame.matrix_type() is None:
            return None
        blocks = {}
        for kind, at in places.items():
            stack = self.leaves[kind]
            if kind == "gaussian":
                block = table.values(at)
            elif (block := table.frame.dense(at)) is not None:
                block = stack.coded(block)
            if not isinstance(block, np.ndarray):
                return None
            blocks[stack] = block
        return blocks

    def _domains(self) -> dict[Name, Domain]:
        """Of the features that a schema reads. Asking the network would make a node for each."""
        features = self.features
        domains = {name: Domain.of(states) for name, states in self.tally.states().items()}
        domains |= dict.fromkeys(features.named("gaussian"), Domain("gaussian"))
        return domains | {features.names[at]: self.leaves[at].domain for at in features.texts}


def _prior(tally: Tally, settings: Settings) -> Any:
    counts, target = tally.statistics["class"], tally.features.target
    # A class that only rows of weight zero have named stays impossible.
    is_real = (counts.table[0] > 0) | tally.classes.are_all
    if settings.priors is None:
        return counts.node(Smoothing(is_real * settings.class_alpha))
    states = tally.classes.states
    if isinstance(settings.priors, str) and settings.priors == "uniform":
        return CPT(target, states, is_real / is_real.sum())
    return CPT(target, states, settings.fixed_prior(target, states))


def _leaf(tally: Tally, settings: Settings, key: str | int, positions: Sequence[int]) -> Any:
    statistics, alpha = tally.statistics[key], settings.alpha
    if alpha is None:
        alpha = statistics.default_alpha() if key == "categorical" else 1.0
    elif np.ndim(alpha):
        alpha = alpha[positions]
    smoothing = Smoothing(alpha, settings.var_smoothing, doubts_few_rows=settings.doubts_few_rows)
    if key == "bernoulli":
        return statistics.stack(smoothing, tally.features.booleans)
    is_text = statistics.family.kind == "multinomial"
    return statistics.node(smoothing) if is_text else statistics.stack(smoothing)


def _widened(block: Any, gap: float, places: Sequence[int]) -> Any:
    """A block of the features that have a column, with gaps for those whose place is -1."""
    if block.shape[1] == len(places):
        return block
    whole = np.full((len(block), len(places)), gap, block.dtype)
    whole[:, np.array(places) >= 0] = block
    return whole
