"""The diagram of a d-separation question: open and blocked paths, and what decides each."""

from collections.abc import Mapping

from bnet.drawing import style
from bnet.drawing.diagram import BLOCKING, HIGHLIGHTED, OBSERVED, Diagram, swatch
from bnet.drawing.style import sample
from bnet.errors import counted
from bnet.graph.explanation import Explanation, Junction
from bnet.graph.structure import Edge
from bnet.labels import Name

_OPEN = {"color": style.BLUE, "penwidth": "2.6"}
_BLOCKED = {"color": style.ORANGE, "penwidth": "1.8", "style": "dashed"}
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
        diagram.key.append((sample([(21, style.BLUE)], 3), "open path"))
    if _BLOCKED in looks.values():
        diagram.key.append((sample(style.DASHES, 2), "blocked path"))
    if why.given:
        diagram.key.append((swatch(OBSERVED), "given"))


def _label(junction: Junction) -> str:
    if junction.opened_by is not None:
        return f"collider, opened by {junction.opened_by}"
    return f"{junction.kind}, {'blocks' if junction.blocks else 'open'}"
