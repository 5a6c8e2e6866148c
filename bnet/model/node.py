"""What a node is asked to do, whatever its kind.

=================== ==============================================================================
Every `Node`        `domain`, `finding`, `set_to`, `lined_up`, `renamed`; `stored`, `from_stored`
An `Editable`       `with_parent`, `with_row` and the like, for a network's edits (see `editable`)
A `DiscreteNode`    `states`, `rows`, and the engine's `chain` of tables (see `discrete`)
A `NumericNode`     `log_likelihood` and `draws`; a `LeafNode` also its `marginal` (see `numeric`)
=================== ==============================================================================

Only `GaussianCPD` is known to inference by name, because it has an eliminator of its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice, product
from operator import is_
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np

from bnet.arrays import Floats
from bnet.budget import check_memory
from bnet.data.kinds import Domain
from bnet.errors import ModelError, listing
from bnet.imports import library
from bnet.labels import Label, Name, States, as_names, checked_name, checked_states
from bnet.model.row_order import by_label, in_row_order, row_order
from bnet.printing import Tabular, TextTable

Parents = Name | Sequence[Name] | Mapping[Name, Sequence[Label]]
"""The parents in order, or a mapping from each to its states."""


class Numbers(NamedTuple):
    """The type of a stored field that is an array with so many `axes`, or a list of such."""

    axes: int
    is_ragged: bool = False


_ALWAYS_BUILT = 2**24  # bytes. A tight limit is meant for questions, not for ordinary nodes.
_BYTES_PER_LABEL = 150


class Node(Tabular, ABC):
    """The distribution of one variable given its parents. It cannot be changed."""

    stored_kind: ClassVar[str] = ""
    """Its kind's name in bnet's JSON. A kind without one cannot be saved."""
    stored_fields: ClassVar[Mapping[str, Any]] = {}
    """The type of each field that `stored` gives. See `formats.native`."""

    is_hidden = False
    """Whether it comes from a network in which its variable is `hidden`."""

    _parameters: Floats
    _counts: Floats | None = None
    _build: Callable[[Mapping[Name, States]], Any] | None = None
    """Makes the node anew, if its numbers must wait for the states that a network declares."""

    def __init__(self, variable: Name, parents: Parents) -> None:
        self._variable = checked_name(variable)
        self._parents = tuple(map(checked_name, as_names(parents)))
        if len(set(self._parents)) < len(self._parents):
            raise ModelError(f"{variable!r} lists a parent twice: {listing(self._parents)}.")
        if isinstance(parents, set | frozenset) and len(parents) > 1:
            raise ModelError(f"The parents of {variable!r} need an order: pass a list, not a set.")
        self._parent_states: dict[Name, States] = {}
        if isinstance(parents, Mapping):
            self._parent_states = states_of_parents(variable, self._parents, parents)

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

    @property
    def discrete_parents(self) -> tuple[Name, ...]:
        """The parents whose combinations, the last changing fastest, each have a row."""
        return self._parents

    @property
    def continuous_parents(self) -> tuple[Name, ...]:
        """The parents whose value is a number. In `parents` they follow the discrete ones."""
        return ()

    @property
    def counts(self) -> Floats | None:
        """How many rows of data, or what weight, stand behind each row. None unless fitted."""
        return self._counts

    def with_counts(self, counts: Floats | None) -> Self:
        """This node with `counts`, which it prints as the column n."""
        return self if counts is None else self._changed(_counts=frozen(np.array(counts)))

    def _refitted(self, parameters: Floats, counts: Floats) -> Self:
        """This node with an estimator's new arrays, which are valid and so are not checked."""
        return self._changed(_parameters=frozen(parameters), _counts=frozen(counts))

    @property
    @abstractmethod
    def domain(self) -> Domain:
        """What values the variable takes, and so how its column is read."""

    @property
    def cell_type(self) -> type:
        """The type of the array that holds its draws."""
        return float

    @property
    def cell_bytes(self) -> int:
        """The most memory that one draw takes."""
        return np.dtype(self.cell_type).itemsize

    @abstractmethod
    def finding(self, value: Any) -> Any:
        """A value given as evidence, checked and in the node's own terms. None for a gap."""

    def set_to(self, finding: Any) -> "Node":
        """The node that replaces this one when the variable is cut from its parents and set."""
        raise ModelError(f"{self._variable!r} is a {type(self).__name__}, which cannot be set.")

    def stored(self) -> dict[str, Any]:
        """What a file holds of a node from a network, beside its name, kind and position."""
        raise NotImplementedError

    @classmethod
    def from_stored(cls, variable: Name, fields: Mapping[str, Any]) -> Self:
        """The node that `stored` these fields."""
        raise NotImplementedError

    def lined_up(self, states: Mapping[Name, States]) -> Self:
        """This node with its rows in the order of a network's declared `states`.

        A parent that `states` lacks is not discrete.
        """
        declared, own = self._declared_parent_states(states), self._parent_states
        if self._build is not None:
            if own:
                row_order(self._variable, own, declared)  # which refuses other states
            return cast(Self, self._build(declared))
        if len(own) == len(declared) and all(map(is_, declared.values(), own.values())):
            return self
        rows, counts = self._parameters, self._counts
        if not own:
            rows = self._rows_for(declared)
        elif repr(declared) != repr(own):  # == would take True for 1
            order = row_order(self._variable, own, declared)
            rows, counts = frozen(rows[order]), None if counts is None else frozen(counts[order])
        return self._changed(_parent_states=declared, _parameters=rows, _counts=counts)

    def renamed(self, names: Mapping[Name, Name], states: Mapping[Name, States]) -> Self:
        """This node with new `names` and new labels for `states`, both by the old names."""
        return self._changed(
            _variable=names[self._variable],
            _parents=tuple(names[parent] for parent in self._parents),
            _parent_states={names[p]: states.get(p, own) for p, own in self._parent_states.items()},
        )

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

    def _knows_parent_states(self) -> bool:
        return bool(self._parent_states) or not self.discrete_parents

    def _require_parent_states(self) -> None:
        if not self._knows_parent_states():
            raise ModelError(
                f"This node of {self._variable!r} does not know its parents' states. "
                "Take it from a network, or give those states when you build it."
            )

    def _declared_parent_states(self, states: Mapping[Name, States]) -> dict[Name, States]:
        """The discrete parents' states in a network, where no parent is of the wrong kind."""
        declared = {}
        for parent in self._parents:
            if parent not in states:
                raise ModelError(
                    f"The {type(self).__name__} of {self._variable!r} cannot have the parent "
                    f"{parent!r}, which is not discrete. Cut {parent!r} into bins, or reverse the "
                    "edge."
                )
            declared[parent] = states[parent]
        return declared

    def _rows_for(self, parent_states: Mapping[Name, States]) -> Floats:
        """Parameters that were given without the parents' states, checked against them."""
        return self._parameters

    def _by_combination(self, header: Sequence[object], rows: Iterator[list[Any]]) -> TextTable:
        """A printed table, with the parents' states before each row."""
        numbered = {"row": range(1, len(self._parameters) + 1)}
        labels = self._parent_states if self._knows_parent_states() else numbered
        shown = zip(islice(product(*labels.values()), TextTable.MOST_ROWS), rows, strict=False)
        lines = [[*combination, *row] for combination, row in shown]
        if self._counts is not None:
            header = [*header, "n"]
            for line, count in zip(lines, self._counts.flat, strict=False):
                line.append(int(count) if count.is_integer() and count < 1e15 else float(count))
        return TextTable([*labels, *header], lines, len(self._parameters))

    def _as_pandas(self, columns: Sequence[Label], rows: Floats) -> Any:
        """A frame with the parents' states as its index, or without such parents a series."""
        self._require_parent_states()
        pd, labels = library("pandas"), self._parent_states
        if not labels:
            return pd.Series(rows[0], list(columns), name=self._variable, copy=True)
        index = pd.MultiIndex.from_product(list(map(list, labels.values())), names=list(labels))
        index = index if len(labels) > 1 else index.get_level_values(0)
        return pd.DataFrame(rows, index, pd.Index(list(columns), name=self._variable), copy=True)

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

    def _arguments(self) -> dict[str, Any]:
        """The arguments from which the constructor builds this node again, bit for bit."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        is_pending = self._build is not None and not self._parent_states
        # A subclass's constructor may take other arguments than its base's.
        if is_pending or "_arguments" not in vars(type(self)):
            return vars(self._changed())
        return self._arguments() | ({} if self._counts is None else {"counts": self._counts})

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_variable" not in state:
            counts = state.pop("counts", None)
            type(self).__init__(self, **state)
            self._counts = None if counts is None else frozen(counts)
            return
        # Attributes, as version 0.1 wrote them for every kind. Arrays come back writable.
        for name, value in state.items():
            vars(self)[name] = frozen(value) if isinstance(value, np.ndarray) else value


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


def states_of_parents(
    variable: Name, parents: Collection[Name], given: Mapping[Name, Iterable[Label]]
) -> dict[Name, States]:
    """The checked states of each parent, from an argument `parent_states`."""
    if missing := [parent for parent in parents if parent not in given]:
        raise ModelError(f"The parent_states of {variable!r} lack {listing(missing)}.")
    return {parent: listed_states(parent, given[parent]) for parent in parents}


def by_parent(parents: list[Any], values: Sequence[Floats], what: str) -> dict[Any, Any]:
    """Pair the parents that a file lists with a value each."""
    names = {name for name in parents if isinstance(name, str | int)}
    if not len(names) == len(parents) == len(values):
        raise ModelError(f"Expected different parents with one {what} each: {listing(parents)}.")
    return dict(zip(parents, values, strict=True))


def frozen(array: Floats) -> Floats:
    """The same array, no longer writable."""
    array.setflags(write=False)
    return array
