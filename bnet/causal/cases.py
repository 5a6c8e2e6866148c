"""The rows of a study, with those that are alike counted together."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bnet.arrays import Floats
from bnet.data.column import Column
from bnet.labels import Name


class Cases(NamedTuple):
    """Complete rows, each different from the others, in an order that their values decide."""

    columns: dict[Name, Column]
    outcomes: Floats  # 1 for the event and 0 for anything else, or the numbers to be averaged
    weights: Floats

    @classmethod
    def of(cls, columns: Sequence[Column], outcomes: Floats, weights: Floats) -> Self:
        """Leave out the rows with a gap, and join the rest."""
        rows = np.flatnonzero(np.all([outcomes == outcomes, *(c.observed() for c in columns)], 0))
        keys = [outcomes[rows], *(column.values[rows] for column in columns)]
        order = np.lexsort(keys)
        is_new = np.ones(len(rows), bool)
        is_new[1:] = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
        firsts = rows[order[is_new]]
        totals = np.bincount(is_new.cumsum() - 1, weights[rows[order]]).astype(float)
        return cls({c.name: c.take(firsts) for c in columns}, outcomes[firsts], totals)
