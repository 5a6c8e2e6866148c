"""What fitting learns of a binned variable beside its table: where its values lie in each bin."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.data.kinds import Domain
from bnet.labels import Name
from bnet.learn.parameters.rows import Reading
from bnet.model.inference.rows.partitions import is_partitioned
from bnet.model.network import BayesianNetwork
from bnet.model.results.distribution import Distribution


class _Part(NamedTuple):
    """Bins as some rows fill them, and the weight of those rows in each."""

    bins: Bins
    weights: Floats


def measured(
    frame: Any,
    reading: Reading,
    domains: dict[Name, Domain],
    fixed: Collection[Name],
    prior: tuple[BayesianNetwork, float] | None = None,
) -> dict[Name, Domain]:
    """The domains, with the statistics of the numbers in each bin that has any.

    Statistics that came with ``kinds=`` are kept. A `prior` network counts as so many rows.
    """
    wanted = {
        name: bins
        for name, (_, bins) in domains.items()
        if isinstance(bins, Bins) and name not in fixed and name not in reading.hidden
        if reading.schema.domains.get(name) or np.isnan(bins.means).all()
    }
    if not wanted:
        return domains
    measure = partial(_parts, reading=reading, wanted=wanted)
    if is_partitioned(frame):
        from bnet.learn.parameters.partitioned import of_each_partition

        found = of_each_partition(measure, frame)
    else:
        found = [measure(frame)]
    settled = dict(domains)
    for name, bins in wanted.items():
        parts = [each[name] for each in found if name in each]
        if parts and prior is not None:
            net, rows = prior
            parts.append(_Part(bins, rows * cast(Distribution, net.query(name)).table))
        if parts:
            # Without a prior, an empty bin with an open end is where `Bins.measured` puts it.
            empty = bins if prior is not None or bins.spread.is_known else parts[0].bins
            settled[name] = Domain.of(_pooled(empty, parts))
    return settled


def _parts(frame: Any, reading: Reading, wanted: Mapping[Name, Bins]) -> dict[Name, _Part]:
    data, parts = reading.dataset(frame), {}
    for name, position in reading.schema.positions(data, reading.hidden).items():
        if name in wanted and (numbers := data.frame.numbers(position)) is not None:
            bins = wanted[name].measured(numbers, data.weights)
            # The two codes below zero are gaps and strays.
            weights = np.bincount(bins.codes(numbers) + np.intp(2), data.weights, len(bins) + 2)[2:]
            if weights.any():
                parts[name] = _Part(bins, weights.astype(np.float64))
    return parts


def _pooled(bins: Bins, parts: Sequence[_Part]) -> Bins:
    """The statistics of all parts together. A bin that none fills stays as in `bins`."""
    spreads = [part.bins.spread for part in parts]
    least, means, greatest = np.stack([(s.least, s.means, s.greatest) for s in spreads], axis=1)
    weights = np.where(np.isnan(means), 0, [part.weights for part in parts])
    has_rows, is_filled = weights > 0, weights.any(axis=0)
    shares = weights / np.where(is_filled, weights.sum(axis=0), 1)
    least = least.min(axis=0, initial=np.inf, where=has_rows)
    greatest = greatest.max(axis=0, initial=-np.inf, where=has_rows)
    mean = (shares * means).sum(axis=0, where=has_rows)
    squares = np.array([each.variances for each in spreads]) + (means - mean) ** 2
    std = np.sqrt((shares * squares).sum(axis=0, where=has_rows))
    return bins.changed(
        means=np.where(is_filled, mean.clip(least, greatest), bins.means),
        stds=np.where(is_filled, std, bins.stds),
        ranges=np.where(is_filled, [least, greatest], bins.ranges.T).T,
        whole=all(part.bins.whole for part in parts),
    )
