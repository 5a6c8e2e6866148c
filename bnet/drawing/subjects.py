"""What can be drawn as a graph, each with what it adds to the plain diagram."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

from bnet.decisions.network import DecisionNetwork
from bnet.drawing import decisions, paths, strengths, structure, violations, working
from bnet.drawing.diagram import Diagram
from bnet.errors import ModelError
from bnet.graph.adjustment import AdjustmentCheck
from bnet.graph.dag import DAG
from bnet.graph.explanation import Explanation
from bnet.graph.path_edges import open_by_edge
from bnet.graph.pdag import PDAG
from bnet.labels import Name
from bnet.learn.structure.strength import EdgeStrength
from bnet.model.network import BayesianNetwork

_MOST_FEATURES = 30
_MOST_CONTEXT = 40  # nodes; in a larger graph, an explanation shows only its paths


def _nothing(*_: object) -> None:
    pass


class Subject(NamedTuple):
    """A graph, the network behind it if there is one, and the steps that finish its diagram."""

    graph: DAG | PDAG
    net: Any = None
    spelled_out: Collection[Name] = ()  # hidden causes that need a box
    prepare: Callable[[Diagram], None] = _nothing  # the whole diagram
    crop: Callable[[Diagram, list[Name]], None] = _nothing  # by default, keeping some nodes
    mark: Callable[[Diagram], None] = _nothing  # what is left of it
    is_star: bool = False


def is_series(thing: Any) -> bool:
    """Whether it is a frame other than the report of `check_dag`, and so of beliefs over time."""
    return hasattr(type(thing), "columns") and violations.checked_graph(thing) is None


def subject_of(thing: Any) -> Subject:
    """How to draw a thing."""
    if isinstance(thing, DAG | PDAG):
        return Subject(thing)
    if isinstance(thing, BayesianNetwork):
        return Subject(thing.dag, thing)
    if isinstance(thing, DecisionNetwork):
        return Subject(thing.dag, thing, prepare=partial(decisions.mark_kinds, model=thing))
    if isinstance(thing, Explanation):
        return _explanation(thing)
    if isinstance(thing, AdjustmentCheck) and (dag := thing.dag) is not None:
        mark = partial(paths.mark_adjustment, dag=dag, check=thing)
        return Subject(dag, spelled_out=dag.bidirected, mark=mark)
    if isinstance(thing, EdgeStrength):
        return Subject(thing.dag(), prepare=partial(strengths.show_strengths, strength=thing))
    if (checked := violations.checked_graph(thing)) is not None:
        return Subject(checked, mark=partial(violations.mark_violations, report=thing))
    if isinstance(marks := getattr(thing, "graph", None), dict) and "moral_of" in marks:
        dag = marks["moral_of"]
        return Subject(dag, prepare=partial(working.moralize, dag=dag, moral=thing))
    if hasattr(thing, "network_") and hasattr(thing, "target_"):
        return _classifier(thing.network_, thing.target_)
    if hasattr(thing, "fit"):
        raise ModelError(f"This {type(thing).__name__} has no network to draw. Is it fitted?")
    raise ModelError(
        f"bnet.draw takes a network, a DAG, a fitted classifier, or the result of dag.explain, "
        f"plan, check_dag, edge_strength, influence, value_of_information or sensitivity, "
        f"not a {type(thing).__name__}."
    )


def _explanation(why: Explanation) -> Subject:
    def crop(diagram: Diagram, kept: list[Name]) -> None:
        if len(diagram.boxes) > _MOST_CONTEXT:
            structure.crop(diagram, involved.union(kept), counts_cuts=False)

    involved, is_open = paths.involved(why), open_by_edge(why.dag, why.x, why.y, why.given)
    mark = partial(paths.mark_paths, why=why, is_open=is_open)
    return Subject(why.dag, spelled_out=involved.union(*is_open), crop=crop, mark=mark)


def _classifier(net: BayesianNetwork, target: Name) -> Subject:
    def crop(diagram: Diagram, first: list[Name]) -> None:
        ordered = list(dict.fromkeys([target, *first, *telling, *diagram.boxes]))
        structure.crop(diagram, set(ordered[: 1 + _MOST_FEATURES]))

    blanket = net.dag.markov_blanket(target)
    telling = [name for name in net.variables if name in blanket]
    # A star's rays are straight, so in any other graph they would pass behind nodes.
    is_star = all(tail == target for tail, _ in net.dag.edges)
    mark = partial(structure.highlight, nodes=[target])
    return Subject(net.dag, net, crop=crop, mark=mark, is_star=is_star)
