"""The diagrams that teach variable elimination: a moral graph, and the flow of a plan."""

import re
from typing import Any

from bnet.drawing import style
from bnet.drawing.diagram import FOCUS, HIGHLIGHTED, PLAIN, Box, Diagram, swatch
from bnet.drawing.structure import headings
from bnet.errors import counted
from bnet.graph.dag import DAG
from bnet.model.inference.query_plan import QueryPlan

_LINE = {"dir": "none"}
_MARRIAGE = _LINE | {"color": style.ORANGE, "penwidth": "1.8", "constraint": "false"}


def moralize(diagram: Diagram, dag: DAG, moral: Any) -> None:
    """Make a DAG's diagram that of its moral graph, with the edges that join parents set apart."""
    arcs = {frozenset(edge): edge for edge in dag.edges}
    diagram.boxes, diagram.edges = {node: Box(node) for node in moral.nodes}, []
    for edge in moral.edges:
        arc = arcs.get(frozenset(edge))
        diagram.edges.append((arc, dict(_LINE)) if arc else (edge, dict(_MARRIAGE)))
    if any(look == _MARRIAGE for _, look in diagram.edges):
        diagram.key.append((style.line(style.ORANGE, 2), "joins two parents of a node"))


def plan_diagram(plan: QueryPlan) -> Diagram:
    """Each table points to the step that multiplies it."""
    diagram = Diagram({}, [])
    given = plan.titles or {}
    titles = {str(name): [title] for name, title in headings(given, given).items()}
    waiting: dict[str, list[int]] = {}  # the boxes of results not yet used
    for number, step in enumerate(plan.steps, 1):
        summed = ", ".join(map(str, step.eliminated))
        action = f"sum out {summed}" if summed else "multiply"
        notes = [f"{number}. {action}", counted(step.size, "number")]
        look = FOCUS if number == len(plan.steps) else HIGHLIGHTED
        head = len(diagram.boxes)
        diagram.boxes[head] = Box(step.result, look, notes)
        for table in step.tables:
            tail = waiting[table].pop() if waiting.get(table) else len(diagram.boxes)
            owner = re.split(r"=| \| |\)$", table.partition("(")[2])[0]  # x, in P(x=a | y)
            diagram.boxes.setdefault(tail, Box(table, notes=titles.get(owner, [])))
            diagram.edges.append(((tail, head), {}))
        waiting.setdefault(step.result, []).append(head)
    if plan.width is not None:
        diagram.caption.append(f"An order of width {plan.width}")
    diagram.key += [
        (swatch(PLAIN), "the network's table"),
        (swatch(HIGHLIGHTED), "a step's result"),
    ]
    return diagram
