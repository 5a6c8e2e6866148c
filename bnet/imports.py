"""Importing a large library late, where Ctrl-C cannot leave it half imported."""

from functools import cache, partial
from importlib import import_module
from typing import Any

from bnet.threads import Workers


@cache
def library(name: str) -> Any:
    """A module. An interrupted import of pandas or NumPy can fail ever after, so it runs aside.

    Examples
    --------
    >>> library("scipy.special").ndtr(0.0).item()
    0.5
    """
    with Workers() as workers:
        return workers.call(partial(import_module, name))
