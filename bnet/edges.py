"""The arguments of `Bins`: how they are checked, and how edges are written as labels."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from math import floor, inf, log10
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats
from bnet.errors import ModelError, listing
from bnet.labels import plain

_PANDAS_DIGITS = 3  # its default precision=


def checked_edges(edges: Iterable[float], points: Iterable[float]) -> tuple[float, ...]:
    """Edges in order, with each of the points among them twice."""
    cuts, singles = _numbers("edges", edges), set(_numbers("points", points))
    is_falling = len(cuts) > 1 and cuts[0] > cuts[-1]
    if cuts != sorted(cuts, reverse=is_falling):
        raise ModelError(f"The edges of bins must rise or fall throughout: {listing(cuts)}.")
    if cuts and (stray := [point for point in singles if not min(cuts) <= point <= max(cuts)]):
        raise ModelError(f"The points {listing(stray)} lie outside the edges {listing(cuts)}.")
    cuts = sorted([*(c for c in cuts if c not in singles), *singles, *singles], reverse=is_falling)
    if len(cuts) < 2:
        raise ModelError(f"Bins need at least two edges, such as [0, 18, 65], not {cuts}.")
    for at, (edge, following) in enumerate(pairwise(cuts)):
        if edge == following and (np.isinf(edge) or edge in cuts[at + 2 : at + 3]):
            raise ModelError(f"The edge {edge} is repeated, which leaves a bin with nothing in it.")
    return tuple(cuts)


def _numbers(what: str, values: Iterable[float]) -> list[float]:
    with suppress(TypeError, ValueError, OverflowError):
        listed = list(values)
        if not any(isinstance(v, str | np.datetime64 | np.timedelta64) or v != v for v in listed):
            return list(map(as_typed, listed))
    raise ModelError(f"The {what} of bins must be a list of numbers, not {values!r}.")


def checked_labels(labels: Iterable[str], count: int) -> tuple[str, ...]:
    """A different string for each of so many bins."""
    is_list = isinstance(labels, Iterable) and not isinstance(labels, str | set | frozenset)
    listed = tuple(map(plain, labels)) if is_list else ()
    is_text = all(isinstance(label, str) for label in listed)
    if not (is_text and len(listed) == len(set(listed)) == count):
        shown = list(listed) if is_list else labels
        raise ModelError(f"{count} bins need {count} different strings as labels, not {shown!r}.")
    return listed


def checked_statistic(what: str, values: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
    """A read-only array, with NaN for what is unknown."""
    with suppress(TypeError, ValueError, OverflowError):
        array = np.full(shape, np.nan) if values is None else np.array(values, np.float64)
        if array.shape == shape and not np.isinf(array).any():
            array.flags.writeable = False
            return array
    raise ModelError(f"The {what} of bins must be finite, in the shape {shape}, not {values!r}.")


def default_labels(edges: tuple[float, ...]) -> tuple[str, ...]:
    """Labels such as "0 to 18", with as many digits as keep the edges apart."""
    texts = [f"{edge:.12g}" for edge in edges]
    if len(set(texts)) < len(set(edges)):
        texts = list(map(spelled, edges))
    return tuple(
        spelled(edge) if low == high else f"{low} to {high}"
        for edge, (low, high) in zip(edges, pairwise(texts), strict=False)
    )


def unrounded(edges: list[float], closed: str) -> list[float]:
    """The rising edges of pandas' intervals, moved so that what rounds to one counts as that edge.

    `pandas.qcut` shows its edges rounded. They are often values of the data, such as the greatest
    or one that many rows share, which would then lie just beyond the bin that pandas gave them.
    Edges that look typed stay as they are: pandas puts the open end of its own off a round number.
    """
    open_end = edges[0 if closed == "right" else -1]
    if round(open_end, 1) == open_end or all(round(edge, 2) == edge for edge in edges):
        return edges
    towards = 1 if closed == "right" else -1
    return list(map(_moved, edges, [-1, *[towards] * (len(edges) - 2), 1]))


def _moved(edge: float, sign: int) -> float:
    """Add half the last place that pandas keeps: the third decimal or, below 1, the third digit."""
    if not 0 < abs(edge) < inf:
        return edge
    decimals = _PANDAS_DIGITS + max(0, -1 - floor(log10(abs(edge))))
    is_rounded = round(edge, decimals) == edge
    return round(edge + sign * 0.5 / 10**decimals, decimals + 1) if is_rounded else edge


def as_typed(number: Any) -> float:
    """A number as a float. A float32 counts as it was typed, and -0.0 as 0."""
    return float(str(number) if isinstance(number, np.float32) else number) + 0.0


def spelled(number: float) -> str:
    """A number with all its digits, and no fraction if it is whole."""
    return repr(number).removesuffix(".0")
