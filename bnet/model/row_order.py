"""Bringing users' tables into *row order*, by their labels.

In row order there is one row for each combination of the discrete parents' states, and the last
parent changes fastest. Every node keeps its parameters so.
"""

from collections.abc import Mapping, Sequence
from itertools import chain, product
from typing import Any

import numpy as np

from bnet.arrays import Ints
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Name, States, checked_states, state_index


def describe_row(parent_states: Mapping[Name, States], row: int) -> str:
    """A row's parent combination, for a message: ``wind='calm', dew='hi'``."""
    parts = []
    for parent, states in reversed(list(parent_states.items())):
        row, state = divmod(row, len(states))
        parts.append(f"{parent}={states[state]!r}")
    return ", ".join(reversed(parts))


def row_index(variable: Name, parent_states: Mapping[Name, States], key: object) -> int:
    """The row of a parent's state, or of a tuple with a state for each parent."""
    row = 0
    labels = _as_combination(variable, list(parent_states), key)
    for (parent, states), label in zip(parent_states.items(), labels, strict=True):
        row = row * len(states) + state_index(parent, states, label)
    return row


def by_label(table: Any, parents: Sequence[Name] = ()) -> Any:
    """A pandas series or frame as a mapping, so that its labels count. All else as it is."""
    if not hasattr(table, "iloc"):
        if hasattr(table, "columns"):
            raise ModelError(
                "A Polars or Arrow frame has no labels for its rows, so it cannot be a node's "
                "table. Pass a mapping, an array, or a pandas frame indexed by the parents' states."
            )
        return table
    if not table.index.is_unique or not table.axes[-1].is_unique:
        raise ModelError(f"A table has a label twice among {listing(chain(*table.axes))}.")
    if len(parents) > 1 and set(table.index.names) == set(parents):
        table = table.reorder_levels(list(parents))
    return table.to_dict("index") if table.ndim == 2 else table.to_dict()


def in_row_order(
    variable: Name,
    rows: Mapping[Any, Any],
    parents: Sequence[Name],
    declared: Mapping[Name, States],
) -> tuple[list[Any], dict[Name, States]]:
    """The values of a mapping keyed by parent states, in row order, and those states.

    Where a parent's states are not `declared`, they are those of the keys, as first met.
    """
    keys = [_as_combination(variable, parents, key) for key in rows]
    parent_states = {
        parent: declared.get(parent)
        or checked_states(parent, dict.fromkeys(key[axis] for key in keys))
        for axis, parent in enumerate(parents)
    }
    placed = {row_index(variable, parent_states, key): rows[key] for key in rows}
    if len(placed) < len(rows):
        raise ModelError(f"The table of {variable!r} gives one of its rows twice.")
    for row, _ in enumerate(product(*parent_states.values())):
        if row not in placed:
            missing = describe_row(parent_states, row)
            raise ModelError(f"The table of {variable!r} has no row for {missing or '()'}.")
    return [placed[row] for row in range(len(placed))], parent_states


def state_order(variable: Name, parent: Name, listed: States, declared: States) -> list[int]:
    """For each `declared` state of a parent, its position among those that a node `listed`."""
    try:
        for state in listed:
            state_index(parent, declared, state)
    except UnknownNameError as error:
        raise ModelError(f"In the table of {variable!r}: {error}") from None
    if missing := [state for state in declared if state not in listed]:
        raise ModelError(f"The table of {variable!r} has no row for {parent}={missing[0]!r}.")
    return [listed.index(state) for state in declared]


def row_order(
    variable: Name, listed: Mapping[Name, States], declared: Mapping[Name, States]
) -> Ints:
    """The indices that take rows from the `listed` order of states to the `declared` one."""
    rows = np.zeros(1, np.int64)
    for parent, states in listed.items():
        positions = state_order(variable, parent, states, declared[parent])
        rows = np.add.outer(rows * len(states), positions).ravel()
    return rows


def _as_combination(variable: Name, parents: Sequence[Name], key: object) -> tuple[Any, ...]:
    labels = key if isinstance(key, tuple) else (key,)
    if labels and not parents:
        raise ModelError(f"{variable!r} has no parents, so its one row is named (), not {key!r}.")
    if len(labels) != len(parents):
        raise ModelError(
            f"A row of {variable!r} is named by one state for each of its parents "
            f"({listing(parents)}), not by {key!r}."
        )
    return labels
