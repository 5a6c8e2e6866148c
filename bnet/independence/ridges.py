"""Projection pursuit: the weighted sum of columns along which some responses bend or jump.

A *ridge* is a curve along such a sum, its *index*. Products of the columns' own curves follow one
only with very many terms. The search starts from the best of some simple directions, and turns it
by Gauss and Newton's method, with the curve fitted anew at each turn.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import product
from math import log
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.independence.products import Sample

Basis = Callable[[Floats], tuple[Any, Any]]  # Some functions of an index, and their derivatives

_MOST_IN_LATTICE = 5  # columns
_FREQUENCIES = np.array([[1.3], [2.6]], np.float32)  # in radians per standard deviation
_CLIP = 4.0  # mean absolute residuals
_STRETCH, _WIDEST_JUMP = 2.0, 0.2  # standard deviations of the index
_MOST_TURNS = 6
_DAMPING = 20  # Keeps a turn small where the data says little of it.
# These two are in residual variances.
_LEAST_POWER = 9.0  # that makes a search worth while, if there is one direction to try
_SETTLED = 4.0  # A turn that promises less is not made.


class Ridge(NamedTuple):
    """The `values` of an index, and `terms` that correct its direction and follow any jump."""

    values: Floats
    terms: list[Floats]


class _Fit(NamedTuple):
    """The regression of the responses on a line in each column and on `curves` of one index."""

    direction: Floats
    misfit: float
    """Minus twice the log-likelihood, less that of explaining nothing."""
    curves: Floats
    slopes: Floats
    """Of each response's fitted curve, in each row and in residual standard deviations."""
    turn: Callable[[], tuple[Floats, float]]
    """Finds the next change of direction, and how much misfit it promises to remove."""


class Pursuit:
    """The search among the sums of some columns, which are the lines of an array.

    A direction has a weight for each of their principal components, and then an offset.
    """

    def __init__(self, columns: Floats, sample: Sample) -> None:
        self._sample, self._products, self._cases = sample, sample.products, sample.cases
        columns = sample.standardised(columns)
        variances, axes = np.linalg.eigh(self._products(columns, columns))
        roots, axes = np.sqrt(variances[variances > 1e-8]), axes[:, variances > 1e-8]
        self._plain = np.vstack([(axes / roots).T @ columns, np.ones(len(columns[0]))])
        self._components, self._lattice = self._plain[:-1], _lattice(len(columns)) @ axes * roots

    def ridge(self, responses: Floats, left: Floats, is_likely: bool) -> Ridge | None:
        """The best ridge in some responses, if one `is_likely` or shows in the residuals `left`."""
        components, left = self._components, self._clipped(left)
        if len(components) < 2:
            return None
        slopes = self._products(responses, components)
        # Li's principal Hessian direction finds a U, in which a straight fit sees nothing.
        hessians = [self._products(components * line, components) for line in left]
        bend = np.linalg.eigh(sum(own @ own for own in hessians))[1][:, -1]
        starts = np.vstack([bend, slopes, self._lattice])
        starts /= np.linalg.norm(starts, axis=1, keepdims=True) + 1e-100
        least = _LEAST_POWER + 2 * log(len(starts))
        if not is_likely and max(self._power(left, start) for start in starts) < least:
            return None
        bent = self._clipped(responses - slopes @ components)
        start = np.append(max(starts, key=partial(self._power, bent)), 0)
        waves = partial(_waves, round(self._cases**0.25) + 2)
        smooth = self._turned(bent, waves, start)
        jump = self._jump(bent, smooth)
        best = jump or smooth
        tangents = self._plain * best.slopes[np.vecdot(best.slopes, best.slopes).argmax()]
        return Ridge(best.direction @ self._plain, [*tangents, *(jump.curves if jump else ())])

    def _clipped(self, lines: Floats) -> Floats:
        """Standardised residuals, with outliers drawn in."""
        lines = lines - self._sample.means(lines)
        lines /= self._sample.means(np.abs(lines)) + 1e-100
        return self._sample.standardised(lines.clip(-_CLIP, _CLIP))

    def _power(self, lines: Floats, direction: Floats) -> float:
        """The periodogram: what the best wave along a direction explains of standardised lines."""
        phases = _FREQUENCIES * (direction @ self._components).astype(np.float32)
        means = self._products(lines, np.concatenate([np.sin(phases), np.cos(phases)], dtype=float))
        return float(2 * self._cases * np.square(means).reshape(-1, len(phases)).sum(axis=0).max())

    def _fitted(self, lines: Floats, basis: Basis, direction: Floats) -> _Fit:
        curves, derivatives = basis(direction @ self._plain)
        design = np.concatenate([self._plain, curves, lines])
        gram, size = self._products(design, design), len(design) - len(lines)
        inverse = np.linalg.inv(gram[:size, :size] + 1e-7 * np.eye(size))
        coefficients = gram[size:, :size] @ inverse
        spreads = np.sqrt((1 - np.vecdot(coefficients, gram[size:, :size])).clip(1e-9))
        slopes = (coefficients[:, len(direction) :] / spreads[:, None]) @ derivatives

        def turn() -> tuple[Floats, float]:
            along = np.append(direction[:-1], 0)  # To stretch the index is no turn.
            normal = 1e6 * np.outer(along, along) + _DAMPING / self._cases * np.eye(len(along))
            gradient = np.zeros(len(along))
            for at, slope in enumerate(slopes):
                tangents = self._plain * slope
                products = self._products(tangents, design)
                shared = products[:, :size]
                normal += self._products(tangents, tangents) - shared @ inverse @ shared.T
                gradient += (products[:, size + at] - shared @ coefficients[at]) / spreads[at]
            change = np.linalg.solve(normal, gradient)
            return change, self._cases * float(change @ gradient)

        return _Fit(direction, 2 * self._cases * np.log(spreads).sum(), curves, slopes, turn)

    def _turned(self, lines: Floats, basis: Basis, start: Floats) -> _Fit:
        """The fit in the best direction near a start."""
        best = self._fitted(lines, basis, start)
        change, promise = best.turn()
        for _ in range(_MOST_TURNS):
            if promise < _SETTLED:
                break
            direction = best.direction + change
            # On a grid, or each turn would magnify the rounding that units and row order leave.
            direction = (direction / np.linalg.norm(direction[:-1])).round(5)
            found = self._fitted(lines, basis, direction)
            if found.misfit < best.misfit:
                best, (change, promise) = found, found.turn()
            else:
                change, promise = change / 2, promise / 2
        return best

    def _jump(self, lines: Floats, smooth: _Fit) -> _Fit | None:
        """The fit of ever sharper jumps where a curve is steepest, unless the curve fits better."""
        direction, width = np.append(smooth.direction[:-1], 0), _WIDEST_JUMP
        index = direction @ self._plain
        steepness = np.abs(smooth.slopes).sum(axis=0) * np.exp(-index * index / 2)
        direction[-1] = -index[steepness.argmax()]
        best = self._fitted(lines, partial(_sigmoid, width), direction)
        to_beat = smooth.misfit + 2 * len(lines) * len(smooth.curves)  # Akaike's allowance
        if best.misfit > to_beat + abs(smooth.misfit) / 5:
            return None
        while width * self._cases > 4:
            found = self._turned(lines, partial(_sigmoid, width), best.direction)
            if found.misfit > best.misfit + _SETTLED:
                break
            best, width = found, width / 2
        return best if best.misfit < to_beat else None


def _waves(count: int, index: Floats) -> tuple[Any, Any]:
    place = np.tanh(index / _STRETCH, dtype=np.float32)  # Single precision is ten times as fast.
    orders = np.arange(1, count + 1, dtype=np.float32)[:, None] * np.float32(np.pi / 2)
    phases = orders * (place + 1)
    return np.cos(phases), np.sin(phases) * (orders * ((place * place - 1) / _STRETCH))


def _sigmoid(width: float, index: Floats) -> tuple[Floats, Floats]:
    curve = np.tanh(index[None] / width)
    return curve, (1 - curve * curve) / width


@cache
def _lattice(columns: int) -> Floats:
    """The sums and differences of two or more columns, with one of each opposite pair."""
    signs = product([1, 0, -1], repeat=columns) if columns <= _MOST_IN_LATTICE else ()
    kept = [own for own in signs if own > (0,) * columns and np.count_nonzero(own) > 1]
    return np.array(kept, np.float64).reshape(-1, columns)
