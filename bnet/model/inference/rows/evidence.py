"""Numbers, counts and ranges as tables of logarithms over discrete variables, one for each row.

A *leaf* bears on its own parents whatever else is missing: see `leaves`. A Gaussian node is one if
it has no continuous parent or child. The other Gaussian nodes are *linked*: their groups depend on
which of them are observed, so their rows are split by that pattern and solved together.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.coded import CodedRows
from bnet.engine.batch.words import Selection
from bnet.imports import library
from bnet.labels import Name, States
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.encoding import Encoding, Scope
from bnet.model.inference.gaussian.plan import GaussianPlan, GaussianSystem
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.rows.coded import by_pattern, rows_alike, with_ranges
from bnet.model.inference.rows.leaves import numeric_leaves

_MANY_COMBINATIONS = 256


class RowTables(NamedTuple):
    """The log likelihood of each row: its offset, plus one entry of each table."""

    tables: dict[Scope, Floats]
    """Combinations x rows, by scope. No scope is empty."""
    offsets: Floats
    posterior: GaussianPosterior | None


class _RangeCells(NamedTuple):
    """A binned variable that has a `Between` in some rows, in which its code is a gap."""

    variable: Name
    bins: States

    def table(self, data: CodedRows, rows: Selection) -> Floats:
        """The log likelihood of each bin in some rows."""
        chosen = range(data.rows)[rows] if isinstance(rows, slice) else rows.tolist()
        cells = [data.ranges.get(row, {}).get(self.variable) for row in chosen]
        places = dict(zip(dict.fromkeys(cells), count()))
        weights = np.ones((len(self.bins), len(places)))
        for between, place in places.items():
            if between is not None:
                weights[:, place] = between.weights(self.variable, self.bins)
        with np.errstate(divide="ignore"):
            return np.log(weights)[:, [places[cell] for cell in cells]]


class Sources:
    """Where the evidence on a network lies in rows with certain columns.

    The posteriors of the `wanted` Gaussian nodes come with `tables`, unless they are leaves and
    have a column.
    """

    def __init__(self, encoding: Encoding, data: CodedRows, wanted: Sequence[Name] = ()) -> None:
        nodes = encoding.nodes
        self.observed = tuple(encoding.numbers(data.discrete).tolist())
        gaussians = [node for node in nodes.values() if isinstance(node, GaussianCPD)]
        linked_names = {parent for node in gaussians for parent in node.continuous_parents}
        linked_names |= {n.variable for n in gaussians if n.continuous_parents or n.is_constant}
        columns = {name: column for column, name in enumerate(data.continuous)}
        linked = {name: columns.pop(name) for name in data.continuous if name in linked_names}
        self.leaves = [
            (encoding.scope(each.source.parents), each)
            for each in numeric_leaves(nodes, columns, data.counts)
        ]
        self._ranges = [
            (encoding.scope([name]), _RangeCells(name, nodes[name].domain.states))
            for name in with_ranges(data)
        ]
        self.system: GaussianSystem | None = None
        if linked or set(wanted) - set(columns):
            rest = [node for node in gaussians if node.variable not in columns]
            states = dict(zip(encoding.names, encoding.states, strict=True))
            self.system = GaussianSystem(rest, states)
            self._state_counts = [len(each) for each in encoding.states]
            where = self.system.positions
            self._wanted = [where[name] for name in wanted if name in where]
            self._columns = np.array(list(linked.values()), np.int64)
            self._positions = np.array([where[name] for name in linked], np.int64)
            self._column_of = dict(zip(self._positions.tolist(), linked.values(), strict=True))

    def patterns(self, data: CodedRows) -> Iterator[tuple[Selection, GaussianPlan | None]]:
        """Split the rows into sets that have the same Gaussian groups."""
        if self.system is None:
            yield slice(0, data.rows), None
            return
        for rows in by_pattern(data.values, self._columns) if data.rows else ():
            seen = self._positions[~np.isnan(data.values[rows[0], self._columns])]
            plan = self.system.plan(seen, self._wanted)
            if parents := self._costly_parents(plan):
                for alike, states in self._by_states(data, rows, parents):
                    yield alike, self.system.plan(seen, self._wanted, states)
            else:
                yield (slice(0, data.rows) if len(rows) == data.rows else rows), plan

    def scopes(self, plan: GaussianPlan | None) -> tuple[Scope, ...]:
        """The scopes of the tables of rows with these groups."""
        scopes = {scope for scope, _ in (*self.leaves, *self._ranges)}
        return tuple(sorted(scopes.union(plan.scopes() if plan else ()) - {()}))

    def tables(self, data: CodedRows, rows: Selection, plan: GaussianPlan | None) -> RowTables:
        """The evidence of some rows with these groups. Texts are taken in one order."""
        values, posterior = data.values[rows], None
        parts = [(scope, cells.table(data, rows)) for scope, cells in self._ranges]
        offsets = np.zeros(len(values))
        for scope, leaves in self.leaves:
            table, own_offsets = leaves.table(data, rows)
            parts.append((scope, table))
            offsets += own_offsets
        if plan is not None:
            columns = [self._column_of[node] for node in plan.observed.tolist()]
            posterior = GaussianPosterior(plan, values.T[columns])
            linked_tables, linked_offsets = posterior.evidence_tables()
            parts += linked_tables.items()
            offsets += linked_offsets
        tables: dict[Scope, Floats] = {}
        for scope, table in parts:
            tables[scope] = tables[scope] + table if scope in tables else table
        if () in tables:
            offsets += tables.pop(())[0]
        return RowTables(tables, offsets, posterior)

    def _costly_parents(self, plan: GaussianPlan) -> list[int]:
        """The observed discrete parents of groups with many combinations.

        A plan for each of their states leaves those groups far fewer.
        """
        counts = self._state_counts
        costly = [s for s in plan.scopes() if prod(counts[each] for each in s) > _MANY_COMBINATIONS]
        parents = set(chain.from_iterable(costly))
        return [variable for variable in self.observed if variable in parents]

    def _by_states(
        self, data: CodedRows, rows: Ints, variables: list[int]
    ) -> Iterator[tuple[Ints, dict[int, int]]]:
        """Split some rows by what they observe of some discrete variables."""
        codes = data.codes[:, rows][[self.observed.index(each) for each in variables]]
        sizes = [self._state_counts[each] + 1 for each in variables]
        for alike in rows_alike(list(codes + 1), sizes):
            pairs = zip(variables, codes[:, alike[0]].tolist(), strict=True)
            yield rows[alike], {variable: code for variable, code in pairs if code >= 0}


def log_orderings_by_row(data: CodedRows) -> Floats:
    """The logarithm of each row's multinomial coefficients: the orders of its texts' words."""
    total = np.zeros(data.rows)
    for counts in data.counts.values():
        csr_array = library("scipy.sparse").csr_array
        gammaln = library("scipy.special").gammaln
        entries = csr_array(counts, dtype=np.float64, copy=True)
        entries.sum_duplicates()
        total += gammaln(entries.sum(axis=1) + 1)
        entries.data = gammaln(entries.data + 1)
        total -= entries.sum(axis=1)
    return total
