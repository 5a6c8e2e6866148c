"""Gaussian groups conditioned on rows of evidence: their tables, moments and draws.

Everything here is *per combination* of a group's scope, in the order of `GaussianPlan.scopes`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats, Ints, combination_codes
from bnet.engine.gaussian.covariance import all_covariances, covariance_of
from bnet.engine.gaussian.groups import NONE, clique_span
from bnet.engine.gaussian.solve import solve
from bnet.errors import FarEvidenceError, ModelError
from bnet.model.gaussian import beyond_doubles
from bnet.model.inference.gaussian.plan import GaussianPlan

# Log densities below this have rounding errors that could reach a posterior's sixth digit.
_FAR_OUT = -1e9
_ROUNDING = 1e-14
_DECISIVE = 40.0  # A log density that is this far below the best has no weight in a posterior.


class EvidenceTables(NamedTuple):
    """The log density of each row's Gaussian evidence: its offset plus one entry of each table."""

    tables: dict[tuple[int, ...], Floats]
    """For each scope of a group, combinations x rows. No entry is above zero."""
    offsets: Floats
    """Minus infinity where a constant has another value than its own."""


class GaussianPosterior:
    """Groups conditioned on `values`: a line for each observed node, with a column for each row.

    A few hundred rows at a time are fastest. Moments and draws exist for wanted groups only.
    """

    def __init__(self, plan: GaussianPlan, values: Floats) -> None:
        system, rows = plan.system, values.shape[1]
        plan.check_limits(rows)
        self.plan = plan
        self.scopes = plan.scopes()
        self.known = np.zeros((len(system.nodes), rows))
        """Nodes x rows: the values of the nodes that are observed or constant."""
        self.known[plan.observed] = values
        self._contradicted: list[NDArray[np.bool_]] = []  # rows, for each observed constant
        for node, value in system.constants.items():
            if node in plan.observed:
                self._contradicted.append(self.known[node] != value)
            self.known[node] = value
        self.solution = solve(system.equations, plan.arrays, plan.states, self.known)
        self._tree, self._layout = plan.arrays.tree, plan.arrays.layout

    def evidence_tables(self) -> EvidenceTables:
        """The evidence's log density, with the groups of one scope added together."""
        start, logs = self._layout.table_start, self.solution.log_tables
        has_scopes = len(logs) > len(self.scopes)
        peaks = np.maximum.reduceat(logs, start[:-1]) if has_scopes else logs
        offsets = peaks.sum(axis=0)
        if not offsets.min(initial=0) > -np.inf:
            raise self._out_of_range(int(np.nan_to_num(peaks.min(axis=1), nan=-np.inf).argmin()))
        tables = {}
        if has_scopes:
            sharing: dict[tuple[int, ...], list[int]] = {}
            for group, scope in enumerate(self.scopes):
                if scope:
                    sharing.setdefault(scope, []).append(group)
            # Each group's peak comes off first, or one outlier would swamp what the others say.
            logs = logs - peaks.repeat(start[1:] - start[:-1], axis=0)
            is_far = peaks.min(initial=0) < _FAR_OUT
            for scope, groups in sharing.items():
                table = logs[start[groups[0]] : start[groups[0] + 1]]
                if len(groups) > 1:
                    table = logs[start[groups, None] + np.arange(len(table))].sum(axis=0)
                if is_far:
                    self._check_resolved(groups, peaks, table)
                tables[scope] = table
        for rows in self._contradicted:
            offsets[rows] = -np.inf
        return EvidenceTables(tables, offsets)

    def group_table(self, node: int) -> tuple[tuple[int, ...], Floats]:
        """The scope of a node's group, and the log density of that group's evidence in row 0."""
        group, start = self.plan.group_of(node), self._layout.table_start
        return self.scopes[group], self.solution.log_tables[start[group] : start[group + 1], 0]

    def means(self, node: int) -> Floats:
        """A hidden node's posterior mean, as combinations x rows."""
        start = self._layout.mean_start.item(node)
        return self.solution.means[start : start + self._combinations(self.plan.group_of(node))]

    def all_moments(self) -> Iterator[tuple[tuple[int, ...], Floats, Floats | None]]:
        """Each node's scope, means and variances in the first row, where all nodes are wanted.

        One that is not hidden has its value, and None. This costs less than solving did.
        """
        means, covariances, size = self.solution.means[:, 0], self._covariances, len(self.known)
        widths = (self._tree.end - self._tree.start)[size:].tolist()
        counts, layout = np.diff(self._layout.table_start).tolist(), self._layout
        groups = self.plan.arrays.groups.group_of.tolist()
        starts = layout.mean_start.tolist(), layout.factor_start.tolist()
        is_in_range = np.isfinite(means).all() and np.isfinite(covariances).all()
        for node, group, width, at, entry in zip(
            range(size), groups, widths, *starts, strict=False
        ):
            if not width:
                yield (), self.known[node, :1], None
                continue
            own = means[at : at + counts[group]]
            variances = covariances[entry : entry + counts[group] * width : width]
            if not (is_in_range or np.isfinite([own, variances]).all()):
                raise beyond_doubles(self.plan.names([node]))
            yield self.scopes[group], own, variances

    def covariance(self, nodes: Sequence[int]) -> Floats:
        """The covariance of hidden nodes of one group, as combinations x nodes x nodes."""
        return covariance_of(self.plan.arrays, self.solution.factors, np.array(nodes, np.int64))

    def draws(
        self, group: int, states: Mapping[int, Ints], rows: int, rng: np.random.Generator
    ) -> dict[int, Floats]:
        """So many joint draws of a group's hidden nodes, given the first row of values.

        `states[variable]` is a discrete variable's state in each draw.
        """
        plan, combinations = self.plan, self.combination_of(group, states)
        noises: dict[int, Floats] = {}
        for node in filter(plan.is_hidden, plan.members(group)[::-1].tolist()):
            clique = self._tree.nodes[clique_span(self._tree, node)]
            entries = self.solution.factors[self._layout.factor_start[node] :]
            factors = entries[: self._combinations(group) * len(clique)].reshape(-1, len(clique)).T
            noise = factors[0][combinations] * rng.standard_normal(rows)
            for multiples, other in zip(factors[1:], clique[1:], strict=True):
                noise += multiples[combinations] * noises[other]
            noises[node] = noise
        return {node: self.means(node)[combinations, 0] + noises[node] for node in noises}

    def combination_of(self, group: int, states: Mapping[int, Ints]) -> Ints:
        """The group's combination in each of some draws, of which `states[variable]` has one each.

        A group without a scope gives one zero, which broadcasts.
        """
        scope, counts = self.scopes[group], self.plan.system.equations.state_counts
        codes, sizes = [states[each] for each in scope], [counts.item(each) for each in scope]
        return combination_codes(codes, sizes, 1).astype(np.int64)

    @cached_property
    def _covariances(self) -> Floats:
        return all_covariances(self.plan.arrays, self.solution.factors)

    def _combinations(self, group: int) -> int:
        start = self._layout.table_start
        return 1 if group == NONE else start.item(group + 1) - start.item(group)

    def _check_resolved(self, groups: list[int], peaks: Floats, table: Floats) -> None:
        """Refuse evidence so far out that rounding would decide which combination is likeliest."""
        groups = [group for group in groups if self._varies_by_combination(group)]
        misfits = peaks[groups].sum(axis=0)
        rivals = (table >= table.max(axis=0) + _ROUNDING * misfits - _DECISIVE).sum(axis=0)
        if ((misfits < _FAR_OUT) & (rivals > 1)).any():
            raise self._out_of_range(groups[peaks[groups].min(axis=1).argmin()])

    def _varies_by_combination(self, group: int) -> bool:
        nodes = [self.plan.system.nodes[node] for node in self.plan.members(group)]
        return any((node.parameters != node.parameters[0]).any() for node in nodes)

    def _out_of_range(self, group: int) -> ModelError:
        plan = self.plan
        members = plan.members(group).tolist()
        start = self._layout.table_start
        observed = [node for node in members if not plan.is_hidden(node)]
        if not observed or np.isnan(self.solution.log_tables[start[group]]).all():
            return beyond_doubles(plan.names(members))
        return FarEvidenceError(
            f"The evidence on {plan.names(observed)} lies so many standard deviations from what "
            "the network expects that double precision cannot weigh it. Check its units."
        )
