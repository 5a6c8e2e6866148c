"""The order of the decisions, which directed paths give, and what is known at each."""

from collections.abc import Iterable, Mapping, Sequence

from bnet.decisions.nodes import Decision
from bnet.errors import ModelError, listing
from bnet.labels import Name
from bnet.model.described import dag_of
from bnet.model.node import Node


def decisions_among(parents_first: Iterable[Node]) -> tuple[Name, ...]:
    """The decisions from first to last, or a `ModelError` if no path joins two of them."""
    found: list[Name] = []
    latest: dict[Name, int] = {}  # the last decision among each node and its ancestors
    for node in parents_first:
        latest[name := node.variable] = max(map(latest.__getitem__, node.parents), default=-1)
        if isinstance(node, Decision):
            if latest[name] < len(found) - 1:
                raise ModelError(
                    f"The graph does not say whether {found[-1]!r} or {name!r} is decided first. "
                    "Pass order= with all decisions, or make one a parent of the other."
                )
            latest[name] = len(found)
            found.append(name)
    return tuple(found)


def linked_in_order(nodes: Mapping[Name, Node], order: Sequence[Name]) -> dict[Name, Node]:
    """The decisions that need one more parent for the graph to put them in this order."""
    decisions = {name: node for name, node in nodes.items() if isinstance(node, Decision)}
    if len(order) != len(decisions) or set(order) != set(decisions):
        raise ModelError(f"The order must list each decision once: {listing(decisions)}.")
    place = {name: at for at, name in enumerate(order)}
    latest: dict[Name, int] = {}
    linked: dict[Name, Node] = {}
    for name in dag_of(nodes.values()).topological_order:
        latest[name] = before = max(map(latest.__getitem__, nodes[name].parents), default=-1)
        if decision := decisions.get(name):
            if before > place[name]:
                raise ModelError(
                    f"The order puts {name!r} before {order[before]!r}, from which a path leads "
                    "to it. Swap them."
                )
            if before < place[name] - 1:
                parents = [*decision.parents, order[place[name] - 1]]
                linked[name] = Decision(name, decision.states, parents)
            latest[name] = place[name]
    return linked


def moments(decisions: Iterable[Node]) -> dict[Name, int]:
    """When each variable becomes known, if it ever does: just before a decision, or by it."""
    known: dict[Name, int] = {}
    for stage, decision in enumerate(decisions):
        for parent in decision.parents:
            known.setdefault(parent, 2 * stage)
        known[decision.variable] = 2 * stage + 1
    return known
