"""Nodes and edges with a look each, and how they are written as DOT."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bnet.drawing import style
from bnet.drawing.layout import arrange
from bnet.drawing.picture import Picture, blank_graph
from bnet.drawing.style import cell, note, table, text
from bnet.errors import TooLargeError, counted
from bnet.graph.structure import Edge
from bnet.labels import Name

_MOST_NODES, _MOST_EDGES = 1500, 3000  # Beyond these, dot can take minutes.
_LEAST_WIDTH = 32  # points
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

    def width(self) -> int:
        """About how wide it is, in points."""
        return max(20 + round(style.name_width(self.name)), 150 * bool(self.body))

    def attributes(self, least_width: int) -> dict[str, str]:
        """Its attributes in DOT."""
        look = self.look
        name = text(self.name, style.NAME_SIZE, look.ink, bold=bool(self.body))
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
        rows = [
            [cell(heading, cellpadding=4, width=least_width)],
            [cell(self.body, bgcolor=style.PAPER, cellpadding=3)],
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

    def picture(self, layout: str | None) -> Picture:
        """The picture, in the layout named, or else in the one that suits its shape."""
        ids = {name: f"n{number}" for number, name in enumerate(self.boxes)}
        arranged = arrange(
            {name: box.width() for name, box in self.boxes.items()},
            [edge for edge, _ in self.edges],
            layout,
            has_cards=any(box.body for box in self.boxes.values()),
        )
        graph = blank_graph()
        graph.graph_attr.update(arranged.attributes, outputorder="edgesfirst")
        graph.node_attr.update(shape="box", margin="0.12,0.06", height="0.36")
        graph.edge_attr.update(color=style.LINE, arrowsize="0.7", penwidth="1.1")
        if arranged.port:
            graph.edge_attr["headport"] = arranged.port
        if arranged.centre is not None:
            graph.graph_attr["root"] = ids[arranged.centre]
        if self.caption or self.key:
            graph.graph_attr["label"] = f"<{self._legend()}>"
        for name, box in self.boxes.items():
            place = {"pos": f"{box.place[0]:f},{-box.place[1]:f}"} if box.place else {}
            width = arranged.column_width if name in arranged.sides else _LEAST_WIDTH
            graph.node(ids[name], **box.attributes(width), **place)
        for (tail, head), attributes in self.edges:
            side = arranged.sides.get(head) if tail == arranged.centre else None
            if side == "left":
                graph.edge(ids[head], ids[tail], **{"dir": "back", "tailport": "e"} | attributes)
            elif side == "right":
                graph.edge(ids[tail], ids[head], headport="w", **attributes)
            else:
                graph.edge(ids[tail], ids[head], **attributes)
        return Picture(graph, f"{counted(len(ids), 'node')} and {counted(len(self.edges), 'edge')}")

    def _legend(self) -> str:
        rows = [[cell(text(line, width=72), cellpadding=2)] for line in self.caption]
        if self.key:
            rows.append([cell(style.key(self.key))])
        panel = table([[cell(table(rows), cellpadding=4)]], bgcolor=style.PAPER)
        return table([[cell(height=8)], [cell(panel)]])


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
