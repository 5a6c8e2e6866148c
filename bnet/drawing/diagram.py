"""Nodes and edges with a look each, and how they are written as DOT."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from textwrap import wrap
from typing import NamedTuple

import graphviz

from bnet.drawing import style
from bnet.drawing.layout import Arrangement, against, arrange, tight
from bnet.drawing.picture import GraphvizNotFoundError, Picture, blank_graph, measured, page_size
from bnet.drawing.style import cell, note, table, text
from bnet.errors import ModelError, TooLargeError, counted
from bnet.graph.structure import Edge
from bnet.labels import Name

_MOST_NODES, _MOST_EDGES = 1500, 3000  # Beyond these, dot can take minutes.
_LEAST_WIDTH = 32  # points
_TIGHT_LINE = 12  # letters
_ROOMY_SCALE = 0.75  # Names are then 9 points high.
_LEAST_SIZE, _LEGEND_WIDTH = 4.5, 440  # points
NODE = {"shape": "box", "margin": "0.12,0.06", "height": "0.36"}
EDGE = {"color": style.LINE, "arrowsize": "0.7", "penwidth": "1.1"}
_FRAME = {"style": "rounded", "color": style.LINE, "penwidth": "0.8", "label": ""}
_MARGINS = {"box": "0.14,0.08", "ellipse": "0.06,0.03", "diamond": "0.02,0.02"}


class Look(NamedTuple):
    """The colours and outline of a node."""

    fill: str = style.TINT
    ink: str = style.INK
    border: str = style.LINE
    thickness: int = 1
    is_dashed: bool = False


PLAIN = Look()
OBSERVED = Look(style.SLATE, style.PAPER)
HIGHLIGHTED = Look(style.PALE_BLUE, border=style.BLUE, thickness=2)
FOCUS = Look(style.BLUE, style.PAPER, style.BLUE, thickness=2)
BLOCKING = Look(style.PALE_ORANGE, border=style.ORANGE, thickness=2)


@dataclass
class Box:
    """A node: a name, remarks under it, and perhaps a body, which makes it a card."""

    name: object
    look: Look = PLAIN
    notes: list[str] = field(default_factory=list)
    body: str = ""
    place: tuple[float, float] | None = None  # y grows downwards
    shape: str = ""  # in DOT, if it is not a rounded box
    small_body: str = ""  # for a tight layout

    def width(self) -> int:
        """About how wide it is, in points."""
        return max(20 + round(style.name_width(self.name)), 150 * bool(self.body))

    def height(self) -> int:
        """About how high it is without notes or a body, in points."""
        return 14 + style.NAME_SIZE * len(style.lines_of(str(self.name)))

    def attributes(self, least_width: int, is_tight: bool = False) -> dict[str, str]:
        """Its attributes in DOT."""
        look = self.look
        is_small = is_tight and bool(self.small_body)
        size = style.TEXT_SIZE if is_small else style.NAME_SIZE
        lines = _short_lines(str(self.name)) if is_tight else [self.name]
        name = "<br/>".join(text(line, size, look.ink, bold=bool(self.body)) for line in lines)
        heading = table([[cell(name)], *([cell(note(each, look.ink))] for each in self.notes)])
        dashed = ",dashed" * look.is_dashed
        if not self.body:
            return {
                "label": f"<{heading}>",
                "style": f"{'' if self.shape else 'rounded,'}filled{dashed}",
                "fillcolor": look.fill,
                "color": look.border,
                "penwidth": str(look.thickness),
                "width": f"{least_width / 72:.2f}",
            } | ({"shape": self.shape, "margin": _MARGINS[self.shape]} if self.shape else {})
        body, padding = (self.small_body, 0) if is_small else (self.body, 3)
        rows = [
            [cell(heading, cellpadding=padding + 1, width=least_width)],
            [cell(body, bgcolor=style.PAPER, cellpadding=padding)],
        ]
        card = table(rows, bgcolor=look.fill, color=look.border, border=look.thickness)
        return {"label": f"<{card}>", "shape": "plain"}


@dataclass
class Diagram:
    """Boxes, edges with their DOT attributes, and under them a caption and a key."""

    boxes: dict[Name, Box]
    edges: list[tuple[Edge, dict[str, str]]]
    caption: list[str] = field(default_factory=list)
    key: list[tuple[str, str]] = field(default_factory=list)  # a sample's markup, and its meaning
    cropped: set[Name] = field(default_factory=set)  # the nodes left out
    title: str = ""
    groups: dict[str, list[Name]] = field(default_factory=dict)
    tiers: list[list[Name]] = field(default_factory=list)
    width: float | None = None  # centimetres, at most

    def picture(self, layout: str | None) -> Picture:
        """The picture, in the layout named, or else in the one that suits its shape."""
        if (self.groups or self.tiers) and layout in ("star", "saved"):
            raise ModelError(f'Groups and tiers need the layout "down" or "right", not {layout!r}.')
        widths = {name: box.width() for name, box in self.boxes.items()}
        edges = [edge for edge, _ in self.edges]
        has_cards = any(box.body for box in self.boxes.values())
        arranged, zoom = arrange(widths, edges, layout, has_cards), 1.0
        if self.width:
            with suppress(GraphvizNotFoundError):  # Nothing can be measured, so it only shrinks.
                arranged, zoom = self._fitted(arranged, tight(widths, edges, layout), self.width)
        graph = self._graph(arranged, zoom)
        return Picture(graph, f"{counted(len(widths), 'node')} and {counted(len(edges), 'edge')}")

    def page(self, zoom: float = 1) -> graphviz.Digraph:
        """An empty graph, with the width, the title and the legend."""
        graph = blank_graph(self.width)
        if self.title:
            graph.graph_attr["labelloc"] = "t"
        if self.title or self.caption or self.key:
            graph.graph_attr["label"] = f"<{style.enlarged(self._legend(), zoom)}>"
        return graph

    def _fitted(
        self, usual: Arrangement, others: list[Arrangement], width: float
    ) -> tuple[Arrangement, float]:
        """The usual layout if it shrinks little, or else the one that is largest on a page.

        With it comes the zoom that keeps the legend legible, and no wider than the graph.
        """
        wide, high = page_size(width)

        def fit(arranged: Arrangement) -> tuple[float, float, Arrangement]:
            across, down = measured(self._graph(arranged))
            return min(1, wide / across, high / down), across, arranged

        tried = [fit(usual)]
        if tried[0][0] < _ROOMY_SCALE:
            tried += map(fit, others)
        scale, across, best = max(tried, key=lambda each: each[0])
        if (size := style.TEXT_SIZE * scale) < _LEAST_SIZE:
            warnings.warn(
                f"At {width:g} cm, the picture's text is only about {size:.1f} points high. "
                "Show bars on a few nodes with beliefs=[...], or a part with around=.",
                stacklevel=5,
            )
        return best, max(min(_ROOMY_SCALE / scale, across / _LEGEND_WIDTH), 1)

    def _graph(self, arranged: Arrangement, zoom: float = 1) -> graphviz.Digraph:
        ids = {name: f"n{number}" for number, name in enumerate(self.boxes)}
        graph = self.page(zoom)
        graph.graph_attr.update(arranged.attributes, outputorder="edgesfirst")
        graph.node_attr.update(NODE)
        graph.edge_attr.update(EDGE)
        if arranged.is_tight:
            graph.edge_attr.update(arrowsize="0.6", penwidth="0.8")
            graph.node_attr.update(margin="0.05,0.03", height="0.26")
        if arranged.port and not self.tiers:
            graph.edge_attr["headport"] = arranged.port
        if arranged.centre is not None:
            graph.graph_attr["root"] = ids[arranged.centre]
        for name, box in self.boxes.items():
            place = {"pos": f"{box.place[0]:f},{-box.place[1]:f}"} if box.place else {}
            width = arranged.column_width if name in arranged.sides else _LEAST_WIDTH
            graph.node(ids[name], **box.attributes(width, arranged.is_tight), **place)
        self._gather(graph, ids)
        loose = against(self.tiers, [edge for edge, _ in self.edges])
        for (tail, head), attributes in self.edges:
            if (tail, head) in loose:
                attributes = attributes | {"constraint": "false"}
            elif head in arranged.deferred:
                attributes = attributes | {"minlen": "2"}
            side = arranged.sides.get(head) if tail == arranged.centre else None
            if side == "left":
                graph.edge(ids[head], ids[tail], **{"dir": "back", "tailport": "e"} | attributes)
            elif side == "right":
                graph.edge(ids[tail], ids[head], headport="w", **attributes)
            else:
                graph.edge(ids[tail], ids[head], **attributes)
        return graph

    def _gather(self, graph: graphviz.Digraph, ids: dict[Name, str]) -> None:
        """Frame each group, and put the tiers in order, each on a level."""
        if self.groups or self.tiers:
            graph.graph_attr["newrank"] = "true"  # Otherwise each frame is ranked by itself.
        for number, (heading, names) in enumerate(self.groups.items()):
            words = cell(text(heading, colour=style.MUTED, bold=True, width=14), cellpadding=1)
            label = f"<{table([[words]], bgcolor=style.PAPER)}>"
            with graph.subgraph(name=f"cluster{number}", graph_attr=_FRAME) as frame:
                for name in names:
                    frame.node(ids[name])
                if "rankdir" in graph.graph_attr:
                    frame.graph_attr.update(label=label, labelloc="t")
                    continue
                # Edges from above would run through a frame's own label, but they avoid a node.
                frame.node(f"g{number}", label, shape="plain")
                for name in names:
                    frame.edge(f"g{number}", ids[name], style="invis", minlen="0")
        for tier in self.tiers:
            with graph.subgraph(graph_attr={"rank": "same"}) as level:
                for name in tier:
                    level.node(ids[name])
        for upper, lower in pairwise(self.tiers):
            graph.edge(ids[upper[0]], ids[lower[0]], style="invis", weight="0")

    def _legend(self) -> str:
        """The title, the caption and the key, with a gap on the side of the graph."""
        lines = [line for each in self.caption for line in wrap(each, 72)]
        rows = [[cell(text(line, width=72), cellpadding=1)] for line in lines]
        if self.title:
            rows.insert(0, [cell(text(self.title, 15, bold=True, width=56), cellpadding=3)])
        if self.key:
            rows.append([cell(style.key(self.key))])
        panel = table([[cell(table(rows), cellpadding=4)]], bgcolor=style.PAPER)
        return table([[cell(height=8)], [cell(panel)]][:: -1 if self.title else 1])


def _short_lines(name: str) -> list[str]:
    """A name broken after spaces and underscores, and between the words of camel case."""
    lines = [""]
    for word in re.split(r"(?<=[ _])|(?<=[a-z])(?=[A-Z][a-z])", name):
        if len(lines[-1]) > 2 and len(lines[-1] + word) > _TIGHT_LINE:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines] if len(lines) <= 4 else [name]


def swatch(look: Look) -> str:
    """A small sample of a node, for a key."""
    sample = cell(bgcolor=look.fill, border=1, color=look.border, width=14, height=9)
    return table([[sample]], fixedsize="true", align="right", width=14, height=9)


def check_size(nodes: int, edges: int) -> None:
    """Refuse a picture that Graphviz would not finish and nobody could read."""
    if nodes > _MOST_NODES or edges > _MOST_EDGES:
        raise TooLargeError(
            f"A picture holds at most {_MOST_NODES:,} nodes and {_MOST_EDGES:,} edges, not "
            f"{nodes:,} and {edges:,}. Draw a part, with around= and fewer steps=."
        )
