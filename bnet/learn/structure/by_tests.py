"""The PC algorithm on real data, with two remedies for edges that its tests keep wrongly.

Gaps that depend on other columns make dependences, so one that is found is tested again on a fair
sample. And a column that is a function of others makes tests impossible, so that edges stay by
default; in families too large for the rows, the description length decides on them.
"""

from collections.abc import Sequence
from math import inf

from bnet.data.column import Column
from bnet.learn.structure.ci_tests import CITests
from bnet.learn.structure.constraints import Constraints
from bnet.learn.structure.criteria import Criterion
from bnet.learn.structure.gaps import Gaps
from bnet.learn.structure.pc import CIResult, CITest, pc
from bnet.learn.structure.scorer import Graph, Parents, Scorer, toggled

_ROWS_PER_PARAMETER = 20
_LEAST_BITS = 3  # In fair rows that would show less, a dependence cannot be seen to vanish.


def graph_by_tests(
    columns: Sequence[Column], constraints: Constraints, test: str, alpha: float
) -> Graph:
    """The parents of each node."""
    scorer = Scorer(columns, Criterion("mdl", len(columns[0])))
    ci_test: CITest = CITests(columns, test, alpha)
    if scorer.gaps.causes:
        ci_test = _confirmed(ci_test, scorer.gaps, columns, test, alpha)
    return [
        _trimmed(scorer, child, parents, constraints.required[child])
        for child, parents in enumerate(pc(ci_test, constraints))
    ]


def _confirmed(
    first: CITest, gaps: Gaps, columns: Sequence[Column], test: str, alpha: float
) -> CITest:
    """A test that repeats the first on fair rows, where there are enough to overrule it."""

    def ci_test(x: int, y: int, given: Parents) -> CIResult:
        result, nodes = first(x, y, given), (x, y, *given)
        causes = {cause for node in nodes for cause in gaps.causes.get(node, ())} - set(given)
        if result.is_independent or causes <= {x} or causes <= {y}:
            return result  # Choosing rows by one end and the given columns joins nothing.
        rows = gaps.fair_rows(nodes)
        if result.strength * len(rows) < _LEAST_BITS:
            return result
        fair = CITests([columns[node].take(rows) for node in nodes], test, alpha)
        second = fair(0, 1, tuple(range(2, len(nodes))))
        has_vanished = second.is_independent and second.strength < result.strength / 4
        return second if has_vanished else result

    return ci_test


def _trimmed(scorer: Scorer, child: int, parents: Parents, required: Parents) -> Parents:
    """While a family has too many parameters, drop the parent whose loss shortens it most."""
    while len(parents) > 1 and (
        scorer.parameters(child, parents) * _ROWS_PER_PARAMETER > scorer.criterion.rows
    ):
        smaller = [toggled(parents, node) for node in parents if node not in required]
        best = max([parents, *smaller], key=lambda own: scorer.score(child, own))
        if smaller and scorer.score(child, best) == -inf:
            best = smaller[0]
        if best == parents:
            break
        parents = best
    return parents
