"""Sequences as the estimator's source of statistics, each summed over the slices of a tied node.

The estimator sees a flat network. Each tied node is a child under a name of its own, such as
``rain[t]`` or ``rain[0]``, and each parent is a root that stands in for its variable.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.data.coded import CodedRows
from bnet.data.column import Column
from bnet.data.kinds import Domain
from bnet.labels import Name
from bnet.learn.parameters.estimators import ESTIMATORS, gather
from bnet.learn.parameters.families import Family, family_of
from bnet.learn.parameters.gaussians import ENOUGH_SPARE_ROWS, GaussianMoments
from bnet.learn.parameters.rows import Rows, Sums
from bnet.learn.parameters.statistics import Statistics, added
from bnet.learn.parameters.tables import StateCounts
from bnet.model.cpt import CPT
from bnet.model.gaussian import GaussianCPD
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.stats.moments import expected_moments, moments_of
from bnet.temporal.readings import readings_of
from bnet.temporal.sequences import Sequences, is_seen
from bnet.temporal.series import Series
from bnet.temporal.slices import NeedsUnrolling
from bnet.temporal.template import Lagged, Template, Tied


class TiedRows:
    """The coded rows of some sequences, for networks in the shape of a template."""

    def __init__(
        self,
        template: Template,
        sequences: Sequences,
        rows: CodedRows,
        domains: Mapping[Name, Domain],
    ) -> None:
        self._template, self._sequences = template, sequences
        self._readings = readings_of(template, sequences, rows)
        self._by_slice = {name: self._readings.cells(name) for name in template.reach}
        self.tied = {flat_name(each): each for each in template.tied}
        roots = {p: template.parents[p] for each in template.tied for p in each.node.parents}
        self.stands_for = roots | {n: Lagged(each.node.variable) for n, each in self.tied.items()}
        self.domains = {n: domains[v] for n, (v, _) in self.stands_for.items()}
        self.roots = [blank(name, [], self.domains) for name in roots]
        self.unfitted: list[Node] = []
        self.columns = {name: self._column(name) for name in self.domains}
        self._patchy = {v for v, column in self._by_slice.items() if not is_seen(column).all()}

    def scarce(self, net: BayesianNetwork | None = None) -> dict[Name, Node]:
        """Stand-ins for the early Gaussian nodes that have too few values for a variance.

        Each has the moments of its whole column. Without a flat network these are the nodes of
        observed variables. With one they are the hidden ones', as that network expects them.
        """
        found: dict[Name, Node] = {}
        for name, node in self.scarce_starts(are_hidden=net is not None):
            mean, std = self._moments(node.variable, net)
            if std > 0:
                idle = dict.fromkeys(node.continuous_parents, 0)
                found[name] = GaussianCPD(name, mean, std, node.parent_states, idle)
        return found

    def scarce_starts(self, are_hidden: bool) -> Iterator[tuple[Name, GaussianCPD]]:
        """The nodes that `scarce` stands in for, with their flat names."""
        for name, tied in self.tied.items():
            if isinstance(node := tied.node, GaussianCPD) and tied.end is not None:
                seen = is_seen(self._by_slice[node.variable])
                rows = (tied.serves(self._sequences.time) & (seen | are_hidden)).sum()
                is_few = rows <= ENOUGH_SPARE_ROWS + len(node.continuous_parents)
                if is_few and are_hidden != seen.any():
                    yield name, node

    def with_gaps(self) -> set[Name]:
        """The flat names of the variables that have a missing cell."""
        return {name for name, (variable, _) in self.stands_for.items() if variable in self._patchy}

    def kept(self) -> "TiedRows":
        """These rows, ready for many passes."""
        return self

    def observed(self, families: Sequence[Family]) -> Sums:
        """Each family's statistics over the slices in which it is complete."""
        return Sums(gather(families, self.columns), len(self._sequences.data))

    def expected(self, families: Sequence[Family], net: BayesianNetwork) -> Sums:
        """Each family's statistics, with the gaps filled in as a flat network expects."""
        template = Template(**self.nodes_of(net))
        if self._series is None:
            return self._by_unrolling(families, template)
        total, counts, shares = self._series.expected(template)
        at = {flat_name(each): at for at, each in enumerate(self._series.slices.tied)}
        linear = {
            flat_name(tied): moments
            for kalman in self._series.filters
            for tied, moments in kalman.expected()
        }
        found = {
            family.variable: GaussianMoments.of(family, linear[family.variable])
            if family.variable in linear
            else self._statistics(family, at[family.variable], counts, shares)
            for family in families
        }
        return Sums(found, len(self._sequences.data), total)

    def scored(self, net: BayesianNetwork) -> Sums:
        """The log likelihood alone."""
        return self.expected([], net)

    def nodes_of(self, net: BayesianNetwork) -> dict[str, Any]:
        """A flat network's nodes under their own names, by their role."""
        found: dict[str, Any] = {"first": [], "step": [], "constant": [], "last": []}
        for name, (node, _, end) in self.tied.items():
            role = self._template.role[node.variable]
            own = renamed(net[name], node.variable)
            found["first" if role == "step" and end is not None else role].append(own)
        return found

    @cached_property
    def _series(self) -> Series | None:
        """None if a Gaussian variable with an edge has gaps, and no Kalman filter takes it."""
        template = self._template
        try:
            series = Series(self._sequences, self._readings, counted=True)
        except NeedsUnrolling:
            return None
        for node, _, _ in series.slices.tied:
            ends = {template.parents[parent].variable for parent in node.continuous_parents}
            if ends and not self._patchy.isdisjoint({node.variable, *ends}):
                return None
        return series

    def _moments(self, variable: Name, net: BayesianNetwork | None) -> tuple[float, float]:
        """The mean and deviation of a column, as it is observed or as a flat network expects."""
        if net is None:
            return np.nanmean(self._by_slice[variable]), np.nanstd(self._by_slice[variable])
        names = [name for name, each in self.tied.items() if each.node.variable == variable]
        families = [family_of(name, net[name].parents, self.domains) for name in names]
        parts: list[Any] = list(self.expected(families, net).statistics.values())
        weights = np.concatenate([each.weights for each in parts], axis=None)
        means = np.concatenate([each.means[..., -1] for each in parts], axis=None)
        mean = np.average(means, weights=weights)
        within = sum((each.roots[..., -1] ** 2).sum() for each in parts)
        return mean, np.sqrt((within + weights @ (means - mean) ** 2) / weights.sum())

    def _column(self, name: Name) -> Column:
        variable, lag = self.stands_for[name]
        values = self._sequences.earlier(self._by_slice[variable], lag)
        if name in self.tied:
            gap = -1 if values.dtype.kind == "i" else np.nan
            values = np.where(self.tied[name].serves(self._sequences.time), values, gap)
        node = self._template.nodes[variable]
        return Column(name, values.astype(node.cell_type), self.domains[name].states)

    def _statistics(self, family: Family, at: int, counts: Floats, shares: Floats) -> Statistics:
        assert self._series is not None
        slices, groups = self._series.slices, family.combinations
        node = (tied := slices.tied[at]).node
        if not isinstance(node, GaussianCPD):
            table = slices.table(at, counts)
            if node.variable in slices.leaves:
                table = table[:, 1:] + table[:, :1] * node.rows
            return StateCounts(family, table.copy())
        rows = np.flatnonzero(tied.serves(self._sequences.time))
        shares = shares.T[slices.columns[node.variable]][:groups].take(rows, axis=1)
        own, *parents = (
            self.columns[n].values[rows] for n in (family.variable, *family.continuous_parents)
        )
        if not parents:
            moments = expected_moments(own, shares, node.intercepts, node.stds)
        else:
            group, row = shares.nonzero()
            columns = [column[row] for column in (*parents, own)]
            moments = moments_of(columns, group, groups, shares[group, row])
        return GaussianMoments.of(family, moments)

    def _by_unrolling(self, families: Sequence[Family], template: Template) -> Sums:
        """Sequences of one length are the rows of one ordinary network."""
        found: dict[Name, Statistics] = {}
        total, wanted = 0.0, {family.variable: family for family in families}
        for length, rows in self._wide.items():
            net = template.unrolled(length)
            domains = {node.variable: node.domain for node in net.nodes}
            flat = {
                template.name_at(each.node.variable, time): wanted[flat_name(each)]
                for time in range(length)
                for each in template.slice(time)
                if flat_name(each) in wanted
            }
            sums = rows.expected([family_of(v, net[v].parents, domains) for v in flat], net)
            total += sums.log_likelihood
            for name, family in flat.items():
                own: Any = sums.statistics[name]
                found |= added({family.variable: replace(own, family=family)}, found)
        no_rows = {each.variable: ESTIMATORS[each.kind].of_no_rows(each) for each in families}
        return Sums(added(no_rows, found), len(self._sequences.data), total)

    @cached_property
    def _wide(self) -> dict[int, Rows]:
        sequences = self._sequences
        lengths = np.unique(sequences.lengths).tolist()
        return {
            n: Rows(self._widened(sequences.starts[sequences.lengths == n], n)) for n in lengths
        }

    def _widened(self, starts: Any, length: int) -> CodedRows:
        template = self._template
        names = {template.name_at(v, t): (v, t) for t in range(length) for v in self._by_slice}
        cells = {name: self._by_slice[v][starts + t] for name, (v, t) in names.items()}
        domains = {name: template.nodes[v].domain for name, (v, _) in names.items()}
        codes = {name: each for name, each in cells.items() if domains[name].is_discrete}
        values = {name: each for name, each in cells.items() if name not in codes}
        lines, numbers = list(codes.values()), list(values.values())
        return CodedRows(tuple(codes), lines, tuple(values), numbers, None, domains, len(starts))


def flat_name(tied: Tied) -> Name:
    """The name under which a tied node is fitted."""
    return f"{tied.node.variable}[{'t' if tied.end is None else tied.start}]"


def renamed(node: Node, name: Name) -> Node:
    """A node under another name, with the same parents."""
    return node.renamed({parent: parent for parent in node.parents} | {node.variable: name}, {})


def blank(name: Name, parents: Iterable[Name], domains: Mapping[Name, Domain]) -> Node:
    """A node with the right shape, whose numbers mean nothing."""
    family = family_of(name, list(parents), domains)
    if family.kind == "gaussian":
        coefficients = dict.fromkeys(family.continuous_parents, 0)
        return GaussianCPD(name, 0, 1, family.parent_states, coefficients)
    rows = np.full((family.combinations, family.width), 1 / family.width)
    return CPT(name, family.states[0], rows, family.parent_states)
