"""The Kalman filter and smoother, in square-root information form (Paige and Saunders, 1977).

A slice sees a *window* of unknown numbers, some of them from earlier slices. Each Gaussian node is
a linear equation in those, with noise of variance 1. Givens rotations make a slice's equations
triangular. The first unknowns then leave the window, and the equations of the others pass on to
the next slice. A slice costs the cube of the window's width.

A window need not be full: an unknown that is in no equation counts as 0.
"""

from typing import Any, NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.engine.gaussian.arithmetic import absorb

_TURNS_PER_CALL = 5e6


class Triangles(NamedTuple):
    """The equations of each slice's window, given the slices so far."""

    roots: Floats  # slices x unknowns x (unknowns and the right side)
    moves: Ints  # each one's place in the next window. Those that leave come first, and have -1.
    misfits: Floats  # by slice: minus half the sum of the squared residuals

    def log_integrals(self) -> Floats:
        """Each slice's share of ln of the integral of exp(misfits), without powers of 2 pi."""
        pivots = abs(self.roots.diagonal(axis1=1, axis2=2))
        logs = np.log(pivots, out=np.zeros(pivots.shape), where=pivots > 0)
        shares = self.misfits - logs.sum(axis=1)
        shares[1:] += (logs * (self.moves >= 0)).sum(axis=1)[:-1]
        return np.asarray(shares)

    def moments(self, smooths: bool) -> tuple[Floats, Floats]:
        """Each window's means and covariances, given the slices so far or its whole sequence."""
        slices, width, _ = self.roots.shape
        means, covariances = np.zeros((slices, width)), np.zeros((slices, width, width))
        own = self if smooths else self._replace(moves=np.full_like(self.moves, -1))
        _in_stretches(_SOLVE, (1 + width) ** 3, range(slices), own, means, covariances)
        return means, covariances

    def drawn(self, random: "np.random.Generator") -> Floats:
        """Each window's values in one draw from the posterior: the solution with noise added."""
        roots = self.roots.copy()
        roots[:, :, -1] += random.standard_normal(roots.shape[:2])
        return self._replace(roots=roots).moments(smooths=True)[0]


def triangles(equations: Floats, moves: Ints, before: Floats | None) -> Triangles:
    """The forward pass over slices x equations x (unknowns and the right side).

    Given the root `before` the last slice, it runs that slice alone.
    """
    slices, count, columns = equations.shape
    found = Triangles(np.zeros((slices, columns - 1, columns)), moves, np.zeros(slices))
    turns, start = (count + columns) * columns**2, 0
    if before is not None:
        found.roots[-2], start = before, slices - 1
    _in_stretches(_TRIANGULATE, turns, range(start, slices), found, equations, np.empty(columns))
    return found


def _in_stretches(kernel: Kernel[..., None], turns: int, slices: range, *arguments: Any) -> None:
    stretch = 1 + int(_TURNS_PER_CALL / turns)
    kernel.foresee(len(slices) * turns)
    with np.errstate(all="ignore"):  # The caller checks that its answers are finite.
        for first in slices[::stretch]:
            end = min(first + stretch, slices.stop)
            kernel.for_work((end - first) * turns)(*arguments, first, end)


def _triangulate(found: Triangles, equations: Floats, row: Floats, first: int, end: int) -> None:
    roots, moves, width = found.roots, found.moves, len(row) - 1
    for at in range(first, end):
        root, misfit = roots[at], found.misfits[at : at + 1]
        for kept in range(width if at else 0):
            if moves[at - 1, kept] >= 0:
                for column in range(width):
                    row[column] = 0.0
                for column in range(kept, width):
                    row[moves[at - 1, column]] = roots[at - 1, kept, column]
                row[width] = roots[at - 1, kept, width]
                absorb(root, row, misfit)
        for equation in range(equations.shape[1]):
            for column in range(width + 1):
                row[column] = equations[at, equation, column]
            absorb(root, row, misfit)


def _solve(found: Triangles, means: Floats, covariances: Floats, first: int, end: int) -> None:
    """Back substitution, from the last slice. What stays in a window is solved in the next."""
    slices, width = means.shape
    for at in range(slices - 1 - first, slices - 1 - end, -1):
        moves, mean, covariance = found.moves[at], means[at], covariances[at]
        for one in range(width - 1, -1, -1):
            if moves[one] >= 0:
                mean[one] = means[at + 1, moves[one]]
                for other in range(one, width):
                    shared = covariances[at + 1, moves[one], moves[other]]
                    covariance[one, other] = covariance[other, one] = shared
            elif found.roots[at, one, one] != 0:
                _substitute(found.roots[at, one], one, mean, covariance)


def _substitute(equation: Floats, one: int, mean: Floats, covariance: Floats) -> None:
    """The moments of an equation's first unknown, from those of the later ones."""
    width, scale = len(mean), 1 / equation[one]
    rest, explained = equation[width], 0.0
    for other in range(one + 1, width):
        rest -= equation[other] * mean[other]
        shared = 0.0
        for between in range(one + 1, width):
            shared -= equation[between] * scale * covariance[other, between]
        covariance[one, other] = covariance[other, one] = shared
        explained -= equation[other] * scale * shared
    mean[one], covariance[one, one] = rest * scale, scale * scale + explained


_TRIANGULATE = Kernel(_triangulate, "the Kalman filter", allocates=False)
_SOLVE = Kernel(_solve, "the Kalman smoother", allocates=False)
