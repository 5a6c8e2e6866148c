"""The diagram of `edge_strength`: an edge is as wide as the share of resamples that have it."""

from bnet.drawing import style
from bnet.drawing.diagram import Diagram
from bnet.errors import counted
from bnet.learn.structure.strength import EdgeStrength, Link

_LEAST_SHOWN = 0.2
_LEAST_UNLABELLED = 0.9
_WIDEST = 3.2  # points


def show_strengths(diagram: Diagram, strength: EdgeStrength) -> None:
    """In the diagram of the averaged DAG, draw all the likelier edges by their strength."""
    averaged = {edge for edge, _ in diagram.edges}
    diagram.edges = []
    for link in strength.links:
        if link.strength >= _LEAST_SHOWN:
            edge = link[:2]
            if not link.is_directed and edge[::-1] in averaged:
                edge = edge[::-1]
            diagram.edges.append((edge, _attributes(link)))
    diagram.caption += [
        f"Widths: shares of {counted(strength.resamples, 'resample')}, from {_LEAST_SHOWN:.0%}. "
        "Dashed: half or fewer.",
        "No arrowhead: the direction is undecided.",
    ]


def _attributes(link: Link) -> dict[str, str]:
    attributes = {"penwidth": f"{_WIDEST * link.strength:.2f}", "arrowsize": "0.75"}
    if not link.is_directed:
        attributes["dir"] = "none"
    if link.strength <= 0.5:
        attributes |= {"style": "dashed", "weight": "0"}
    if link.strength < _LEAST_UNLABELLED:
        attributes |= style.tag(f"{link.strength:.0%}")
    return attributes
