"""The criteria by which a structure is judged, and the fits from which they are computed.

Every criterion is a sum over families, a child with its parents: a measure of fit, less a penalty
for each free parameter.

"mdl" also pays for saying which edges there are: the logarithm of the number of ways to choose so
many among all ordered pairs of nodes. So the first edge among many columns is dear, which keeps out
those that chance offers, and each further one is cheaper. Equivalent DAGs pay the same.
"""

from math import inf, lgamma, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats, Ints
from bnet.errors import ModelError, check_option
from bnet.labels import plain

_BAYESIAN = ("bdeu", "k2")
_METHODS = ("mdl", "bic", "aic", *_BAYESIAN, "log_likelihood")


class Fit(NamedTuple):
    """How a family fits the rows in which it is complete: numbers, or arrays for many families.

    `value` is the log-likelihood, or a Bayesian criterion's log marginal likelihood. `alone` is
    the same for the child without parents on the same rows, and is needed only if there are gaps.
    """

    value: Any
    parameters: Any
    rows: Any
    alone: Any


class Dirichlet(NamedTuple):
    """Pseudo-counts: K2's in each cell, and BDeu's spread over the table. None is likelihood."""

    per_cell: float = 0.0
    per_table: float = 0.0


class Criterion:
    """A method of scoring, for a frame of so many rows. `penalty` multiplies the edges' cost."""

    def __init__(
        self, method: str, rows: int, prior_rows: float = 10, penalty: float | None = None
    ) -> None:
        check_score(method)
        if not isinstance(plain(prior_rows), int | float) or not 1e-100 <= prior_rows <= 1e9:
            # Above this, the differences of log gammas lose the digits that tell structures apart.
            raise ModelError(
                "equivalent_sample_size must be a positive number, from 1e-100 to 1e9, not "
                f"{prior_rows!r}."
            )
        if penalty is not None and method != "mdl":
            raise ModelError(f'penalty= is for the score "mdl", not for {method!r}.')
        if penalty is None:
            penalty = float(method == "mdl")
        if not isinstance(plain(penalty), int | float) or not 0 <= penalty <= 1e9:
            raise ModelError(f"penalty must be a number from 0 to 1e9, not {penalty!r}.")
        self.method = method
        self.rows = rows
        self.is_bayesian = method in _BAYESIAN
        self.penalty = float(penalty)
        self.parameter_price = log(rows) / 2 if method in ("mdl", "bic") else float(method == "aic")
        self.prior = Dirichlet(float(method == "k2"), float(prior_rows) * (method == "bdeu"))

    def edges_cost(self, edges: int, nodes: int) -> float:
        """What a graph pays for saying which edges it has."""
        pairs = nodes * (nodes - 1)
        return self.penalty * (lgamma(pairs + 1) - lgamma(pairs - edges + 1) - lgamma(edges + 1))

    def edge_price(self, edges: int, nodes: int) -> float:
        """What one more edge adds to the `edges_cost` of so many."""
        return self.penalty * log(max((nodes * (nodes - 1) - edges) / max(edges + 1, 1), 1))


def toggle(family: Ints, node: int, members: Ints) -> Any:
    """For kernels: put into `members` the family with a parent added or removed. Returns its size.

    The child is last in both. If `node` is the child, the family is copied as it is.
    """
    size, is_new = 0, node != family[-1]
    for parent in family[:-1]:
        is_new = is_new and parent != node
        members[size] = parent
        size += parent != node
    members[size] = node
    members[size + is_new] = family[-1]
    return size + is_new + 1


def blank_fits(is_wanted: NDArray[np.bool_]) -> Floats:
    """A row for each field of `Fit`. The value is NaN if wanted, else -infinity."""
    fits = np.zeros((4, len(is_wanted)))
    fits[0] = np.where(is_wanted, np.nan, -inf)
    return fits


def record(fit: Fit, fits: Floats, node: Any) -> None:
    """For kernels: put a fit into a column of `blank_fits`."""
    for field, figure in enumerate(fit):
        fits[field, node] = figure


def check_score(method: object) -> None:
    """Refuse what is not the name of a score."""
    check_option(method, _METHODS, "a score")
