"""A cache of bounded size, for where `functools.lru_cache` does not fit."""

from typing import TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class BoundedCache(dict[_Key, _Value]):
    """A dictionary that starts afresh when it is full. Reading it costs no bookkeeping or lock.

    Examples
    --------
    >>> squares = BoundedCache(2)
    >>> [squares.keep(n, n * n) for n in (1, 2, 3)], squares
    ([1, 4, 9], {3: 9})
    """

    def __init__(self, most: int) -> None:
        self._most = most

    def keep(self, key: _Key, value: _Value) -> _Value:
        """Store a value, and return it."""
        if len(self) >= self._most:
            self.clear()
        self[key] = value
        return value
