"""Search by score, in such a way that neither true constraints nor gaps can trap it.

The way to a good graph leads through graphs with wrong edges, and constraints block it. So the
search first runs free of them. If a DAG equivalent to its result obeys them, the search goes on
from that, and ends at least as well as without them. If none does, it goes on from one that is made
to obey them, and also starts afresh.

Families that are judged on different rows differ by chance, and a search among them goes round a
column with many gaps by joining its neighbours. So the gaps are filled by a stochastic form of
Friedman's structural EM, the filled columns are searched, and the real rows confirm each edge.
"""

from collections.abc import Callable, Sequence
from functools import partial

from bnet.data.column import Column
from bnet.learn.structure.climbing import Climb
from bnet.learn.structure.constraints import Constraints, as_dag
from bnet.learn.structure.criteria import Criterion
from bnet.learn.structure.imputation import Imputation
from bnet.learn.structure.orders import search_orders
from bnet.learn.structure.pruning import confirmed
from bnet.learn.structure.scorer import Graph, Scorer

_SWEEPS = 3  # For each graph
_MOST_ROUNDS = 8  # Of EM, if a column were all gaps. Fewer gaps need fewer.


def best_graph(scorer: Scorer, constraints: Constraints, method: str, start: Graph | None) -> Graph:
    """The best graph found by "auto", "tabu" or "hill_climb"."""
    for child, parents in enumerate(constraints.required):
        if parents:
            scorer.check(child, parents)
    if any(column.has_gaps for column in scorer.columns):
        filled = _filled(scorer.columns, constraints.relaxed(keeps_limit=False))
        graph = best_graph(Scorer(filled, scorer.criterion), constraints, method, start)
        return confirmed(scorer, constraints, graph)

    search = _search(scorer, method)
    if start is not None:
        return search(constraints, _mended(scorer, constraints, start))
    # The likelihood alone would take all the parents that it may have.
    free = constraints.relaxed(keeps_limit=scorer.criterion.method == "log_likelihood")
    graph = search(free, None)
    if free is constraints:
        return graph
    start = _mended(scorer, constraints, graph)
    if as_dag(start).is_equivalent(as_dag(graph)):
        return search(constraints, start)
    graphs = search(constraints, start), search(constraints, constraints.required)
    return max(graphs, key=scorer.total)


def quick_graph(scorer: Scorer, constraints: Constraints) -> Graph:
    """A rough graph, from which to choose a scale or to draw gaps."""
    return _search(scorer, "quick")(constraints, None)


def _search(scorer: Scorer, method: str) -> Callable[[Constraints, Graph | None], Graph]:
    """A plain search, which takes constraints and perhaps a first graph that keeps to them."""
    is_linear = not any(column.is_discrete or column.has_gaps for column in scorer.columns)
    if is_linear and method in ("auto", "quick"):
        return partial(search_orders, scorer)
    return Climb(scorer, method)


def _filled(columns: Sequence[Column], free: Constraints) -> list[Column]:
    """The columns without gaps. Each round of EM learns a graph, and draws the gaps from it."""
    criterion = Criterion("mdl", len(columns[0]))
    # The first graph and its tables come from complete rows, as random fillings hide dependences.
    graph = quick_graph(Scorer(columns, criterion, is_weighted=False), free)
    imputation = Imputation(columns)
    for _ in range(_SWEEPS):
        imputation.sweep(graph, columns)
    criterion.parameter_price /= 4  # An edge that the draws lacked shows only faintly.
    most_gaps = max(1 - column.observed().mean() for column in columns)
    for _ in range(round(_MOST_ROUNDS * most_gaps)):
        graph = quick_graph(Scorer(imputation.columns, criterion), free)
        for _ in range(_SWEEPS):
            imputation.sweep(graph, imputation.columns)
    return imputation.columns


def _mended(scorer: Scorer, constraints: Constraints, graph: Graph) -> Graph:
    """A similar graph that obeys the constraints, and whose families the rows can support."""
    return [
        parents if scorer.has_rows_for(child, parents) else constraints.required[child]
        for child, parents in enumerate(constraints.imposed_on(graph))
    ]
