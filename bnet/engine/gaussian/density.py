"""Log densities of Gaussian nodes whose parents' values are all known, over many rows."""

from math import log, pi

import numpy as np

from bnet._jit import Kernel, compiled_as
from bnet.arrays import Floats

LOG_ROOT_TWO_PI = 0.5 * log(2 * pi)
_BLOCK = 1024  # rows, so that a block of every column stays in the cache


class Densities:
    """Gaussian nodes with the same discrete parents, and equally many continuous ones.

    `parameters[node, combination]` is an intercept, a deviation and then the coefficients.
    """

    def __init__(self, parameters: Floats) -> None:
        self._parameters = np.array(parameters, order="C")
        self._log_peaks = -np.log(self._parameters[:, :, 1]) - LOG_ROOT_TWO_PI

    def log_likelihood(self, values: Floats) -> Floats:
        """The nodes' summed log densities, as rows x combinations, in column-major order.

        A row of `values` has each node's value followed by those of its continuous parents.
        A node adds nothing to a row in which one of these is NaN.
        """
        rows, combinations = len(values), self._parameters.shape[1]
        add = _add_densities.for_work(values.size * combinations / 50)
        totals = np.zeros((combinations, rows))
        for start in range(0, rows, _BLOCK):
            block = np.array(values[start : start + _BLOCK].T, np.float64, order="C")
            with np.errstate(over="ignore", invalid="ignore"):
                add(self._parameters, self._log_peaks, block, totals, start)
        return totals.T


def _add_in_loops(
    parameters: Floats, log_peaks: Floats, columns: Floats, totals: Floats, start: int
) -> None:
    nodes, combinations, width = parameters.shape
    rows = columns.shape[1]
    residuals = np.empty(rows)
    for node in range(nodes):
        first = node * (width - 1)
        for combination in range(combinations):
            own, values = parameters[node, combination], columns[first]
            intercept, scale, log_peak = own[0], 1 / own[1], log_peaks[node, combination]
            for parent in range(1, width - 1):
                coefficient, parent_values = own[1 + parent], columns[first + parent]
                for row in range(rows):
                    residuals[row] = values[row] - coefficient * parent_values[row]
                values = residuals
            total = totals[combination, start : start + rows]
            for row in range(rows):
                z = (values[row] - intercept) * scale
                total[row] += log_peak - 0.5 * z * z if z == z else 0.0


@compiled_as(_add_in_loops)
def add_densities(
    parameters: Floats, log_peaks: Floats, columns: Floats, totals: Floats, start: int
) -> None:
    by_node = columns.reshape(len(parameters), -1, columns.shape[1])
    for own, peaks, values in zip(parameters, log_peaks, by_node, strict=True):
        z = (values[0] - own[:, 2:] @ values[1:] - own[:, :1]) / own[:, 1:2]
        totals[:, start : start + z.shape[1]] += np.where(z == z, peaks[:, None] - 0.5 * z * z, 0)


_add_densities = Kernel(add_densities, "Gaussian densities", hot=True)
