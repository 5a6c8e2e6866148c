"""An identifying formula, with the observed frequencies put in. Every variable is categorical.

The outcome is never a condition, so the formula is linear in its table. That table can then hold
a mean and its complement, in place of a risk and its complement.
"""

from collections.abc import Iterable, Iterator
from math import prod

import numpy as np

from bnet.arrays import Floats
from bnet.budget import check_memory
from bnet.causal.cases import Cases
from bnet.data.counting import combinations
from bnet.graph.formula import Conditional, Formula, Sum, Term, conditionals
from bnet.labels import Name


class PlugIn:
    """The mean outcome at some states of the exposure. NaN if cases that it needs are lacking.

    Every array has an axis for each variable, of length 1 if it does not depend on that variable.
    """

    def __init__(
        self, formula: Formula, cases: Cases, exposure: Name, outcome: Name, arms: list[int]
    ) -> None:
        self._formula, self._cases, self._outcome, self._arms = formula, cases, outcome, arms
        self._sizes = {name: len(column.states) for name, column in cases.columns.items()}
        self._sizes = {exposure: self._sizes[exposure], outcome: 2} | self._sizes
        needed = 32 * prod(self._sizes.values())
        check_memory(needed, "The formula for this effect", "Merge some states of its variables")
        self._places: dict[Conditional, np.ndarray] = {}

    def __call__(self, weights: Floats, outcomes: Floats) -> Floats:
        table = self._value(self._formula, weights, outcomes)
        by_exposure = np.broadcast_to(table.reshape(table.shape[:2]), [*self._sizes.values()][:2])
        return by_exposure[self._arms, 0]

    def lacking(self) -> Iterator[dict[Name, int]]:
        """Combinations of states that no case has, though the formula conditions on them."""
        for term in conditionals(self._formula):
            columns = [self._cases.columns[name] for name in term.given]
            shape = [len(column.states) for column in columns]
            places = combinations(columns, len(self._cases.weights))
            for place in np.flatnonzero(np.bincount(places, minlength=prod(shape)) == 0):
                yield dict(zip(term.given, map(int, np.unravel_index(place, shape)), strict=True))

    def _value(self, term: Term | Formula, weights: Floats, outcomes: Floats) -> Floats:
        if isinstance(term, Conditional):
            return self._table(term, weights, outcomes)
        if isinstance(term, Sum):
            axes = tuple(list(self._sizes).index(name) for name in term.over)
            return np.asarray(self._value(term.body, weights, outcomes).sum(axes, keepdims=True))
        above, below = (
            _product((self._value(each, weights, outcomes) for each in terms), len(self._sizes))
            for terms in term
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            return above / below

    def _table(self, term: Conditional, weights: Floats, outcomes: Floats) -> Floats:
        names = [name for name in self._sizes if name in (term.variable, *term.given)]
        if term not in self._places:
            columns = [self._cases.columns[name] for name in names if name != self._outcome]
            self._places[term] = combinations(columns, len(weights)).astype(np.intp)
        shape = [size if name in names else 1 for name, size in self._sizes.items()]
        shape[1] = 1

        def tally(amounts: Floats) -> Floats:
            return np.asarray(np.bincount(self._places[term], amounts, prod(shape)), float).reshape(
                shape
            )

        counts = tally(weights)
        with np.errstate(invalid="ignore"):
            if term.variable != self._outcome:
                totals: Floats = counts.sum(list(self._sizes).index(term.variable), keepdims=True)
                return counts / totals
            means = tally(weights * outcomes) / counts
        return np.concatenate([means, 1 - means], axis=1)


def _product(factors: Iterable[Floats], axes: int) -> Floats:
    """What never happens counts for nothing, even if its conditional is unknown."""
    found = np.ones([1] * axes)
    for factor in factors:
        found = np.where((found == 0) | (factor == 0), 0, found * factor)
    return found
