"""Counting and grouping the rows of categorical columns. A row with a missing cell is left out."""

from collections.abc import Sequence
from math import prod

from bnet.arrays import Codes, Floats, combination_codes
from bnet.budget import current_limits
from bnet.data.column import Column
from bnet.errors import TooLargeError, listing
from bnet.stats.counts import mark_gaps, stratify, tally

_BYTES_PER_CELL = 24  # Whole counts, their copy as floats, and the caller's first result.


def count(columns: Sequence[Column], weights: Floats | None = None) -> Floats:
    """The number, or total weight, of the rows with each combination of the columns' states.

    Takes one or more categorical columns, and returns a new array with an axis for each.

    Examples
    --------
    >>> from bnet import Dataset
    >>> data = Dataset({"soil": ["dry", "dry", "wet", None], "crop": ["bad", "ok", "ok", "ok"]})
    >>> count([data["soil"], data["crop"]]).tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    shape = [len(column.states) for column in columns]
    size = prod(shape)
    if size * _BYTES_PER_CELL > current_limits().memory or len(shape) > 64:
        raise TooLargeError(
            f"A table over {listing(column.name for column in columns)} has {size:,} cells, which "
            "is more than the memory limit allows. Use fewer parents or fewer states."
        )
    return tally(combinations(columns, len(columns[0])), size, weights).reshape(shape)


def combinations(columns: Sequence[Column], rows: int) -> Codes:
    """Each row's place in the flat table over any number of columns, or `MISSING`."""
    places = combination_codes([c.values for c in columns], [len(c.states) for c in columns], rows)
    return mark_gaps(places, [c.values for c in columns if c.has_gaps])


def strata(columns: Sequence[Column], rows: int) -> tuple[Codes, int]:
    """As `combinations`, but numbered below a bound, also returned, of at most the rows."""
    groups, size = stratify([c.values for c in columns], [len(c.states) for c in columns], rows)
    return mark_gaps(groups, [c.values for c in columns if c.has_gaps]), size
