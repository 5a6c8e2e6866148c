"""The zeros of the CPTs, as bits: for each row, a word with a bit for each state that it allows."""

from typing import NamedTuple

import numpy as np

from bnet.arrays import Ints
from bnet.engine.model import Model, integers, source_values
from bnet.engine.vectors import pack_bits

BITS = 62
"""The states that a word holds. Later ones are left out."""


class Supports(NamedTuple):
    """The words of every CPT, end to end. A table's are filled in when first asked for."""

    row_start: Ints
    words: Ints


def new_supports(model: Model) -> Supports:
    """Room for a model's words."""
    rows = np.diff(model.cpts.value_start) // np.diff(model.first_state)
    return Supports(np.append(0, rows.cumsum()), integers(rows.sum()))


def supports_of(model: Model, supports: Supports, table: int) -> Ints:
    """The words of one CPT."""
    words = supports.words[supports.row_start[table] : supports.row_start[table + 1]]
    if words[0] == 0:
        values = source_values(model, model.cpts, table)
        pack_bits(len(values), words, values, min(len(values) // len(words), BITS))
    return words
