"""Names of variables and labels of states: what counts as one, and how one is looked up."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from bnet.errors import ModelError, UnknownNameError

Name = str | int
Label = str | int | bool
States = tuple[Label, ...]

_Value = TypeVar("_Value")
_FEW_STATES = 32


class Lookup(Mapping[Any, _Value]):
    """A read-only mapping, whose error says that a key is not `what` and suggests the nearest."""

    def __init__(self, rows: Mapping[Any, _Value], what: str) -> None:
        self._rows, self._what = rows, what

    def __getitem__(self, key: Any) -> _Value:
        if key not in self._rows:
            raise UnknownNameError.among(key, self._rows, self._what)
        return self._rows[key]

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __iter__(self) -> Iterator[Any]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


class IndexedStates(tuple[Label, ...]):
    """Checked states, looked up in constant time, so that naming them all is not quadratic."""

    @cached_property
    def _positions(self) -> dict[object, int]:
        return {state: position for position, state in enumerate(self)}

    def __contains__(self, state: object) -> bool:
        return isinstance(state, Hashable) and state in self._positions

    def index(self, state: Any, *span: Any) -> int:
        return self._positions[state] if state in self and not span else super().index(state, *span)

    def __reduce__(self) -> tuple[Any, ...]:
        return indexed, (tuple(self),)


_ManyStates = IndexedStates  # its name in the pickles of version 0.1


class Counts(IndexedStates):
    """Whole numbers as states, among which a new count stands for the nearest."""

    def nearest(self, number: int) -> int:
        """The position of the state that is nearest to a number, or of the lower of two."""
        states: tuple[Any, ...] = self
        return min(range(len(states)), key=lambda at: abs(states[at] - number))

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts, (tuple(self),)


def indexed(states: States) -> States:
    """The same states, quick to look up however many there are."""
    return IndexedStates(states) if len(states) > _FEW_STATES else states


def plain(value: Any) -> Any:
    """The Python value of a NumPy scalar; anything else as it is."""
    return value.item() if isinstance(value, np.generic) else value


def checked_name(name: object) -> Name:
    """A variable's name, which is a string or an integer."""
    if type(name) is str or type(name) is int:
        return name
    checked = plain(name)
    if isinstance(checked, bool) or not isinstance(checked, str | int):
        raise ModelError(f"A variable's name must be a string or an integer, not {name!r}.")
    return checked


def checked_states(variable: Name, states: Iterable[Any]) -> States:
    """A variable's states: at least one, all different, each a string, integer or boolean."""
    is_text = type(states) in (tuple, list) and set(map(type, states)) == {str}
    if is_text and len(checked := tuple(states)) == len(set(checked)):
        return indexed(checked)
    if isinstance(states, IndexedStates):
        return states
    if isinstance(states, str | set | frozenset) or not isinstance(states, Iterable):
        raise ModelError(f"The states of {variable!r} must be a list of labels, not {states!r}.")
    checked = tuple(map(plain, states))
    if not checked:
        raise ModelError(f"{variable!r} needs at least one state.")
    seen = set()
    for state in checked:
        if not isinstance(state, str | int):
            raise ModelError(
                f"The state {state!r} of {variable!r} must be a string, an integer or a boolean."
            )
        if state in seen:
            raise ModelError(f"{variable!r} has the state {state!r} twice.")
        seen.add(state)
    return indexed(checked)


def state_index(variable: Name, states: Sequence[Label], label: object) -> int:
    """The position of a declared label. ``True`` is not ``1``, and neither is ``1.0``."""
    wanted = plain(label)
    if isinstance(wanted, str | int) and wanted in states:
        index = states.index(wanted)
        if isinstance(states[index], bool) == isinstance(wanted, bool):
            return index
    raise UnknownNameError.among(wanted, states, f"a state of {variable!r}")


def as_names(names: Name | Iterable[Name]) -> tuple[Name, ...]:
    """One name or several, as a tuple. A set is sorted, to be the same in every process."""
    if type(names) is list or type(names) is tuple:
        return tuple(map(plain, names))
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (plain(names),)
    if isinstance(names, set | frozenset):
        names = sorted(names, key=repr)
    return tuple(map(plain, names))
