"""Reading a dataset as the variables of a model.

::

    schema = Schema({"soil": ("dry", "wet"), "crop": "gaussian", "pest": None}, unknown=...)
    schema.for_fitting(data, hidden=[...])    # {variable: Column}; all but the hidden are needed
    schema.matrices(data, [target])           # codes and numbers, for those that have a column

Results are in the order of the variables. Recoding costs one small look-up for each column, and
nothing where the codes agree already. A schema can be kept, pickled and used on many datasets.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from bnet._jit import Floats
from bnet.data.column import MISSING, Codes, Column, Kind, code_type, recoded
from bnet.data.dataset import Dataset
from bnet.data.pairing import Columns, paired_for_fitting, paired_for_prediction
from bnet.data.spelling import EXACT_FLOATS, READ_AS_MISSING, Spellings, is_blank
from bnet.errors import BnetError, DataError, UnknownNameError, listing
from bnet.labels import Name, States

Declared = States | Kind | None
"""A variable's states, or only its kind, or None to take that from the data too."""

Missing = str | Mapping[Name, str] | None
"""What gaps mean where they may be a state such as "None": "unobserved" or "state"."""

_UNKNOWN = -2
_FEW_ROWS = 16
_NULL = (type(None), None)


class Matrices(NamedTuple):
    """`codes` has a row for each `discrete` variable; `values` a column for each `continuous`."""

    discrete: tuple[Name, ...]
    codes: Codes
    continuous: tuple[Name, ...]
    values: Floats


class _Layout(NamedTuple):
    """Where the variables are in frames with certain columns, kept for the next such frame."""

    key: object
    paired: dict[Name, int]
    discrete: dict[Name, tuple[int, dict[tuple[type, Any], int]]]
    continuous: dict[Name, int]
    code_type: type[np.signedinteger[Any]]
    is_all_continuous: bool
    """Whether the columns are continuous variables, all of them and in order."""


class Schema:
    """The variables of a model, and the user's options for reading them from data.

    Parameters
    ----------
    variables
        For each variable a tuple of states, "gaussian", "categorical" (with the states found in
        the data) or None (with the kind found in the data too).
    columns
        The only columns to use, or a mapping from some columns to their variables.
    unknown
        "error", or "missing" to take a value that is not a declared state as unobserved.
    missing
        What the gaps are in a column that never has its state "None", "NA" or the like:
        "unobserved" or "state", for all variables or as a mapping for some.
    """

    def __init__(
        self,
        variables: Mapping[Name, Declared],
        *,
        columns: Columns = None,
        unknown: str = "error",
        missing: Missing = None,
    ) -> None:
        self._declared = dict(variables)
        self._names = Spellings(list(variables))
        self._columns = columns
        self._last_layout: _Layout | None = None
        self._spellings: dict[Name, Spellings] = {}
        if unknown not in ("error", "missing"):
            raise UnknownNameError.among(unknown, ["error", "missing"], "a choice for unknown=")
        self._unknown = MISSING if unknown == "missing" else _UNKNOWN
        if not isinstance(missing, Mapping):
            missing = {} if missing is None else dict.fromkeys(variables, missing)
        self._missing = dict(missing)
        self._check_variables(missing)
        for meaning in missing.values():
            if meaning not in ("unobserved", "state"):
                raise UnknownNameError.among(
                    meaning, ["unobserved", "state"], "a choice for missing="
                )

    def for_fitting(self, data: Dataset, hidden: Collection[Name] = ()) -> dict[Name, Column]:
        """The column of every variable that is not `hidden`. Spare columns are not read."""
        self._check_variables(hidden)
        paired = paired_for_fitting(data, self._names, self._columns, set(hidden))
        found = {variable: self._column(data, variable, at) for variable, at in paired.items()}
        for variable, column in found.items():
            if column.is_discrete and not column.states:
                raise DataError(f"The column of {variable!r} has no values to find its states in.")
        return found

    def matrices(self, data: Dataset, targets: Collection[Name] = ()) -> Matrices:
        """The codes and numbers of every variable that has a column, but for the `targets`."""
        layout = self._layout(data, targets)
        if layout.is_all_continuous and data.is_array_of_numbers:
            no_codes = np.empty((0, len(data)), np.int8)
            return Matrices((), no_codes, tuple(layout.continuous), data.matrix(data.columns))
        if len(data) <= _FEW_ROWS and (found := self._cell_by_cell(data, layout)):
            return found
        paired = layout.paired
        continuous = {v: at for v, at in paired.items() if self._kind(data, v, at) == "gaussian"}
        columns = {v: self._column(data, v, at) for v, at in paired.items() if v not in continuous}
        most = max((len(column.states) for column in columns.values()), default=0)
        codes = np.array([column.values for column in columns.values()], code_type(most))
        values = data.matrix([data.columns[at] for at in continuous.values()])
        shape = (len(columns), len(data))
        return Matrices(tuple(columns), codes.reshape(shape), tuple(continuous), values)

    def _layout(self, data: Dataset, targets: Collection[Name]) -> _Layout:
        layout, key = self._last_layout, (data.columns, tuple(targets))
        if layout is None or layout.key != key:
            paired = paired_for_prediction(data, self._names, self._columns, targets)
            sizes = {v: len(s) for v in paired if isinstance(s := self._declared[v], tuple)}
            discrete = {v: (paired[v], self._exact_codes(v)) for v in sizes}
            continuous = {v: at for v, at in paired.items() if self._declared[v] == "gaussian"}
            narrowest = code_type(max(sizes.values(), default=0))
            is_all = list(continuous.values()) == list(range(len(data.columns)))
            layout = _Layout(key, paired, discrete, continuous, narrowest, is_all)
            self._last_layout = layout
        return layout

    def _exact_codes(self, variable: Name) -> dict[tuple[type, Any], int]:
        """The codes of the cells that leave no doubt, by type and value."""
        states = self._declared[variable] or ()
        codes: dict[tuple[type, Any], int] = {}
        for code, state in enumerate(states):
            if not is_blank(state):
                codes[type(state), state] = code
            if type(state) is int and abs(state) < EXACT_FLOATS:
                codes[float, state] = code
        if READ_AS_MISSING.isdisjoint(states):
            codes[_NULL] = MISSING
        return codes

    def _cell_by_cell(self, data: Dataset, layout: _Layout) -> Matrices | None:
        """A few rows without the cost of arrays, or None if any cell needs the full rules."""
        _, paired, discrete, continuous, narrowest, _ = layout
        if len(discrete) + len(continuous) < len(paired):
            return None
        cells = data.frame.as_lists()
        try:
            codes = [
                exact[(type(cell), cell) if cell == cell else _NULL]
                for position, exact in discrete.values()
                for cell in cells[position]
            ]
            values = np.array([cells[position] for position in continuous.values()], np.float64)
            values = values.reshape(len(continuous), len(data)).T
        except (KeyError, TypeError, ValueError):
            return None
        if continuous and np.isinf(values).any():
            return None
        table = np.array(codes, narrowest).reshape(len(discrete), len(data))
        return Matrices(tuple(discrete), table, tuple(continuous), values)

    def _check_variables(self, names: Collection[Name]) -> None:
        for name in names:
            if name not in self._declared:
                raise UnknownNameError.among(name, self._declared, "a variable of the model")

    def _kind(self, data: Dataset, variable: Name, position: int) -> Kind:
        declared = self._declared[variable]
        if declared is None:
            return data.kind(data.columns[position])
        return declared if isinstance(declared, str) else "categorical"

    def _column(self, data: Dataset, variable: Name, position: int) -> Column:
        states = self._declared[variable]
        if states is None or isinstance(states, str):
            return data.column(data.columns[position], self._kind(data, variable, position))
        codes, values, _ = data.distinct(position)
        lookup = [self._code(variable, states, value) for value in values]
        lookup.append(MISSING)
        lost = [i for i, state in enumerate(states) if state in READ_AS_MISSING and i not in lookup]
        if lost and self._missing.get(variable) != "unobserved":
            is_null = [value is None for value in values] + [True]
            if np.take(is_null, codes).any():
                null = self._meaning_of_gaps(variable, states, lost)
                lookup = [null if gap else code for code, gap in zip(lookup, is_null, strict=True)]
        coded = recoded(codes, lookup, len(states))
        if _UNKNOWN in lookup and coded.min(initial=0) == _UNKNOWN:
            row = int(coded.argmin())
            where = f"In the column {data.columns[position]!r}, {data.frame.row_name(row)}"
            raise DataError(f"{where}: {self._complaint(variable, states, values[codes[row]])}")
        return Column(data.columns[position], coded, tuple(states))

    def _matches(self, variable: Name, states: States, value: Any) -> list[int]:
        if variable not in self._spellings:
            self._spellings[variable] = Spellings(states)
        return self._spellings[variable].matches(value)

    def _code(self, variable: Name, states: States, value: Any) -> int:
        if is_blank(value):
            return MISSING
        found = self._matches(variable, states, value)
        return found[0] if len(found) == 1 else self._unknown

    def _complaint(self, variable: Name, states: States, value: Any) -> str:
        try:
            self._spellings[variable].state(variable, value)
        except BnetError as error:
            return f'{error} Pass unknown="missing" to treat such values as unobserved.'
        raise AssertionError

    def _meaning_of_gaps(self, variable: Name, states: States, lost: list[int]) -> int:
        if self._missing.get(variable) == "state" and len(lost) == 1:
            return lost[0]
        one_state = f'missing="state" if the gaps are {states[lost[0]]!r}, or ' * (len(lost) == 1)
        raise DataError(
            f"The column of {variable!r} has gaps, and never the state "
            f"{listing(states[i] for i in lost)}, which pandas reads as a missing value. Read the "
            f'file with pandas.read_csv(..., keep_default_na=False, na_values=""), or pass '
            f"{one_state}"
            'missing="unobserved" if the cells are truly missing.'
        )
