"""A network's Gaussian nodes as arrays, and the planning of a question about them.

A *group* is a set of Gaussian nodes that are linked through unobserved ones. Its *scope* is their
unobserved discrete parents, and it is solved once for each *combination* of their states.

The discrete engine does not know these nodes. It is handed their evidence as log tables over
their discrete parents, and its posterior over those parents weighs the groups' Gaussians::

    plan = system.plan(observed, wanted, states)    # depends on the pattern alone
    posterior = GaussianPosterior(plan, values)     # any number of rows
    posterior.evidence_tables()
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from bnet.arrays import Ints
from bnet.budget import current_limits, format_bytes
from bnet.engine.gaussian.equations import Equations
from bnet.engine.gaussian.groups import CONSTANT, NONE, OBSERVED, WANTED
from bnet.engine.gaussian.plan import GroupPlan, plan_groups
from bnet.engine.model import pack_tables
from bnet.errors import ModelError, TooLargeError, listing
from bnet.labels import Name, States
from bnet.model.gaussian import GaussianCPD

Positions = Sequence[int] | Ints


class GaussianSystem:
    """Gaussian nodes, numbered as given. Discrete variables are numbered as in `states`."""

    def __init__(self, nodes: Sequence[GaussianCPD], states: Mapping[Name, States]) -> None:
        self.nodes = tuple(nodes)
        self.positions = {node.variable: position for position, node in enumerate(nodes)}
        self.discrete_names = tuple(states)
        discrete = {name: position for position, name in enumerate(states)}
        scopes = [[discrete[name] for name in node.discrete_parents] for node in nodes]
        tables = pack_tables(scopes, [node.parameters for node in nodes])
        links = pack_tables([self._parent_positions(node) for node in nodes], [])
        state_counts = np.array([len(each) for each in states.values()], np.int64)
        self.equations = Equations(links.scope_start, links.scope, *tables, state_counts)
        # Where a variable has one state, it is as good as observed.
        self.free_states = np.where(self.equations.state_counts == 1, 0, NONE)
        self.constants = {
            position: node.parameters.item(0)
            for position, node in enumerate(nodes)
            if node.is_constant
        }

    def plan(
        self, observed: Positions, wanted: Positions = (), states: Mapping[int, int] | None = None
    ) -> "GaussianPlan":
        """The groups, when some nodes are `observed` and some discrete variables have `states`.

        Posteriors are kept for the groups of the `wanted` nodes. A constant is in no group.
        """
        roles, observed = np.zeros(len(self.nodes), np.int64), np.asarray(observed, np.int64)
        roles.put(wanted, WANTED)
        roles.put(observed, OBSERVED)
        if self.constants:
            roles.put(list(self.constants), CONSTANT)
        fixed = self.free_states.copy()
        if states:
            fixed.put(list(states), list(states.values()))
        widest = int(min(3 * current_limits().operations, 1e18) ** (1 / 3))
        arrays = plan_groups(self.equations, roles, fixed, widest)
        if (stopped_at := arrays.stopped_at) != NONE:
            raise TooLargeError(
                f"The Gaussian variables around {self.nodes[stopped_at].variable!r} are so tightly "
                f"linked that over {widest:,} must be solved together. Observe some of them, or "
                "allow more operations with bnet.limits."
            )
        return GaussianPlan(self, observed, fixed, arrays)

    def _parent_positions(self, node: GaussianCPD) -> list[int]:
        try:
            return [self.positions[parent] for parent in node.continuous_parents]
        except KeyError as error:
            raise ModelError(
                f"{node.variable!r} cannot have the parent {error}, which is not Gaussian."
            ) from None


@dataclass(slots=True)
class GaussianPlan:
    """The plan for one pattern of observed and wanted nodes."""

    system: GaussianSystem
    observed: Ints
    states: Ints
    arrays: GroupPlan

    def group_of(self, node: int) -> int:
        """A node's group, or NONE if it is barren or constant."""
        return self.arrays.groups.group_of.item(node)

    def is_hidden(self, node: int) -> bool:
        """Whether the node is unobserved and in a group."""
        return self.arrays.tree.first_input.item(node) != NONE

    def members(self, group: int) -> Ints:
        """A group's hidden nodes in order of elimination, then its observed ones."""
        start = self.arrays.groups.member_start
        return self.arrays.groups.members[start[group] : start[group + 1]]

    def scopes(self) -> list[tuple[int, ...]]:
        """Each group's unfixed discrete parents, whose combinations run with the last fastest."""
        flat, start = self.arrays.groups.scopes.tolist(), self.arrays.groups.scope_start.tolist()
        if not flat:
            return [()] * (len(start) - 1)
        return [tuple(flat[start[group] : start[group + 1]]) for group in range(len(start) - 1)]

    def names(self, nodes: Positions) -> str:
        """Some nodes' names, for a message."""
        return listing((self.system.nodes[node].variable for node in nodes), most=5)

    def operations(self, rows: int = 1) -> float:
        """The multiply-adds of solving for so many rows."""
        return self.arrays.costs.turns + rows * self.arrays.costs.turns_per_row

    def memory(self, rows: int = 1) -> float:
        """The bytes that solving for so many rows takes."""
        tables, means, factors, squares, widths = (start.item(-1) for start in self.arrays.layout)
        per_row = 3 * tables + means + widths + 3 * len(self.system.nodes)
        return 8.0 * (2 * factors + squares + rows * per_row)

    def check_limits(self, rows: int = 1) -> None:
        """Raise `TooLargeError` if so many rows cannot be solved at once."""
        group, limits = self.arrays.costs.costliest_group, current_limits()
        if self.operations(rows) <= limits.operations and self.memory(rows) <= limits.memory:
            return
        cause = way_out = ""
        if group != NONE:
            cause = f" The costliest group is that of {self.names(self.members(group))}."
            if scope := self.scopes()[group]:
                parents = listing((self.system.discrete_names[parent] for parent in scope), most=5)
                count = min(prod(self.system.equations.state_counts.take(scope).tolist()), 1e300)
                cause += (
                    f" Its posterior is a mixture of {count:.3g} Gaussians, one for each "
                    f"combination of its discrete parents: {parents}."
                )
                way_out = "some of those parents or "
        raise TooLargeError(
            f"The Gaussian variables need {self.operations(rows):.3g} operations and "
            f"{format_bytes(self.memory(rows))}, but the limits are {limits.operations:.3g} and "
            f"{format_bytes(limits.memory)}.{cause} Observe {way_out}more of the group, or raise "
            "bnet.limits."
        )
