"""The one reader of data: from a dataset to coded rows, as the variables of a model.

::

    schema = Schema({"soil": Domain("categorical", ("dry", "wet")), "pest": None}, unknown=...)
    schema = schema.inferred(data, hidden=[...])    # What was left open is found, once, ...
    schema.read(data)                               # ... and then applied to any rows.

A schema whose domains are complete, as a network's are, can read at once. Recoding costs one small
look-up for each column, and nothing where the codes agree already.
"""

from collections.abc import Collection, Mapping
from copy import copy
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from bnet.arrays import Codes, code_type
from bnet.between import Between, as_between
from bnet.bins import OUTSIDE, Bins
from bnet.data.coded import CodedRows
from bnet.data.column import MISSING, recoded
from bnet.data.dataset import Dataset
from bnet.data.kinds import Domain
from bnet.data.pairing import Columns, paired_for_fitting, paired_for_prediction
from bnet.data.spelling import EXACT_FLOATS, READ_AS_MISSING, Spellings, is_blank
from bnet.data.texts import Vocabulary, found_words
from bnet.errors import DataError, UnknownNameError, listing
from bnet.labels import Name, States

Missing = str | Mapping[Name, str] | None
"""What gaps mean where they may be a state such as "None": "unobserved" or "state"."""

_UNKNOWN = OUTSIDE
_FEW_ROWS = 16
_NULL = (type(None), None)


class _Layout:
    """Where the variables are in frames with certain columns, kept for the next such frame."""

    def __init__(self, key: object, paired: Mapping[Name, int], domains: Mapping[Name, Any]):
        self.key, self.domains = key, {variable: domains[variable] for variable in paired}
        discrete = {name: at for name, at in paired.items() if domains[name].is_discrete}
        continuous, self.texts = (
            {variable: at for variable, at in paired.items() if domains[variable].kind == kind}
            for kind in ("gaussian", "multinomial")
        )
        self.discrete, self.codes_at = tuple(discrete), list(discrete.values())
        self.binned = {name: at for name, at in discrete.items() if domains[name].kind == "binned"}
        self.continuous, at = tuple(continuous), list(continuous.values())
        self.values_at = range(len(at)) if at == list(range(len(at))) else at

    @cached_property
    def exact_codes(self) -> list[dict[tuple[type, Any], int]]:
        return [_exact_codes(self.domains[variable].states) for variable in self.discrete]

    @cached_property
    def code_type(self) -> type[np.signedinteger[Any]]:
        return code_type(max((len(self.domains[v].states) for v in self.discrete), default=0))

    @cached_property
    def vocabularies(self) -> dict[Name, Vocabulary]:
        words = {name: self.domains[name].states for name in self.texts}
        return {v: Vocabulary(v, own, dict(zip(own, count()))) for v, own in words.items()}


class Schema:
    """The variables of a model, and the user's options for reading them from data.

    Parameters
    ----------
    domains
        For each variable a `Domain`. One without states, or None, is left to `inferred`.
    columns
        The only columns to use, or a mapping from some columns to their variables.
    unknown
        "error", or "missing" to take a value that is not a declared state as unobserved.
    missing
        What the gaps are in a column that never has its state "None", "NA" or the like:
        "unobserved" or "state", for all variables or as a mapping for some.
    positions
        Where the variables' columns are, if that is known and they need not be paired by name.
    takes_ranges
        Whether a binned variable's cell may be a `Between`. The caller then minds `ranges`.
    """

    def __init__(
        self,
        domains: Mapping[Name, Domain | None],
        *,
        columns: Columns = None,
        unknown: str = "error",
        missing: Missing = None,
        positions: Mapping[Name, int] | None = None,
        takes_ranges: bool = False,
    ) -> None:
        self.domains: dict[Name, Any] = dict(domains)
        self._columns, self._positions = columns, positions
        self._takes_ranges = takes_ranges
        self._layout: _Layout | None = None
        self._spellings: dict[Name, Spellings] = {}
        self._gap_codes: dict[Name, int] = {}
        if unknown not in ("error", "missing"):
            raise UnknownNameError.among(unknown, ["error", "missing"], "a choice for unknown=")
        self._unknown = MISSING if unknown == "missing" else _UNKNOWN
        if not isinstance(missing, Mapping):
            missing = {} if missing is None else dict.fromkeys(domains, missing)
        self._missing = dict(missing)
        self._check_variables(missing)
        for meaning in missing.values():
            if meaning not in (choices := ("unobserved", "state")):
                raise UnknownNameError.among(meaning, choices, "a choice for missing=")

    def positions(self, data: Dataset, hidden: Collection[Name] = ()) -> dict[Name, int]:
        """Where the column is of every variable that is not `hidden`. Each must have one."""
        self._check_variables(hidden)
        return paired_for_fitting(data, self._names, self._columns, set(hidden))

    def inferred(
        self,
        data: Dataset,
        hidden: Collection[Name] = (),
        positions: Mapping[Name, int] | None = None,
    ) -> "Schema":
        """This schema with all that the data decides: kinds, states, words, and what gaps are."""
        positions, settled = positions or self.positions(data, hidden), copy(self)
        settled._positions = positions
        settled.domains, settled._gap_codes, settled._layout = dict(self.domains), {}, None
        for variable, position in settled._positions.items():
            kind, states = self.domains[variable] or Domain(data.kind_at(position))
            settled._gap_codes[variable] = MISSING
            if kind == "multinomial":
                states = states or found_words(data.frame, position)
            elif states:
                settled._gap_codes[variable] = self._gap_code(data, variable, position)
            elif kind == "binned":
                states = data.bins_at(position)
            elif kind == "categorical" and not (states := data.at(position, kind).states):
                why = "" if len(data) else " The frame has no rows, or none with weight."
                raise DataError(
                    f"The column of {variable!r} has no values to find its states in.{why}"
                )
            elif kind == "categorical":
                states = data.marked(position, states)
            domain = Domain(kind, states)
            settled.domains[variable] = Domain.of(states) if domain.is_discrete else domain
        return settled

    def for_fitting(self, data: Dataset, hidden: Collection[Name] = ()) -> dict[Name, Any]:
        """The `columns` of a dataset, as it is read by the schema `inferred` from it."""
        return self.inferred(data, hidden).read(data).columns

    def read(self, data: Dataset, targets: Collection[Name] = ()) -> CodedRows:
        """The rows of every variable that has a column, but for the `targets`."""
        layout, key = self._layout, (data.frame.names, tuple(targets))
        if layout is None or layout.key != key:
            if (paired := self._positions) is None:
                paired = paired_for_prediction(data, self._names, self._columns, targets)
            layout = self._layout = _Layout(key, paired, self.domains)
        ranges: dict[int, dict[Name, Between]] = {}
        if len(data) > _FEW_ROWS or not (blocks := _cell_by_cell(data, layout)):
            data.frame.check_room(layout.codes_at)
            discrete = zip(layout.discrete, layout.codes_at, strict=True)
            blocks = [self._codes(data, *each) for each in discrete], data.values(layout.values_at)
            for variable, position in layout.binned.items() if self._takes_ranges else ():
                for row, between in self._ranges(data, variable, position):
                    ranges.setdefault(row, {})[variable] = between
        counts = {
            name: layout.vocabularies[name].matrix(data.frame, at, self._unknown == MISSING)
            for name, at in layout.texts.items()
        }
        codes, values = blocks
        rows = CodedRows(
            layout.discrete, codes, layout.continuous, values, counts, layout.domains, len(data)
        )
        rows.ranges = ranges
        return rows

    @property
    def binned(self) -> Mapping[Name, int]:
        """The position of each binned variable's column, in the frame that was last `read`."""
        return {} if self._layout is None else self._layout.binned

    @cached_property
    def _names(self) -> Spellings:
        return Spellings(list(self.domains))

    def _check_variables(self, names: Collection[Name]) -> None:
        for name in names:
            if name not in self.domains:
                raise UnknownNameError.among(name, self.domains, "a variable of the model")

    def _codes(self, data: Dataset, variable: Name, position: int) -> Codes:
        states = self.domains[variable].states
        own = data.coded.get((position, self.domains[variable].kind))
        if own is not None and own.states is states:
            return own.values
        if isinstance(states, Bins) and (numbers := data.frame.numbers(position)) is not None:
            coded = states.codes(numbers)
            may_stray = self._unknown == _UNKNOWN
            coded = coded if may_stray else np.maximum(coded, MISSING)
        else:
            codes, values, _ = data.distinct(position)
            gap = self._gap_code(data, variable, position)
            lookup = [gap if value is None else self._code(variable, value) for value in values]
            coded, may_stray = recoded(codes, [*lookup, gap], len(states)), _UNKNOWN in lookup
        if may_stray and coded.min(initial=0) == _UNKNOWN:
            why = data.stray(position, int(coded.argmin()), variable, states)
            if coded.max() < 0 and len(coded) > 1:
                raise DataError(f"{why} Nor is any other value in it. Recode the column.")
            raise DataError(f'{why} Pass unknown="missing" to treat such values as unobserved.')
        return coded

    def _code(self, variable: Name, value: Any) -> int:
        if is_blank(value):
            return MISSING
        if variable not in self._spellings:
            self._spellings[variable] = Spellings(self.domains[variable].states)
        found = self._spellings[variable].matches(value)
        if len(found) == 1:
            return found[0]
        return MISSING if self._takes_ranges and self._range(variable, value) else self._unknown

    def _range(self, variable: Name, value: Any) -> Between | None:
        bins = self.domains[variable].states
        if not isinstance(bins, Bins) or not (between := as_between(value)) or value in bins:
            return None
        return between if between.meets(bins).any() else None

    def _ranges(self, data: Dataset, variable: Name, position: int) -> list[tuple[int, Between]]:
        """The rows in which a binned variable's cell is a range, and those ranges."""
        if data.frame.numbers(position) is not None:
            return []
        codes, values, _ = data.distinct(position)
        found = np.array([*(self._range(variable, value) for value in values), None])
        rows = np.flatnonzero(found.astype(bool)[codes])
        return list(zip(rows.tolist(), found[codes[rows]], strict=True))

    def _gap_code(self, data: Dataset, variable: Name, position: int) -> int:
        """What a null stands for: `MISSING`, unless pandas may have read a state as one."""
        states, meaning = self.domains[variable].states, self._missing.get(variable)
        if variable in self._gap_codes or meaning == "unobserved":
            return self._gap_codes.get(variable, MISSING)
        if READ_AS_MISSING.isdisjoint(states):
            return MISSING
        if isinstance(states, Bins) and data.frame.numbers(position) is not None:
            return MISSING
        codes, values, _ = data.distinct(position)
        seen = {self._code(variable, value) for value in values}
        lost = [i for i, state in enumerate(states) if state in READ_AS_MISSING and i not in seen]
        if not lost or not np.take([value is None for value in [*values, None]], codes).any():
            return MISSING
        if meaning == "state" and len(lost) == 1:
            return lost[0]
        one_state = f'missing="state" if the gaps are {states[lost[0]]!r}, or ' * (len(lost) == 1)
        raise DataError(
            f"The column of {variable!r} has gaps, and never the state "
            f"{listing(states[i] for i in lost)}, which pandas reads as a missing value. Read the "
            f'file with pandas.read_csv(..., keep_default_na=False, na_values=""), or pass '
            f'{one_state}missing="unobserved" if the cells are truly missing.'
        )


class _BinCodes(dict[tuple[type, Any], int]):
    """`_exact_codes` that also find the bin of a number."""

    def __init__(self, bins: Bins) -> None:
        self._bins = bins

    def __missing__(self, key: tuple[type, Any]) -> int:
        kind, cell = key
        if kind not in (int, float) or (code := self._bins.code(cell)) == OUTSIDE:
            raise KeyError(key)
        # Next to an edge, only the column's type tells whether a fraction was a float32.
        if cell % 1 and self._bins.code(cell * 0.999999) != self._bins.code(cell * 1.000001):
            raise KeyError(key)
        return code


def _exact_codes(states: States) -> dict[tuple[type, Any], int]:
    """The codes of the cells that leave no doubt, by type and value."""
    codes = _BinCodes(states) if isinstance(states, Bins) else {}
    for code, state in enumerate(states):
        if not is_blank(state):
            codes[type(state), state] = code
        if type(state) is int and abs(state) < EXACT_FLOATS:
            codes[float, state] = code
    if READ_AS_MISSING.isdisjoint(states):
        codes[_NULL] = MISSING
    return codes


def _cell_by_cell(data: Dataset, layout: _Layout) -> tuple[Any, Any] | None:
    """The codes and values of a few rows without the cost of arrays, unless a cell is in doubt."""
    if not layout.discrete and (data.frame.is_matrix or not layout.continuous):
        return None
    cells = data.frame.as_lists([*layout.codes_at, *layout.values_at])
    try:
        codes = [
            exact[(type(cell), cell) if cell == cell else _NULL]
            for exact, column in zip(layout.exact_codes, cells, strict=False)
            for cell in column
        ]
        values = np.array(cells[len(layout.discrete) :], np.float64)
        values = values.reshape(len(layout.continuous), len(data)).T
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    if layout.continuous and np.isinf(values).any():
        return None
    return np.array(codes, layout.code_type).reshape(len(layout.discrete), len(data)), values
