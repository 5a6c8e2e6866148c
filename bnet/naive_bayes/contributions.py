"""Why this class: between two classes, the features' weights of evidence simply add up."""

from collections.abc import Iterable, Iterator, Sequence
from math import log
from typing import Any, cast

import numpy as np

from bnet.arrays import Floats
from bnet.data.dataset import Dataset
from bnet.data.matrices import first_row
from bnet.data.spelling import as_label
from bnet.diagnosis.report import Ranking
from bnet.errors import ImpossibleEvidenceError, ModelError
from bnet.labels import Label, Name, state_index
from bnet.model.cpt import CPT
from bnet.model.inference.rows.scorer import most_probable
from bnet.model.multinomial import MultinomialCPD
from bnet.model.stack import BernoulliStack
from bnet.naive_bayes.star import Star

_Part = tuple[Sequence[Any], Sequence[Any], Floats]
"""Some features, their values, and their log likelihoods as features x classes."""


class Contributions(Ranking[float]):
    """A mapping from each observed feature or word to its weight of evidence, the weightiest first.

    Weights are in bits: each one doubles the odds of the class `of` against the class `against`.
    A word in a column of texts has the key (column, word).

    Attributes
    ----------
    of, against
        The two classes.
    prior, total
        log2 of their odds before any feature, and after all: the prior plus every weight.
    """

    def __init__(
        self, bits: dict[Name, float], values: list[Any], of: Label, against: Label, prior: float
    ) -> None:
        super().__init__(bits, "a feature that counts in this row")
        self._values = values
        self.of, self.against, self.prior = of, against, prior
        self.total = prior + sum(bits.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return Contributions, (dict(self), self._values, self.of, self.against, self.prior)

    def _sentences(self) -> list[str]:
        return [
            f"For {self.of} against {self.against}: {self.total:.4g} bits, "
            f"of which the prior gives {self.prior:.4g}."
        ]

    def _header(self) -> Sequence[object]:
        return ["feature", "value", "bits"]

    def _cells(self) -> Iterable[Sequence[object]]:
        shown = (f"{value:.6g}" if type(value) is float else value for value in self._values)
        keys = ("{}: {}".format(*key) if isinstance(key, tuple) else key for key in self)
        return zip(keys, shown, self.values(), strict=True)


def contributions(star: Star, row: Dataset, of: Any, against: Any) -> Contributions:
    """The weights in one row. A class that is not named is the most probable one left."""
    logs = star.posteriors(row, log=True)[0]
    first, second = _compared(star, logs, of, against)
    if max(logs[first], logs[second]) == -np.inf:
        raise ImpossibleEvidenceError(f"Neither {of!r} nor {against!r} can produce this row.")
    names: list[Name] = []
    values: list[Any] = []
    tables = [np.empty((0, len(logs)))]
    with np.errstate(divide="ignore"):
        prior = np.log2(star.prior.rows[0])
        for own_names, own_values, table in _parts(star, row):
            names += own_names
            values += own_values
            tables.append(table)
    likelihoods = np.concatenate(tables)
    bits = (likelihoods[:, first] - likelihoods[:, second]) / log(2)
    order = np.argsort(-abs(bits), kind="stable").tolist()
    return Contributions(
        dict(zip([names[at] for at in order], bits[order].tolist(), strict=True)),
        [values[at] for at in order],
        star.prior.states[first],
        star.prior.states[second],
        float(prior[first] - prior[second]),
    )


def _compared(star: Star, logs: Floats, *labels: Any) -> list[int]:
    target, states = star.features.target, star.prior.states
    chosen = [-1 if c is None else state_index(target, states, as_label(c)) for c in labels]
    if len(states) < 2 or chosen[0] == chosen[1] >= 0:
        raise ModelError("A weight of evidence compares two different classes.")
    for side in (0, 1):
        if chosen[side] < 0:
            left = [at for at in range(len(states)) if at not in chosen]
            shares = np.exp(logs[left] - max(logs[left].max(), np.finfo(float).min))
            chosen[side] = left[most_probable(shares[None])[0]]
    return chosen


def _parts(star: Star, row: Dataset) -> Iterator[_Part]:
    rows = star.read(row)
    for stack, block in rows.stacked.items():
        cells = stack.columns(block)[:, 0]
        used = np.flatnonzero(cells >= 0 if cells.dtype.kind == "i" else ~np.isnan(cells)).tolist()
        if isinstance(stack, BernoulliStack):  # A whole vocabulary may be off.
            table = np.log(np.where(cells, stack.on, stack.off).T[used])
            yield [stack.variables[at] for at in used], cells[used].tolist(), table
            continue
        for node, cell in zip(map(stack.node, used), cells[used].tolist(), strict=True):
            if isinstance(node, CPT):
                yield [node.variable], [node.states[cell]], np.log(node.rows.T[[cell]])
            else:
                yield [node.variable], [cell], node.log_likelihood([cell])
    for name, matrix in rows.counts.items():
        text, counts = cast(MultinomialCPD, star.network[name]), first_row(matrix)
        used = np.flatnonzero(counts).tolist()
        words = [text.words[at] for at in used]
        keys = words if name == star.features.text else [(name, word) for word in words]
        yield keys, counts[used].tolist(), counts[used, None] * np.log(text.rows.T[used])
