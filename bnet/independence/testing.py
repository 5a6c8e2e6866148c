"""Testing whether two columns are independent given others: the front, and the choice of test."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.data.column import Column, Kind, complete_rows
from bnet.data.dataset import Kinds, as_dataset
from bnet.errors import DataError, ModelError, TooLargeError, check_option, checked_count, listing
from bnet.independence.continuous import centred, partial_correlation, scaled
from bnet.independence.discrete import PERMUTATIONS, discrete_test
from bnet.independence.mixed import mixed_test
from bnet.independence.permutation import PermutationSettings
from bnet.independence.result import IndependenceResult, Outcome
from bnet.labels import Name, as_names, plain

_DISCRETE_METHODS = ("g", "chi_square", "permutation")
_CORRELATION_METHODS = ("partial_correlation", "fisher_z")
_METHODS = ("auto", *_DISCRETE_METHODS, *_CORRELATION_METHODS, "conditional_gaussian")
_TOO_FEW_TO_SPLIT = 30
_MOST_PERMUTATIONS = 10**7


def independence_test(
    frame: Any,
    x: Name,
    y: Name,
    given: Name | Iterable[Name] = (),
    *,
    method: str = "auto",
    kinds: Kinds = None,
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
        "g" and "chi_square" are the asymptotic tests, and "permutation" shuffles within strata.
        "partial_correlation" (Student's t) and "fisher_z" read every column as numbers.
        "conditional_gaussian" is for categorical and Gaussian columns together.
    kinds
        As in `Dataset`.
    permutations, seed
        For the permutation test, whose least p-value is ``1 / (permutations + 1)``.

    Examples
    --------
    >>> frame = {"soil": ["dry"] * 40 + ["wet"] * 40, "crop": ["bad"] * 30 + ["good"] * 50}
    >>> independence_test(frame, "soil", "crop").p_value < 0.001
    True
    """
    data = as_dataset(frame, kinds)
    kind = kind_for(method)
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
    tester = Tester(columns, method, permutations, seed, stops_early=method != "permutation")
    read_as: dict[Name, str] = {name: column.kind for name, column in columns.items()}
    return IndependenceResult(x, y, given, read_as, *tester.test(x, y, given))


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
    from the seed, so none depends on those before it, and threads may share a tester.
    """

    __test__ = False  # For pytest, which collects by name.

    def __init__(
        self,
        columns: Mapping[Name, Column],
        method: str = "auto",
        permutations: int = PERMUTATIONS,
        seed: int | None = 0,
        *,
        stops_early: bool = True,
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
        self._columns = columns
        self._method = method
        self._settings = PermutationSettings(permutations, seed, stops_early)

    def test(self, x: Name, y: Name, given: Iterable[Name] = ()) -> Outcome:
        """The test of two different columns, given others that are different again."""
        names = (x, y, *given)
        columns = [self._columns[name] for name in names]
        is_discrete = [column.is_discrete for column in columns]
        if all(is_discrete):
            method = "auto" if self._method == "conditional_gaussian" else self._method
            return discrete_test(columns[0], columns[1], columns[2:], method, self._settings)
        correlation = "fisher_z" if self._method == "fisher_z" else "partial_correlation"
        if any(column.has_gaps for column in columns):
            columns = complete_rows(columns)
        elif not any(is_discrete) and len(self._columns) <= len(columns[0]):
            places, factor = self._factor
            values = factor[:, [places[name] for name in names]]
            return partial_correlation(values, len(columns[0]), correlation)
        if any(is_discrete) and not (self._method == "auto" and _takes_indicators(columns)):
            return mixed_test(columns[0], columns[1], columns[2:])
        rows = len(columns[0])
        return partial_correlation(centred(scaled(columns, rows)), rows, correlation)

    @cached_property
    def _factor(self) -> tuple[dict[Name, int], Floats]:
        """The triangular factor of the complete Gaussian columns, which stands in for all rows."""
        whole = {n: c for n, c in self._columns.items() if not (c.is_discrete or c.has_gaps)}
        values = centred(scaled(list(whole.values()), len(next(iter(whole.values())))))
        factor = np.asarray(np.linalg.qr(values, mode="r"))
        return {name: place for place, name in enumerate(whole)}, factor


def _takes_indicators(columns: Sequence[Column]) -> bool:
    """Whether rows too few to split into strata have only 0/1 columns among those given."""
    return (
        len(columns[0]) < _TOO_FEW_TO_SPLIT
        and not (columns[0].is_discrete or columns[1].is_discrete)
        and all(column.states in [(), (0, 1)] for column in columns)
    )
