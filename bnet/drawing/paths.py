"""Paths on a diagram: those of a d-separation question, and those of an adjustment."""

from collections.abc import Mapping

from bnet.drawing import style
from bnet.drawing.diagram import BLOCKING, HIGHLIGHTED, OBSERVED, Diagram, swatch
from bnet.errors import counted
from bnet.graph.adjustment import AdjustmentCheck, Study
from bnet.graph.dag import DAG
from bnet.graph.explanation import Explanation, Junction
from bnet.graph.path_edges import open_by_edge
from bnet.graph.structure import Edge, Structure
from bnet.labels import Name

_OPEN = {"color": style.BLUE, "penwidth": "2.6"}
_BLOCKED = {"color": style.ORANGE, "penwidth": "1.8", "style": "dashed"}
_BIASING = {"color": style.ORANGE, "penwidth": "2.6"}
_CAUSAL_AND_BIASING = {"color": f"{style.BLUE}:{style.ORANGE}", "penwidth": "2"}
_ADJUSTED_FOR = {"color": style.SLATE, "penwidth": "1.2", "style": "dashed"}
_ASIDE = {"penwidth": "0.6", "arrowsize": "0.55"}


def involved(why: Explanation) -> set[Name]:
    """The nodes of the question and of its listed paths."""
    return {*why.x, *why.y, *why.given, *(node for path in why.paths for node in path.nodes)}


def mark_paths(diagram: Diagram, why: Explanation, is_open: Mapping[Edge, bool]) -> None:
    """Colour the edges of all paths, and label the junctions that decide the listed ones."""
    looks = {
        edge: _OPEN if is_open[edge] else _BLOCKED for edge, _ in diagram.edges if edge in is_open
    }
    for edge, attributes in diagram.edges:
        attributes.update(looks.get(edge, _ASIDE))
    on_open_path = {node for edge in is_open if is_open[edge] for node in edge}

    # In a cropped diagram, only the nodes that remain are marked.
    boxes = diagram.boxes
    deciding = dict.fromkeys(
        junction
        for path in why.paths
        for junction in path.junctions
        if (path.is_open or junction.blocks) and junction.node in boxes
    )
    for nodes, look in ((*why.x, *why.y), HIGHLIGHTED), (why.given, OBSERVED):
        for node in boxes.keys() & nodes:
            boxes[node].look = look
    for junction in deciding:
        box = boxes[junction.node]
        box.notes.append(_label(junction))
        if junction.blocks and junction.node not in on_open_path:
            kept = OBSERVED if junction.is_given else BLOCKING
            box.look = kept._replace(border=style.ORANGE, thickness=2)

    diagram.caption.insert(0, why.verdict)
    if why.has_more:
        listed = counted(len(why.paths), "path")
        diagram.caption.insert(1, f"The colours count every path, and the labels only {listed}.")
    if _OPEN in looks.values():
        diagram.key.append((style.line(style.BLUE, 3), "open path"))
    if _BLOCKED in looks.values():
        diagram.key.append((style.line(style.ORANGE, 2, is_dashed=True), "blocked path"))
    if why.given:
        diagram.key.append((swatch(OBSERVED), "given"))


def _label(junction: Junction) -> str:
    if junction.opened_by is not None:
        return f"collider, opened by {junction.opened_by}"
    return f"{junction.kind}, {'blocks' if junction.blocks else 'open'}"


def mark_adjustment(diagram: Diagram, dag: DAG, check: AdjustmentCheck) -> None:
    """Colour the edges from all paths, and say which adjusted nodes must not be."""
    graph = Structure(dag.edges, dag.nodes)
    study = Study.of(graph, dag.roles, check.exposure, check.outcome, check.given, check.effect)
    back_doors = DAG(study.back_doors.edges, dag.nodes)
    is_open = open_by_edge(back_doors, study.sources, study.y, study.given)
    used = []
    for edge, attributes in diagram.edges:
        if edge in study.causal_edges:
            used.append(_CAUSAL_AND_BIASING if is_open.get(edge) else _OPEN)
        else:
            used.append(
                _BIASING if is_open.get(edge) else _ADJUSTED_FOR if edge in is_open else _ASIDE
            )
        attributes.update(used[-1])

    notes = dict.fromkeys(study.sources, "selected") | dict.fromkeys(study.x, "exposure")
    notes |= dict.fromkeys(study.y, "outcome")
    faults = dict.fromkeys(check.unobserved, "unobserved")
    faults |= dict.fromkeys(check.descendants, "on or below a causal path")
    for node, box in diagram.boxes.items():
        if node in study.given:
            box.look = (
                OBSERVED._replace(border=style.ORANGE, thickness=2) if node in faults else OBSERVED
            )
        elif node in study.x or node in study.y:
            box.look = HIGHLIGHTED
        added = (each[node] for each in (notes, faults) if node in each)
        box.notes[:] = dict.fromkeys([*box.notes, *added])

    diagram.caption.insert(0, check.verdict)
    if _OPEN in used or _CAUSAL_AND_BIASING in used:
        diagram.key.append((style.line(style.BLUE, 3), "causal path"))
    if _BIASING in used or _CAUSAL_AND_BIASING in used:
        diagram.key.append((style.line(style.ORANGE, 3), "open biasing path"))
    if _ADJUSTED_FOR in used:
        diagram.key.append((style.line(style.SLATE, 2, is_dashed=True), "blocked path"))
    if study.given:
        diagram.key.append((swatch(OBSERVED), "adjusted"))
