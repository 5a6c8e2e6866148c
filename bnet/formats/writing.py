"""What the writers of other tools' formats share. A writer yields its file line by line."""

import re
from collections.abc import Callable, Iterable, Iterator
from math import prod
from typing import Any, NamedTuple

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.edges import spelled as spelled_number
from bnet.errors import FormatError
from bnet.formats.draft import MOST_ENTRIES, MOST_PARTS, OF_DECISIONS, Network
from bnet.labels import Name, States
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import GaussianCPD
from bnet.model.node import Node

USE_JSON = "JSON (.json) holds every network."
WAYS_FOR_GAUSSIANS = 'Save as .net or as JSON, or fit the network with kinds="binned".'

UNPRINTABLE = r"\x00-\x1f\x7f\ud800-\udfff\ufffd-\uffff"
"""For a character class: what no text format carries safely."""


def states_of(node: Node) -> States:
    """A node's states or options. A utility or a Gaussian node has none."""
    return getattr(node, "states", ())


class NameRule(NamedTuple):
    """The names that a format can hold: as a test, and in words.

    `suits_others` is a further test, where some of the tools that read it accept fewer.
    """

    allows: Callable[[str], object]
    description: str
    suits_others: Callable[[str], object] = lambda _: True
    way_out: str = f"Pass rename=True to save it under names that it can hold. {USE_JSON}"

    def is_portable(self, name: str) -> bool:
        """Whether the format holds a name, and other tools read it."""
        return bool(self.allows(name) and self.suits_others(name))

    def check(self, name: object, variable: Name | None = None) -> None:
        """Refuse a variable's name, or a state of `variable`, that breaks the rule."""
        if isinstance(name, str) and self.allows(name):
            return
        what = f"variable name {name!r}" if variable is None else f"state {name!r} of {variable!r}"
        rule = self.description if isinstance(name, str) else "are strings"
        raise FormatError(f"This format cannot hold the {what}: its names {rule}. {self.way_out}")


class Naming(NamedTuple):
    """A format's rules for variables and states, and what else its other readers ask."""

    variables: NameRule
    states: NameRule
    named_states: Callable[[Node], States] = states_of  # those whose names it writes
    text: Callable[[str], str] = str  # makes a title or a comment portable
    needs_two_states: bool = True


def has_one_state(node: Node) -> bool:
    """Whether a node is a discrete chance node that has no choice."""
    return isinstance(node, DiscreteNode) and len(node.states) == 1


def identifiers(keywords: str, also: str = "(?!)") -> Callable[[str], object]:
    """A test for ASCII identifiers other than some keywords, or names that `also` match."""
    return re.compile(rf"(?!(?:{'|'.join(keywords.split())})$)[A-Za-z]\w*|{also}", re.A).fullmatch


def nodes_of(network: Network, naming: Naming | None = None) -> list[Any]:
    """A network's nodes, unless one is of a kind or has a name that the format cannot give back."""
    if not (nodes := list(network.nodes)):
        raise FormatError(f"This format cannot hold a network without variables. {USE_JSON}")
    for node in nodes:
        if not (isinstance(node, DiscreteNode | GaussianCPD) or node.stored_kind in OF_DECISIONS):
            kind = type(node).__name__
            raise FormatError(f"This format cannot hold {node.variable!r}, a {kind}. {USE_JSON}")
        if naming:
            naming.variables.check(node.variable)
            for state in naming.named_states(node):
                naming.states.check(state, node.variable)
    return nodes


def tables_of(network: Network, naming: Naming | None = None) -> list[DiscreteNode]:
    """`nodes_of`, for a format that holds only the full tables of discrete chance nodes."""
    for node in network.nodes:
        if isinstance(node, GaussianCPD):
            cause = f"This format cannot hold {node.variable!r}, a GaussianCPD."
            raise FormatError(f"{cause} {WAYS_FOR_GAUSSIANS}")
        if node.stored_kind in OF_DECISIONS:
            cause = "This format is written without decisions."
            raise FormatError(f"{cause} Save as .xdsl, .net or .json.")
    check_size(nodes := nodes_of(network, naming))
    return nodes


def check_size(nodes: Iterable[Node]) -> None:
    """Refuse, before any is built, full tables that could not be read back."""
    entries = states = 0
    for node in nodes:
        width = len(states_of(node)) or 1
        states += width
        if states > MOST_PARTS:
            raise FormatError(f"The file would pass {MOST_PARTS:,} states. {USE_JSON}")
        entries += prod(map(len, node.parent_states.values())) * width
        if entries > MOST_ENTRIES:
            raise FormatError(
                f"With the full table of {node.variable!r}, the file would pass {MOST_ENTRIES:,} "
                "entries. JSON and XDSL keep a NoisyMax as its parameters."
            )


def spelled(rows: Floats, separator: str = " ") -> Iterator[str]:
    """Each row as text, with the digits that give back the same doubles."""
    return (separator.join(map(repr, row.tolist())) for row in rows)


def point(position: tuple[float, float]) -> str:
    """A position as ``(x, y)``. Whole numbers have no fraction, which some tools refuse."""
    return "({}, {})".format(*map(spelled_number, position))


def edges(node: Node) -> list[str]:
    """The edges of a node's bins, if they rise and hold their lower ends, as other tools' do."""
    bins = states_of(node)
    if isinstance(bins, Bins) and bins.closed == "left" and bins.edges[0] <= bins.edges[-1]:
        return list(map(spelled_number, bins.edges))
    return []


def printable(text: str) -> str:
    """A title or comment with plain line ends, and a space for anything that no file carries."""
    return re.sub(rf"(?![\n\t\ufffd])[{UNPRINTABLE}]", " ", re.sub(r"\r\n?", "\n", text))


def title(network: Network) -> str:
    """The network's title on one line, fit to stand between double quotes."""
    return re.sub(rf"[{UNPRINTABLE}\\]", " ", network.name).replace('"', "'")
