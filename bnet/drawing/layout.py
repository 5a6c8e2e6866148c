"""Which way a diagram runs, and how much room its edges get. Graphviz does the placing."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from bnet.errors import check_option
from bnet.graph.structure import Edge
from bnet.labels import Name

_LAYOUTS = ("down", "right", "star", "saved")
_PAGE_WIDTH = 900  # points
_MOST_IN_A_RING, _WIDEST_IN_A_RING = 8, 140  # nodes, points


class Arrangement(NamedTuple):
    """A graph's attributes in DOT, and for a star, its centre and its two columns."""

    attributes: dict[str, str]
    centre: Name | None = None
    sides: Mapping[Name, str] = {}
    column_width: int = 0
    port: str = ""  # the side on which every edge arrives, if any
    is_tight: bool = False  # whether names wrap early, in small boxes
    deferred: Collection[Name] = ()  # leaves that stand a layer further on


def arrange(
    widths: Mapping[Name, int], edges: Sequence[Edge], layout: str | None, has_cards: bool
) -> Arrangement:
    """The layout named, or else downwards, unless that is too wide and rightwards is narrower."""
    if layout is not None:
        check_option(layout, _LAYOUTS, "a layout")
    if layout == "saved":  # The places are spread out until no boxes overlap.
        return Arrangement({"layout": "nop", "overlap": "scale", "sep": "+14", "splines": "true"})
    if layout == "star" and edges:
        return _star(edges, max(widths.values()))
    layers = layers_of(widths, edges)
    # Inches more between layers, to keep edges apart where most of them arrive.
    busiest = max(Counter(layers[head] for _, head in edges).values(), default=0)
    crowding = min(busiest / 36, 1) * (1.8 if has_cards else 1)
    if layout == "right" or (layout is None and _is_too_wide(widths, layers)):
        rightwards = {"rankdir": "LR", "nodesep": "0.16", "ranksep": f"{0.45 + crowding:.2f}"}
        # An arrow at the corner of a card could be meant for its neighbour.
        return Arrangement(rightwards, port="w" if has_cards else "")
    return Arrangement(
        {"nodesep": f"{0.28 + crowding / 3:.2f}", "ranksep": f"{0.28 + crowding:.2f}"}
    )


def tight(
    nodes: Mapping[Name, int], edges: Sequence[Edge], layout: str | None
) -> list[Arrangement]:
    """The layouts that save most room, in the direction named or else in both."""
    ways = {"down": {"nodesep": "0.1"}, "right": {"rankdir": "LR", "nodesep": "0.06"}}
    leaves = _overflow(nodes, edges)
    return [
        Arrangement(attributes | {"ranksep": "0.3"}, is_tight=True, deferred=set(leaves[:count]))
        for count in sorted({0, len(leaves) // 2, len(leaves)})
        for name, attributes in ways.items()
        if layout in (None, name)
    ]


def _overflow(nodes: Mapping[Name, int], edges: Sequence[Edge]) -> list[Name]:
    """The leaves that the fullest layer could pass to the next, those with fewest parents first."""
    layers, parents = layers_of(nodes, edges), Counter(head for _, head in edges)
    sizes, tails = Counter(layers.values()), {tail for tail, _ in edges}
    fullest = max(sizes, key=sizes.__getitem__, default=0)
    leaves = [node for node in parents if layers[node] == fullest and node not in tails]
    leaves.sort(key=parents.__getitem__)
    return leaves[: sizes[fullest] - sizes[fullest + 1]]


def against(tiers: Sequence[Sequence[Name]], edges: Sequence[Edge]) -> set[Edge]:
    """The edges that end a path from a tier to itself or an earlier one. They must not rank."""
    own = {node: at for at, tier in enumerate(tiers) for node in tier}
    latest = dict(own)  # the last tier that leads to each node
    while late := {
        head: latest[tail]
        for tail, head in edges
        if head not in own and latest.get(tail, -1) > latest.get(head, -1)
    }:
        latest |= late
    return {(a, b) for a, b in edges if b in own and latest.get(a, -1) >= own[b]}


def _star(edges: Sequence[Edge], widest: int) -> Arrangement:
    """A ring round the node with most children. Many or wide ones stand in two columns."""
    [(centre, count)] = Counter(tail for tail, _ in edges).most_common(1)
    splines = "line" if count == len(edges) else "true"  # Other edges must go round the nodes.
    if count <= _MOST_IN_A_RING and widest <= _WIDEST_IN_A_RING:
        ring = {"layout": "twopi", "overlap": "scalexy", "sep": "+16", "ranksep": "1.1"}
        return Arrangement(ring | {"splines": splines}, centre)
    rays = [head for tail, head in edges if tail == centre]
    sides = {ray: "left" if 2 * at < count else "right" for at, ray in enumerate(rays)}
    fan = {
        "rankdir": "LR",
        "nodesep": "0.1",
        "ranksep": f"{0.4 + count / 22:.2f}",
        "splines": splines,
    }
    # In a ragged column, the ray to a narrow box would pass behind a wide one.
    return Arrangement(fan, centre, sides, column_width=widest)


def _is_too_wide(widths: Mapping[Name, int], layers: Mapping[Name, int]) -> bool:
    across: Counter[int] = Counter()
    widest: Counter[int] = Counter()
    for node, layer in layers.items():
        across[layer] += widths[node] + 20
        widest[layer] = max(widest[layer], widths[node] + 50)
    return max(across.values(), default=0) > max(_PAGE_WIDTH, widest.total())


def layers_of(nodes: Collection[Name], edges: Sequence[Edge]) -> dict[Name, int]:
    """About where dot puts each node: below its parents, and just above its nearest child."""
    layer = dict.fromkeys(nodes, 0)
    children: dict[Name, list[Name]] = {node: [] for node in nodes}
    waiting = Counter(head for _, head in edges)
    for tail, head in edges:
        children[tail].append(head)
    order = [node for node in nodes if not waiting[node]]
    for node in order:
        for child in children[node]:
            layer[child] = max(layer[child], layer[node] + 1)
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    for node in reversed(order):
        layer[node] = min((layer[child] - 1 for child in children[node]), default=layer[node])
    return layer
