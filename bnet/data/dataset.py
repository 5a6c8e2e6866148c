"""`Dataset`, the one way in for data: a frame whose columns are coded once, when first used.

Whatever takes data starts with ``data = as_dataset(frame)``. Then::

    data[name]                          # a Column of the kind, and with the states, that it shows
    data.at(position, "categorical")    # the same by position, of a kind that the caller chooses
    data.numbers(positions)             # a block: no copy of a whole array or sparse matrix
    data.weighted(name_or_values)       # the rows that have weight, and their `weights`
    data.frame                          # names rows for errors, and builds results of its kind

To read columns as the variables of a model, see `bnet.data.schema`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from bnet.arrays import Codes, Floats, Ints
from bnet.bins import OUTSIDE, Bins
from bnet.data.column import MISSING, Column, Kind, recoded
from bnet.data.distinct import Distinct
from bnet.data.frame import Frame, SomeRows
from bnet.data.frames import as_frame
from bnet.data.kinds import (
    MOST_NUMBERED_STATES,
    GivenKind,
    as_counts,
    check_order,
    checked_kind,
    found_kind,
    is_identifier,
    is_rating,
)
from bnet.data.matrices import cells_of, computable, with_cells
from bnet.data.shapes import Sample, cases_in
from bnet.data.spelling import Spellings, as_label, as_number, found_states, is_blank
from bnet.data.totals import captioned_rows, is_total, rows_of_sums
from bnet.errors import BnetError, DataError, UnknownNameError, listing
from bnet.labels import Name, States

Kinds = str | Bins | Mapping[Any, str | Bins] | None
"""One kind for all columns, or a kind for some of them."""

MOST_WEIGHT = 1e200
"""Of a row or a prior. It leaves room for sums over rows, of squares and of logarithms."""


class Dataset:
    """A frame whose columns are coded once, to be passed wherever a frame is used many times.

    Parameters
    ----------
    frame
        A pandas, Polars or Arrow frame, a mapping from names to columns, or a 2-D array or
        sparse matrix, whose columns are named 0, 1, and so on.
    kinds
        "categorical", "ordinal", "count", "gaussian", "binned" or some `Bins`, for all columns or
        as a mapping for some. Elsewhere a column is categorical if it is not numeric, or if it
        holds at most 10 different whole numbers and at least twice as many rows. An ordinal column
        is a categorical one whose order the tests of independence use, and a count one in which a
        new number stands for the nearest. "binned" for all columns means all measurements.

    Examples
    --------
    >>> data = Dataset({"soil": ["wet", "dry", None], "crop": [1.5, 0.7, 1.1]})
    >>> data.kinds
    {'soil': 'categorical', 'crop': 'gaussian'}
    >>> data["soil"].states
    ('dry', 'wet')
    """

    weights: Floats | None = None
    """One for each row, above zero, if the dataset is `weighted`."""
    kept: Ints | None = None
    """The numbers that its rows had before, if some have gone for want of weight."""

    def __init__(self, frame: Any, kinds: Kinds = None) -> None:
        self._distinct: dict[int, Distinct] = {}
        self._given: dict[int, GivenKind] = {}
        self._bins: dict[int, Bins] = {}
        self._found: dict[int, Kind] = {}
        self.coded: dict[tuple[int, Kind], Column] = {}
        if isinstance(frame, Dataset):
            vars(self).update(vars(frame))
        else:
            self.frame: Frame = as_frame(frame)
        if isinstance(kinds, Mapping):
            self._declare({self.position(name): kind for name, kind in kinds.items()})
        elif kinds is not None and not isinstance(kinds, Bins) and checked_kind(kinds) == "binned":
            self._declare(dict.fromkeys(self._measurements(), kinds))
        elif kinds is not None:
            self._declare(dict.fromkeys(range(len(self.columns)), kinds))

    def with_kinds(self, kinds: Mapping[int, str | Bins]) -> "Dataset":
        """The dataset with further `kinds`, for the columns at some positions."""
        data = Dataset(self)
        data._declare(kinds)
        return data

    def _measurements(self) -> list[int]:
        numeric = (at for at in range(len(self.columns)) if self.frame.numbers(at) is not None)
        return [at for at in numeric if self.is_undecided(at) and not self.is_identifier(at)]

    def _declare(self, given: Mapping[int, str | Bins]) -> None:
        self._given = self._given | {at: checked_kind(kind) for at, kind in given.items()}
        if bins := {at: kind for at, kind in given.items() if isinstance(kind, Bins)}:
            self._bins = self._bins | bins
            self.coded = {key: each for key, each in self.coded.items() if key[1] != "binned"}
        shared = [(at, self.coded.get((at, "categorical"))) for at in given]
        if any(own is not None and own.is_ordinal != self.is_ordinal(at) for at, own in shared):
            self.coded = {}  # Those shared with the first dataset carry the other mark.

    @cached_property
    def columns(self) -> tuple[Name, ...]:
        """The columns' names."""
        return tuple(self.frame.names)

    @property
    def kinds(self) -> dict[Name, Kind]:
        """The kind of each column."""
        return {name: self.kind(name) for name in self.columns}

    def kind(self, name: Name) -> Kind:
        """A column's kind: the one given in `kinds`, or else the one that its values show."""
        return self.kind_at(self.position(name))

    def kind_at(self, position: int) -> Kind:
        """The `kind` of the column at a position."""
        if (kind := self._given.get(position) or self._found.get(position)) is None:
            numbers, distinct = self.frame.numbers(position), partial(self.distinct, position)
            kind = found_kind(self.columns[position], numbers, distinct, self._cases)
            self._refuse_totals(position, kind, numbers)
            self._found[position] = kind
        return "categorical" if kind == "ordinal" or kind == "count" else kind

    def given_kind(self, position: int) -> GivenKind | None:
        """What `kinds` says of a column."""
        return self._given.get(position)

    def is_undecided(self, position: int) -> bool:
        """Whether a column holds measurements, of which `kinds` says nothing."""
        return position not in self._given and self.kind_at(position) == "gaussian"

    def lacks_edges(self, position: int) -> bool:
        """Whether `kinds` says that a column is binned, but not where."""
        return self._given.get(position) == "binned" and position not in self._bins

    def is_identifier(self, position: int) -> bool:
        """Whether a column only names its rows, and `kinds` says nothing of it."""
        numbers, distinct = self.frame.numbers(position), partial(self.distinct, position)
        return position not in self._given and is_identifier(
            self.columns[position], numbers, distinct, self.weights
        )

    def sample(self, position: int) -> Sample:
        """The numbers in a column, with their weights."""
        # In a wide array, each pass down a column costs as much as ten over a copy of it.
        numbers = self.frame.numbers(position)
        if numbers is None or np.isinf(numbers := np.ascontiguousarray(numbers, np.float64)).any():
            numbers = self.at(position, "gaussian").values  # It parses text and refuses infinity.
        return Sample.of(numbers, self.weights)

    def chosen_bins(self, position: int) -> Bins:
        """The bins that suit a column's numbers. The edges of a float32 one are as it was typed."""
        is_narrow = getattr(self.frame.numbers(position), "dtype", None) == np.float32
        return self.sample(position).bins(np.float32 if is_narrow else float)

    def marked(self, position: int, states: States) -> States:
        """A column's states as `Counts`, if `kinds` says so, or if nothing declares them."""
        given = self._given.get(position)
        is_open = given is None and not self.distinct(position).is_declared
        return as_counts(states, given == "count") if is_open or given == "count" else states

    def is_ordinal(self, position: int) -> bool:
        """Whether `kinds` says so of a column, or says nothing and its type is ordered."""
        given = self._given.get(position)
        return given == "ordinal" if given else self.frame.is_ordered(position)

    def __getitem__(self, name: Name) -> Column:
        """A coded column. A categorical type keeps its levels; other values are sorted."""
        position = self.position(name)
        return self.at(position, self.kind_at(position))

    def column(self, name: Name, kind: Kind) -> Column:
        """A coded column of the given kind, whatever its own."""
        return self.at(self.position(name), kind)

    def at(self, position: int, kind: Kind) -> Column:
        """The `column` at a position."""
        if (position, kind) not in self.coded:
            code = {"categorical": self._categorical, "binned": self._binned}
            self.coded[position, kind] = code.get(kind, self._gaussian)(position)
        return self.coded[position, kind]

    def bins_at(self, position: int) -> Bins:
        """The bins of a binned column: those given, or else ones chosen to suit its numbers."""
        return self._bins.get(position) or cast(Bins, self.at(position, "binned").states)

    def in_bins(self, position: int, bins: Bins) -> Codes:
        """The codes of a column of numbers or of the bins' labels, with `OUTSIDE` for others."""
        if (numbers := self.frame.numbers(position)) is not None:
            return bins.codes(numbers)
        codes, values, _ = self.distinct(position)
        spellings = Spellings(bins)
        found = ([MISSING] if is_blank(value) else spellings.matches(value) for value in values)
        lookup = [each[0] if len(each) == 1 else OUTSIDE for each in found]
        return recoded(codes, [*lookup, MISSING], len(bins))

    def stray(self, position: int, row: int, variable: Name, states: States) -> str:
        """Sentences for an error, which say why a cell is none of a variable's states."""
        codes, values, _ = self.distinct(position)
        where = f"In the column {self.columns[position]!r}, {self.frame.row_name(row)}:"
        try:
            Spellings(states).state(variable, values[codes[row]])
        except BnetError as error:
            return f"{where} {error}"
        return f"{where} This is no state of {variable!r}."

    def numbers(self, positions: Sequence[int]) -> Any:
        """Some columns as an array or a CSR matrix, with NaN in gaps. Position -1 is all gaps."""
        is_present = isinstance(positions, range) or -1 not in positions
        if is_present and (matrix := self.frame.matrix(positions)) is not None:
            return computable(matrix)
        if self.frame.is_sparse:
            raise DataError(
                "A sparse frame needs a column for every feature. Add the others with "
                "X.reindex(columns=clf.feature_names_in_, fill_value=0)."
            )
        gaps = np.full(len(self), np.nan)
        columns = [self.at(at, "gaussian").values if at >= 0 else gaps for at in positions]
        return np.array(columns, np.float64).reshape(len(positions), len(self)).T

    def values(self, positions: Sequence[int]) -> Any:
        """Gaussian columns: an array, rows by columns, if they lie in one, and otherwise a list."""
        matrix = self.frame.dense(positions) if positions else None
        if matrix is None or (matrix.dtype.kind == "f" and np.isinf(matrix).any()):
            return [self.at(position, "gaussian").values for position in positions]
        return computable(matrix)

    def counts(self, positions: Sequence[int]) -> Any:
        """The `numbers` of some columns of counts, in which a gap counts nothing."""
        matrix = self.numbers(positions)
        cells = cells_of(matrix)
        if cells.min(initial=0) >= 0:
            return matrix
        if (cells < 0).any():
            why = "Negative values in data are no counts"
            raise self.refusal(matrix, cells < 0, positions, why)
        return with_cells(matrix, np.where(np.isnan(cells), 0.0, cells))

    def refusal(self, matrix: Any, is_bad: Any, positions: Sequence[int], why: str) -> DataError:
        """The error for the first of the cells of `numbers` that `is_bad` marks."""
        row, column = (int(each[0]) for each in with_cells(matrix, is_bad).nonzero())
        name, where = self.frame.names[positions[column]], self.frame.row_name(row)
        return DataError(f"{why}: the column {name!r} has {matrix[row, column]:g} in {where}.")

    def weighted(self, weights: Name | Iterable[float] | None) -> "Dataset":
        """The dataset with `weights`, from a column or as numbers, and without the rows of none."""
        if weights is None:
            return self
        values = self._checked_weights(weights)
        data = Dataset(self)
        if not values.all():
            kept = np.flatnonzero(values)
            data, values = Dataset(SomeRows(self.frame, kept)), values[kept]
            data._given, data._bins, data.kept = self._given, self._bins, kept
        data._found, data.weights = {}, np.ascontiguousarray(values)
        data.coded = {key: each for key, each in data.coded.items() if key[1] != "binned"}
        return data

    def refuse_totals(self) -> None:
        """Refuse a row of totals, as finding the kinds of all columns would."""
        for position in range(len(self.frame.names) if self._rows_of_sums else 0):
            self._refuse_totals(position, "gaussian", self.frame.numbers(position))

    def position(self, name: Name) -> int:
        """Where the column of this name is, ignoring case, outer spaces and type if need be."""
        found = self.spellings.exact(name) or self.spellings.matches(name)
        if len(found) > 1:
            alike = listing(self.columns[position] for position in found)
            raise DataError(f"Several columns could be {name!r}: {alike}. Rename or drop some.")
        if not found:
            hint = UnknownNameError.among(name, self.columns, "a column of the frame", lists=False)
            raise UnknownNameError(f"{hint} {self.description()}")
        return found[0]

    def description(self) -> str:
        """Sentences for an error, which show the columns and what may have gone wrong in them."""
        text = f"The frame's columns are {listing(self.columns, 40)}."
        if len(self.columns) == 1 and any(mark in str(self.columns[0]) for mark in ",;\t| "):
            return f"{text} Was the file read with the wrong separator?"
        if any(str(name).startswith(("Unnamed: ", "_duplicated_")) for name in self.columns[1:]):
            return f"{text} Was the file read with the wrong header row?"
        return text

    def distinct(self, position: int) -> Distinct:
        """The distinct values of the column at a position, as the frame has them."""
        if position not in self._distinct:
            try:
                self._distinct[position] = self.frame.distinct(position)
            except (TypeError, NotImplementedError) as error:
                raise DataError(
                    f"Each cell of the column {self.columns[position]!r} must be a single label or "
                    f"number ({error}). If its cells count words, fit and NaiveBayes take "
                    f'kinds={{{self.columns[position]!r}: "multinomial"}}.'
                ) from None
        return self._distinct[position]

    @cached_property
    def spellings(self) -> Spellings:
        """The look-up of columns by name."""
        return Spellings(self.columns)

    @property
    def _cases(self) -> float:
        """How many rows there are, as far as it matters to kinds. One of weight 3 is three."""
        if self.weights is None or len(self) >= 2 * MOST_NUMBERED_STATES:
            return len(self)
        return cases_in(len(self), self.weights)

    @cached_property
    def _rows_of_sums(self) -> list[int]:
        return rows_of_sums(map(self.frame.numbers, range(len(self.frame.names))), len(self))

    def _refuse_totals(self, position: int, kind: Kind, numbers: Any) -> None:
        if numbers is None:
            rows, proofs = captioned_rows(self.distinct(position)), range(len(self.columns))
        else:
            rows, proofs = self._rows_of_sums, range(position, position + 1)
        for row in rows:
            if any(is_total(self.frame.numbers(at), row) for at in proofs):
                name = self.columns[position]
                raise DataError(
                    f"By its cell in the column {name!r}, {self.frame.row_name(row)} looks like a "
                    f"row of totals. Drop that row, or if it is a case, pass "
                    f'kinds={{{name!r}: "{kind}"}}.'
                )

    def _checked_weights(self, weights: Name | Iterable[float]) -> Floats:
        if isinstance(weights, str) or not isinstance(weights, Iterable):
            values = self.column(weights, "gaussian").values
        else:
            if self.frame.is_reordering(weights):
                raise DataError(
                    "The index of the weights has the frame's rows in another order. Pass "
                    "weights.reindex(frame.index), or weights.to_numpy() if they go by position."
                )
            try:
                values = np.asarray(weights, np.float64)
            except (TypeError, ValueError, OverflowError) as error:
                raise DataError(f"Weights must be numbers: {error}") from None
        if values.shape != (len(self),):
            raise DataError(f"{len(self):,} rows need a weight each, not the shape {values.shape}.")
        if not (is_valid := (values >= 0) & (values <= MOST_WEIGHT)).all():
            row = int(is_valid.argmin())
            raise DataError(
                f"The weight of {self.frame.row_name(row)} is {values[row]}, but weights must be "
                f"numbers from 0 to {MOST_WEIGHT:g}."
            )
        return values

    def _categorical(self, position: int) -> Column:
        name = self.columns[position]
        codes, values, is_declared = self.distinct(position)
        if is_ordinal := self.is_ordinal(position):
            check_order(name, self.distinct(position))
        states, lookup = found_states(name, values, is_declared)
        is_ordinal |= not is_declared and position not in self._given and is_rating(states)
        return Column(name, recoded(codes, [*lookup, MISSING], len(states)), states, is_ordinal)

    def _binned(self, position: int) -> Column:
        name = self.columns[position]
        bins = self._bins.get(position) or self.chosen_bins(position)
        codes = self.in_bins(position, bins)
        if codes.min(initial=0) == OUTSIDE:
            raise DataError(self.stray(position, int(codes.argmin()), name, bins))
        return Column(name, codes, bins, is_ordinal=True)

    def _gaussian(self, position: int) -> Column:
        name = self.columns[position]
        numbers = self.frame.numbers(position)
        numbers = self._parsed(position) if numbers is None else np.asarray(numbers, np.float64)
        if (infinite := np.flatnonzero(np.isinf(numbers))).size:
            raise DataError(
                f"The column {name!r} is infinite in {self.frame.row_name(int(infinite[0]))}"
                ". Replace the value with a number, or with NaN if it is unknown."
            )
        return Column(name, numbers)

    def _parsed(self, position: int) -> Floats:
        codes, values, _ = self.distinct(position)
        numbers = np.full(len(values) + 1, np.nan)
        for code, value in enumerate(values):
            if (number := as_number(value)) is not None:
                numbers[code] = number
            elif (rows := np.flatnonzero(codes == code)).size:
                raise DataError(
                    f"The column {self.columns[position]!r} must hold numbers, but "
                    f"{self.frame.row_name(int(rows[0]))} has {as_label(value)!r}."
                )
        return numbers[codes]

    def __getstate__(self) -> dict[str, Any]:
        """The user's frame, and the kinds by position. Columns are coded again when used."""
        weighting = {} if self.weights is None else {"weights": self.weights, "kept": self.kept}
        return {
            "frame": self.frame.original(),
            "kinds": self._given,
            "bins": self._bins,
            **weighting,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Dataset.__init__(self, state["frame"])
        self._given, self._bins = state["kinds"], state.get("bins", {})
        self.weights, self.kept = state.get("weights"), state.get("kept")

    def __len__(self) -> int:
        return self.frame.rows

    def __repr__(self) -> str:
        return f"<Dataset: {len(self):,} rows of {listing(self.columns)}>"


def as_dataset(frame: Any, kinds: Kinds = None) -> Dataset:
    """A `Dataset` as it is, or one made from a frame. Further `kinds` share the coding done."""
    return frame if isinstance(frame, Dataset) and kinds is None else Dataset(frame, kinds)
