"""Rows whose evidence is all on children of the target that have no other parent.

The rest of the network then comes in through the target's prior alone, so a row's log joint is
that prior plus the leaves' log likelihoods, and there is nothing to plan. This is naive Bayes.
"""

from collections.abc import Callable, Mapping

import numpy as np

from bnet.arrays import Floats
from bnet.budget import progress
from bnet.data.coded import CodedRows
from bnet.labels import Name
from bnet.model.discrete import DiscreteNode
from bnet.model.inference.rows import leaves
from bnet.model.inference.rows.leaves import Leaves
from bnet.model.node import Node
from bnet.threads import Workers

_BATCH_CELLS = 2**19  # of evidence and of answers
_LEAST_ROWS = 64


class Star:
    """A target's log prior, and its observed leaves."""

    def __init__(self, log_prior: Floats, observed: list[Leaves]) -> None:
        self._log_prior, self._leaves = log_prior[:, None], observed

    def posteriors(self, data: CodedRows, log: bool) -> Floats:
        """States x rows. An impossible row gets NaN."""
        return self._in_batches(data, lambda logs, _: _normalised(logs, log))

    def log_joints(self, data: CodedRows) -> Floats:
        """States x rows."""
        return self._in_batches(data, np.add)

    def _in_batches(
        self, data: CodedRows, finish: Callable[[Floats, Floats | float], Floats]
    ) -> Floats:
        def answer(rows: slice) -> Floats:
            logs = self._log_prior.repeat(rows.stop - rows.start, axis=1)
            offsets: Floats | float = 0.0
            for each in self._leaves:
                table, own_offsets = each.table(data, rows)
                logs += table
                offsets += own_offsets
            return finish(logs, offsets)

        if data.rows <= _LEAST_ROWS:
            return answer(slice(0, data.rows))
        blocks = [data.codes, data.values, *data.counts.values(), *data.stacked.values()]
        cells = sum(block.size for block in blocks)
        step = max(_LEAST_ROWS, _BATCH_CELLS // (cells // data.rows + len(self._log_prior)))
        if data.rows <= 2 * step:
            return answer(slice(0, data.rows))
        found = np.empty((len(self._log_prior), data.rows))

        def fill(start: int) -> int:
            rows = slice(start, min(start + step, data.rows))
            found[:, rows] = answer(rows)
            return int(rows.stop - start)

        with Workers() as workers, progress("rows", data.rows, "row") as bar:
            for count in workers.map(fill, range(0, data.rows, step)):
                bar.update(count)
        return found


def observed_leaves(
    nodes: Mapping[Name, Node], data: CodedRows, target: Name
) -> list[Leaves] | None:
    """All the evidence in rows with these columns, or None unless it is on the target's leaves."""
    observed = [nodes[name] for name in (*data.discrete, *data.continuous, *data.counts)]
    if any(each.parents != (target,) for each in [*observed, *data.stacked]):
        return None
    discrete = [node for node in observed if isinstance(node, DiscreteNode)]
    columns = {name: column for column, name in enumerate(data.continuous)}
    return [
        *([leaves.discrete_leaves(discrete)] if discrete else []),
        *leaves.numeric_leaves(nodes, columns, data.counts),
        *map(leaves.stacked_leaves, data.stacked),
    ]


def _normalised(logs: Floats, log: bool) -> Floats:
    """Posteriors from states x rows of log joints, in place."""
    with np.errstate(invalid="ignore"):
        logs -= np.maximum.reduce(logs)
    if log:
        logs -= np.log(np.exp(logs).sum(axis=0))
    else:
        np.exp(logs, out=logs)
        logs /= np.add.reduce(logs)
    return logs
