"""`bnet.Style`: how a picture looks in a report, whatever it shows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from numbers import Real
from typing import Any

from bnet.drawing import style
from bnet.drawing.diagram import PLAIN, Diagram, Look, swatch
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.graph.structure import Edge, Names
from bnet.labels import Name, as_names

_COLOURS = {
    "blue": style.PALE_BLUE,
    "green": "#cfe9d6",
    "yellow": "#faf0b9",
    "orange": "#fbdcb4",
    "red": "#f6cdcb",
    "purple": "#e0d3ee",
    "grey": "#d5dae0",
    "white": style.PAPER,
}
_PALE = (PLAIN.fill, style.PAPER, style.PALE_BLUE, style.PALE_ORANGE)  # fills that give way
_THINNEST, _THICKEST = 0.4, 4.5  # points


@dataclass(frozen=True, kw_only=True)
class Style:
    """How a picture looks. It is `bnet.draw`'s `style`, and one can serve many pictures.

    Parameters
    ----------
    title
        A heading. The legend then stands under it.
    legend
        False for none, a text in place of the caption and the key, or a key of your own: for
        each meaning, its colour.
    width
        The most that the picture may measure across, in centimetres. A wider one is laid out
        again, and then shrunk to fit an upright page of that width.
    colours
        For a node or a group: "#rrggbb", "blue", "green", "yellow", "orange", "red", "purple",
        "grey" or "white".
    groups
        For each heading, the nodes to frame under it.
    tiers
        Lists of nodes, in order. The nodes of each stand level.
    edge_widths
        For an edge ``(parent, child)``, a number from 0 up. The largest is drawn thickest.
    edge_labels
        For an edge, a text or a number.

    Examples
    --------
    >>> import bnet
    >>> report = Style(title="Asia", width=8, groups={"Signs": ["xray", "dysp"]})
    >>> bnet.draw(bnet.example("asia"), style=report)
    <Picture of 8 nodes and 8 edges>
    """

    title: str = ""
    legend: bool | str | Mapping[str, str] = True
    width: float | None = None
    colours: Mapping[Name, str] = field(default_factory=dict)
    groups: Mapping[str, Names] = field(default_factory=dict)
    tiers: Sequence[Names] = ()
    edge_widths: Mapping[Edge, float] = field(default_factory=dict)
    edge_labels: Mapping[Edge, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.width is not None and not (_is_amount(self.width) and self.width >= 1):
            raise ModelError(f"width is a number of centimetres, from 1 up, not {self.width!r}.")
        if not isinstance(self.legend, bool | str | Mapping):
            raise ModelError("legend is False, a text, or a mapping from meanings to colours.")
        if isinstance(self.tiers, str) or not isinstance(self.tiers, Sequence):
            raise ModelError('tiers must list groups of names in order, as [["a"], ["b", "c"]].')
        for option in "colours", "groups", "edge_widths", "edge_labels":
            if not hasattr(given := getattr(self, option), "items"):
                raise ModelError(f"{option} is a mapping, not {given!r}.")
            object.__setattr__(self, option, dict(given.items()))
        for edge, width in self.edge_widths.items():
            if not _is_amount(width):
                raise ModelError(f"The width of {edge!r} is a number from 0 up, not {width!r}.")


def apply(chosen: Style, diagram: Diagram) -> None:
    """Restyle a diagram. Nodes and edges that were cropped out of it are passed over."""
    groups = _apart(diagram, chosen.groups.values(), "group")
    diagram.groups = {name: own for name, own in zip(chosen.groups, groups, strict=True) if own}
    diagram.tiers = [tier for tier in _apart(diagram, chosen.tiers, "tier") if tier]
    # A node's own colour comes after its group's.
    fills: dict[Name, Look] = {}
    for name in sorted(chosen.colours, key=lambda name: name not in chosen.groups):
        nodes = _shown(diagram, chosen.groups.get(name, [name]))  # type: ignore[arg-type]
        fills |= dict.fromkeys(nodes, _look(chosen.colours[name]))
    for name, own in fills.items():
        box = diagram.boxes[name]
        if box.look.fill in _PALE:
            box.look = box.look._replace(fill=own.fill, ink=own.ink)
        else:  # It is observed or set, and must stay so to the eye.
            box.look = box.look._replace(border=own.fill, thickness=3)

    largest = max(chosen.edge_widths.values(), default=0) or 1
    for attributes, width in _edges(diagram, chosen.edge_widths):
        attributes["penwidth"] = f"{max(_THICKEST * width / largest, _THINNEST):.2f}"
    for attributes, label in _edges(diagram, chosen.edge_labels):
        attributes.update(style.tag(style.number(label) if isinstance(label, float) else label))

    _set_words(chosen, diagram)


def _set_words(chosen: Style, diagram: Diagram) -> None:
    diagram.title, diagram.width = chosen.title, chosen.width
    if isinstance(chosen.legend, Mapping):
        diagram.key = [(swatch(_look(c)), str(meaning)) for meaning, c in chosen.legend.items()]
    elif chosen.legend is not True:
        diagram.caption, diagram.key = (chosen.legend or "").splitlines(), []


def apply_to_words(chosen: Style, words: Diagram) -> None:
    """Give the title, the legend and the width to a picture that takes no more of a style."""
    if chosen.colours or chosen.groups or chosen.tiers or chosen.edge_widths or chosen.edge_labels:
        raise ModelError("Of a Style, this picture takes only the title, the legend and the width.")
    _set_words(chosen, words)


def _is_amount(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < inf


def _look(colour: str) -> Look:
    """A fill, with the ink that can be read on it."""
    fill = _COLOURS.get(str(colour), str(colour))
    if not re.fullmatch("#[0-9a-fA-F]{6}", fill):
        raise ModelError(f'A colour is "#rrggbb" or one of {", ".join(_COLOURS)}, not {colour!r}.')
    red, green, blue = bytes.fromhex(fill[1:])
    return Look(fill, style.INK if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else style.PAPER)


def _shown(diagram: Diagram, names: Names) -> list[Name]:
    listed = as_names(names)
    for name in listed:
        if name not in diagram.boxes and name not in diagram.cropped:
            raise UnknownNameError.among(name, diagram.boxes, "a node of the picture")
    return [name for name in dict.fromkeys(listed) if name in diagram.boxes]


def _apart(diagram: Diagram, sets: Iterable[Names], kind: str) -> list[list[Name]]:
    lists = [_shown(diagram, names) for names in sets]
    seen: set[Name] = set()
    for names in lists:
        if twice := [name for name in names if name in seen]:
            raise ModelError(f"A node can be in only one {kind}, unlike {listing(twice)}.")
        seen.update(names)
    return lists


def _edges(diagram: Diagram, values: Mapping[Edge, Any]) -> list[tuple[dict[str, str], Any]]:
    """The attributes of each edge named, with its value. An undirected one goes either way."""
    drawn = {edge[::-1]: attributes for edge, attributes in diagram.edges if "dir" in attributes}
    drawn |= dict(reversed(diagram.edges))
    for edge in values:
        is_pair = isinstance(edge, tuple) and len(edge) == 2
        if edge not in drawn and not (is_pair and diagram.cropped.intersection(edge)):
            raise ModelError(f"{edge!r} is no edge of the picture. An edge is (parent, child).")
    return [(drawn[edge], value) for edge, value in values.items() if edge in drawn]
