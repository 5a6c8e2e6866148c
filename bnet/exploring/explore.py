"""`bnet.explore`: the widget that suits a network or a graph."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from bnet.decisions.network import DecisionNetwork
from bnet.errors import BnetError, ModelError
from bnet.graph.dag import DAG
from bnet.model.inference.evidence import Findings
from bnet.model.network import BayesianNetwork

if TYPE_CHECKING:
    from bnet.exploring.widget import Explorer


def explore(
    thing: Any, evidence: Findings | None = None, *, layout: str | None = None
) -> "Explorer":
    """A picture to click on, for Jupyter, VS Code, Colab and marimo.

    Parameters
    ----------
    thing
        A network or a fitted classifier, whose beliefs follow the findings that you click. Or a
        DAG, whose paths between two nodes follow the nodes that you give.
    evidence
        The findings to start from.
    layout
        As in `bnet.draw`.
    """
    if find_spec("anywidget") is None:
        raise BnetError(
            "bnet.explore needs anywidget. Install it with 'pip install anywidget', or install "
            "bnet with its 'notebook' extra."
        )
    from bnet.exploring.beliefs import BeliefExplorer
    from bnet.exploring.paths import PathExplorer

    net = getattr(thing, "network_", thing)
    if isinstance(net, BayesianNetwork):
        return BeliefExplorer(net, evidence, layout)
    if isinstance(thing, DecisionNetwork):
        raise ModelError(
            "A decision network has beliefs only under a policy: explore model.solve().network."
        )
    if hasattr(type(thing), "unroll"):
        raise ModelError("Findings are in particular slices: explore model.unroll(slices).")
    if not isinstance(thing, DAG):
        raise ModelError(
            "bnet.explore takes a network, a fitted classifier or a DAG, not a "
            f"{type(thing).__name__}."
        )
    if evidence is not None:
        raise ModelError("A DAG takes no evidence. Set the widget's `given` instead.")
    return PathExplorer(thing, layout)
