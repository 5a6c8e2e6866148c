"""`bnet.draw`: one call for every kind of picture."""

import sys
from typing import Any

from bnet.decisions.network import DecisionNetwork
from bnet.drawing import (
    adjustment,
    cards,
    charts,
    decisions,
    paths,
    strengths,
    structure,
    violations,
    working,
)
from bnet.drawing.diagram import Diagram, check_size
from bnet.drawing.picture import Picture
from bnet.errors import ModelError, checked_count
from bnet.graph.adjustment import AdjustmentCheck
from bnet.graph.dag import DAG, PDAG
from bnet.graph.explanation import Explanation
from bnet.graph.path_edges import open_by_edge
from bnet.graph.structure import Names
from bnet.labels import Name
from bnet.learn.structure.strength import EdgeStrength
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.network import BayesianNetwork

_MOST_FEATURES = 30
_MOST_CONTEXT = 40  # nodes; in a larger graph, an explanation shows only its paths


def draw(
    thing: Any,
    evidence: Findings | None = None,
    *,
    beliefs: bool = False,
    prior: bool = False,
    tables: bool = False,
    highlight: Names = (),
    blanket: Name | None = None,
    around: Names | None = None,
    steps: int = 1,
    most_states: int = 8,
    most_bars: int = 12,
    layout: str | None = None,
) -> Picture:
    """A picture, which shows itself in a notebook and saves as SVG, PNG, PDF or DOT.

    Parameters
    ----------
    thing
        A network, a decision network, a DAG, a CPDAG, a fitted classifier, or the result of
        `DAG.explain`, `DAG.explain_adjustment`, `check_dag`, `edge_strength`, `influence`,
        `value_of_information` or `sensitivity`.
        Or a temporal network, or a frame of its beliefs over time.
    evidence
        Findings. With them, each node of a network shows its posterior. A decision network is
        solved, and shows expected utilities too.
    beliefs
        Show the beliefs even without evidence.
    prior
        Show each prior beside its posterior.
    tables
        Show each node's table.
    highlight
        Nodes that should stand out.
    blanket
        A node whose Markov blanket should stand out.
    around, steps
        Draw only the nodes within `steps` edges of these. Beliefs are those of the whole network.
    most_states
        A longer list of states is folded: the least probable share one row.
    most_bars
        The number of bars in the chart of a diagnosis.
    layout
        "down", "right", "star", or "saved" for the positions that came with a file. By default,
        the one of the first three that suits the graph.

    Examples
    --------
    >>> import bnet
    >>> draw(bnet.example("asia"), {"xray": "yes"}, around="either")
    <Picture of 5 nodes and 4 edges>
    """
    most_states = checked_count(most_states, "most_states", 1)
    most_bars = min(checked_count(most_bars, "most_bars", 1), sys.maxsize)
    steps = checked_count(steps, "steps", 0)
    if hasattr(type(thing), "unroll") or hasattr(type(thing), "columns"):
        from bnet.drawing import temporal

        if evidence or beliefs or prior or tables or layout or (blanket, around) != (None, None):
            raise ModelError("Over time, only highlight= applies. Draw model.unroll(slices).")
        if hasattr(type(thing), "unroll"):
            return temporal.slices(thing, highlight)
        return temporal.belief(thing, most_states)
    is_classifier = hasattr(thing, "network_") and hasattr(thing, "target_")
    net = thing.network_ if is_classifier else thing
    beliefs = beliefs or prior or evidence is not None
    if (beliefs or tables) and not isinstance(net, BayesianNetwork | DecisionNetwork):
        raise ModelError(
            f"Beliefs and tables need a network or a fitted classifier, not a {_kind(thing)}."
        )
    if isinstance(thing, charts.Chartable):
        return charts.chart(thing, most_bars)
    if (taught := working.diagram_of(thing)) is not None:
        check_size(len(taught.boxes), len(taught.edges))
        return taught.picture(layout)

    findings = as_findings(net, evidence)
    checked = violations.checked_graph(thing)
    graph = _graph_of(net if checked is None else checked)
    why = thing if isinstance(thing, Explanation) else None
    marked = structure.known(graph, highlight)
    members: frozenset[Name] = frozenset()
    if blanket is not None:
        members = (graph.to_dag() if isinstance(graph, PDAG) else graph).markov_blanket(blanket)
    spelled_out = {*marked, *members}
    if why is not None:
        is_open = open_by_edge(why.dag, why.x, why.y, why.given)
        spelled_out.update(paths.involved(why), *is_open)
    diagram = structure.skeleton(graph, spelled_out)
    structure.show_titles(diagram, getattr(net, "titles", {}))
    if isinstance(thing, EdgeStrength):
        strengths.show_strengths(diagram, thing)

    if around is not None:
        near = structure.neighbourhood(diagram, structure.known(graph, around), steps)
        structure.crop(diagram, near | members)
    elif why is not None and len(diagram.boxes) > _MOST_CONTEXT:
        structure.crop(diagram, paths.involved(why) | members | set(marked), counts_cuts=False)
    elif is_classifier:
        _crop_star(diagram, [thing.target_, *marked, *findings])
    check_size(len(diagram.boxes), len(diagram.edges))

    if isinstance(net, DecisionNetwork):
        decisions.mark_kinds(diagram, net)
        if beliefs:
            decisions.add_solution(diagram, net, findings, prior, most_states)
    elif beliefs:
        cards.add_beliefs(diagram, net, findings, prior, most_states)
    if tables:
        cards.add_tables(diagram, net, most_states)
    if why is not None:
        paths.mark_paths(diagram, why, is_open)
    if isinstance(thing, AdjustmentCheck) and thing.dag is not None:
        adjustment.mark_adjustment(diagram, thing.dag, thing)
    if checked is not None:
        violations.mark_violations(diagram, thing)
    if blanket is not None:
        structure.mark_blanket(diagram, blanket, members, marked)
    else:
        structure.highlight(diagram, marked)
    if is_classifier:
        structure.highlight(diagram, [thing.target_])
        layout = layout or ("star" if len(diagram.boxes) > 4 else "down")
    if layout == "saved":
        structure.place(
            diagram, getattr(net if isinstance(net, BayesianNetwork) else graph, "positions", {})
        )
    return diagram.picture(layout)


def _graph_of(thing: Any) -> DAG | PDAG:
    if isinstance(thing, DAG | PDAG):
        return thing
    if isinstance(thing, BayesianNetwork | DecisionNetwork | Explanation):
        return thing.dag
    if isinstance(thing, AdjustmentCheck) and thing.dag is not None:
        return thing.dag
    if isinstance(thing, EdgeStrength):
        return thing.dag()
    if hasattr(thing, "fit"):
        raise ModelError(f"This {_kind(thing)} has no network to draw. Is it fitted?")
    raise ModelError(
        f"bnet.draw takes a network, a DAG, a fitted classifier, or the result of dag.explain, "
        f"check_dag, edge_strength, influence, value_of_information or sensitivity, "
        f"not a {_kind(thing)}."
    )


def _crop_star(diagram: Diagram, first: list[Name]) -> None:
    """Keep the class and as many features as fit round it."""
    ordered = list(dict.fromkeys([*first, *diagram.boxes]))
    structure.crop(diagram, set(ordered[: 1 + _MOST_FEATURES]))


def _kind(thing: object) -> str:
    return type(thing).__name__
