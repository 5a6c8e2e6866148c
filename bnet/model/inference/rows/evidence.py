"""Numeric and count columns as tables of logarithms over discrete variables, one for each row.

A *leaf* bears on its own parents whatever else is missing: see `leaves`. A Gaussian node is one if
it has no continuous parent or child. The other Gaussian nodes are *linked*: their groups depend on
which of them are observed, so their rows are split by that pattern and solved together.
"""

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.data.coded import CodedRows
from bnet.engine.batch.words import Selection
from bnet.imports import library
from bnet.labels import Name
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.encoding import Encoding, Scope
from bnet.model.inference.gaussian.plan import GaussianPlan, GaussianSystem
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.rows.coded import by_pattern, rows_alike
from bnet.model.inference.rows.leaves import numeric_leaves

_MANY_COMBINATIONS = 256


class RowTables(NamedTuple):
    """The log likelihood of each row: its offset, plus one entry of each table."""

    tables: dict[Scope, Floats]
    """Combinations x rows, by scope. No scope is empty."""
    offsets: Floats
    solved: GaussianPosterior | None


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
        self.system: GaussianSystem | None = None
        if linked or set(wanted) - set(columns):
            rest = [node for node in gaussians if node.variable not in columns]
            states = dict(zip(encoding.names, encoding.states, strict=True))
            self.system = GaussianSystem(rest, states)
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
            grouped = self.system.grouped(seen, self._wanted)
            if not (lines := self._costly_switches(grouped)):
                yield (slice(0, data.rows) if len(rows) == data.rows else rows), grouped
                continue
            # A row's own findings leave its groups far fewer combinations.
            codes, switches = data.codes[:, rows][lines], [self.observed[at] for at in lines]
            kinds = self.system.equations.state_counts[switches] + 1
            for alike in rows_alike(list(codes + 1), kinds.tolist()):
                pairs = zip(switches, codes[:, alike[0]].tolist(), strict=True)
                states = {switch: code for switch, code in pairs if code >= 0}
                yield rows[alike], self.system.grouped(seen, self._wanted, states)

    def scopes(self, grouped: GaussianPlan | None) -> tuple[Scope, ...]:
        """The scopes of the tables of rows with these groups."""
        scopes = [scope for scope, _ in self.leaves] + (grouped.scopes() if grouped else [])
        return tuple(sorted(set(scopes) - {()}))

    def tables(self, data: CodedRows, rows: Selection, grouped: GaussianPlan | None) -> RowTables:
        """The evidence of some rows with these groups. Texts are taken in one order."""
        values, parts, solved = data.values[rows], [], None
        offsets = np.zeros(len(values))
        for scope, leaves in self.leaves:
            table, own_offsets = leaves.table(data, rows)
            parts.append((scope, table))
            offsets += own_offsets
        if grouped is not None:
            columns = [self._column_of[node] for node in grouped.observed.tolist()]
            solved = GaussianPosterior(grouped, values.T[columns])
            linked_tables, linked_offsets = solved.evidence_tables()
            parts += linked_tables.items()
            offsets += linked_offsets
        tables: dict[Scope, Floats] = {}
        for scope, table in parts:
            tables[scope] = tables[scope] + table if scope in tables else table
        if () in tables:
            offsets += tables.pop(())[0]
        return RowTables(tables, offsets, solved)

    def _costly_switches(self, grouped: GaussianPlan) -> list[int]:
        """Where in the rows' `codes` the discrete parents are of groups with many combinations."""
        counts = grouped.system.equations.state_counts.tolist()
        switches = {
            switch
            for scope in grouped.scopes()
            if prod(counts[each] for each in scope) > _MANY_COMBINATIONS
            for switch in scope
        }
        return [line for line, variable in enumerate(self.observed) if variable in switches]


def log_orderings_by_row(data: CodedRows) -> Floats:
    """What the texts' other orders of words add to each row's log probability."""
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
