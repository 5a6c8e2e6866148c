"""`bnet.draw`: one call for every kind of picture."""

import sys
from collections.abc import Mapping
from typing import Any

from bnet.decisions.network import DecisionNetwork
from bnet.drawing import cards, charts, decisions, figure, structure, working
from bnet.drawing.diagram import Diagram, check_size
from bnet.drawing.figure import Style
from bnet.drawing.picture import Picture
from bnet.drawing.scenarios import read as read_scenarios
from bnet.drawing.subjects import is_series, subject_of
from bnet.drawing.tables import add_tables
from bnet.errors import ModelError, checked_count
from bnet.graph.pdag import PDAG
from bnet.graph.structure import Names
from bnet.labels import Name, as_names
from bnet.model.inference.evidence import Findings
from bnet.model.inference.query_plan import QueryPlan


def draw(
    thing: Any,
    evidence: Findings | None = None,
    *,
    interventions: Findings | None = None,
    scenarios: Mapping[str, Mapping[str, Findings]] | None = None,
    beliefs: bool | Names = False,
    prior: bool = False,
    tables: bool | Names = False,
    highlight: Names = (),
    blanket: Name | None = None,
    around: Names | None = None,
    steps: int = 1,
    most_states: int = 8,
    most_bars: int = 12,
    layout: str | None = None,
    style: Style | None = None,
) -> Picture:
    """A picture, which shows itself in a notebook and saves as SVG, PNG, PDF or DOT.

    Parameters
    ----------
    thing
        A network, a decision network, a DAG, a CPDAG, a fitted classifier, or the result of
        `DAG.explain`, `DAG.explain_adjustment`, `check_dag`, `edge_strength`, `influence`,
        `value_of_information`, `sensitivity`, `BayesianNetwork.plan` or `DAG.moral_graph`.
        Or a temporal network, or a frame of its beliefs over time.
    evidence
        Findings. With them, each node of a network shows its posterior. A decision network is
        solved, and shows expected utilities too.
    interventions
        What is set, as by `BayesianNetwork.do`.
    scenarios
        Up to four names, each with its own "evidence", "interventions" or both. Their beliefs
        stand side by side.
    beliefs
        True to show the beliefs even without evidence, or the only nodes to show them.
    prior
        Show each prior beside its posterior.
    tables
        True to show each node's table, or the only nodes to show theirs.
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
    style
        A `Style`: title, legend, width, colours, groups, tiers, and edges' widths and labels.

    Examples
    --------
    >>> import bnet
    >>> draw(bnet.example("asia"), {"xray": "yes"}, around="either")
    <Picture of 5 nodes and 4 edges>
    """
    most_states = checked_count(most_states, "most_states", 1)
    most_bars = min(checked_count(most_bars, "most_bars", 1), sys.maxsize)
    steps = checked_count(steps, "steps", 0)
    style = Style() if style is None else style
    if not isinstance(style, Style):
        raise ModelError(f"style is a bnet.Style, such as Style(width=16), not {style!r}.")
    is_asked = prior or any(each is not None for each in (evidence, interventions, scenarios))
    beliefs = is_asked if beliefs is False or beliefs is None else beliefs
    is_local = (blanket, around) != (None, None)
    if hasattr(type(thing), "unroll"):
        from bnet.drawing import slices

        if beliefs or tables or layout or is_local:
            raise ModelError(
                "Over time, only highlight= and style= apply. Draw model.unroll(slices)."
            )
        return slices.picture(thing, highlight, style)
    is_chart = is_series(thing) or isinstance(thing, charts.Chartable)
    subject = None if is_chart or isinstance(thing, QueryPlan) else subject_of(thing)
    if (subject is None or subject.net is None) and (beliefs is not False or tables):
        kind = type(thing).__name__
        raise ModelError(f"Beliefs and tables need a network or a fitted classifier, not a {kind}.")
    if isinstance(thing, QueryPlan):
        if as_names(highlight) or is_local:
            raise ModelError("A plan's boxes are tables, so only layout= and style= apply.")
        diagram = working.plan_diagram(thing)
        check_size(len(diagram.boxes), len(diagram.edges))
        return _styled(diagram, layout, style)
    if subject is None:
        if as_names(highlight) or is_local or layout:
            raise ModelError(
                "highlight=, blanket=, around= and layout= are for graphs, not charts."
            )
        if is_series(thing):
            from bnet.drawing import series

            return series.chart(thing, most_states, style)
        return charts.chart(thing, most_bars, style)

    graph, net = subject.graph, subject.net
    cases = read_scenarios(net, evidence, interventions, scenarios)
    marked = structure.known(graph, highlight)
    members: frozenset[Name] = frozenset()
    if blanket is not None:
        members = (graph.to_dag() if isinstance(graph, PDAG) else graph).markov_blanket(blanket)
    diagram = structure.skeleton(graph, {*marked, *members, *subject.spelled_out})
    structure.show_titles(diagram, getattr(net, "titles", {}))
    subject.prepare(diagram)
    diagram.width = style.width
    if around is None:
        subject.crop(diagram, [*marked, *members, *(name for each in cases for name in each.fixed)])
    else:
        near = structure.neighbourhood(diagram, structure.known(graph, around), steps)
        structure.crop(diagram, near | members)
    check_size(len(diagram.boxes), len(diagram.edges))

    if beliefs is not False:
        names = structure.chosen(diagram, graph, beliefs)
        if isinstance(net, DecisionNetwork):
            decisions.add_solution(diagram, net, names, cases, prior, most_states)
        else:
            cards.add_beliefs(diagram, net, names, cases, net if prior else None, most_states)
    add_tables(diagram, net, structure.chosen(diagram, graph, tables), most_states)
    subject.mark(diagram)
    if blanket is None:
        structure.highlight(diagram, marked)
    else:
        structure.mark_blanket(diagram, blanket, members, marked)

    if layout == "saved":
        structure.place(diagram, getattr(net, "positions", None) or getattr(graph, "positions", {}))
    elif layout is None and subject.is_star and not (style.groups or style.tiers):
        layout = "star" if len(diagram.boxes) > 4 else "down"
    return _styled(diagram, layout, style)


def _styled(diagram: Diagram, layout: str | None, style: Style) -> Picture:
    figure.apply(style, diagram)
    return diagram.picture(layout)
