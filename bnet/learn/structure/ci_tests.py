"""Conditional independence (CI) tests on data, screened for the PC algorithm.

Most of its tests are far from the level. G follows from the log-likelihoods of four tables, which
tests share and which counting by bitsets gives in microseconds. Only a test that G alone leaves in
doubt is run in full.

By default a Gaussian column is tested by "conditional_gaussian", which is many times as quick as
"smooth" and assumes only what the network's Gaussian nodes will. But if a number is mostly one
value, a chance meeting of two rare values can pass for a line, so it is then tested in bins.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import log, prod

import numpy as np
from scipy.special import chdtrc

from bnet.budget import current_limits
from bnet.data.column import Column
from bnet.data.counting import count
from bnet.data.shapes import Sample
from bnet.errors import TooLargeError
from bnet.independence.discrete import WELL_FILLED
from bnet.independence.result import bits_per_row
from bnet.independence.testing import Tester, checked_level, permutations_to_reach
from bnet.learn.structure.criteria import Dirichlet
from bnet.learn.structure.discrete import DiscreteFamilies
from bnet.learn.structure.pc import CIResult, CITest
from bnet.learn.structure.scorer import Parents, Scorer

_OPERATIONS_PER_TEST = 50_000  # Besides one for each row
# With fewer, a test given many columns would drop a true edge for want of power.
_ROWS_PER_DOF = 20
_COST_OF_SMOOTH = 50  # in other tests
_MOST_KEPT, _MOST_SAMPLES = 2**16, 16
_LEAST_BITS = 3  # In fair rows that would show less, a dependence cannot be seen to vanish.
# The null mean of G is below 2 for each degree of freedom, but for a stratum of two unlike rows.
_G_OF_TWO_ROWS = 4 * log(2)


class CITests:
    """``ci_tests(x, y, given)``, for columns that are known by their positions, with x < y."""

    def __init__(self, columns: Sequence[Column], method: str, alpha: float) -> None:
        self._columns = columns
        self._names = [column.name for column in columns]
        self._alpha = checked_level(alpha)
        permutations = permutations_to_reach(self._alpha, method)
        named = {column.name: column for column in columns}
        self._tester_of = partial(Tester, method=method, permutations=permutations)
        self._tester = self._tester_of(named)
        self._linear = Tester(named, "conditional_gaussian") if method == "auto" else self._tester
        self._ordinal = {at for at, c in enumerate(columns) if c.is_ordinal}
        self._sizes = [len(column.states) or 1 for column in columns]
        self._dofs = [max(size - 1, 1) for size in self._sizes]
        complete = {at for at, c in enumerate(columns) if c.is_discrete and not c.has_gaps}
        self._countable = set() if method in ("chi_square", "smooth") else complete
        # A G that exceeds its largest possible null mean by this has a p-value well below alpha.
        self._margin = 3 - 3 * log(self._alpha)
        self._rows = len(columns[0])
        self._families = DiscreteFamilies(columns, Dirichlet())
        self._joint_value = lru_cache(_MOST_KEPT)(self._families.joint_value)
        self._rarest = [_rarest(column) for column in columns]
        self._tied = {
            at: _in_bins(c)
            for at, c in enumerate(columns)
            if method == "auto" and not c.is_discrete and 2 * self._rarest[at] < c.observed().sum()
        }
        self._pairs_of = -1
        self._pairs: list[float] = []
        self._tests_left = current_limits().operations / (self._rows + _OPERATIONS_PER_TEST)

    def __call__(self, x: int, y: int, given: Parents) -> CIResult:
        strata = prod(map(self._sizes.__getitem__, given))
        dof = strata * self._dofs[x] * self._dofs[y]
        if len(given) > 2 and dof * _ROWS_PER_DOF > self._rows:
            return CIResult(False, is_tested=False)
        if len(given) > 1:  # The tests before these are bounded by the cube of the columns.
            self._count_test(len(given))
        if dof < self._rows and self._countable.issuperset((x, y, *given)):
            g = self._g(x, y, given)
            if g > max(2 * dof, _G_OF_TWO_ROWS * strata) + self._margin:
                return CIResult(False, bits_per_row(g, dof, self._rows))
            if not given and self._is_clearly_independent(x, y, g, dof):
                return CIResult(True, bits_per_row(g, dof, self._rows))
        names = self._names
        tester = self._tester_for(x, y, given)
        outcome = tester.test(names[x], names[y], [names[node] for node in given])
        if outcome.method == "smooth" and len(given) > 1:
            self._tests_left -= _COST_OF_SMOOTH
        if not outcome.dof:
            # Nothing varies within the strata, which is no evidence against an edge found without.
            return CIResult(not given)
        return CIResult(outcome.p_value > self._alpha, min(outcome.information, 64.0))

    def _tester_for(self, x: int, y: int, given: Parents) -> Tester:
        columns = self._columns
        is_sparse = (x in self._tied or y in self._tied) and not self._is_filled(x, y)
        # Given a number, two sets of bins would need the smooth test, at many times the cost.
        if is_sparse and all(columns[at].is_discrete for at in given):
            ends = [self._tied.get(node, columns[node]) for node in (x, y)]
            return self._tester_of({c.name: c for c in (*ends, *(columns[at] for at in given))})
        return self._tester if columns[x].is_discrete and columns[y].is_discrete else self._linear

    def _is_filled(self, x: int, y: int) -> bool:
        """Whether even the rarest values of two columns are expected to meet in several rows."""
        return self._rarest[x] * self._rarest[y] >= WELL_FILLED * self._rows

    def _g(self, x: int, y: int, given: Parents) -> float:
        """NaN for a large table, which then settles nothing."""
        if given:
            joint, base = self._joint_value, frozenset(given)
            return 2 * (joint(base | {x, y}) - joint(base | {x}) - joint(base | {y}) + joint(base))
        if self._pairs_of != x:  # Pairs come in order.
            is_later = np.arange(len(self._columns)) >= x
            self._pairs_of = x
            self._pairs = self._families.toggled_fits(x, (), is_later).value.tolist()
        return 2 * (self._pairs[y] - self._pairs[x])

    def _is_clearly_independent(self, x: int, y: int, g: float, dof: int) -> bool:
        """Whether the table is full enough for chi-square, and the p-value far above the level."""
        is_filled = self._is_filled(x, y)
        may_trend = x in self._ordinal or y in self._ordinal  # G is too blunt to rule one out.
        return bool(is_filled and not may_trend and chdtrc(dof, abs(g)) > 5 * self._alpha)

    def _count_test(self, size: int) -> None:
        self._tests_left -= 1
        if self._tests_left < 0:
            raise TooLargeError(
                f"Too many columns stay dependent: tests given {size} others used up the limit "
                f'on operations. Pass max_parents={size - 1}, use method="tabu", or raise '
                "bnet.limits(operations=...)."
            )


def _rarest(column: Column) -> float:
    """How many rows have the rarest state or, for numbers, are not at the median."""
    if column.is_discrete:
        return float(count([column]).min(initial=len(column)))
    values = column.values[column.observed()]
    return float(np.count_nonzero(values != np.median(values))) if len(values) else 0.0


def _in_bins(column: Column) -> Column:
    """Unlike a dataset's binned column it is not ordinal, which would call for the smooth test."""
    bins = Sample.of(column.values).bins()
    return Column(column.name, bins.codes(column.values), bins)


def on_fair_rows(tests: Callable[[Sequence[Column]], CITest], scorer: Scorer) -> CITest:
    """Tests that look again at each dependence which gaps could have made, on a fair sample."""
    first, gaps = tests(scorer.columns), scorer.gaps
    fair_rows = lru_cache(_MOST_SAMPLES)(gaps.fair_rows)

    def ci_test(x: int, y: int, given: Parents) -> CIResult:
        result, nodes = first(x, y, given), (x, y, *given)
        causes = {cause for node in nodes for cause in gaps.causes.get(node, ())} - set(given)
        if result.is_independent or causes <= {x} or causes <= {y}:
            return result  # Choosing rows by one end and the given columns joins nothing.
        rows = fair_rows(tuple(sorted(node for node in nodes if scorer.columns[node].has_gaps)))
        if result.strength * len(rows) < _LEAST_BITS:
            return result
        fair = tests([scorer.columns[node].take(rows) for node in nodes])
        second = fair(0, 1, tuple(range(2, len(nodes))))
        has_vanished = second.is_independent and second.strength < result.strength / 4
        return second if has_vanished else result

    return ci_test
