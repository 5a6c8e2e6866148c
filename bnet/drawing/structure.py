"""The diagram of a graph, or of the part of it around some nodes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from bnet.drawing import style
from bnet.drawing.diagram import FOCUS, HIGHLIGHTED, PLAIN, Box, Diagram, Look, swatch
from bnet.errors import ModelError, UnknownNameError, counted, listing
from bnet.graph.dag import DAG
from bnet.graph.pdag import PDAG
from bnet.graph.structure import Edge, Names
from bnet.labels import Name, as_names

_UNOBSERVED = PLAIN._replace(fill=style.PAPER, is_dashed=True)
_RINGED = Look(style.PAPER, border=style.ORANGE, thickness=3)
_UNDIRECTED = {"dir": "none"}
_BIDIRECTED = {"dir": "both", "style": "dashed", "constraint": "false"}


def skeleton(graph: DAG | PDAG, spelled_out: Collection[Name] = ()) -> Diagram:
    """A plain box for each node. A hidden cause is a ``<->`` edge unless it is `spelled_out`."""
    edges: list[tuple[Edge, dict[str, str]]]
    if isinstance(graph, PDAG):
        edges = [(edge, {}) for edge in graph.directed]
        edges += [(edge, dict(_UNDIRECTED)) for edge in graph.undirected]
        return Diagram({node: Box(node) for node in graph.nodes}, edges)
    folded = {cause: ends for cause, ends in graph.bidirected.items() if cause not in spelled_out}
    boxes = {node: Box(node) for node in graph.nodes if node not in folded}
    for node, roles in graph.roles.items():
        if node in boxes:
            boxes[node].look = _UNOBSERVED if "latent" in roles else PLAIN
            boxes[node].notes += ["unobserved" if role == "latent" else role for role in roles]
    edges = [(edge, {}) for edge in graph.edges if edge[0] not in folded]
    return Diagram(boxes, edges + [(ends, dict(_BIDIRECTED)) for ends in folded.values()])


def headings(names: Iterable[Name], titles: Mapping[Name, str]) -> dict[Name, str]:
    """The titles among some names. Where two would read the same, their names tell them apart."""
    shown = {name: " ".join(titles.get(name, "").split()) or str(name) for name in names}
    uses = Counter(shown.values())
    return {n: t if uses[t] == 1 else f"{t} ({n})" for n, t in shown.items() if t != str(n)}


def show_titles(diagram: Diagram, titles: Mapping[Name, str]) -> None:
    """Head each box with its title."""
    for name, title in headings(diagram.boxes, titles).items():
        diagram.boxes[name].name = title


def known(graph: DAG | PDAG, names: Names) -> tuple[Name, ...]:
    """One node or several, each checked to be in the graph."""
    listed, nodes = as_names(names), set(graph.nodes)
    for name in listed:
        if name not in nodes:
            raise UnknownNameError.among(name, graph.nodes, "a node of the graph")
    return listed


def chosen(diagram: Diagram, graph: DAG | PDAG, names: bool | Names) -> list[Name]:
    """All of a diagram's nodes, none of them, or those of them that are named."""
    if names is None or isinstance(names, bool | np.bool_):
        return list(diagram.boxes) if names else []
    return [name for name in known(graph, names) if name in diagram.boxes]


def neighbourhood(diagram: Diagram, nodes: Collection[Name], steps: int) -> set[Name]:
    """The nodes within so many edges of these, in either direction."""
    beside = defaultdict(list)
    for (a, b), _ in diagram.edges:
        beside[a].append(b)
        beside[b].append(a)
    near, rim = set(nodes), set(nodes)
    while rim and steps:
        rim = {neighbour for node in rim for neighbour in beside[node]} - near
        near |= rim
        steps -= 1
    return near


def crop(diagram: Diagram, kept: Collection[Name], counts_cuts: bool = True) -> None:
    """Leave only some nodes, and say on each how many of its edges were cut."""
    total = len(diagram.boxes)
    diagram.cropped = {name for name in diagram.boxes if name not in kept}
    diagram.boxes = {name: box for name, box in diagram.boxes.items() if name in kept}
    cut = dict.fromkeys(diagram.boxes, 0)
    for edge, _ in diagram.edges:
        inside = [end for end in edge if end in cut]
        if len(inside) == 1:
            cut[inside[0]] += 1
    diagram.edges = [(edge, look) for edge, look in diagram.edges if set(edge) <= cut.keys()]
    for name, count in cut.items():
        if count and counts_cuts:
            diagram.boxes[name].notes.append(counted(count, "more edge"))
    if len(cut) < total:
        diagram.caption.append(f"{len(cut):,} of {total:,} nodes")


def place(diagram: Diagram, positions: Mapping[Name, tuple[float, float]]) -> None:
    """Put each box where an editor drew it."""
    if missing := [name for name in diagram.boxes if name not in positions]:
        raise ModelError(f"No position was saved for {listing(missing)}. Choose another layout.")
    for name, box in diagram.boxes.items():
        box.place = positions[name]


def highlight(diagram: Diagram, nodes: Iterable[Name], look: Look = HIGHLIGHTED) -> None:
    """Make some nodes stand out. One that is set apart already keeps its fill."""
    for name in nodes:
        if box := diagram.boxes.get(name):
            filled = look if box.look == PLAIN else box.look
            box.look = filled._replace(border=look.border, thickness=look.thickness)


def mark_blanket(
    diagram: Diagram, node: Name, blanket: Iterable[Name], chosen: Collection[Name]
) -> None:
    """Show a node and its Markov blanket, and chosen nodes so that they do not pass for members."""
    if node in diagram.boxes and diagram.boxes[node].look == PLAIN:
        diagram.boxes[node].look = FOCUS
    highlight(diagram, [node, *blanket])
    title = diagram.boxes[node].name if node in diagram.boxes else node
    diagram.key.append((swatch(HIGHLIGHTED), f"Markov blanket of {title}"))
    if chosen:
        highlight(diagram, chosen, _RINGED)
        diagram.key.append((swatch(_RINGED), "highlighted"))
