"""Sufficient statistics: all that fitting needs to know about some rows, for one `Family`.

Each kind of node has a subclass of `Statistics`, which is its one estimator. Statistics add up, so
partitions, batches, priors and EM's expectations all meet that estimator::

    found = StateCounts.of_columns(family, columns, weights)
    total = earlier.over(family) + found        # `over` allows for states seen since
    node = total.node(Smoothing(alpha=1))       # or `stack`, for a family of many siblings

A variable's statistics leave out the rows in which it or a parent is missing. That is maximum
likelihood if only leaves have gaps, as in naive Bayes. Otherwise it takes EM.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from math import inf
from operator import add
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from bnet.arrays import Floats
from bnet.data.column import Column
from bnet.labels import Name
from bnet.learn.parameters.families import Family
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.stack import Stack

Cells = Mapping[Name, Any]
"""For each variable a `Column`; for a multinomial one, an array or sparse matrix, rows by words."""

Marginals = Mapping[Name, Any]
"""The `Statistics` of each observed variable on its own."""

NUDGE = 0.01
"""The share of noise in a start for EM, which could never leave a zero or a symmetry."""

_BLOCK_ROWS = 2**17
_Sum = TypeVar("_Sum")


class Smoothing(NamedTuple):
    """What an estimate takes besides the statistics. The default is maximum likelihood."""

    alpha: float | Floats = 0.0
    """Added to each count: one number, or one for each variable of a stack, word of a text or cell
    of a table. Above 0, it also keeps a Gaussian from becoming a spike."""
    var_smoothing: float = 0.0
    """The share of a Gaussian variable's own overall variance that is added to each variance."""
    floor: float | Floats | None = None
    """The least variance, in place of one that the statistics choose."""
    unseen: Any = None
    """A node whose parameters stay for the combinations that have nothing to go by."""
    doubts_few_rows: bool = True
    """Whether `alpha` also raises a variance that a few rows do determine."""
    last: Any = None
    """The family's estimate in EM's last iteration, whose labels need no second check."""


class Statistics(ABC):
    """The sums of one kind of family over some rows, and the estimate that they call for."""

    family: Family
    fits: ClassVar[tuple[type[Node], ...]]
    """The classes of a given network's nodes that this estimator may replace."""
    least_siblings: ClassVar[float] = inf
    """From so many on, siblings are quicker to fit as one family."""
    tells_likelihood: ClassVar[bool] = True
    """Whether `log_likelihood` is the whole of the rows'."""

    @classmethod
    @abstractmethod
    def of_columns(cls, family: Family, columns: Cells, weights: Floats | None) -> Self:
        """The statistics of some coded rows."""

    @classmethod
    @abstractmethod
    def of_no_rows(cls, family: Family) -> Self:
        """The statistics of no rows, which add nothing to a sum."""

    @property
    @abstractmethod
    def totals(self) -> Floats:
        """For each variable, the weight of all that was seen of it."""

    @abstractmethod
    def __add__(self, other: Any) -> Self:
        """The statistics of two sets of rows together. Both have the same family."""

    @abstractmethod
    def over(self, family: Family) -> Self:
        """The same, laid out for a family with other states or siblings. New ones have no rows."""

    @abstractmethod
    def node(self, smoothing: Smoothing) -> Node:
        """The estimate for a family of one variable."""

    def stack(self, smoothing: Smoothing) -> Stack:
        """The estimate for a family of siblings."""
        raise NotImplementedError

    @abstractmethod
    def log_likelihood(self, estimate: Any) -> float:
        """The log probability of the rows, under the family's node or stack."""

    def default_alpha(self) -> float | Floats:
        """The `alpha` that these statistics call for, where the user names none."""
        return 1.0

    @classmethod
    def log_prior(cls, estimate: Any, alpha: float | Floats) -> float:
        """The log density, up to a constant, of a node or stack under the prior of `alpha`."""
        return 0.0

    def imagined(self, net: BayesianNetwork, rows: float) -> Self:
        """The statistics of rows drawn from a network, given its E-step on as many blank rows."""
        return self

    @classmethod
    @abstractmethod
    def vague(cls, family: Family, marginals: Marginals, weight: float) -> Self:
        """For EM's start: each combination gets rows of this weight, with independent members."""

    @abstractmethod
    def scattered(self, random: np.random.Generator) -> Self:
        """Statistics drawn around these, for a random start."""

    @classmethod
    @abstractmethod
    def blended(cls, nodes: Sequence[Any], weights: Sequence[float]) -> Node:
        """A mean of some nodes of one variable, by weights that sum to 1 and may be negative.

        Probabilities and deviations are averaged in logarithms. The later nodes may lack the
        first's leading discrete parents.
        """

    @classmethod
    @abstractmethod
    def near(cls, node: Any, family: Family, random: np.random.Generator) -> Node:
        """For EM's start: a given node, moved just enough that EM can leave it."""


def added(
    first: Mapping[Name, Statistics], second: Mapping[Name, Statistics]
) -> dict[Name, Statistics]:
    """The sum for each variable of the `first`."""
    return {name: each + second[name] if name in second else each for name, each in first.items()}


def summed_by_block(
    of_rows: Callable[[Sequence[Column], Floats | None], _Sum],
    columns: Sequence[Column],
    weights: Floats | None,
    cells: int,
) -> _Sum:
    """A sum of so many `cells` over all rows, taken in blocks that stay in the cache."""
    rows, step = len(columns[0]), max(_BLOCK_ROWS, 16 * cells)
    if rows <= step:
        return of_rows(columns, weights)
    blocks = (slice(start, start + step) for start in range(0, rows, step))
    parts = (
        of_rows([each.take(block) for each in columns], None if weights is None else weights[block])
        for block in blocks
    )
    return reduce(add, parts)
