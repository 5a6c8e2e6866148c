"""The two kinds of node that a decision network adds to chance nodes."""

import reprlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from math import fsum, isfinite, prod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats
from bnet.data.kinds import Domain
from bnet.errors import ModelError, listing
from bnet.labels import Label, Name, States, as_names
from bnet.model.cpt import CPT
from bnet.model.functions import Cell, Function, holds_numbers
from bnet.model.node import (
    Node,
    Numbers,
    Parents,
    check_size,
    frozen,
    listed_states,
    states_of_parents,
)
from bnet.model.row_order import by_label, in_row_order, row_index
from bnet.model.soft_evidence import SOFT
from bnet.printing import TextTable

_LARGEST = 1e300  # so that no sum overflows
_BYTES_PER_ENTRY = 40


class Decision(Node):
    """A choice among `options`, made knowing the `parents`, and all that earlier decisions knew.

    Examples
    --------
    >>> Decision("drill", ["yes", "no"], parents=["report"])
    decision  options  knowing
    drill     yes, no  report
    """

    stored_kind = "decision"
    stored_fields: ClassVar = {"states": list}
    _parameters = frozen(np.empty(0))

    def __init__(self, variable: Name, options: Iterable[Label], parents: Parents = ()) -> None:
        super().__init__(variable, list(parents) if isinstance(parents, Mapping) else parents)
        options = listed_states(variable, options)
        self._at_random = CPT(variable, options, np.full(len(options), 1 / len(options)))

    @property
    def states(self) -> States:
        """The options, in order."""
        return self._at_random.states

    @property
    def at_random(self) -> CPT:
        """The chance node that takes every option equally often, whatever is known."""
        return self._at_random

    @property
    def domain(self) -> Domain:
        return self._at_random.domain

    def finding(self, value: Any) -> Any:
        if isinstance(found := self._at_random.finding(value), SOFT):
            raise ModelError(f"The decision {self._variable!r} takes one option, not {value!r}.")
        return found

    def lined_up(self, states: Mapping[Name, States]) -> Self:
        return self

    def renamed(self, names: Mapping[Name, Name], states: Mapping[Name, States]) -> Self:
        at_random = self._at_random.renamed(names, states)
        return super().renamed(names, states)._changed(_at_random=at_random)

    def stored(self) -> dict[str, Any]:
        return {"states": self.states, "parents": self._parents}

    @classmethod
    def from_stored(cls, variable: Name, fields: Mapping[str, Any]) -> Self:
        return cls(variable, fields["states"], fields["parents"])

    def _arguments(self) -> dict[str, Any]:
        return {"variable": self._variable, "options": self.states, "parents": self._parents}

    def _labels(self) -> object:
        return repr((self._variable, self.states, self._parents))

    def _text_table(self) -> TextTable:
        lists = (", ".join(map(str, each)) for each in (self.states, self._parents))
        return TextTable(["decision", "options", "knowing"], [[self._variable, *lists]])


class Utility(Node):
    """A gain, or if negative a cost, for each combination of its parents' states.

    Parameters
    ----------
    variable
        Its name.
    table
        A mapping from a parent's state (a tuple, for several parents) to a number, or a pandas
        series. Or an array with one axis per parent, or flat with the last changing fastest.
    parents
        The parents in order, or a mapping from each to its states.

    Examples
    --------
    >>> Utility("cost", {"yes": -10, "no": 0}, parents=["test"])
    test  cost
    yes    -10
    no       0
    """

    stored_kind = "utility"
    stored_fields: ClassVar = {"values": Numbers(1)}
    __iter__ = None  # Or Python would iterate by looking up the parent states 0, 1, ...

    def __init__(
        self, variable: Name, table: ArrayLike | Mapping[Any, Any], parents: Parents = ()
    ) -> None:
        super().__init__(variable, parents)
        entries = by_label(table, self._parents)
        if isinstance(entries, Mapping):
            entries, self._parent_states = in_row_order(
                variable, entries, self._parents, self._parent_states
            )
        try:
            array = np.array(entries, np.float64)
        except (TypeError, ValueError, OverflowError):
            array = np.array(np.nan)
        if not (abs(array) <= _LARGEST).all():
            raise ModelError(
                f"The utility {variable!r} needs one finite number for each combination of its "
                f"parents' states, but the table is {reprlib.repr(table)}."
            )
        self._given_shape, self._parameters = array.shape, frozen(array.ravel())
        if self._knows_parent_states():
            self._rows_for(self._parent_states)

    @classmethod
    def from_function(
        cls, variable: Name, function: Callable[..., float], parents: Parents
    ) -> "Utility":
        """The table of a function that takes a state of each parent and gives a number.

        It is called as `CPT.from_function` calls one, and averaged over the numbers in each bin.

        Examples
        --------
        >>> sizes = {"stock": range(4), "demand": range(4)}
        >>> Utility.from_function("profit", lambda s, d: 5 * min(s, d) - 2 * s, sizes)[3, 1]
        -1.0
        """
        build = partial(cls._tabulated, Function.of(variable, function, parents))
        if not isinstance(parents, Mapping):
            is_alone = not as_names(parents)
            return build({}) if is_alone else cls(variable, [], parents)._changed(_build=build)
        given = states_of_parents(variable, parents, parents)
        has_numbers = any(map(holds_numbers, given.values()))
        return build(given)._changed(_build=build if has_numbers else None)

    @classmethod
    def _tabulated(cls, function: Function, parents: Mapping[Name, States]) -> "Utility":
        def read(answer: Any) -> float:
            with suppress(TypeError, OverflowError):
                if isfinite(answer):
                    return float(answer)
            raise ModelError(
                f"The utility {function.variable!r} needs one finite number, not "
                f"{reprlib.repr(answer)}."
            )

        def mean(cell: Cell) -> float:
            return fsum(each * share for each, share in function.answers(cell, read))

        check_size(function.variable, _BYTES_PER_ENTRY * prod(map(len, parents.values())))
        return cls(function.variable, function.table(parents, mean), parents)

    @property
    def values(self) -> Floats:
        """The utility of each combination, the last parent changing fastest."""
        return self._parameters

    @property
    def table(self) -> Floats:
        """The utilities, with one axis per parent."""
        shape = tuple(map(len, self._parent_states.values()))
        return self.values.reshape(shape if self._knows_parent_states() else self._given_shape)

    @property
    def domain(self) -> Domain:
        raise ModelError(f"{self._variable!r} is a utility, which is never observed.")

    def finding(self, value: Any) -> Any:
        return self.domain

    def stored(self) -> dict[str, Any]:
        return {"parents": self._parents, "values": self._parameters}

    @classmethod
    def from_stored(cls, variable: Name, fields: Mapping[str, Any]) -> Self:
        return cls(variable, fields["values"], fields["parents"])

    def __getitem__(self, parent_states: Label | tuple[Label, ...]) -> float:
        """The utility of a parent's state, or of a tuple with a state of each parent."""
        if not self._knows_parent_states():
            raise ModelError(
                f"{self._variable!r} does not know its parents' states. Take it from a network."
            )
        return self.values.item(row_index(self._variable, self._parent_states, parent_states))

    def to_pandas(self) -> Any:
        """The `values` as a series, with the parents' states as its index."""
        found = self._as_pandas([self._variable], self._parameters[:, None])
        return found[self._variable] if self._parents else found

    def _rows_for(self, parent_states: Mapping[Name, States]) -> Floats:
        shape = tuple(map(len, parent_states.values()))
        if self._given_shape not in (shape, (prod(shape),)):
            raise ModelError(
                f"The table of {self._variable!r} has the shape {self._given_shape}, but needs "
                f"{shape}: its axes are its parents, {listing(self._parents)}."
            )
        return self._parameters

    def _arguments(self) -> dict[str, Any]:
        parents = self._parent_states or self._parents
        return {"variable": self._variable, "table": self.table, "parents": parents}

    def _labels(self) -> object:
        return repr((self._variable, self._parents, self._parent_states))

    def _text_table(self) -> TextTable:
        return self._by_combination([self._variable], ([float(each)] for each in self.values))
