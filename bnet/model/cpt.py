"""The conditional probability table."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from math import prod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats
from bnet.between import range_of
from bnet.bins import Bins
from bnet.data.spelling import Spellings
from bnet.errors import ModelError, listing
from bnet.labels import Label, Name, States, state_index
from bnet.model.discrete import DiscreteNode
from bnet.model.editable import Editable
from bnet.model.functions import Cell, Function, holds_numbers
from bnet.model.node import Numbers, Parents, check_size, frozen, listed_states, states_of_parents
from bnet.model.ranked import check_ranking, ranked_rows
from bnet.model.row_order import by_label, describe_row
from bnet.printing import TextTable

_TYPED_SLACK = 0.01 + 1e-9  # .33, .33, .33 is a row that people type
_ROUNDING_SLACK = 1e-12
_FEW_ENTRIES = 64  # which Python checks faster than NumPy does
_BYTES_PER_LABELLED_ROW = 600


class CPT(DiscreteNode, Editable):
    """A discrete variable's probabilities for each combination of its parents' states.

    Parameters
    ----------
    variable
        The variable's name.
    states
        Its labels: strings, integers or booleans.
    table
        A mapping from a parent's state (a tuple, for several parents) to a row. Or an array with
        one axis per parent and the variable's own states last, or with one row per combination,
        the last parent changing fastest. A row is a list, or a mapping from the states. A pandas
        frame or series is read by its labels. A row that sums to within 0.01 of 1 is normalised.
    parents
        The parents in order, or a mapping from each to its states.

    Examples
    --------
    >>> test = CPT("test", ["+", "-"], {"yes": [0.98, 0.02], "no": [0.03, 0.97]}, ["cancer"])
    >>> test["no"]["+"]
    0.03
    >>> print(test)
    cancer  test=+  test=-
    yes       0.98    0.02
    no        0.03    0.97
    """

    stored_kind = "table"
    stored_fields: ClassVar = {"states": list, "rows": Numbers(2)}

    def __init__(
        self,
        variable: Name,
        states: Iterable[Label],
        table: ArrayLike | Mapping[Any, Any],
        parents: Parents = (),
    ) -> None:
        super().__init__(variable, states, parents)
        entries = by_label(table, self._parents)
        if isinstance(entries, Mapping):
            position = partial(state_index, self._variable, self._states)
            entries = self._rows_by_label(entries, len(self._states), position)
        try:
            array = np.array(entries, dtype=np.float64, order="C")
        except (TypeError, ValueError, OverflowError):
            raise ModelError(
                f"Each row of {variable!r} must hold {len(self._states)} numbers, one for each of "
                f"{listing(self._states)}, but the table is {reprlib.repr(table)}."
            ) from None
        self._given_shape = array.shape
        self._check_shape(self._parent_states)
        rows = array.reshape(-1, len(self._states))
        self._parameters = frozen(normalised(variable, rows, self._parent_states))

    @classmethod
    def from_function(
        cls,
        variable: Name,
        states: Sequence[Label],
        function: Callable[..., Any],
        parents: Parents,
    ) -> "CPT":
        """The table of a function that takes a state of each parent and gives a state or a row.

        Its arguments get the parents in order, unless they are named after some, or after all in
        another order. For `Bins` without labels of their own, it takes and may give numbers.
        Unless `parents` maps each to its states, it is called when a network is built.

        Examples
        --------
        >>> bits = {"a": [0, 1], "b": [0, 1]}
        >>> CPT.from_function("sum", [0, 1, 2], lambda a, b: a + b, bits)[1, 1][2]
        1.0
        """
        states = listed_states(variable, states)
        build = partial(_tabulated, variable, states, Function.of(variable, function, parents))
        if not isinstance(parents, Mapping):
            pending = PendingCPT(variable, states, parents, build)
            return pending if pending.parents else build({})
        given = states_of_parents(variable, parents, parents)
        # A fitted network knows better where the values lie in its bins.
        has_numbers = any(map(holds_numbers, given.values()))
        return build(given)._changed(_build=build if has_numbers else None)

    @classmethod
    def ranked(
        cls,
        variable: Name,
        states: Sequence[Label],
        weights: Mapping[Name, float],
        spread: float,
        parent_states: Mapping[Name, Sequence[Label]] | None = None,
    ) -> "CPT":
        """The table of a variable that lies near a weighted mean of its ordered parents.

        Parameters
        ----------
        states
            Its labels, in order. Its first state goes with each parent's first.
        weights
            Each parent's share of the mean. A negative one reads that parent's states backwards.
        spread
            The standard deviation around the mean, where all the states together span 1.
        parent_states
            Each parent's states. Only needed for a table outside a network.

        Examples
        --------
        >>> scale = ["low", "medium", "high"]
        >>> node = CPT.ranked("quality", scale, {"skill": 1}, 0.2, {"skill": scale})
        >>> node["medium"].table.round(2)
        array([0.2, 0.6, 0.2])
        """
        check_ranking(variable, weights, spread)
        states = listed_states(variable, states)
        if parent_states is None:
            build = partial(cls.ranked, variable, states, dict(weights), spread)
            return PendingCPT(variable, states, list(weights), build)
        parents = states_of_parents(variable, weights, parent_states)
        sizes = list(map(len, parents.values()))
        rows = ranked_rows(variable, len(states), sizes, list(weights.values()), spread)
        return cls(variable, states, rows, parents)

    @property
    def rows(self) -> Floats:
        return self._parameters

    def set_to(self, finding: Any) -> "CPT":
        return certain(self._variable, self._states, finding)

    def with_states(self, states: States, places: Sequence[int | None]) -> "CPT":
        rows = self._moved(places, len(states), partial(describe_row, self._parent_states))
        return CPT(self._variable, states, rows, self._parent_states)

    def stored(self) -> dict[str, Any]:
        return {"states": self._states, "parents": self._parents, "rows": self._parameters}

    @classmethod
    def from_stored(cls, variable: Name, fields: Mapping[str, Any]) -> Self:
        return cls(variable, fields["states"], fields["rows"], fields["parents"])

    def _arguments(self) -> dict[str, Any]:
        table, parents = self._parameters, self._parent_states or self._parents
        if not self._knows_parent_states():
            table = table.reshape(self._given_shape)
        return {
            "variable": self._variable,
            "states": self._states,
            "table": table,
            "parents": parents,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "table" not in state or "_variable" in state:
            return super().__setstate__(state)
        # These are `_arguments`. Checking them again would take four times as long as unpickling.
        table, parents = frozen(state["table"]), state["parents"]
        self._variable, self._parents = state["variable"], tuple(parents)
        self._parent_states = parents if type(parents) is dict else {}
        self._states, self._given_shape = state["states"], table.shape
        if "counts" in state:
            self._counts = frozen(state["counts"])
        self._parameters = table if table.ndim == 2 else table.reshape(-1, len(self._states))

    def _with_rows(self, parent_states: Mapping[Name, States], rows: Floats) -> "CPT":
        return CPT(self._variable, self._states, rows, parent_states)

    def _as_row(self, row: Any, old: Floats) -> Floats:
        return CPT(self._variable, self._states, row).rows

    def _row(self, index: int) -> Floats:
        return np.array(self._parameters[index])

    def _shape(self) -> tuple[int, ...]:
        return super()._shape() if self._knows_parent_states() else self._given_shape

    def _text_table(self) -> TextTable:
        header = [f"{self._variable}={state}" for state in self._states]
        return self._by_combination(header, map(np.ndarray.tolist, self._parameters))

    def _rows_for(self, parent_states: Mapping[Name, States]) -> Floats:
        self._check_shape(parent_states)
        return self._parameters

    def _check_shape(self, parent_states: Mapping[Name, States]) -> None:
        shape, size = self._given_shape, len(self._states)
        if parent_states or not self._parents:
            full = (*map(len, parent_states.values()), size)
            fits = shape in (full, (prod(full[:-1]), size)) or shape == (prod(full),) == (size,)
            expected = f"the shape {full}"
        else:
            fits = len(shape) in (1, 2, len(self._parents) + 1) and 0 not in shape
            expected = f"one axis for each parent and then one of length {size}"
        if fits and shape[-1] == size:
            return
        if len(shape) > 1 and shape[0] == size != shape[-1]:
            hint = " If its columns are the distributions, transpose it."
        elif len(shape) > 1 and not self._parents:
            hint = " If it has parents, list them in `parents`."
        else:
            hint = ""
        raise ModelError(
            f"The table of {self._variable!r} has the shape {shape}, but needs {expected}: "
            f"its axes are {listing([*self._parents, self._variable])}.{hint}"
        )


class PendingCPT(CPT):
    """A table that is built once a network has said what states its parents have."""

    def __init__(
        self, variable: Name, states: States, parents: Parents, build: Callable[..., CPT]
    ) -> None:
        DiscreteNode.__init__(self, variable, states, parents)
        self._build, self._parameters = build, frozen(np.empty((0, len(states))))

    @property
    def rows(self) -> Floats:
        self._require_parent_states()
        return self._parameters

    def _labels(self) -> object:
        return super()._labels(), self._build

    def _footnotes(self) -> list[str]:
        return [f"The rows follow once a network gives the states of {listing(self._parents)}."]

    def _text_table(self) -> TextTable:
        return TextTable([f"{self._variable}={state}" for state in self._states], [])


def _tabulated(
    variable: Name, states: States, function: Function, parents: Mapping[Name, States]
) -> CPT:
    row_bytes = _BYTES_PER_LABELLED_ROW + 8 * len(parents) + 48 * len(states)
    check_size(variable, prod(map(len, parents.values())) * row_bytes)
    bins = Spellings(states) if isinstance(states, Bins) else None

    def read(answer: Any) -> int | Floats:
        """The position of a state, or a row. A wrong row must not vanish in an average."""
        if isinstance(answer, np.ndarray):
            answer = answer.tolist()
        if isinstance(answer, Mapping | list | tuple) or np.ndim(answer):
            return _checked_row(variable, states, answer)
        return bins.state(variable, answer) if bins else state_index(variable, states, answer)

    def mixed(cell: Cell) -> Floats:
        total = np.zeros(len(states))
        for answer, share in function.answers(cell, read):
            if isinstance(answer, int):
                total[answer] += share
            else:
                total += share * answer
        return total.clip(max=1)

    return CPT(variable, states, function.table(parents, mixed), parents)


def _checked_row(variable: Name, states: States, row: Any) -> Floats:
    """A row in any form that the constructor takes, which is too slow for the usual ones."""
    if isinstance(row, Mapping):
        given, row = row, [0.0] * len(states)
        for state, probability in given.items():
            row[state_index(variable, states, state)] = probability
    with suppress(TypeError, ValueError):
        if isinstance(row, list | tuple) and len(row) == len(states) and _is_distribution(row):
            return np.array(row, np.float64)
    return CPT(variable, states, row).rows.ravel()


def certain(variable: Name, states: States, state: Any) -> CPT:
    """The table of a variable that has no parents and is always in one state, or in one range."""
    if between := range_of(state):
        return CPT(variable, *between.evenly(variable, states))
    row = [0.0] * len(states)
    row[state_index(variable, states, state)] = 1.0
    return CPT(variable, states, row)


def _is_distribution(row: Sequence[float]) -> bool:
    return abs(sum(row) - 1) <= _ROUNDING_SLACK / 2 and min(row) >= 0


def normalised(variable: Name, rows: Floats, parent_states: Mapping[Name, States]) -> Floats:
    """Check that each row is a distribution, and divide out small errors in its sum, in place."""
    if rows.size <= _FEW_ENTRIES and all(map(_is_distribution, rows.tolist())):
        return rows
    with np.errstate(all="ignore"):
        sums = rows.sum(axis=1)
    errors = abs(sums - 1)
    worst = errors.max()
    if not (worst <= _TYPED_SLACK and rows.min() >= 0):
        in_range = (rows.min(axis=1) >= 0) & (rows.max(axis=1) < np.inf)
        valid = in_range & (errors <= _TYPED_SLACK)
        row = int(valid.argmin())
        place = describe_row(parent_states, row) or (f"row {row + 1}" if len(rows) > 1 else "")
        fault = f"sum to {sums[row]:.6g}, not 1" if in_range[row] else "must lie between 0 and 1"
        is_transposed = len(rows) > 1 and abs(rows).max() <= 1 and np.allclose(rows.sum(axis=0), 1)
        hint = " The columns do sum to 1, so the table may be transposed." * bool(is_transposed)
        raise ModelError(
            f"The probabilities of {variable!r}{place and ' for '}{place} {fault}: "
            f"{listing(rows[row].tolist())}.{hint}"
        )
    if worst > _ROUNDING_SLACK:
        np.divide(rows, sums[:, None], out=rows, where=errors[:, None] > _ROUNDING_SLACK)
    return rows
