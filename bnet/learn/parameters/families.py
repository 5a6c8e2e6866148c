"""A family: variables and their parents, with their states. A node or a stack without numbers."""

from collections.abc import Hashable, Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.arrays import Ints
from bnet.budget import current_limits, format_bytes
from bnet.data.kinds import Domain
from bnet.errors import ModelError, TooLargeError, listing
from bnet.graph.dag import DAG
from bnet.labels import Name, States

_BYTES_PER_CELL = 40  # The statistics, the estimate and the copies between them.


class Family(NamedTuple):
    """One variable, or several siblings of one kind that have only discrete parents."""

    variables: Sequence[Name]
    kind: str
    states: Sequence[States]
    """The states or words of each variable."""
    parent_states: dict[Name, States]
    continuous_parents: tuple[Name, ...] = ()

    @property
    def variable(self) -> Name:
        """The only variable, or the first."""
        return self.variables[0]

    @property
    def width(self) -> int:
        """The number of states or words."""
        return sum(map(len, self.states))

    @property
    def combinations(self) -> int:
        """The number of rows of parameters."""
        return prod(map(len, self.parent_states.values()))

    @property
    def members(self) -> tuple[Name, ...]:
        """The discrete parents, the continuous ones, and the variables."""
        return (*self.parent_states, *self.continuous_parents, *self.variables)

    def rows_in(self, other: "Family") -> Ints:
        """For each combination here, its row in a family with other states. -1 if it has none."""
        rows = np.zeros(1, np.int64)
        for parent, states in self.parent_states.items():
            theirs = other.parent_states[parent]
            places = places_in(theirs, states)
            is_known = np.logical_and.outer(rows >= 0, places >= 0)
            rows = np.where(is_known, np.add.outer(rows * len(theirs), places), -1).ravel()
        return rows


def places_in(known: Sequence[Hashable], wanted: Sequence[Hashable]) -> Ints:
    """The position of each wanted label among the known ones, or -1."""
    if known is wanted:
        return np.arange(len(known))
    places = {label: place for place, label in enumerate(known)}
    return np.array([places.get(label, -1) for label in wanted], np.int64)


def family_of(variable: Name, parents: Sequence[Name], domains: Mapping[Name, Domain]) -> Family:
    """The family of a variable, if its kind can have these parents and its table fits in memory."""
    kind, states = domains[variable]
    discrete = {p: domains[p].states for p in parents if domains[p].is_discrete}
    continuous = tuple(parent for parent in parents if parent not in discrete)
    for parent in continuous:
        if not kind == domains[parent].kind == "gaussian":
            raise ModelError(
                f"The {kind} variable {variable!r} cannot have the {domains[parent].kind} parent "
                f'{parent!r}. Reverse the edge, or pass kinds={{{parent!r}: "binned"}}, or if its '
                'numbers are labels, "categorical".'
            )
    kind = "categorical" if kind == "binned" else kind  # Bins are counted as any states are.
    family = Family([variable], kind, [states], discrete, continuous)
    needed = _BYTES_PER_CELL * family.combinations * (len(states) or (len(continuous) + 2) ** 2)
    if needed > current_limits().memory:
        raise TooLargeError(
            f"Fitting {variable!r} needs {format_bytes(min(needed, 1e300))} for the combinations "
            f"of its {len(discrete)} discrete parents, which is more than the memory limit. Use "
            "fewer parents or states, or keep a network's node as it is with fixed=."
        )
    return family


def refuse_selection(dag: DAG) -> None:
    """Rows that a node has selected are no sample of the families that the DAG describes."""
    if selected := [node for node, roles in dag.roles.items() if "selected" in roles]:
        raise ModelError(
            f"The DAG marks {listing(selected)} as selected, and fitting and scores do not correct "
            "for selection bias. Remove the mark to treat the rows as the whole population."
        )
