"""Search by score under constraints, in such a way that true ones cannot trap it.

The way to a good graph leads through graphs with wrong edges, and constraints block it. So the
search first runs free of them. Of the DAGs equivalent to its result, one that suits the constraints
is made to obey them, and the search goes on from there. If one already obeys them, the result is
at least as good as without them.
"""

from collections.abc import Callable, Sequence
from functools import partial

from bnet.learn.structure.climbing import Climb
from bnet.learn.structure.constraints import Constraints
from bnet.learn.structure.orders import search_orders
from bnet.learn.structure.pruning import pruned
from bnet.learn.structure.scorer import Parents, Scorer

Search = Callable[[Constraints, Sequence[Parents] | None], list[Parents]]


def best_graph(
    scorer: Scorer, constraints: Constraints, method: str, start: Sequence[Parents] | None
) -> list[Parents]:
    """The parents of each node in the best graph found."""
    for child, parents in enumerate(constraints.required):
        if parents:
            scorer.check(child, parents)
    search: Search
    if method == "auto" and all(not c.is_discrete and not c.has_gaps for c in scorer.columns):
        search = partial(search_orders, scorer)
    else:
        search = Climb(scorer, is_tabu=method != "hill_climb")
    free = constraints.relaxed()
    if start is None and free is not constraints:
        start = search(free, None)
    if start is not None:
        start = [
            parents if scorer.has_rows_for(child, parents) else constraints.required[child]
            for child, parents in enumerate(constraints.imposed_on(start))
        ]
    graph = search(constraints, start)
    has_gaps = any(column.has_gaps for column in scorer.columns)
    return pruned(scorer, constraints, graph) if has_gaps else graph
