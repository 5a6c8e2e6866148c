"""Fitting to a Dask frame: each partition gives its sums, and Dask adds them up.

Kinds and states belong to the whole frame, so a first pass picks a few rows from each partition
that show every state. The schema is inferred from those, and then applied to each partition.
The shapes and bins of numbers come from a second pass, which samples large partitions.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import dask
import numpy as np
from dask.dataframe.dispatch import concat
from pandas.util import hash_pandas_object

from bnet.arrays import Floats
from bnet.data.dataset import Dataset
from bnet.data.kinds import Domain
from bnet.data.schema import Schema
from bnet.errors import DataError, listing
from bnet.labels import Name
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.rows import Reading, Rows, Sums, read
from bnet.model.inference.rows.partitions import in_partition
from bnet.model.network import BayesianNetwork

_ENOUGH_FOR_KINDS = 32  # Rows, and different numbers, after which more change no column's kind.
_ADDED_AT_ONCE = 8
_SAMPLED_ROWS, _LEAST_SAMPLED = 200_000, 2000  # of the frame, and of each partition


class PartitionedRows:
    """The methods of `Rows`, over delayed parts."""

    def __init__(self, parts: Sequence[Any], with_gaps: set[Name]) -> None:
        self._parts, self._with_gaps = parts, with_gaps

    def with_gaps(self) -> set[Name]:
        return self._with_gaps

    def kept(self) -> "PartitionedRows":
        return PartitionedRows(dask.persist(*self._parts), self._with_gaps)

    def observed(self, families: Sequence[Family]) -> Sums:
        return self._summed(partial(Rows.observed, families=families))

    def expected(self, families: Sequence[Family], net: BayesianNetwork) -> Sums:
        return self._summed(partial(Rows.expected, families=families, net=net))

    def scored(self, net: BayesianNetwork) -> Sums:
        return self._summed(partial(Rows.scored, net=net))

    def _summed(self, method: Callable[[Rows], Sums]) -> Sums:
        sums = _mapped(method, self._parts)
        while len(sums) > 1:
            starts = range(0, len(sums), _ADDED_AT_ONCE)
            sums = [dask.delayed(_total)(*sums[at : at + _ADDED_AT_ONCE]) for at in starts]
        total: Sums = sums[0].compute()
        return total


def read_partitions(frame: Any, reading: Reading) -> tuple[PartitionedRows, Schema]:
    """As `read`, for a Dask frame."""
    if isinstance(reading.weights, Iterable) and not isinstance(reading.weights, str):
        raise DataError("With a Dask frame, weights= is the name of one of its columns.")
    domains = reading.schema.domains.items()
    if unknown := [name for name, domain in domains if domain == Domain("multinomial")]:
        raise DataError(
            f"With a Dask frame, the words of {listing(unknown)} must be declared: fit a network."
        )
    partitions = frame.to_delayed()
    telling = concat([*dask.compute(*_mapped(partial(_telling_rows, reading=reading), partitions))])
    rows, schema = read(telling, reading, partial(_sampled, partitions, reading))
    parts = _mapped(partial(_coded, reading=reading._replace(schema=schema)), partitions)
    return PartitionedRows(parts, rows.with_gaps()), schema


def of_each_partition(function: Callable[[Any], Any], frame: Any) -> list[Any]:
    """What a function gives for each partition of a Dask frame."""
    return list(dask.compute(*_mapped(function, frame.to_delayed())))


def _telling_rows(partition: Any, reading: Reading) -> Any:
    """The first rows, and the first with each state or gap. Of a Gaussian column, just enough."""
    data = reading.dataset(partition)
    partition = partition if data.kept is None else partition.iloc[data.kept]
    is_telling = np.arange(len(data)) < _ENOUGH_FOR_KINDS
    for name, position in reading.schema.positions(data, reading.hidden).items():
        kind, _ = reading.schema.domains[name] or Domain(data.kind_at(position))
        if kind == "multinomial":
            continue
        firsts = np.flatnonzero(~partition.iloc[:, position].duplicated())
        if kind == "gaussian" or (kind == "binned" and data.frame.numbers(position) is not None):
            gaps = np.flatnonzero(~data.at(position, "gaussian").observed())
            firsts = np.append(firsts[:_ENOUGH_FOR_KINDS], gaps[:1])
        is_telling[firsts] = True
    return partition[is_telling]


def _sampled(partitions: Sequence[Any], reading: Reading, positions: list[int]) -> Dataset:
    size = max(_SAMPLED_ROWS // len(partitions), _LEAST_SAMPLED)
    sample = partial(_sample, reading=reading, positions=positions, size=size)
    parts, weights = zip(*dask.compute(*_mapped(sample, partitions)), strict=True)
    return reading._replace(weights=np.concatenate(weights)).dataset(concat([*parts]))


def _sample(
    partition: Any, reading: Reading, positions: list[int], size: int
) -> tuple[Any, Floats]:
    """At most so many rows that differ in some columns, and the weights that they stand for.

    This is Duffield, Lund and Thorup's priority sampling, by hashes so that order plays no part.
    """
    data = reading.dataset(partition)
    partition = partition if data.kept is None else partition.iloc[data.kept]
    hashes = hash_pandas_object(partition.iloc[:, positions], index=False).to_numpy()
    hashes, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
    weights = np.bincount(places, data.weights).astype(np.float64)
    priorities = weights / ((hashes + 1.0) / 2.0**64)
    least = np.sort(priorities)[-size - 1] if len(priorities) > size else 0.0
    return partition.iloc[firsts[priorities > least]], np.maximum(
        weights[priorities > least], least
    )


def _coded(partition: Any, reading: Reading) -> Rows:
    data = reading.dataset(partition)
    return Rows(reading.schema.read(data), data.weights, data.kept)


def _total(*sums: Sums) -> Sums:
    return reduce(Sums.plus, sums)


def _mapped(function: Callable[[Any], Any], parts: Sequence[Any]) -> list[Any]:
    # One task holds the function and its arguments, so that each worker is sent them once.
    shared = dask.delayed(function, traverse=False, pure=False)
    return [dask.delayed(_on_part)(shared, part, number) for number, part in enumerate(parts)]


def _on_part(function: Callable[[Any], Any], part: Any, number: int) -> Any:
    with in_partition(number):
        return function(part)
