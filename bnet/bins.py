"""`Bins`: the states of a variable that is a number to its user and discrete to the engine.

::

    bins = Bins([0, 10, 100], points=[0], outside="nearest")    # "0", "0 to 10", "10 to 100"
    bins.codes(numbers)                 # the position of each number's bin
    bins.measured(numbers, weights)     # the same bins, with the mean, spread and range in each
    Domain.of(bins)                     # Domain("binned", bins), by which a Schema reads a column

It is a tuple of labels, so it passes wherever states do.
"""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnet.arrays import Codes, Floats, code_type
from bnet.edges import (
    checked_edges,
    checked_labels,
    checked_statistic,
    default_labels,
    spelled,
    unrounded,
)
from bnet.errors import ModelError, check_option
from bnet.labels import IndexedStates, Name
from bnet.spread import Spread

OUTSIDE = -2
"""The code of a number that no bin holds. That of NaN is -1, as for any gap."""

_FEW_EDGES, _MANY_NUMBERS = 40, 2000  # Then a pass for each edge is quicker than bisection.
_DEFAULTS = {"closed": "left", "outside": "error", "whole": False}
_STATISTICS = ("means", "stds", "ranges")


class Bins(IndexedStates):
    """Intervals as a variable's states, so that numbers are evidence and posteriors have a mean.

    Parameters
    ----------
    edges
        Rising or falling numbers, of which the first and last may be infinite. An edge given twice
        is a bin that holds just that value.
    labels
        A string for each bin. By default they are like "0 to 18", or "0" for a single value.
        With labels of its own, a variable is sampled and predicted as labels unless you ask.
    points
        Values that get a bin of their own, as if they were among the edges twice.
    closed
        Which end a bin holds: "left", its lower one, or "right". The outermost edges are both held.
    outside
        What a number beyond the edges is: an "error", or in the "nearest" bin.
    means, stds, ranges
        Of the values in each bin, with NaN where unknown. A range is the least and the greatest.
        Without them, values are spread evenly between a bin's edges.
    whole
        Whether the values are all whole numbers.

    Examples
    --------
    >>> tuple(Bins([0, 18, 65, 120]))
    ('0 to 18', '18 to 65', '65 to 120')
    >>> claim = Bins([0, 500, float("inf")], points=[0])
    >>> tuple(claim), claim.codes([0, 20, 500]).tolist()
    (('0', '0 to 500', '500 to inf'), [0, 1, 2])
    """

    edges: tuple[float, ...]
    closed: str
    outside: str
    means: Floats
    stds: Floats
    ranges: Floats
    whole: bool
    is_labelled: bool

    def __new__(
        cls,
        edges: Iterable[float],
        labels: Iterable[str] | None = None,
        *,
        points: Iterable[float] = (),
        closed: str = "left",
        outside: str = "error",
        means: ArrayLike | None = None,
        stds: ArrayLike | None = None,
        ranges: ArrayLike | None = None,
        whole: bool = False,
    ) -> Self:
        cuts = checked_edges(edges, points)
        check_option(closed, ("left", "right"), "a choice for closed=")
        check_option(outside, ("error", "nearest"), "a choice for outside=")
        count = len(cuts) - 1
        self = super().__new__(
            cls, default_labels(cuts) if labels is None else checked_labels(labels, count)
        )
        vars(self).update(
            edges=cuts,
            closed=closed,
            outside=outside,
            means=checked_statistic("means", means, (count,)),
            stds=checked_statistic("stds", stds, (count,)),
            ranges=checked_statistic("ranges", ranges, (count, 2)),
            whole=bool(whole),
            is_labelled=labels is not None,
        )
        self._check_statistics()
        self._check_labels()
        return self

    @cached_property
    def bounds(self) -> Floats:
        """The lower and the upper edge of each bin."""
        bounds = np.sort(np.column_stack([self.edges[:-1], self.edges[1:]]))
        bounds.flags.writeable = False
        return bounds

    @cached_property
    def reach(self) -> Floats:
        """The least and the greatest float that each bin takes."""
        limits = self._limits
        reach = np.column_stack([limits[:-1], [*np.nextafter(limits[1:-1], -np.inf), limits[-1]]])
        reach.flags.writeable = False
        return reach[::-1] if self.edges[0] > self.edges[-1] else reach

    @cached_property
    def spread(self) -> Spread:
        """How values lie within each bin."""
        ranges = self.ranges
        if self.whole:  # Then the edges imply the ranges that are not given.
            least, greatest = self.reach.clip(min(self.edges), max(self.edges)).T
            implied = np.column_stack([np.ceil(least), np.floor(greatest)])
            # An open end mirrors the other about the mean, as in `Spread`.
            before, beyond = 2 * self.means.clip(-(2**53), 2**53) - implied.T[::-1]
            mirrored = np.column_stack([np.floor(before), np.ceil(beyond)])
            implied = np.where(np.isinf(self.bounds), mirrored, implied)
            is_exact = (abs(implied) < 2**53).all(axis=1)
            is_implied = is_exact & np.isnan(ranges[:, 0]) & (implied[:, 0] <= implied[:, 1])
            ranges = np.where(is_implied[:, None], implied, ranges)
        return Spread(self.bounds, self.means, self.stds, ranges, self.whole)

    def code(self, number: float) -> int:
        """`codes` of one Python number that is not NaN, without the cost of arrays."""
        limits = self._listed_limits
        if not limits[0] <= number <= limits[-1]:
            return OUTSIDE
        code = bisect_right(limits, number, 1, len(self)) - 1
        return len(self) - 1 - code if self.edges[0] > self.edges[-1] else code

    def codes(self, numbers: ArrayLike) -> Codes:
        """The position of each number's bin: -1 for NaN, and -2 if it is infinite or in no bin."""
        values = np.asarray(numbers)
        if values.dtype != np.float32:
            values = values.astype(np.float64, copy=False)
        # A float32 typed as 0.7 is below the float64 0.7, so it meets edges of its own type.
        least, *starts, greatest = self._narrow_limits if values.itemsize == 4 else self._limits
        if len(starts) < _FEW_EDGES and values.size > _MANY_NUMBERS:
            values, codes = np.ascontiguousarray(values), np.zeros(values.shape, np.int8)
            for start in starts:
                codes += (values >= start).view(np.int8)
        else:
            codes = np.asarray(np.searchsorted(starts, values, "right"), code_type(len(self)))
        if self.edges[0] > self.edges[-1]:
            np.subtract(len(self) - 1, codes, out=codes)
        if values.size and not least <= values.min() <= values.max() <= greatest:
            codes[(values < least) | (values > greatest)] = OUTSIDE
            codes[np.isnan(values)] = -1
        return codes

    def measured(self, numbers: ArrayLike, weights: Floats | None = None) -> "Bins":
        """These bins with the `means`, `stds` and `ranges` of some numbers, which may have gaps.

        An open-ended bin that none of them is in is put at its edge, as near to them as it gets.
        """
        codes = self.codes(numbers)
        is_held = codes >= 0
        codes = codes[is_held].astype(np.intp)
        values = np.asarray(numbers, np.float64)[is_held].clip(*self.reach[codes].T)
        shares = np.ones(len(codes)) if weights is None else weights[is_held]
        shares = shares / np.bincount(codes, shares)[codes]
        least, greatest = np.full((2, len(self)), [[np.inf], [-np.inf]])
        np.minimum.at(least, codes, values)
        np.maximum.at(greatest, codes, values)
        ranges = np.where(least <= greatest, [least, greatest], np.nan)
        means = np.bincount(codes, shares * values, len(self)).clip(*ranges)
        units = np.where(least < greatest, greatest - least, 1)  # Squares must not overflow.
        squares = ((values - means[codes]) / units[codes]) ** 2
        stds = units * np.sqrt(np.bincount(codes, shares * squares, len(self)))
        stds[np.isnan(means)] = np.nan
        whole = len(values) > 0 and (values == values.round()).all()
        is_bare = np.isnan(means) & (np.isinf(self.bounds).sum(axis=1) == 1) & (len(values) > 0)
        first, last = self.reach.T
        ends = (np.ceil(first), np.floor(last)) if whole else (first, last)
        means[is_bare] = ranges[:, is_bare] = np.where(np.isinf(self.bounds[:, 1]), *ends)[is_bare]
        return self.changed(means=means, stds=stds, ranges=ranges.T, whole=whole)

    def numbers(self, variable: Name, codes: NDArray[Any], shares: Floats) -> Floats:
        """A number in each of some bins, below which such a share of the bin's values lie."""
        is_used = np.bincount(codes.ravel(), minlength=len(self)) > 0
        self.known(variable, np.where(is_used, self.spread.means, 0))
        return self.spread.quantiles(codes, shares).clip(self.reach[codes, 0], self.reach[codes, 1])

    def known(self, variable: Name, values: Floats) -> Floats:
        """Something that `spread` gave for each bin, unless an open end has left a gap in it."""
        if (is_unknown := np.isnan(values).reshape(-1, len(self)).any(axis=0)).any():
            raise ModelError(
                f"The bin {self[is_unknown.argmax()]!r} of {variable!r} is open-ended, and nothing "
                "says where its values lie. Give the Bins means= or finite edges, or fit them to "
                "numbers."
            )
        return values

    def why_outside(self, variable: Name) -> str:
        """The rest of an error's sentences about a number that no bin holds."""
        return (
            f"is outside the bins of {variable!r}, which hold the finite numbers from "
            f"{min(self.edges):.12g} to {max(self.edges):.12g}. Check its unit, or give the Bins "
            'wider edges or outside="nearest".'
        )

    def changed(self, **arguments: Any) -> "Bins":
        """These bins with other values for some of the constructor's arguments."""
        return _restored(self.arguments() | arguments)

    def arguments(self) -> dict[str, Any]:
        """What the constructor needs to make these bins again, as plain values."""
        found: dict[str, Any] = {"edges": list(self.edges)}
        if self.is_labelled:
            found["labels"] = list(self)
        own = vars(self)
        found |= {name: own[name] for name, usual in _DEFAULTS.items() if own[name] != usual}
        return found | {n: own[n].tolist() for n in _STATISTICS if not np.isnan(own[n]).all()}

    def __eq__(self, other: object) -> bool:
        """Bins equal the tuple of their labels, and other bins that hold the same numbers too."""
        return tuple.__eq__(self, other) is True and (
            not isinstance(other, Bins)
            or (self.edges, self.closed, self.outside) == (other.edges, other.closed, other.outside)
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("Bins cannot be changed. Make new ones.")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.arguments(),)

    def __repr__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        options = self.arguments()
        edges = ", ".join(map(spelled, options.pop("edges")))
        return f"Bins([{edges}]{''.join(f', {k}={v!r}' for k, v in options.items())})"

    @cached_property
    def _limits(self) -> NDArray[Any]:
        return self._limits_as(np.float64)

    @cached_property
    def _listed_limits(self) -> list[float]:
        return list(self._limits.tolist())

    @cached_property
    def _narrow_limits(self) -> NDArray[Any]:
        return self._limits_as(np.float32)

    def _limits_as(self, kind: type[np.floating[Any]]) -> NDArray[Any]:
        """The least number in each bin, from the lowest bin up, and then the greatest of all."""
        edges, largest = np.sort(self.edges), np.finfo(kind).max
        is_point = edges[:-1] == edges[1:]
        is_open = ~is_point[1:] & (is_point[:-1] | (self.closed == "right"))
        limits = edges.clip(-largest, largest).astype(kind)
        limits[1:-1][is_open] = np.nextafter(limits[1:-1][is_open], largest)
        if self.outside == "nearest":
            limits[[0, -1]] = -largest, largest
        return limits

    def _check_statistics(self) -> None:
        least, greatest = self.ranges.T
        low, high = np.sort(np.hstack([self.bounds, self.reach]))[:, [0, -1]].T
        rising = np.array([low, least, self.means, greatest, high])
        is_wrong = (rising < np.fmax.accumulate(rising)).any(axis=0) | (self.stds < 0)
        if is_wrong.any():
            raise ModelError(
                f"In the bin {self[is_wrong.argmax()]!r}, the mean must lie within the range, both "
                "must lie within the edges, and the std cannot be negative."
            )

    def _check_labels(self) -> None:
        """A label that is a number comes back from a CSV file as that number."""
        for code, label in enumerate(self):
            try:
                number = float(label)
            except ValueError:
                continue
            if self.codes(number) not in (code, -1):
                raise ModelError(
                    f"The label {label!r} reads as a number that is not in its bin. Use words."
                )


def bins_of_intervals(intervals: Iterable[Any]) -> Bins | None:
    """The bins that `pandas.cut` made, or None unless these are adjoining intervals of numbers."""
    listed = list(intervals)
    with suppress(AttributeError, ModelError):
        edges = [listed[0].left, *(each.right for each in listed)] if listed else []
        ends = {each.closed if each.length else "both" for each in listed}
        if [each.left for each in listed] == edges[:-1] and ends in ({"left"}, {"right"}):
            closed = ends.pop()
            return Bins(unrounded(edges, closed), map(str, listed), closed=closed)
    return None


def _restored(arguments: dict[str, Any]) -> Bins:
    return Bins(**arguments)
