"""What every reader fills in: variables and tables in any order, each with its place in the file.

A reader's errors begin with the line. `bnet.load` puts the file's name in front.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from math import isfinite
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.errors import FormatError, ModelError, UnknownNameError, listing
from bnet.labels import Name, States, checked_states
from bnet.model.cpt import CPT
from bnet.model.gaussian import GaussianCPD
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node

if TYPE_CHECKING:
    from bnet.decisions.network import DecisionNetwork

Network: TypeAlias = "BayesianNetwork | DecisionNetwork"

OF_DECISIONS = ("decision", "utility")
"""The `stored_kind`s of the nodes that make a network a decision network."""

MOST_BYTES = 2**28
"""The largest file, once unpacked."""
MOST_ENTRIES = 50_000_000
"""The most probabilities in all the tables of a file, however briefly they are written."""
MOST_PARTS = 3_000_000
"""The most states of all variables together, and the most blocks or elements."""
MOST_DEPTH = 200
"""The deepest nesting of blocks or elements."""

UNDECODED = "\ufffd"
ENCODING_HINT = 'Pass the file\'s encoding, such as encoding="cp1252".'
SECOND_NETWORK = "A second network starts here. Put each in a file of its own."

_ROUNDING = 1e-6  # how far below zero single precision may leave one minus the rest of a row
_POSITION = re.compile(r'\s*+"?position\s*+=\s*+\(([^,()]*+),([^,()]*+)\)')


class Draft:
    """A network being read. A place, `at`, is whatever `line_of` turns into a line number."""

    def __init__(self, line_of: Callable[[int], int] = int) -> None:
        self.name = ""
        self.states: dict[str, tuple[Any, ...]] = {}
        self.positions: dict[Name, tuple[float, float]] = {}
        self.titles: dict[Name, str] = {}
        self.comments: dict[Name, str] = {}
        self.kinds: dict[str, str] = {}  # "decision", "utility" or "continuous", where it is one
        self._line_of = line_of
        self._places: dict[str, int] = {}
        self._nodes: dict[Name, Node] = {}
        self._entries = 0
        self._state_count = 0

    def error(self, at: int, message: object) -> FormatError:
        """The error for a fault at a place."""
        return FormatError(f"line {self._line_of(at)}: {message}")

    def unsupported(self, at: int, variable: str, kind: str) -> FormatError:
        """The error for a kind of node that no network holds."""
        return self.error(at, f"{variable!r} is a node of the kind {kind!r}, which is not read.")

    def not_linear(self, at: int, variable: str, cause: object) -> FormatError:
        """The error for a general equation."""
        return self.error(
            at,
            f"The equation of {variable!r} is not read, as {cause}. Only a linear function of "
            "continuous parents, with normal noise, is.",
        )

    def check_states(self, at: int, count: int) -> None:
        """Refuse a variable with this many states, if they would pass the limit on a file."""
        if self._state_count + count > MOST_PARTS:
            raise self.error(at, f"The file passes {MOST_PARTS:,} states.")

    def declare(
        self, at: int, variable: str, states: Sequence[str], edges: Sequence[str] = ()
    ) -> None:
        """Add a variable. If `edges` make its states intervals, they become `Bins`."""
        self.check_states(at, len(states))
        self._state_count += len(states)
        if UNDECODED in variable + "".join(states):
            garbled = next(name for name in (variable, *states) if UNDECODED in name)
            raise self.error(at, f"The name {garbled!r} cannot be decoded. {ENCODING_HINT}")
        if variable in self.states:
            raise self.error(at, f"The variable {variable!r} is declared twice.")
        try:
            self.states[variable] = checked_states(variable, states)
        except ModelError as error:
            raise self.error(at, error) from None
        if edges:
            # Edges that make no bins, or labels that read as other numbers, leave plain labels.
            with suppress(ValueError, ModelError):
                self.states[variable] = Bins(list(map(float, edges)), states)
        self._places[variable] = at

    def declare_stateless(self, at: int, variable: str, kind: str) -> None:
        """Add a "utility" or a "continuous" variable. In a table it counts as having one state."""
        self.declare(at, variable, [kind])
        self.kinds[variable] = kind

    def is_continuous(self, variable: str) -> bool:
        """Whether a variable was declared as Gaussian."""
        return self.kinds.get(variable) == "continuous"

    def describe(self, variable: str, title: str, comment: str = "") -> None:
        """Note a variable's title and comment. Editors repeat the name where there is no title."""
        if title and title != variable:
            self.titles[variable] = title
        if comment:
            self.comments[variable] = comment

    def place(self, variable: str, coordinates: Sequence[str]) -> None:
        """Note where a variable is drawn: at a point, or in a box (left, top, right, bottom)."""
        try:
            numbers = list(map(float, coordinates))
        except ValueError:
            return  # A layout hint that makes no sense is no reason to refuse a model.
        if len(numbers) == 4:
            numbers = [(numbers[0] + numbers[2]) / 2, (numbers[1] + numbers[3]) / 2]
        if len(numbers) == 2 and all(map(isfinite, numbers)):
            self.positions[variable] = (numbers[0], numbers[1])

    def note_property(self, variable: str, text: str) -> None:
        """Take note of a property in BIF or XMLBIF. Only ``position = (x, y)`` means anything."""
        if position := _POSITION.match(text):
            self.place(variable, position.groups())

    def states_of(self, at: int, variables: Sequence[str]) -> dict[Name, States]:
        """The states of variables that must have been declared."""
        try:
            found: dict[Name, States] = {name: self.states[name] for name in variables}
        except KeyError as missing:
            unknown = UnknownNameError.among(missing.args[0], self.states, "a declared variable")
            raise self.error(at, unknown) from None
        if len(found) < len(variables):
            raise self.error(at, f"A variable is listed twice among {listing(variables)}.")
        return found

    def reserve(
        self, at: int, variable: str, parents: Sequence[str], each: int = 1
    ) -> tuple[int, int]:
        """The rows and columns of a variable's table, counted against the limit on a file.

        A cell holds `each` numbers.
        """
        entries = each
        for states in self.states_of(at, [*parents, variable]).values():
            entries = min(entries * len(states), MOST_ENTRIES + 1)
        self._entries += entries
        if self._entries > MOST_ENTRIES:
            raise self.error(
                at, f"With the table of {variable!r}, the file passes {MOST_ENTRIES:,} entries."
            )
        return entries // each // len(self.states[variable]), len(self.states[variable])

    def numbers(self, at: int, variable: str, words: Sequence[str], count: int) -> Floats:
        """The `count` numbers that `words` spell."""
        try:
            numbers = np.array(words, np.float64)
        except ValueError as error:
            word = str(error).partition(": ")[2][:60]
            raise self.error(at, f"In the table of {variable!r}, {word} is not a number.") from None
        if len(words) != count:
            raise self.error(at, f"{variable!r} needs {count:,} numbers here, not {len(words):,}.")
        return numbers

    def certain_rows(self, at: int, variable: str, results: Sequence[str], count: int) -> Floats:
        """The `count` rows of a deterministic node, from the state that results in each."""
        if len(results) != count:
            raise self.error(at, f"{variable!r} needs {count:,} results, not {len(results):,}.")
        index = {state: position for position, state in enumerate(self.states[variable])}
        rows = np.zeros((count, len(index)))
        try:
            rows[np.arange(count), [index[result] for result in results]] = 1
        except KeyError as missing:
            unknown = UnknownNameError.among(missing.args[0], index, f"a state of {variable!r}")
            raise self.error(at, unknown) from None
        return rows

    def add_table(self, at: int, variable: str, parents: Sequence[str], rows: Floats) -> None:
        """Give a variable its table, with one row for each combination of the parents."""
        kind = _utility if self.kinds.get(variable) == "utility" else _table
        if self.kinds and (numeric := list(filter(self.is_continuous, parents))):
            message = f"{variable!r} has a table, so its parent {numeric[0]!r} must be discrete."
            raise self.error(at, message)
        self.add_node(at, kind, variable, rows, self.states_of(at, parents))

    def add_gaussian(self, at: int, variable: str, parents: Sequence[str], rows: Floats) -> None:
        """Give a variable the parameters of a `GaussianCPD`: a row for each discrete case."""
        discrete = self.states_of(at, [name for name in parents if not self.is_continuous(name)])
        slopes = dict(zip(filter(self.is_continuous, parents), rows.T[2:], strict=True))
        self._add(at, GaussianCPD, variable, rows[:, 0], rows[:, 1], discrete, slopes)

    def add_decision(self, at: int, variable: str, parents: Sequence[str]) -> None:
        """Say what a decision knows. Any table that it has is a saved policy, and is not read."""
        from bnet.decisions.nodes import Decision

        self.add_node(at, Decision, variable, self.states_of(at, parents))

    def add_node(self, at: int, kind: Callable[..., Node], variable: str, *arguments: Any) -> None:
        """Give a variable the node ``kind(variable, states, *arguments)``."""
        self._add(at, kind, variable, self.states[variable], *arguments)

    def take(self, variable: str) -> Node:
        """A variable's node, which makes way for another."""
        return self._nodes.pop(variable)

    def network(self) -> Network:
        """The finished network, with its variables in the order declared."""
        if not self.states:
            raise FormatError("The file declares no variables.")
        for variable, at in self._places.items():
            if variable not in self._nodes and self.kinds.get(variable) == "decision":
                self.add_decision(at, variable, [])
            elif variable not in self._nodes:
                raise self.error(at, f"The variable {variable!r} has no table.")
        nodes = [self._nodes[variable] for variable in self.states]
        texts = {"titles": self.titles, "comments": self.comments}
        return network_of(nodes, name=self.name, positions=self.positions, **texts)

    def _add(self, at: int, kind: Callable[..., Node], variable: str, *arguments: Any) -> None:
        if variable in self._nodes:
            raise self.error(at, f"The variable {variable!r} has two tables.")
        try:
            self._nodes[variable] = kind(variable, *arguments)
        except ModelError as error:
            raise self.error(at, error) from None


def network_of(nodes: Sequence[Node], **details: Any) -> Network:
    """The kind of network that these nodes make."""
    if not any(node.stored_kind in OF_DECISIONS for node in nodes):
        return BayesianNetwork(nodes, **details)
    from bnet.decisions.network import DecisionNetwork

    return DecisionNetwork(nodes, **details)


def _table(variable: str, states: States, rows: Floats, parents: dict[Name, States]) -> Node:
    try:
        return CPT(variable, states, rows, parents)
    except ModelError:
        is_zero = (rows < 0) & (rows >= -_ROUNDING)
        return CPT(variable, states, np.where(is_zero, 0, rows), parents)


def _utility(variable: str, _: States, rows: Floats, parents: dict[Name, States]) -> Node:
    from bnet.decisions.nodes import Utility

    return Utility(variable, rows.ravel(), parents)


def interval_names(bounds: Sequence[str]) -> list[str]:
    """Names for the states of a variable that is cut at these bounds: ``0 to 30``."""
    return [f"{low} to {high}" for low, high in pairwise(bounds)]


def filled_in(names: Sequence[str], others: Sequence[str]) -> list[str]:
    """State names, with each blank one taken from `others`, or failing that called ``state2``."""
    if len(others) != len(names):
        others = [f"state{index}" for index in range(len(names))]
    return [name or other for name, other in zip(names, others, strict=True)]
