"""GeNIe's temporal networks: the plate, and the tables of each order in <dynamic>.

The table under <nodes> serves slice 0. One of order k is over the ordinary parents without anchors,
and then those of orders 1 to k, though its element lists only the last of these.
"""

from collections import defaultdict
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from bnet.errors import FormatError
from bnet.formats.draft import Draft
from bnet.formats.xml_tree import Element
from bnet.labels import Name
from bnet.model.cpt import CPT
from bnet.model.described import description
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node, check_size
from bnet.temporal.network import TemporalNetwork
from bnet.temporal.template import MOST_LAG, Lagged, Previous

_ROLES = {"plate": "step", "anchor": "constant", "terminal": "last", None: "constant"}


def read(
    root: Element, draft: Draft, define: Callable[[Element, list[str]], None]
) -> TemporalNetwork:
    """The temporal network of a file whose <nodes> are in a draft. `define` reads a table."""
    elements = {each.attributes["id"]: each for each in root.one("nodes").children}
    marks = {name: each.attributes.get("dynamic") for name, each in elements.items()}
    for name, element in elements.items():
        if marks[name] not in _ROLES or name in draft.kinds or element.tag == "mau":
            raise draft.error(
                element.line,
                f"In a temporal network, {name!r} must be a chance node that is in the plate, an "
                "anchor, a terminal or unmarked. Unroll the network in GeNIe first.",
            )
    opening: Any = draft.network()
    dynamic = root.one("dynamic", required=False)
    entries: dict[Any, dict[int, Element]] = {name: {} for name in elements}
    for entry in dynamic.children:
        name, order = entry.attributes.get("id", ""), _count(draft, entry, "order", MOST_LAG)
        if marks.get(name) != "plate" or order in entries[name] or not entry.words("parents"):
            message = f"A table of {name!r} needs a node in the plate, parents and a new order."
            raise draft.error(entry.line, message)
        entries[name][order] = entry

    nodes: dict[str, list[Node]] = {"first": [], "step": [], "constant": [], "last": []}
    for name, element in elements.items():
        listed = element.words("parents")
        parents = [parent for parent in listed if marks[parent] != "anchor"]
        if marks[name] == "plate" and parents != listed and 1 not in entries[name]:
            message = f"{name!r} has an anchor as a parent, so it needs a table of order 1."
            raise draft.error(element.line, message)
        for order, entry in sorted(entries[name].items()):
            nodes["first"].append(draft.take(name))
            for parent, states in draft.states_of(entry.line, entry.words("parents")).items():
                parents.append(Previous(parent, order))
                draft.states[parents[-1]] = states
            define(entry, parents)
        nodes[_ROLES[marks[name]]].append(draft.take(name))
    slices = (
        _count(draft, dynamic, "numslices", 10**9) if "numslices" in dynamic.attributes else None
    )
    details: Any = {**nodes, **description(opening)}
    return TemporalNetwork(**details, slices=slices)


def _count(draft: Draft, element: Element, attribute: str, most: int) -> int:
    text = element.attributes.get(attribute, "").strip()
    if not (text.isdecimal() and len(text) < 12 and 0 < int(text) <= most):
        raise draft.error(element.line, f"{attribute} must be from 1 to {most:,}, not {text!r}.")
    return int(text)


def laid_out(
    model: TemporalNetwork,
) -> tuple[BayesianNetwork, dict[Name, str], list[tuple[Node, int, list[Name]]]]:
    """What goes under <nodes>, each one's mark, and each later table with its order and parents.

    GeNIe's tables only gain parents over time, so some may get parents that make no difference.
    """
    template = model._template
    for node in model.nodes:
        if not node.domain.is_discrete:
            raise FormatError(f"XDSL cannot hold the Gaussian {node.variable!r}. Save as JSON.")
    opening = [node for node, start, end in template.tied if (start, end) == (0, 1)]
    later = [node for node, _, end in template.tied if end != 1]
    lasting = {p for node in (*model.constant, *model.last, *later) for p in node.parents}
    anchors = {p for node in opening for p in node.parents if template.role[p] == "constant"}
    anchors -= lasting
    marks = dict.fromkeys(anchors, "anchor") | {node.variable: "terminal" for node in model.last}
    nodes, entries = list(model.constant), []
    tied = defaultdict(list)
    for each in template.tied:
        tied[each.node.variable].append(each)
    for name in (node.variable for node in model.step):
        own = tied[name]
        parents = {p: template.parents[p] for each in own for p in each.node.parents}
        if own[1:] and own[1].start == 1 and all(lag != 1 for _, lag in parents.values()):
            parents[Previous(name)] = Lagged(name, 1)
        marks[name] = "plate"
        for order in sorted({0, *(lag for _, lag in parents.values())}):
            [node] = [each.node for each in own if each.serves(order)]
            wanted = [
                p for p in parents if parents[p].lag <= order and not (order and p in anchors)
            ]
            wanted.sort(key=lambda parent: parents[parent].lag)
            node = _over(
                node, {parent: model.states(parents[parent].variable) for parent in wanted}
            )
            if order:
                listed = [
                    variable for variable, lag in map(parents.__getitem__, wanted) if lag == order
                ]
                entries.append((node, order, listed))
            else:
                nodes.append(node)
    return BayesianNetwork([*nodes, *model.last], **description(model)), marks, entries


def _over(node: Any, parents: dict[Name, Any]) -> Any:
    """A node with these parents, in this order."""
    if tuple(parents) == node.parents:
        return node
    shape = [*map(len, parents.values()), len(node.states)]
    check_size(node.variable, 16 * prod(shape))
    axes = [node.parents.index(parent) for parent in parents if parent in node.parents]
    idle = [at for at, parent in enumerate(parents) if parent not in node.parents]
    table = np.expand_dims(node.table.transpose(*axes, -1), idle)
    return CPT(node.variable, node.states, np.broadcast_to(table, shape), parents)
