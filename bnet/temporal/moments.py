"""The mean and standard deviation of a Gaussian variable in each slice."""

import numpy as np

from bnet.arrays import Floats
from bnet.labels import Name
from bnet.model.cpt import CPT
from bnet.temporal.kalman import Kalman, gaussian_groups
from bnet.temporal.sequences import Sequences, is_seen
from bnet.temporal.series import Series
from bnet.temporal.slices import NeedsUnrolling, Readings
from bnet.temporal.template import Template, Tied


def gaussian_beliefs(
    template: Template, sequences: Sequences, readings: Readings, asked: Name, smooths: bool
) -> Floats:
    """Slices x (mean, standard deviation), from a Kalman filter or as those of a mixture."""
    cells = readings.by_variable(template)
    measured = [name for name, values in readings.numbers.items() if is_seen(values).any()]
    groups = gaussian_groups(template, template.ancestors([asked, *measured]))
    (group,) = (own for own in groups if any(each.node.variable == asked for each in own))
    if (kalman := Kalman(template, group, cells, sequences.time)).is_linear():
        Series(template, sequences, readings._replace(numbers={})).check_possible()
        return kalman.beliefs(asked, smooths)

    found = np.column_stack([cells[asked], np.zeros(sequences.slices)])
    for tied in (each for each in group if each.node.variable == asked):
        node, rows = tied.node, tied.serves(sequences.time) & ~is_seen(cells[asked])
        means = np.tile(node.intercepts, (rows.sum(), 1))
        for parent, slopes in zip(node.continuous_parents, node.coefficients.T, strict=True):
            name, lag = template.parents[parent]
            means += np.outer(np.roll(cells[name], lag)[rows], slopes)
        if np.isnan(means).any() or template.role[asked] == "constant":
            raise NeedsUnrolling
        weights = _combinations(template, sequences, readings, tied).beliefs(smooths)[rows]
        found[rows, 0] = mean = (weights * means).sum(axis=1)
        variances = node.stds**2 + (means - mean[:, None]) ** 2
        found[rows, 1] = np.sqrt((weights * variances).sum(axis=1))
    return found


def _combinations(
    template: Template, sequences: Sequences, readings: Readings, tied: Tied
) -> Series:
    """A question about one more variable: the combination of a node's discrete parents."""
    name, count = "'" + max(map(str, template.nodes), key=len), len(tied.node.parameters)
    marker = CPT(name, range(count), np.eye(count), tied.node.parent_states)
    nodes = template.given | {"step": (*template.given["step"], marker)}
    if template.lag_of(marker):
        nodes["first"] += (CPT(name, range(count), np.full(count, 1 / count)),)
    codes = np.pad(readings.codes, [(0, 0), (0, 1)], constant_values=-1)
    return Series(Template(**nodes), sequences, readings._replace(codes=codes), asked=name)
