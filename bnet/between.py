"""Findings on a binned variable that are given in numbers: a measurement, or a range."""

import re
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any, Self

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.edges import as_typed, spelled
from bnet.errors import DataError, ModelError
from bnet.labels import Name, States

_SPELLINGS = re.compile(r"Between\(([^,]+),([^,]+)\)|(.*?)\.\.(.*)")


class Measurement(str):
    """The label of the bin that a `number` fell in. To inference it is that label and no more."""

    number: float

    @classmethod
    def of(cls, label: str, number: float) -> Self:
        """The finding of a number, in the bin with this label."""
        found = cls(label)
        found.number = number
        return found


@dataclass(frozen=True, repr=False)
class Between:
    """The finding that a binned variable lies from `low` to `high`, both included.

    A bin that the range covers in part is weighed by the share of its values that are covered.

    Examples
    --------
    >>> from bnet import CPT, BayesianNetwork
    >>> net = BayesianNetwork([CPT("age", Bins([0, 20, 60]), [0.5, 0.5])])
    >>> net.probability({"age": Between(10, 30)}), net.probability({"age": Between(low=40)})
    (0.375, 0.25)
    """

    low: float = -inf
    high: float = inf

    def __post_init__(self) -> None:
        ends = (self.low, self.high)
        is_real = all(isinstance(end, Real) and not isinstance(end, bool) for end in ends)
        if not (is_real and self.low <= self.high and self.low < inf and self.high > -inf):
            raise ModelError(
                f"Between takes two numbers, the lower first, not {self.low!r} and {self.high!r}. "
                "For an open end, give only low= or high=."
            )
        vars(self).update(low=as_typed(self.low), high=as_typed(self.high))

    def __repr__(self) -> str:
        return f"Between({spelled(self.low)}, {spelled(self.high)})"

    def weights(self, variable: Name, states: States) -> Floats:
        """The likelihood of the finding in each of a variable's bins."""
        bins = self._checked(variable, states)
        shares = bins.spread.shares(self.low, self.high)
        if not (shares > 0).any():
            # Like a single number, it then says which bin and no more.
            is_met = np.isnan(shares) if np.isnan(shares).any() else self.meets(bins)
            if is_met.sum() == 1 or not np.isnan(shares).any():
                return is_met.astype(np.float64)
        return bins.known(variable, shares)

    def is_empty(self, variable: Name, states: States) -> bool:
        """Whether it holds none of a variable's values. With equal ends, it counts as a number."""
        if self.low == self.high:
            return False
        bins = self._checked(variable, states)
        return not bins.known(variable, bins.spread.shares(self.low, self.high)).any()

    def narrowed(self, bins: Bins) -> Bins:
        """The same bins, holding only their values in this range."""
        shares = bins.spread.shares(self.low, self.high)
        found = np.array(bins.spread.part(self.low, self.high))
        least, greatest = bins.reach.clip(self.low, self.high).T
        found = np.where(shares > 0, found, [least, np.full(len(bins), np.nan), greatest])
        found[abs(found) >= np.finfo(float).max] = np.nan
        is_cut = self.meets(bins) & (shares != 1)
        return bins.changed(
            means=np.where(is_cut, found[1], bins.means),
            stds=np.where(is_cut, np.nan, bins.stds),
            ranges=np.where(is_cut, found[::2], bins.ranges.T).T,
        )

    def evenly(self, variable: Name, states: States) -> tuple[Bins, Floats]:
        """The bins and their probabilities, for a variable that is set anywhere in this range."""
        bins = self._checked(variable, states)
        is_met, ends = self.meets(bins), bins.reach.clip(self.low, self.high)
        if (abs(ends) >= np.finfo(float).max).any():
            raise ModelError(f"{variable!r} cannot be set evenly over {self}. Give both its ends.")
        lengths = ends[:, 1] - ends[:, 0]
        whole_ends = np.column_stack([np.ceil(ends[:, 0]), np.floor(ends[:, 1])])
        counts = is_met * (whole_ends[:, 1] - whole_ends[:, 0] + 1)
        if bins.whole and counts.any():
            is_met, ends, lengths = counts > 0, whole_ends, counts
        weights = lengths if lengths.any() else is_met.astype(np.float64)
        ranges = np.where(is_met[:, None], ends, bins.ranges)
        unknown = {
            name: np.where(is_met, np.nan, getattr(bins, name)) for name in ("means", "stds")
        }
        return bins.changed(ranges=ranges, **unknown), weights / weights.sum()

    def meets(self, bins: Bins) -> Any:
        """For each bin, whether it takes any number in this range."""
        return (bins.reach[:, 0] <= self.high) & (self.low <= bins.reach[:, 1])

    def _checked(self, variable: Name, states: States) -> Bins:
        if not isinstance(states, Bins):
            raise ModelError(
                f"{self} needs a binned variable, but the states of {variable!r} are only labels. "
                "Use bnet.OneOf, or declare them as bnet.Bins."
            )
        if not self.meets(states).any():
            raise DataError(f"{self} {states.why_outside(variable)}")
        return states


def range_of(finding: object) -> Between | None:
    """The numbers that a finding leaves to its variable, if it was given in numbers."""
    if isinstance(finding, Measurement):
        return Between(finding.number, finding.number)
    return finding if isinstance(finding, Between) else None


def within(bins: Bins, finding: object) -> Bins:
    """The same bins, holding only the values that a finding leaves."""
    return between.narrowed(bins) if (between := range_of(finding)) else bins


def as_between(value: object) -> Between | None:
    """The range that a value is or spells, as "30..50", "65.." or "Between(30, 50)", if any."""
    if isinstance(value, str) and (found := _SPELLINGS.fullmatch(value.strip())):
        low, high = found[1] or found[3], found[2] or found[4]
        with suppress(ValueError):  # Dots alone mark a gap in some files, and "0...5" is unclear.
            if (low or high) and "..." not in value:
                return Between(float(low or -inf), float(high or inf))
    return value if isinstance(value, Between) else None


def unbinned(finding: Any) -> Any:
    """A finding, or the number behind it: two measurements in one bin are equal as labels."""
    return finding.number if isinstance(finding, Measurement) else finding
