"""Dask frames: rows are independent, so each partition is scored as a pandas frame."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bnet.budget import limits
from bnet.errors import DataError, ImpossibleEvidenceError


def is_partitioned(frame: Any) -> bool:
    """Whether this is a Dask DataFrame. Asking does not import Dask."""
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(frame, module.DataFrame)


def map_partitions(method: Callable[..., Any], net: Any, frame: Any, *arguments: Any) -> Any:
    """``method(net, partition, *arguments)`` as a lazy Dask frame or series.

    Running it on no rows finds the result's columns, and any fault in the names, at once.
    """
    from dask import delayed
    from dask.dataframe.utils import make_meta

    meta = method(net, make_meta(frame), *arguments)
    # One task holds the network, so that each worker gets it, and makes its plans, once.
    shared = delayed(_Call(method, net, arguments), traverse=False)
    return frame.map_partitions(_on_partition, shared, meta=meta, enforce_metadata=False)


class _Call:
    """A method and its arguments, in a form that Dask does not look into."""

    def __init__(self, method: Callable[..., Any], net: Any, arguments: tuple[Any, ...]) -> None:
        self.method, self.net, self.arguments = method, net, arguments


def _on_partition(partition: Any, call: _Call, partition_info: Any = None) -> Any:
    with in_partition(partition_info["number"]):
        return call.method(call.net, partition, *call.arguments)


@contextmanager
def in_partition(number: int) -> Iterator[None]:
    """Keep to one thread, since Dask has a task on each core, and name the partition in errors."""
    try:
        with limits(threads=1):
            yield
    except (DataError, ImpossibleEvidenceError) as error:
        raise type(error)(f"Partition {number}: {error}") from None
