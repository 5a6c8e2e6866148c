"""Gaussian and count columns as tables of logarithms over discrete variables, a table for each row.

A count node, and a *lone* Gaussian node, which has no continuous parent or child, bears on its own
parents whatever else is missing. The other Gaussian nodes are *linked*: their groups depend on
which of them are observed, so their rows are split by that pattern and solved together.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.coded import CodedRows
from bnet.engine.batch.words import WordLogs
from bnet.errors import ModelError
from bnet.imports import library
from bnet.labels import Name
from bnet.model.gaussian import GaussianCPD, densities_of
from bnet.model.inference.encoding import Encoding
from bnet.model.inference.findings import Scope
from bnet.model.inference.gaussian.plan import GaussianPlan, GaussianSystem
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.rows.coded import by_pattern, rows_alike
from bnet.model.multinomial import MultinomialCPD

Selection = slice | Ints
"""Some rows. A slice has a start and a stop."""

_FAR_OUT = -1e4  # A sum of log densities below this has lost digits that a posterior needs.
_USUAL_LOG_DENSITY = -20
_MANY_COMBINATIONS = 256


class RowTables(NamedTuple):
    """The log likelihood of each row: its offset, plus one entry of each table."""

    tables: dict[Scope, Floats]
    """Combinations x rows, by scope. No scope is empty."""
    offsets: Floats
    solved: GaussianPosterior | None


class LoneGaussians:
    """Lone Gaussian nodes with the same parents, such as a classifier's features."""

    def __init__(self, nodes: list[GaussianCPD], columns: list[int], scope: Scope) -> None:
        self.nodes, self.columns, self.scope = nodes, columns, scope
        self._densities = densities_of(nodes)
        self._far_out = _FAR_OUT + _USUAL_LOG_DENSITY * len(nodes)

    def table(self, values: Floats) -> tuple[Floats, Floats | float]:
        """A table and offsets, from rows x all Gaussian columns."""
        if len(self.columns) < values.shape[1]:
            values = values[:, self.columns]
        table = self._densities.log_likelihood(values).T
        if table.min(initial=0) > self._far_out:
            return table, 0.0
        offsets, far = np.zeros(len(values)), np.flatnonzero(~(table.max(axis=0) > self._far_out))
        for pattern in by_pattern(values[far]) if len(far) else ():
            rows = far[pattern]
            seen = np.flatnonzero(~np.isnan(values[rows[0]]))
            solved = GaussianPosterior(self._system.grouped(seen), values[rows][:, seen].T)
            tables, offsets[rows] = solved.evidence_tables()
            table[:, rows] = sum(tables.values())
        return table, offsets

    @cached_property
    def _system(self) -> GaussianSystem:
        return GaussianSystem(self.nodes, self.nodes[0].parent_states)


class Counted:
    """A count node."""

    def __init__(self, node: MultinomialCPD, scope: Scope) -> None:
        self.node, self.scope = node, scope
        self._logs = WordLogs(node.rows)

    def table(self, counts: Any, rows: Selection) -> Floats:
        """The log probability of some rows' texts, each taken in one order."""
        if getattr(counts, "format", None) == "csr" and counts.shape[1] == len(self.node.words):
            table = self._logs.of(counts, positions(rows))
            if table is not None:
                return table
        return self.node.log_likelihood(counts[rows]).T


class Sources:
    """Where the evidence on a network lies in rows with certain columns.

    The posteriors of the `wanted` Gaussian nodes come with `tables`, unless they
    are lone and have a column.
    """

    def __init__(self, encoding: Encoding, data: CodedRows, wanted: Sequence[Name] = ()) -> None:
        nodes = encoding.nodes
        self.observed = tuple(encoding.numbers(data.discrete).tolist())
        self.counted = [
            Counted(node, _scope(encoding, node))
            for node in _of_kind(encoding, list(data.counts), MultinomialCPD)
        ]
        gaussians = [node for node in nodes.values() if isinstance(node, GaussianCPD)]
        with_children = {parent for node in gaussians for parent in node.continuous_parents}
        families: dict[Scope, dict[int, GaussianCPD]] = {}
        linked: dict[Name, int] = {}
        for column, node in enumerate(_of_kind(encoding, data.continuous, GaussianCPD)):
            if node.continuous_parents or node.variable in with_children or node.is_constant:
                linked[node.variable] = column
            else:
                families.setdefault(_scope(encoding, node), {})[column] = node
        self.lone = [
            LoneGaussians(list(family.values()), list(family), scope)
            for scope, family in families.items()
        ]
        self._fixed_scopes = [*(each.scope for each in self.counted), *families]
        self.system: GaussianSystem | None = None
        lone = set(data.continuous) - set(linked)
        if linked or set(wanted) - lone:
            rest = [node for node in gaussians if node.variable not in lone]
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
        scopes = self._fixed_scopes + (grouped.scopes() if grouped else [])
        return tuple(sorted(set(scopes) - {()}))

    def tables(self, data: CodedRows, rows: Selection, grouped: GaussianPlan | None) -> RowTables:
        """The evidence of some rows with these groups. Texts are taken in one order."""
        values, solved = data.values[rows], None
        offsets = np.zeros(len(values))
        parts = [
            (each.scope, each.table(data.counts[each.node.variable], rows)) for each in self.counted
        ]
        for family in self.lone:
            table, own_offsets = family.table(values)
            parts.append((family.scope, table))
            offsets += own_offsets
        if grouped is not None:
            columns = [self._column_of[node] for node in grouped.observed.tolist()]
            solved = GaussianPosterior(grouped, values.T[columns])
            linked_tables, linked_offsets = solved.evidence_tables()
            parts += linked_tables.items()
            offsets += linked_offsets
            for node, value in grouped.system.constants.items():
                if node in self._column_of:
                    offsets[abs(values[:, self._column_of[node]] - value) > 0] = -np.inf
        tables: dict[Scope, Floats] = {}
        for scope, table in parts:
            tables[scope] = tables[scope] + table if scope in tables else table
        if () in tables:
            offsets += tables.pop(())[0]
        return RowTables(tables, offsets, solved)

    def _costly_switches(self, grouped: GaussianPlan) -> list[int]:
        """The lines of the codes of the discrete parents of groups with many combinations."""
        counts = grouped.system.equations.state_counts.tolist()
        switches = {
            switch
            for scope in grouped.scopes()
            if prod(counts[each] for each in scope) > _MANY_COMBINATIONS
            for switch in scope
        }
        return [line for line, variable in enumerate(self.observed) if variable in switches]


def positions(rows: Selection) -> Ints:
    """The numbers of some rows."""
    return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows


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


def _scope(encoding: Encoding, node: GaussianCPD | MultinomialCPD) -> Scope:
    return tuple(encoding.index[parent] for parent in node.discrete_parents)


def _of_kind(encoding: Encoding, names: Sequence[Name], kind: type[Any]) -> list[Any]:
    for name in names:
        if not isinstance(encoding.nodes.get(name), kind):
            raise ModelError(f"The network has no {kind.__name__} for the column of {name!r}.")
    return [encoding.nodes[name] for name in names]
