"""Forward sampling: each variable in turn, for a block of rows at once.

A state is the number of its row's cumulative probabilities that a uniform number reaches. That is
a few passes of NumPy over a block that stays in the cache, so there is nothing to compile.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Codes, Floats, code_type, combination_codes
from bnet.budget import progress
from bnet.engine.model import NO_TABLES, Model, source_scope, source_values
from bnet.imports import library
from bnet.threads import Workers

# NumPy imports it at first use, where Ctrl-C could leave it half imported for good.
library("numpy.random")

Drawn = dict[int, Codes]
"""For some variables, a state in each row."""

_Result = TypeVar("_Result")

_MOST_BLOCK_ROWS = 2**15
_MOST_BLOCK_CELLS = 2**26
_FEW_STATES = 8  # With more, a binary search beats trying each state.


class Sampler:
    """Draws of some variables and of their ancestors, which are listed in `order`."""

    def __init__(self, model: Model, variables: Iterable[int]) -> None:
        self.model = model
        self._counts: list[int] = np.diff(model.first_state).tolist()
        self._parents: dict[int, list[int]] = {}
        self.order = self._after_parents(variables)
        self._thresholds = {variable: self._cumulative(variable) for variable in self.order}

    def fill(self, drawn: Drawn, rows: int, random: np.random.Generator) -> None:
        """Add to `drawn` a draw of each variable that it lacks, given those that it has."""
        uniform = np.empty(rows)
        for variable in self.order:
            if variable not in drawn:
                combinations = self.combinations(self._parents[variable], drawn, rows)
                random.random(out=uniform)
                drawn[variable] = pick_states(self._thresholds[variable], combinations, uniform)

    def combinations(self, variables: Sequence[int], drawn: Drawn, rows: int) -> NDArray[np.intp]:
        """Each row's place in a table over some variables, the last changing fastest."""
        codes, sizes = [drawn[v] for v in variables], [self._counts[v] for v in variables]
        return combination_codes(codes, sizes, rows).astype(np.intp)

    def _after_parents(self, variables: Iterable[int]) -> list[int]:
        order: dict[int, None] = {}
        waiting = list(variables)[::-1]
        while waiting:
            variable = waiting[-1]
            if variable in self._parents:
                order[waiting.pop()] = None
            else:
                scope = source_scope(self.model, NO_TABLES, variable)
                self._parents[variable] = scope[:-1].tolist()
                waiting += [parent for parent in self._parents[variable] if parent not in order]
        return list(order)

    def _cumulative(self, variable: int) -> Floats:
        rows = source_values(self.model, NO_TABLES, variable).reshape(-1, self._counts[variable])
        return thresholds_of(rows.T)


def thresholds_of(weights: Floats) -> Floats:
    """Running shares of states x combinations. They end in exactly 1, so no 0 is ever picked."""
    sums = weights.cumsum(axis=0)
    return np.ascontiguousarray(sums / np.where(sums[-1] > 0, sums[-1], 1))


def pick_states(thresholds: Floats, combinations: NDArray[np.intp], uniform: Floats) -> Codes:
    """For each row, the state in whose share of its combination a uniform number falls."""
    pick = _by_trying if len(thresholds) <= _FEW_STATES else _by_halving
    return pick(thresholds, combinations, uniform)


def block_rows(variables: int) -> int:
    """How many rows of so many variables to draw at once."""
    return max(1, min(_MOST_BLOCK_ROWS, _MOST_BLOCK_CELLS // max(variables, 1)))


def in_blocks(
    work: Callable[[slice, np.random.Generator], _Result],
    rows: int,
    size: int,
    random: np.random.Generator,
) -> Iterator[_Result]:
    """Do some work for each block of `size` rows, on all cores, and give the results in order.

    Each block has its own stream of random numbers, so the threads make no difference.
    """
    entropy = random.integers(2**63, size=2).tolist()

    def run(start: int) -> _Result:
        stream = np.random.Generator(np.random.SFC64([*entropy, start]))
        return work(slice(start, min(start + size, rows)), stream)

    starts = range(0, rows, size)
    if len(starts) <= 1:
        yield from map(run, starts)
        return
    with Workers() as workers, progress("sampling", rows, "rows") as bar:
        for start, result in zip(starts, workers.map(run, starts), strict=True):
            bar.update(min(size, rows - start))
            yield result


def _by_trying(thresholds: Floats, combinations: NDArray[np.intp], uniform: Floats) -> Codes:
    states = np.zeros(len(uniform), np.int8)
    for line in thresholds[:-1]:
        reached = uniform >= (line[0] if len(line) == 1 else line.take(combinations, mode="clip"))
        states += reached.view(np.int8)
    return states


def _by_halving(thresholds: Floats, combinations: NDArray[np.intp], uniform: Floats) -> Codes:
    count, stride = thresholds.shape
    places, left = combinations.copy(), count
    while left > 1:
        half = left // 2
        reached = uniform >= thresholds[half - 1 :].take(places, mode="clip")
        places += reached * (half * stride)
        left -= half
    return np.asarray(places // stride, code_type(count))
