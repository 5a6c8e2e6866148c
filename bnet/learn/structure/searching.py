"""Search by score under constraints, in such a way that true ones cannot trap it.

The way to a good graph leads through graphs with wrong edges, and constraints block it. So the
search first runs free of them. If a DAG equivalent to its result obeys them, the search goes on
from that, and ends at least as well as without them. If none does, it goes on from one that is made
to obey them, and also starts afresh.
"""

from collections.abc import Callable, Sequence
from functools import partial

from bnet.learn.structure.climbing import Climb
from bnet.learn.structure.constraints import Constraints, as_dag
from bnet.learn.structure.orders import search_orders
from bnet.learn.structure.pruning import pruned
from bnet.learn.structure.scorer import Parents, Scorer


def best_graph(
    scorer: Scorer, constraints: Constraints, method: str, start: Sequence[Parents] | None
) -> list[Parents]:
    """The parents of each node in the best graph found."""
    for child, parents in enumerate(constraints.required):
        if parents:
            scorer.check(child, parents)
    has_gaps = any(column.has_gaps for column in scorer.columns)
    search: Callable[[Constraints, Sequence[Parents] | None], list[Parents]]
    if method == "auto" and not has_gaps and not any(c.is_discrete for c in scorer.columns):
        search = partial(search_orders, scorer)
    else:
        search = Climb(scorer, is_tabu=method != "hill_climb")

    def found(rules: Constraints, first: Sequence[Parents] | None = None) -> list[Parents]:
        graph = search(rules, first)
        return pruned(scorer, rules, graph) if has_gaps else graph

    if start is not None:
        return found(constraints, _mended(scorer, constraints, start))
    # The likelihood alone would take all the parents that it may have.
    free = constraints.relaxed(keeps_limit=scorer.criterion.method == "log_likelihood")
    graph = found(free)
    if free is constraints:
        return graph
    start = _mended(scorer, constraints, graph)
    if as_dag(start).is_equivalent(as_dag(graph)):
        return found(constraints, start)
    return max(
        found(constraints, start), found(constraints, constraints.required), key=scorer.total
    )


def _mended(scorer: Scorer, constraints: Constraints, graph: Sequence[Parents]) -> list[Parents]:
    """A like graph that obeys the constraints, and has no family that the rows cannot support."""
    return [
        parents if scorer.has_rows_for(child, parents) else constraints.required[child]
        for child, parents in enumerate(constraints.imposed_on(graph))
    ]
