"""An identifying formula, with the observed frequencies put in. Every variable is categorical.

The outcome is never a condition, so the formula is linear in its table. That table can then hold
a mean and its complement, in place of a risk and its complement.
"""

from collections.abc import Iterable
from math import prod

import numpy as np

from bnet.arrays import Floats
from bnet.budget import check_memory
from bnet.causal.cases import Cases
from bnet.causal.overlap import named
from bnet.data.counting import combinations, count, strata
from bnet.errors import DataError
from bnet.graph.formula import Conditional, Formula, Sum, Term, conditionals
from bnet.labels import Name


class PlugIn:
    """The mean outcome at some states of the exposure.

    Every array has an axis for each variable, of length 1 if it does not depend on that variable.
    """

    def __init__(
        self, cases: Cases, formula: Formula, exposure: Name, outcome: Name, arms: list[int]
    ) -> None:
        self._formula, self._cases, self._outcome, self._arms = formula, cases, outcome, arms
        self._sizes = {name: len(column.states) for name, column in cases.columns.items()}
        self._sizes = {exposure: self._sizes[exposure], outcome: 2} | self._sizes
        needed = 32 * prod(self._sizes.values())
        check_memory(needed, "The formula for this effect", "Merge some states of its variables")
        self._places: dict[Conditional, np.ndarray] = {}
        cells, size = strata([*cases.columns.values()], len(cases.weights))
        self.leverages = cases.weights / np.bincount(cells, cases.weights, size)[cells]

    def __call__(self, weights: Floats, outcomes: Floats) -> Floats:
        table = self._value(self._formula, weights, outcomes)
        by_exposure = np.broadcast_to(table.reshape(table.shape[:2]), [*self._sizes.values()][:2])
        return by_exposure[self._arms, 0]

    def check_enough_cases(self) -> None:
        """Refuse a formula that needs a condition which no case meets."""
        cases = self._cases
        if not np.isnan(self(cases.weights, cases.outcomes)).any():
            return
        for term in (term for term in conditionals(self._formula) if term.given):
            if len(empty := np.argwhere(count([cases.columns[name] for name in term.given]) == 0)):
                states = named(cases, dict(zip(term.given, empty[0], strict=True)))
                raise DataError(f"The effect needs cases that the frame lacks: none has {states}.")
        raise DataError("The formula for this effect divides by 0, since some cases never occur.")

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
            sums = np.bincount(self._places[term], amounts, prod(shape))
            return np.asarray(sums, float).reshape(shape)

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
