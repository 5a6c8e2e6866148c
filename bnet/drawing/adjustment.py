"""The diagram of an adjustment: causal paths, and biasing paths, blocked or open."""

from bnet.drawing import style
from bnet.drawing.diagram import HIGHLIGHTED, OBSERVED, Diagram, swatch
from bnet.drawing.style import sample
from bnet.graph.adjustment import AdjustmentCheck, Study
from bnet.graph.dag import DAG
from bnet.graph.path_edges import open_by_edge
from bnet.graph.structure import Structure

_CAUSAL = {"color": style.BLUE, "penwidth": "2.6"}
_BIASING = {"color": style.ORANGE, "penwidth": "2.6"}
_BOTH = {"color": f"{style.BLUE}:{style.ORANGE}", "penwidth": "2"}
_BLOCKED = {"color": style.SLATE, "penwidth": "1.2", "style": "dashed"}
_ASIDE = {"penwidth": "0.6", "arrowsize": "0.55"}
_DASHES = [(5, style.SLATE), (3, style.PAPER)] * 2 + [(5, style.SLATE)]


def mark_adjustment(diagram: Diagram, dag: DAG, check: AdjustmentCheck) -> None:
    """Colour the edges from all paths, and say which adjusted nodes must not be."""
    graph = Structure(dag.edges, dag.nodes)
    study = Study.of(graph, dag.roles, check.exposure, check.outcome, check.given, check.effect)
    back_doors = DAG(study.back_doors.edges, dag.nodes)
    is_open = open_by_edge(back_doors, study.sources, study.y, study.given)
    used = []
    for edge, attributes in diagram.edges:
        if edge in study.causal_edges:
            used.append(_BOTH if is_open.get(edge) else _CAUSAL)
        else:
            used.append(_BIASING if is_open.get(edge) else _BLOCKED if edge in is_open else _ASIDE)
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
    key = [
        (_CAUSAL in used or _BOTH in used, sample([(21, style.BLUE)], 3), "causal path"),
        (_BIASING in used or _BOTH in used, sample([(21, style.ORANGE)], 3), "open biasing path"),
        (_BLOCKED in used, sample(_DASHES, 2), "blocked path"),
        (bool(study.given), swatch(OBSERVED), "adjusted"),
    ]
    diagram.key += [(picture, text) for is_shown, picture, text in key if is_shown]
