"""The diagram of `check_dag`'s report: the graph, and the independencies that the data denies."""

from typing import Any

from bnet.drawing import style
from bnet.drawing.diagram import Diagram
from bnet.errors import counted, listing
from bnet.graph.dag import DAG

_MOST_LINES = 8
_VIOLATED = {"color": style.ORANGE, "style": "dashed", "dir": "none", "constraint": "false"}


def checked_graph(thing: Any) -> DAG | None:
    """The graph that a report of `check_dag`, or some of its rows, is about. None for all else."""
    attributes = getattr(thing, "attrs", None)
    if not isinstance(attributes, dict) or "graph" not in attributes:
        return None
    if not {"x", "y", "given", "violated", "edge_gain"}.issubset(thing.columns):
        return None
    graph = attributes["graph"]
    return DAG(map(tuple, graph["edges"]), graph["nodes"], roles=dict(graph["roles"]))


def mark_violations(diagram: Diagram, report: Any) -> None:
    """Join the ends of the worst violations, by lines as thick as an edge there would gain."""
    violated = report[report["violated"]].sort_values("edge_gain", ascending=False, kind="stable")
    rows = [row for row in violated.itertuples() if {row.x, row.y} <= diagram.boxes.keys()]
    rows = rows[:_MOST_LINES]
    for row in rows:
        share = row.edge_gain / rows[0].edge_gain if row.edge_gain < rows[0].edge_gain else 1.0
        diagram.edges.append(((row.x, row.y), _VIOLATED | {"penwidth": f"{1 + 2.5 * share:.1f}"}))
    if violated.empty:
        tests = counted(len(report), "test")
        diagram.caption.insert(0, f"No violation in {tests}. That does not prove the graph.")
        return
    summary = f"{counted(len(violated), 'violation')} in {counted(len(report), 'test')}."
    shown = f" {len(rows)} are drawn." if len(rows) < len(violated) else ""
    diagram.caption.insert(0, summary + shown)
    if rows:
        worst = rows[0]
        given = f" given {listing(worst.given)}" if len(worst.given) else ""
        diagram.caption.insert(1, f"Worst: {worst.x!r} and {worst.y!r} are dependent{given}.")
        meaning = "dependent in the data; thicker where an edge would gain more"
        diagram.key.append((style.line(style.ORANGE, 2, is_dashed=True), meaning))
