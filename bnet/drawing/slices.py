"""The picture of a temporal network: its latest slice, beside those that it looks back to.

dot neither keeps frames in order nor lays them out alike, so the nodes are placed here. Each
variable has a row of its own, which leaves a clear way for the edge from one copy to the next.
"""

from collections import Counter
from collections.abc import Mapping

from bnet.drawing import figure, structure, style
from bnet.drawing.diagram import EDGE, NODE, Box, Diagram, check_size
from bnet.drawing.layout import layers_of
from bnet.drawing.picture import Picture
from bnet.errors import counted
from bnet.graph.structure import Names
from bnet.labels import Name, as_names
from bnet.temporal.network import TemporalNetwork
from bnet.temporal.template import Lagged, Template

_ACROSS = {"color": style.BLUE, "penwidth": "1.4"}
_AT_FIRST = {"style": "dashed"}
_MARGIN, _GAP = 10, 26  # points
_MOST_AVOIDED = 80  # nodes; to lead edges round more of them takes many seconds

_Edges = dict[tuple[Lagged, Lagged], dict[str, str]]


def picture(model: TemporalNetwork, marked: Names, chosen: figure.Style) -> Picture:
    """A frame for the constants, for each slice and for the last nodes, from left to right."""
    template = model._template
    lags = sorted({0, 1, *(lag for _, lag in template.parents.values())}, reverse=True)
    edges = _edges(template, lags)
    check_size(len(model) * len(lags), len(edges))
    diagram = Diagram({name: Box(name) for name in model}, [])
    structure.show_titles(diagram, model.titles)
    structure.highlight(diagram, [model[name].variable for name in as_names(marked)])
    if _ACROSS in edges.values():
        diagram.key.append((style.line(style.BLUE, 2), "from an earlier slice"))
    if _AT_FIRST in edges.values():
        diagram.key.append((style.line(style.LINE, 1, is_dashed=True), "only at the start"))
    figure.apply_to_words(chosen, diagram)

    graph, boxes, ids, left = diagram.page(), diagram.boxes, dict[Lagged, str](), 0.0
    splines = "true" if len(model) * len(lags) <= _MOST_AVOIDED else "line"
    graph.graph_attr.update(layout="nop2", splines=splines, esep="+4", outputorder="edgesfirst")
    graph.node_attr.update(NODE)
    graph.edge_attr.update(EDGE)
    places = _places(model, boxes)
    slices = [("step", lag, f"t \N{MINUS SIGN} {lag}" if lag else "t") for lag in lags]
    for role, lag, heading in ("constant", 0, "constant"), *slices, ("last", 0, "last"):
        if not (own := {name: places[name] for name in model if template.role[name] == role}):
            continue
        right = left + _MARGIN + max(x + boxes[name].width() / 2 for name, (x, _) in own.items())
        top = max(y + boxes[name].height() / 2 for name, (_, y) in own.items()) + _MARGIN
        bottom = min(y - boxes[name].height() / 2 for name, (_, y) in own.items()) - _MARGIN
        # Edges leave the constants downwards, and a heading keeps out of their way.
        level = top + 2 if role == "constant" else bottom - 2
        top, bottom = max(top, level + _MARGIN), min(bottom, level - _MARGIN)
        with graph.subgraph(name=f"cluster{len(ids)}") as frame:
            frame.attr(style="rounded,filled", color=style.LINE, fillcolor=style.PAPER)
            frame.attr(bb=f"{left},{bottom},{right},{top}", lp=f"{(left + right) / 2},{level}")
            frame.attr(label=f"<{style.note(heading)}>")
            for name, (x, y) in own.items():
                ids[copy := Lagged(name, lag)] = f"n{len(ids)}"
                frame.node(ids[copy], pos=f"{left + x},{y}", **boxes[name].attributes(32))
        left = right + _GAP
    for (tail, head), attributes in edges.items():
        graph.edge(ids[tail], ids[head], **attributes)
    return Picture(graph, f"{counted(len(ids), 'node')} and {counted(len(edges), 'edge')}")


def _edges(template: Template, lags: list[int]) -> _Edges:
    """Those within each slice, those into the latest, and those from constants into the first."""
    edges: _Edges = {}
    for child, node in template.nodes.items():
        for parent in map(template.parents.__getitem__, node.parents):
            if parent.lag:
                edges[parent, Lagged(child)] = _ACROSS
                continue
            for lag in lags if template.role[child] == "step" else [0]:
                is_repeated = template.role[parent.variable] == "step"
                edges[Lagged(parent.variable, lag if is_repeated else 0), Lagged(child, lag)] = {}
    for node in template.given["first"]:
        for parent in map(template.parents.__getitem__, node.parents):
            if template.role[parent.variable] == "constant":
                edges.setdefault((parent, Lagged(node.variable, lags[0])), _AT_FIRST)
    return edges


def _places(model: TemporalNetwork, boxes: Mapping[Name, Box]) -> dict[Name, tuple[float, float]]:
    """Each variable's centre: how far it is from the left of its frame, and its height."""
    role, roles = model._template.role, ["constant", "step", "last"]
    layers = layers_of(model.variables, [edge for edge in model.dag.edges if edge[0] in model])
    levels: dict[tuple[int, int], list[Name]] = {}
    for name in model:
        levels.setdefault((roles.index(role[name]), layers[name]), []).append(name)
    starts: Counter[int] = Counter()  # for each frame, the middle of its first column
    for (frame, _), names in levels.items():
        starts[frame] = max(starts[frame], *(boxes[name].width() // 2 for name in names))
    places, y = {}, 0.0
    for (frame, _), names in sorted(levels.items()):
        x, y = _MARGIN + starts[frame] - boxes[names[0]].width() / 2, y - _GAP + _MARGIN
        for name in names:  # Those of one layer step down to the right.
            width, height = boxes[name].width(), boxes[name].height()
            places[name] = x + width / 2, y - height / 2
            x, y = x + width, y - height - _MARGIN
    return places
