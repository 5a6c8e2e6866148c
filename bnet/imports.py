"""Importing a large library late, where Ctrl-C cannot leave it half imported."""

import threading
import time
from functools import cache, partial
from importlib import import_module
from typing import Any

from bnet.threads import Workers, keep_waiting

_PAUSE = 0.01  # seconds

_importers: dict[str, threading.Thread] = {}


@cache
def library(name: str) -> Any:
    """A module. An interrupted import of pandas or NumPy can fail ever after, so it runs aside.

    Examples
    --------
    >>> library("scipy.special").ndtr(0.0).item()
    0.5
    """
    # An interrupted call leaves its import running. A fork does not inherit that thread.
    while _importers.get(name) in threading.enumerate():
        keep_waiting()
        time.sleep(_PAUSE)
    with Workers() as workers:
        return workers.call(partial(_import, name))


def _import(name: str) -> Any:
    try:
        _importers[name] = threading.current_thread()
        return import_module(name)
    finally:
        _importers.pop(name, None)
