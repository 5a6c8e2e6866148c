"""A user's function of some parents, tried on every combination of their states.

For `Bins` without labels of their own it takes numbers, and is tried at many of those in each bin.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product, repeat
from math import prod
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from bnet.bins import Bins
from bnet.errors import ModelError, TooLargeError, listing
from bnet.labels import Name, States, as_names

# Korobov's lattice: in the j-th binned parent, point i has the rank i * 110^j mod 307, shifted.
# The multiplier was chosen for its errors on random half-spaces in two to six dimensions.
_POINTS, _MULTIPLIER = 307, 110
_MOST_LISTED = 1000  # combinations of the bins' own points, which are then all tried
_MOST_CALLS = 10**8  # about a minute


def holds_numbers(states: States) -> TypeGuard[Bins]:
    """Whether a function of these states takes numbers, as a sample of them has."""
    return isinstance(states, Bins) and not states.is_labelled


def _as_argument(parent: Name) -> str:
    """How an argument may spell a parent: "Unit cost" as unit_cost, and "rain[t-1]" as rain."""
    return re.sub(r"\W+", "_", re.sub(r"\[t-\d+\]$", "", str(parent))).strip("_").casefold()


class Function(NamedTuple):
    """A `variable`'s function, its arguments' `places` among the parents, and perhaps `names`."""

    variable: Name
    function: Callable[..., Any]
    places: tuple[int, ...]
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, variable: Name, function: Any, parents: Name | Iterable[Name]) -> "Function":
        """It takes all parents in order, unless its arguments name some or name another order.

        Examples
        --------
        >>> Function.of("net", lambda cost, gain: gain - cost, ["gain", "tax", "cost"]).places
        (2, 0)
        """
        if not callable(function):
            raise ModelError(f"The table of {variable!r} needs a function, not {function!r}.")
        parents = as_names(parents)
        in_order = cls(variable, function, tuple(range(len(parents))))
        try:
            signature = inspect.signature(getattr(function, "pyfunc", function))  # np.vectorize
        except ValueError:  # Some built-in functions do not tell.
            return in_order
        loose = list(map(_as_argument, parents))
        places = {name: at for at, name in enumerate(loose) if loose.count(name) == 1}
        places |= {str(parent): at for at, parent in enumerate(parents)}
        named = {
            name: places.get(name, places.get(name.casefold()))
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
            else None
            for name, each in signature.parameters.items()
            if each.default is each.empty or name in places
        }
        known = {name: at for name, at in named.items() if at is not None}
        with suppress(TypeError):
            given = signature.bind(*in_order.places).arguments
            if all(given.get(name) == at for name, at in known.items()):
                return in_order
        if len(set(known.values())) == len(named):
            return cls(variable, function, tuple(known.values()), tuple(known))
        raise ModelError(
            f"The function for {variable!r} takes {listing(signature.parameters)}, but the parents "
            f"are {listing(parents)}. Name every argument after a parent, or keep that order."
        )

    def at(self, cell: "Cell", point: "Point", read: Callable[[Any], Any] | None = None) -> Any:
        """Its answer, as `read` takes that. Any error gets a note of the arguments."""
        try:
            if self.names:
                answer = self.function(**dict(zip(self.names, point, strict=True)))
            else:
                answer = self.function(*point)
            return read(answer) if read else answer
        except Exception as error:
            given = (f"{name}={value!r}" for (name, _, _), value in zip(cell, point, strict=True))
            error.add_note(f"The function for {self.variable!r} was given ({', '.join(given)}).")
            raise

    def table(self, parents: Mapping[Name, States], entry: Callable[["Cell"], Any]) -> list[Any]:
        """An `entry` for each combination of the parents' states, from those that it reads."""
        listed = list(parents.items())
        read = [listed[at] for at in self.places]
        cells = prod(len(states) for _, states in read)
        if any(holds_numbers(states) for _, states in read) and cells * _POINTS > _MOST_CALLS:
            raise TooLargeError(
                f"A function of {listing(name for name, _ in read)} would be averaged over "
                f"{cells:,} combinations of bins. Use fewer parents or fewer bins."
            )
        found = {
            codes: entry([(*each, code) for each, code in zip(read, codes, strict=True)])
            for codes in product(*(range(len(states)) for _, states in read))
        }
        every = product(*(range(len(states)) for states in parents.values()))
        return [found[tuple(codes[at] for at in self.places)] for codes in every]

    def answers(self, cell: "Cell", read: Callable[[Any], Any]) -> Iterator[tuple[Any, float]]:
        """What it gives within a cell, as `read` takes that, each answer with its share."""
        for name, states, _ in cell:
            if holds_numbers(states):
                states.known(name, states.spread.means)
        return ((self.at(cell, point, read), share) for point, share in points_in(cell))


Cell = list[tuple[Name, States, int]]
"""Some parents, each with its states and the position of one of those."""
Point = tuple[Any, ...]
"""An argument for each parent of a cell."""


def points_in(cell: Cell) -> Iterable[tuple[Point, float]]:
    """Points that stand for a cell, with their shares. None, if nothing is known of an open end."""
    own = [
        states.spread.points(code) if holds_numbers(states) else [(states[code], 1.0)]
        for _, states, code in cell
    ]
    if prod(map(len, own)) > _MOST_LISTED:
        return zip(_lattice(cell), repeat(1 / _POINTS))
    points = product(*([value for value, _ in each] for each in own))
    shares = product(*([share for _, share in each] for each in own))
    return zip(points, map(prod, shares), strict=True)


def _lattice(cell: Cell) -> Iterator[Point]:
    columns: list[Sequence[Any]] = []
    order = np.arange(_POINTS)
    for _, states, code in cell:
        if holds_numbers(states):
            values = states.spread.quantiles(np.array(code), (order + 0.5) / _POINTS).tolist()
            columns.append(list(map(int, values)) if states.spread.is_whole[code] else values)
            order = (order * _MULTIPLIER + _POINTS // 2) % _POINTS
        else:
            columns.append([states[code]] * _POINTS)
    return zip(*columns, strict=True)
