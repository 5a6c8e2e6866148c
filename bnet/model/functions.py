"""A user's function of some parents, tried on every combination of their states.

For `Bins` without labels of their own it takes numbers, and is averaged over each bin.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import product
from math import prod
from typing import Any, TypeGuard

from bnet.bins import Bins
from bnet.errors import ModelError, listing
from bnet.labels import Name, States, as_names

_CALLS = 50_000  # of the function, within which bins are tried at as many points as may be
_MOST_POINTS = 200  # in a bin


def holds_numbers(states: States) -> TypeGuard[Bins]:
    """Whether a function of these states takes numbers, as a sample of them has."""
    return isinstance(states, Bins) and not states.is_labelled


def positional(
    variable: Name, function: Callable[..., Any], parents: Name | Iterable[Name]
) -> Callable[..., Any]:
    """The function as one of all parents in order, though its arguments may name some of them.

    Examples
    --------
    >>> positional("net", lambda cost, gain: gain - cost, ["gain", "tax", "cost"])(10, 2, 3)
    7
    """
    if not callable(function):
        raise ModelError(f"The table of {variable!r} needs a function, not {function!r}.")
    parents = as_names(parents)
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-in functions do not tell.
        return function
    places = {str(parent).casefold(): at for at, parent in enumerate(parents)}
    places |= {str(parent): at for at, parent in enumerate(parents)}
    arguments = signature.parameters.values()
    named = {
        each.name: places.get(each.name, places.get(each.name.casefold()))
        for each in arguments
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        and (each.default is each.empty or each.name in places)
    }
    known = {name: at for name, at in named.items() if at is not None}
    takes_more = any(each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) for each in arguments)
    if len(set(known.values())) == len(named) and not takes_more:
        return partial(_by_name, function, known)
    try:
        given = signature.bind(*range(len(parents))).arguments
        if all(given.get(name) == at for name, at in known.items()):
            return function
    except TypeError:
        pass
    raise ModelError(
        f"The function for {variable!r} takes {listing(signature.parameters)}, but the parents are "
        f"{listing(parents)}. Name every argument after a parent, or take them all in that order."
    )


def _by_name(function: Callable[..., Any], places: Mapping[str, int], *states: Any) -> Any:
    return function(**{name: states[at] for name, at in places.items()})


def answers(
    function: Callable[..., Any], parents: Mapping[Name, States]
) -> Iterator[list[tuple[Any, float]]]:
    """For each combination of states, in order, what the function gives there and how often."""
    binned = sum(map(holds_numbers, parents.values()))
    affordable = (_CALLS / prod(map(len, parents.values()))) ** (1 / max(binned, 1))
    most = min(int(affordable), _MOST_POINTS)
    for cell in product(*(_points(parent, own, most) for parent, own in parents.items())):
        yield [
            (function(*(value for value, _ in point)), prod(share for _, share in point))
            for point in product(*cell)
        ]


def _points(variable: Name, states: States, most: int) -> list[list[tuple[Any, float]]]:
    if not holds_numbers(states):
        return [[(state, 1)] for state in states]
    states.known(variable, states.spread.means)
    return [states.spread.points(code, most) for code in range(len(states))]
