"""What the user knows of a structure beforehand, checked and put into numbers."""

from collections.abc import Iterable, Sequence

import numpy as np

from bnet.arrays import Floats
from bnet.data.column import Column
from bnet.data.spelling import Spellings
from bnet.errors import ModelError, UnknownNameError, checked_count
from bnet.graph import conversion
from bnet.graph.dag import DAG
from bnet.graph.structure import Edge, Names, checked_edges
from bnet.labels import Name, as_names

Edges = str | Iterable[Edge] | DAG
"""Arrow chains as text, (parent, child) pairs, or a DAG."""


class Constraints:
    """The edges that may and must be, among columns that are known by their positions.

    Attributes
    ----------
    allowed
        For each child (first axis), the columns that may be its parents.
    required
        For each child, the parents that it must have.
    max_parents
        The limit, or the number of columns if there is none.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        required: Edges = (),
        forbidden: Edges = (),
        tiers: Iterable[Names] = (),
        max_parents: int | None = None,
    ) -> None:
        if max_parents is not None:
            max_parents = checked_count(max_parents, "max_parents", 0)
        self.names = [column.name for column in columns]
        self._spellings = Spellings(self.names)
        self.max_parents = len(columns) if max_parents is None else max_parents

        is_discrete = np.array([column.is_discrete for column in columns], bool)
        is_forbidden = np.zeros((len(columns), len(columns)), bool)
        for parent, child in self.numbered(forbidden):
            is_forbidden[child, parent] = True
        ranks = self._ranks(tiers)
        obstacles = {
            "it is also forbidden": is_forbidden,
            "it leads from a later tier to an earlier one": ranks[:, None] < ranks,
            "a categorical variable cannot have a Gaussian parent": is_discrete[:, None]
            & ~is_discrete,
        }
        self.allowed = ~np.logical_or.reduce(
            [*obstacles.values(), np.eye(len(columns), dtype=bool)]
        )

        needed = self.numbered(required)
        DAG([(self.names[parent], self.names[child]) for parent, child in needed])  # No cycle
        self.required: list[tuple[int, ...]] = [()] * len(columns)
        for parent, child in sorted(set(needed)):
            self.required[child] += (parent,)
            reasons = [reason for reason, blocks in obstacles.items() if blocks[child, parent]]
            if len(self.required[child]) > self.max_parents:
                reasons.append(f"max_parents is {max_parents}")
            if reasons:
                raise ModelError(
                    f"The edge {self.names[parent]!r} -> {self.names[child]!r} is required, but "
                    f"{reasons[0]}."
                )

    def node(self, name: Name) -> int:
        """The position of a column."""
        found = self._spellings.exact(name) or self._spellings.matches(name)
        if len(found) != 1:
            raise UnknownNameError.among(name, self.names, "one of the columns")
        return found[0]

    def numbered(self, edges: Edges) -> list[tuple[int, int]]:
        """Edges as (parent, child) positions. They may form cycles."""
        described = conversion.described(edges)
        if any("latent" in roles for roles in described.roles.values()):
            raise ModelError(
                "Constraints are on edges between columns, so they cannot have '<->' or unobserved "
                'nodes. To forbid both directions, write "a -> b; b -> a".'
            )
        pairs = checked_edges(described.edges)
        return [(self.node(parent), self.node(child)) for parent, child in pairs]

    def _ranks(self, tiers: Iterable[Names]) -> Floats:
        """Each column's tier, or NaN, which comes neither before nor after any."""
        if isinstance(tiers, str | set | frozenset | dict) or not isinstance(tiers, Iterable):
            raise ModelError(
                f'tiers must list groups of names in order, as [["a"], ["b", "c"]], not {tiers!r}.'
            )
        ranks = np.full(len(self.names), np.nan)
        for rank, tier in enumerate(tiers):
            for node in map(self.node, as_names(tier)):
                if ranks[node] < rank:
                    raise ModelError(f"{self.names[node]!r} is in two tiers. Keep it in one.")
                ranks[node] = rank
        return ranks
