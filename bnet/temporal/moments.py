"""The mean and standard deviation of a Gaussian variable in each slice."""

import numpy as np

from bnet.arrays import Floats
from bnet.labels import Name
from bnet.model.cpt import CPT
from bnet.model.gaussian import GaussianCPD
from bnet.temporal.kalman import Kalman, gaussian_groups
from bnet.temporal.readings import Readings
from bnet.temporal.sequences import Sequences
from bnet.temporal.series import Series
from bnet.temporal.slices import NeedsUnrolling
from bnet.temporal.template import Template


def gaussian_beliefs(
    sequences: Sequences, readings: Readings, asked: Name, smooths: bool
) -> Floats:
    """Slices x (mean, standard deviation), from a Kalman filter or as those of a mixture."""
    groups = gaussian_groups(readings.template, readings.relevant(asked))
    (group,) = (own for own in groups if any(each.node.variable == asked for each in own))
    if (kalman := Kalman(readings, group)).is_linear():
        Series(sequences, readings._replace(numbers={})).check_possible()
        return kalman.beliefs(asked, smooths)

    found = np.column_stack([readings.cells(asked), np.zeros(sequences.slices)])
    for tied in (each for each in group if each.node.variable == asked):
        node, rows = tied.node, tied.serves(readings.time) & np.isnan(readings.cells(asked))
        means = np.tile(node.intercepts, (rows.sum(), 1))
        for parent, slopes in zip(node.continuous_parents, node.coefficients.T, strict=True):
            means += np.outer(readings.of_parent(parent)[rows], slopes)
        if np.isnan(means).any() or readings.template.role[asked] == "constant":
            raise NeedsUnrolling
        weights = _combinations(sequences, readings, node).beliefs(smooths)[rows]
        found[rows, 0] = mean = (weights * means).sum(axis=1)
        variances = node.stds**2 + (means - mean[:, None]) ** 2
        found[rows, 1] = np.sqrt((weights * variances).sum(axis=1))
    return found


def _combinations(sequences: Sequences, readings: Readings, node: GaussianCPD) -> Series:
    """A question about one more variable: the combination of a node's discrete parents."""
    template, count = readings.template, len(node.parameters)
    marker = CPT(name := template.spare_name, range(count), np.eye(count), node.parent_states)
    nodes = template.given | {"step": (*template.given["step"], marker)}
    if template.lag_of(marker):
        nodes["first"] += (CPT(name, range(count), np.full(count, 1 / count)),)
    codes = np.pad(readings.codes, [(0, 0), (0, 1)], constant_values=-1)
    return Series(sequences, readings._replace(template=Template(**nodes), codes=codes), name)
