"""Testing whether two columns are independent given others: the front, and the choice of test."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from math import ceil, prod
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.data.column import Column, Kind, is_complete
from bnet.data.dataset import Dataset, Kinds, as_dataset
from bnet.data.frames import as_frame
from bnet.errors import DataError, ModelError, TooLargeError, check_option, checked_count, listing
from bnet.independence.continuous import centred, partial_correlation, scaled
from bnet.independence.discrete import PERMUTATIONS, discrete_test
from bnet.independence.mixed import conditional_gaussian_test
from bnet.independence.permutation import PermutationSettings
from bnet.independence.result import IndependenceResult, Outcome
from bnet.independence.smooth import smooth_test
from bnet.labels import Name, as_names, plain

_DISCRETE_METHODS = ("g", "chi_square", "permutation")
_CORRELATION_METHODS = ("partial_correlation", "fisher_z")
_METHODS = ("auto", "smooth", *_DISCRETE_METHODS, *_CORRELATION_METHODS, "conditional_gaussian")
_TOO_FEW_FOR_CURVES = 20
_CASES_PER_CELL = 5
_MOST_CASES = 10**12
_MOST_PERMUTATIONS = 10**7


def independence_test(
    frame: Any,
    x: Name,
    y: Name,
    given: Name | Iterable[Name] = (),
    *,
    method: str = "auto",
    kinds: Kinds = None,
    weights: Name | Iterable[float] | None = None,
    permutations: int = PERMUTATIONS,
    seed: int | None = 0,
) -> IndependenceResult:
    """Test whether two columns are independent given others. A small p-value says they are not.

    Parameters
    ----------
    frame
        A frame, or a `Dataset` to code it once for many tests.
    x, y, given
        Names of columns. A row with a missing cell in any of them is left out.
    method
        "auto" suits the test to the columns' kinds, and holds its level on sparse strata too.
        For numeric and ordinal columns it is "smooth", which allows for curves, skew and outliers.
        "g" and "chi_square" are the asymptotic tests, and "permutation" shuffles within strata.
        "partial_correlation" (Student's t) and "fisher_z" read every column as numbers.
        "conditional_gaussian" fits a line in each stratum of the categorical columns given.
    kinds
        As in `Dataset`.
    weights
        For a table of counts: a column's name, or for each row the number of cases that it holds.
    permutations, seed
        For the permutation test, whose least p-value is ``1 / (permutations + 1)``.

    Examples
    --------
    >>> frame = {"soil": ["dry"] * 40 + ["wet"] * 40, "crop": ["bad"] * 30 + ["good"] * 50}
    >>> independence_test(frame, "soil", "crop").p_value < 0.001
    True
    """
    data = counted_rows(frame, kinds, weights)
    kind = kind_for(method)
    if isinstance(given, Mapping):
        raise DataError("given= lists columns. To test at some of their values, pass those rows.")
    names = (x, y, *as_names(given))
    if nested := [name for name in names if not isinstance(name, Hashable)]:
        raise DataError(
            f"{nested[0]!r} is not the name of a column. Pass one name each as x and y, and a "
            "flat list as given."
        )
    x_column, y_column, *others = (data.column(n, kind) if kind else data[n] for n in names)
    x, y, given = x_column.name, y_column.name, tuple({column.name: None for column in others})
    if x == y or x in given or y in given:
        raise DataError(f"{y if y in given else x!r} can be only one of x, y and those given.")
    columns = {column.name: column for column in (x_column, y_column, *others)}
    tester = Tester(columns, method, permutations, seed, data.weights, is_single=True)
    return IndependenceResult(x, y, given, kinds_of(columns), *tester.test(x, y, given))


def counted_rows(frame: Any, kinds: Kinds, weights: Name | Iterable[float] | None) -> Dataset:
    """A dataset whose weights, if it has any, are numbers of cases."""
    rows = frame if isinstance(frame, Dataset) else as_frame(frame, is_kept=False)
    data = as_dataset(rows, kinds).weighted(weights)
    if data.weights is not None:
        if not (is_whole := data.weights == data.weights.round()).all():
            row = int(is_whole.argmin())
            raise DataError(
                f"The weight of {data.frame.row_name(row)} is {data.weights[row]}, but a test "
                "needs whole numbers of cases. Shares and survey weights do not say how much "
                "evidence there is."
            )
        if data.weights.sum() > _MOST_CASES:
            raise TooLargeError(f"The weights may add up to at most {_MOST_CASES:,} cases.")
    return data


def kinds_of(columns: Mapping[Name, Column]) -> dict[Name, str]:
    """How the tests read each column."""
    return {name: "ordinal" if own.is_ordinal else own.kind for name, own in columns.items()}


def kind_for(method: str) -> Kind | None:
    """The kind as which a method reads every column, if any. Refuses an unknown method."""
    check_option(method, _METHODS, "a method of testing independence")
    return "gaussian" if method in _CORRELATION_METHODS else None


def checked_level(alpha: Any) -> float:
    """The level of a test."""
    if not isinstance(plain(alpha), int | float) or not 0 < alpha < 1:
        raise ModelError(f"alpha must lie between 0 and 1, not {alpha!r}.")
    return float(alpha)


def permutations_to_reach(level: float, method: str) -> int:
    """Enough permutations for a p-value below a level. The default needs none for a tiny one."""
    if level * _MOST_PERMUTATIONS >= 2:
        return max(PERMUTATIONS, ceil(2 / level))
    if method == "permutation":
        raise TooLargeError(
            f"A test at the level {level:.3g} would take more than {_MOST_PERMUTATIONS:,} "
            'permutations. Raise alpha, or use the default test, "auto".'
        )
    return _MOST_PERMUTATIONS


class Tester:
    """Many tests on the same coded columns, with nothing checked or converted twice.

    ``Tester({name: data[name] for name in names}).test(x, y, given).p_value``. Each test starts
    from the seed, so none depends on those before it, and threads may share a tester. A test that
    `is_single` is for a reader: its shape is described, and all permutations asked for are made.
    """

    __test__ = False  # For pytest, which collects by name.

    def __init__(
        self,
        columns: Mapping[Name, Column],
        method: str = "auto",
        permutations: int = PERMUTATIONS,
        seed: int | None = 0,
        weights: Floats | None = None,
        *,
        is_single: bool = False,
    ) -> None:
        kind = kind_for(method)
        permutations = checked_count(permutations, "permutations", 1)
        gaussian = [name for name, column in columns.items() if not column.is_discrete]
        if gaussian and method in _DISCRETE_METHODS:
            raise DataError(
                f"The method {method!r} is for categorical columns, but these are Gaussian: "
                f'{listing(gaussian)}. Use method="auto", or if their values are labels, '
                f'kinds={{{gaussian[0]!r}: "categorical"}}.'
            )
        if kind and len(gaussian) < len(columns):
            raise DataError(
                f"The method {method!r} is for Gaussian columns, but these are categorical: "
                f'{listing(name for name in columns if name not in gaussian)}. Use method="auto".'
            )
        if weights is not None and method == "conditional_gaussian":
            raise DataError(f'The method {method!r} takes no weights. Use method="auto".')
        self._columns, self._weights = columns, weights
        self._method, self._is_single = method, is_single
        stops_early = not (is_single and method == "permutation")
        self._settings = PermutationSettings(permutations, seed, stops_early)

    def test(self, x: Name, y: Name, given: Iterable[Name] = ()) -> Outcome:
        """The test of two different columns, given others that are different again."""
        names, method, weights = (x, y, *given), self._method, self._weights
        columns = [self._columns[name] for name in names]
        is_discrete = [column.is_discrete for column in columns]
        if all(is_discrete) and method != "smooth":
            if method != "auto" or not self._needs_order(columns):
                method = "auto" if method == "conditional_gaussian" else method
                return discrete_test(
                    columns[0], columns[1], columns[2:], method, self._settings, weights
                )
        elif method == "conditional_gaussian" and not any(is_discrete):
            method = "partial_correlation"
        if any(column.has_gaps for column in columns):
            is_kept = is_complete(columns)
            columns = [column.take(is_kept) for column in columns]
            weights = None if weights is None else weights[is_kept]
        elif method in _CORRELATION_METHODS and len(self._columns) <= len(columns[0]):
            places, factor = self._factor
            values = factor[:, [places[name] for name in names]]
            return partial_correlation(values, self._cases, method)
        rows = len(columns[0])
        cases = rows if weights is None else int(weights.sum())
        if method == "auto" and cases < _TOO_FEW_FOR_CURVES and _are_numbers(columns):
            method = "partial_correlation"
        if method in _CORRELATION_METHODS:
            return partial_correlation(centred(scaled(columns, rows), weights), cases, method)
        if method == "conditional_gaussian" and not all(is_discrete[:2]):
            return conditional_gaussian_test(columns[0], columns[1], columns[2:])
        return smooth_test(columns[0], columns[1], columns[2:], weights, self._is_single)

    def _needs_order(self, columns: Sequence[Column]) -> bool:
        """Whether categorical columns could show a trend, or have thin strata to pool."""
        is_scale = [column.is_ordinal and len(column.states) > 2 for column in columns]
        if not any(is_scale):
            return False
        cells = prod(len(column.states) for column in columns)
        return any(is_scale[:2]) or cells * _CASES_PER_CELL > self._cases

    @cached_property
    def _cases(self) -> int:
        rows = len(next(iter(self._columns.values())))
        return rows if self._weights is None else int(self._weights.sum())

    @cached_property
    def _factor(self) -> tuple[dict[Name, int], Floats]:
        """The triangular factor of the complete Gaussian columns, which stands in for all rows."""
        whole = {n: c for n, c in self._columns.items() if not (c.is_discrete or c.has_gaps)}
        values = scaled(list(whole.values()), len(next(iter(whole.values()))))
        factor = np.asarray(np.linalg.qr(centred(values, self._weights), mode="r"))
        return {name: place for place, name in enumerate(whole)}, factor


def _are_numbers(columns: Sequence[Column]) -> bool:
    """Whether x and y are Gaussian, and each column given is too, or holds 0 and 1."""
    is_pair = not (columns[0].is_discrete or columns[1].is_discrete)
    return is_pair and all(column.states in [(), (0, 1)] for column in columns)
