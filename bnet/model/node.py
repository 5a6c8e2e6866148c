"""What every kind of node has in common: a variable, parents, and a row per parent combination.

Parameters are kept in *row order*: one row for each combination of the discrete parents' states,
the last parent changing fastest. The functions here bring users' tables into that order by label.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, product
from typing import Any, Self

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import check_memory
from bnet.errors import ModelError, TooLargeError, UnknownNameError, listing
from bnet.labels import Label, Name, States, as_names, checked_name, checked_states, state_index
from bnet.model.results.distribution import Distribution
from bnet.printing import Tabular

Parents = Name | Sequence[Name] | Mapping[Name, Sequence[Label]]
"""The parents in order, or a mapping from each to its states."""

_MOST_AXES = 64  # NumPy's limit
_ALWAYS_BUILT = 2**24  # bytes. A tight limit is meant for questions, not for ordinary nodes.
_BYTES_PER_LABEL = 150


class Node(Tabular, ABC):
    """The distribution of one variable given its parents. It cannot be changed."""

    _parameters: Floats

    def __init__(self, variable: Name, parents: Parents) -> None:
        self._variable = checked_name(variable)
        self._parents = tuple(map(checked_name, as_names(parents)))
        if len(set(self._parents)) < len(self._parents):
            raise ModelError(f"{variable!r} lists a parent twice: {listing(self._parents)}.")
        if isinstance(parents, set | frozenset) and len(parents) > 1:
            raise ModelError(f"The parents of {variable!r} need an order: pass a list, not a set.")
        self._parent_states: dict[Name, States] = {}
        if isinstance(parents, Mapping):
            self._parent_states = {
                parent: listed_states(parent, parents[parent]) for parent in self._parents
            }

    @property
    def variable(self) -> Name:
        """The variable's name."""
        return self._variable

    @property
    def parents(self) -> tuple[Name, ...]:
        """The parents' names, in order."""
        return self._parents

    @property
    def parent_states(self) -> dict[Name, States]:
        """Each discrete parent's states. A node taken from a network always knows them."""
        return dict(self._parent_states)

    @abstractmethod
    def lined_up(self, states: Mapping[Name, States]) -> Self:
        """This node with its rows in the order of a network's declared `states`.

        A parent that `states` lacks is not discrete.
        """

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, type(self))
            and self._labels() == other._labels()
            and np.array_equal(self._parameters, other._parameters)
        )

    def __hash__(self) -> int:
        return hash(self._labels())

    @abstractmethod
    def _labels(self) -> object:
        """All but the numbers, as text, because == would take True for 1."""

    def _rows_by_label(
        self, table: Mapping[Any, Any], width: int, position: Callable[[Any], int]
    ) -> list[Any]:
        """Rows of probabilities by parent states, in row order. A row may go by label too."""

        def laid_out(probabilities: Mapping[Any, float]) -> list[float]:
            row = [0.0] * width
            for label, probability in probabilities.items():
                row[position(label)] = probability
            return row

        if not self._parents and () not in table:
            table = {(): table}
        rows, self._parent_states = in_row_order(
            self._variable, table, self._parents, self._parent_states
        )
        check_size(self._variable, 16 * len(rows) * width)
        return [laid_out(row) if isinstance(row, Mapping) else row for row in map(by_label, rows)]

    def _changed(self, **attributes: Any) -> Self:
        """A copy with other values, already checked, for some private attributes."""
        copy = object.__new__(type(self))
        copy.__dict__ = self.__dict__ | attributes
        for name in _cached_names(type(self)):
            copy.__dict__.pop(name, None)
        return copy

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickled and copied arrays come back writable.
        self.__dict__ = {
            name: frozen(value) if isinstance(value, np.ndarray) else value
            for name, value in state.items()
        }


class DiscreteNode(Node):
    """A node with a finite list of states and discrete parents."""

    __iter__ = None  # Or Python would iterate by looking up the parent states 0, 1, ...

    def __init__(self, variable: Name, states: Iterable[Label], parents: Parents) -> None:
        super().__init__(variable, parents)
        self._states = listed_states(variable, states)

    @property
    def states(self) -> States:
        """The variable's states, in order."""
        return self._states

    @property
    @abstractmethod
    def rows(self) -> Floats:
        """The probabilities, one row per parent combination, the last parent changing fastest."""

    @property
    def table(self) -> Floats:
        """The probabilities, with one axis per parent and the variable's own states last."""
        if len(self._parents) >= _MOST_AXES:
            raise TooLargeError(
                f"{self._variable!r} has more parents than an array has axes. Use .rows instead."
            )
        return self.rows.reshape(self._shape())

    def __getitem__(self, parent_states: Label | tuple[Label, ...]) -> Distribution:
        """The row for a parent's state, or for a tuple with a state of each parent."""
        self._require_parent_states()
        row = self._row(row_index(self._variable, self._parent_states, parent_states))
        return Distribution({self._variable: self._states}, row)

    @abstractmethod
    def _row(self, index: int) -> Floats:
        """One of `rows`, as a new array."""

    def _labels(self) -> object:
        return repr((self._variable, self._states, self._parents, self._parent_states))

    def _knows_parent_states(self) -> bool:
        return bool(self._parent_states) or not self._parents

    def _require_parent_states(self) -> None:
        if not self._knows_parent_states():
            raise ModelError(
                f"This node of {self._variable!r} does not know its parents' states. "
                "Take it from a network, or give those states when you build it."
            )

    def _shape(self) -> tuple[int, ...]:
        return (*map(len, self._parent_states.values()), len(self._states))

    def _declared_parent_states(self, states: Mapping[Name, States]) -> dict[Name, States]:
        for parent in self._parents:
            if parent not in states:
                raise ModelError(
                    f"The discrete variable {self._variable!r} cannot have the parent {parent!r}, "
                    f"which is not discrete. Cut {parent!r} into bins, or reverse the edge."
                )
        return {parent: states[parent] for parent in self._parents}


@cache
def _cached_names(kind: type) -> frozenset[str]:
    return frozenset(name for name in dir(kind) if isinstance(getattr(kind, name), cached_property))


def check_size(variable: Name, needed: float) -> None:
    """Refuse a node whose short description would spell out to more bytes than the limit."""
    if needed > _ALWAYS_BUILT:
        check_memory(needed, f"The table of {variable!r}", "Give it fewer parents or states")


def check_range(variable: Name, labels: object) -> None:
    """Refuse a range of labels that is too long to list."""
    if isinstance(labels, range):
        check_size(variable, _BYTES_PER_LABEL * ((labels.stop - labels.start) // labels.step))


def listed_states(variable: Name, states: Iterable[Label]) -> States:
    """`checked_states`, for states that may be a range of any length."""
    check_range(variable, states)
    return checked_states(variable, states)


def frozen(array: Floats) -> Floats:
    """The same array, no longer writable."""
    array.flags.writeable = False
    return array


def describe_row(parent_states: Mapping[Name, States], row: int) -> str:
    """A row's parent combination, for a message: ``wind='calm', dew='hi'``."""
    parts = []
    for parent, states in reversed(list(parent_states.items())):
        row, state = divmod(row, len(states))
        parts.append(f"{parent}={states[state]!r}")
    return ", ".join(reversed(parts))


def row_index(variable: Name, parent_states: Mapping[Name, States], key: object) -> int:
    """The row of a parent's state, or of a tuple with a state for each parent."""
    row = 0
    labels = _as_combination(variable, list(parent_states), key)
    for (parent, states), label in zip(parent_states.items(), labels, strict=True):
        row = row * len(states) + state_index(parent, states, label)
    return row


def by_label(table: Any, parents: Sequence[Name] = ()) -> Any:
    """A pandas series or frame as a mapping, so that its labels count. All else as it is."""
    if not hasattr(table, "iloc"):
        if hasattr(table, "columns"):
            raise ModelError(
                "A Polars or Arrow frame has no labels for its rows, so it cannot be a node's "
                "table. Pass a mapping, an array, or a pandas frame indexed by the parents' states."
            )
        return table
    if not table.index.is_unique or not table.axes[-1].is_unique:
        raise ModelError(f"A table has a label twice among {listing(chain(*table.axes))}.")
    if len(parents) > 1 and set(table.index.names) == set(parents):
        table = table.reorder_levels(list(parents))
    return table.to_dict("index") if table.ndim == 2 else table.to_dict()


def in_row_order(
    variable: Name,
    rows: Mapping[Any, Any],
    parents: Sequence[Name],
    declared: Mapping[Name, States],
) -> tuple[list[Any], dict[Name, States]]:
    """The values of a mapping keyed by parent states, in row order, and those states.

    Where a parent's states are not `declared`, they are those of the keys, as first met.
    """
    keys = [_as_combination(variable, parents, key) for key in rows]
    parent_states = {
        parent: declared.get(parent)
        or checked_states(parent, dict.fromkeys(key[axis] for key in keys))
        for axis, parent in enumerate(parents)
    }
    placed = {row_index(variable, parent_states, key): rows[key] for key in rows}
    if len(placed) < len(rows):
        raise ModelError(f"The table of {variable!r} gives one of its rows twice.")
    for row, _ in enumerate(product(*parent_states.values())):
        if row not in placed:
            missing = describe_row(parent_states, row)
            raise ModelError(f"The table of {variable!r} has no row for {missing or '()'}.")
    return [placed[row] for row in range(len(placed))], parent_states


def state_order(variable: Name, parent: Name, listed: States, declared: States) -> list[int]:
    """For each `declared` state of a parent, its position among those that a node `listed`."""
    try:
        for state in listed:
            state_index(parent, declared, state)
    except UnknownNameError as error:
        raise ModelError(f"In the table of {variable!r}: {error}") from None
    if missing := [state for state in declared if state not in listed]:
        raise ModelError(f"The table of {variable!r} has no row for {parent}={missing[0]!r}.")
    return [listed.index(state) for state in declared]


def row_order(
    variable: Name, listed: Mapping[Name, States], declared: Mapping[Name, States]
) -> Ints:
    """The indices that take rows from the `listed` order of states to the `declared` one."""
    rows = np.zeros(1, np.int64)
    for parent, states in listed.items():
        positions = state_order(variable, parent, states, declared[parent])
        rows = np.add.outer(rows * len(states), positions).ravel()
    return rows


def _as_combination(variable: Name, parents: Sequence[Name], key: object) -> tuple[Any, ...]:
    labels = key if isinstance(key, tuple) else (key,)
    if labels and not parents:
        raise ModelError(f"{variable!r} has no parents, so its one row is named (), not {key!r}.")
    if len(labels) != len(parents):
        raise ModelError(
            f"A row of {variable!r} is named by one state for each of its parents "
            f"({listing(parents)}), not by {key!r}."
        )
    return labels
