"""Nodes with states, which are the ones that the discrete engine takes."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from bnet.arrays import Floats, code_type
from bnet.between import Measurement, as_between
from bnet.bins import Bins
from bnet.data.kinds import Domain
from bnet.data.spelling import as_number, is_blank, places_of
from bnet.edges import as_typed
from bnet.errors import ModelError, TooLargeError
from bnet.labels import Label, Name, States
from bnet.model.node import Node, Parents, listed_states
from bnet.model.results.distribution import Distribution
from bnet.model.row_order import row_index
from bnet.model.soft_evidence import SOFT

_MOST_AXES = 64  # NumPy's limit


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
    def domain(self) -> Domain:
        return Domain.of(self._states)

    @property
    def cell_type(self) -> type:
        return code_type(len(self._states))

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

    def to_pandas(self) -> Any:
        """The `rows` as a frame, labelled as `CPT` reads them. Without parents, a series."""
        return self._as_pandas(self._states, self.rows)

    def finding(self, value: Any) -> Any:
        if (type(value) is str and value in self._states) or isinstance(value, SOFT):
            return value
        if isinstance(value, list | tuple | set | dict):
            raise ModelError(
                f"The evidence on {self._variable!r} must be one state, or a bnet.OneOf, "
                f"bnet.NoneOf or bnet.Likelihood, not {value!r}."
            )
        if is_blank(value):
            return None
        if isinstance(self._states, Bins):
            return self._binned_finding(self._states, value)
        (place,) = places_of(self._variable, self._states, [value])
        return self._states[place]

    def chain(self) -> list[tuple[tuple[Name, ...], Floats]]:
        """The tables that the engine takes for this node, each as its parents and its rows.

        The last is the variable's own. Any before it belong to unnamed helper variables, each of
        which is an extra, first parent of the next table.
        """
        return [(self._parents, self.rows)]

    def unfolded(self, spare_names: Iterator[Name]) -> list["DiscreteNode"]:
        """Nodes that mean the same, and whose tables hold this one's parameters as entries.

        The last is the variable's own. If there are others, it has no parameters left.
        """
        return [self]

    def renamed(self, names: Mapping[Name, Name], states: Mapping[Name, States]) -> Self:
        own = states.get(self._variable, self._states)
        return super().renamed(names, states)._changed(_states=own)

    def __getitem__(self, parent_states: Label | tuple[Label, ...]) -> Distribution:
        """The row for a parent's state, or for a tuple with a state of each parent."""
        self._require_parent_states()
        row = self._row(row_index(self._variable, self._parent_states, parent_states))
        return Distribution({self._variable: self._states}, row)

    @abstractmethod
    def _row(self, index: int) -> Floats:
        """One of `rows`, as a new array."""

    def _binned_finding(self, bins: Bins, value: Any) -> Any:
        if isinstance(value, Measurement):
            return value if value in bins else self._binned_finding(bins, value.number)
        if type(value) not in (int, float) or (place := bins.code(value)) < 0:
            if between := as_between(value):
                return between
            (place,) = places_of(self._variable, bins, [value])
            if as_number(value) is None or isinstance(value, bool):
                return bins[place]
            # As typed, a float32 may lie just beyond the bin that holds it.
            value = as_typed(value)
            value = min(max(value, bins.reach.item(place, 0)), bins.reach.item(place, 1))
        return Measurement.of(str(bins[place]), float(value))

    def _labels(self) -> object:
        return repr((self._variable, self._states, self._parents, self._parent_states))

    def _shape(self) -> tuple[int, ...]:
        return (*map(len, self._parent_states.values()), len(self._states))
