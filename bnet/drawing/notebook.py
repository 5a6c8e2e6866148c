"""How a network or a graph shows itself in a notebook."""

from bnet.decisions.network import DecisionNetwork
from bnet.drawing.draw import draw
from bnet.graph.dag import DAG
from bnet.graph.pdag import PDAG
from bnet.model.network import BayesianNetwork

_MOST_NODES, _MOST_EDGES = 80, 160


def mimebundle(thing: BayesianNetwork | DecisionNetwork | DAG | PDAG) -> dict[str, str]:
    """Its picture, or a short summary if it is large or Graphviz is not installed."""
    graph = thing if isinstance(thing, DAG | PDAG) else thing.dag
    edges = graph.edges if isinstance(graph, DAG) else graph.directed + graph.undirected
    if len(graph.nodes) > _MOST_NODES or len(edges) > _MOST_EDGES:
        hint = f"Too large to show whole. Draw a part: bnet.draw(..., around={graph.nodes[0]!r})"
        return {"text/plain": f"{thing!r}\n{hint}"}
    return draw(thing)._mimebundle(repr(thing))
