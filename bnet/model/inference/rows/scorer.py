"""From coded rows to posteriors, means and log likelihoods, as plain arrays."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.caching import BoundedCache
from bnet.data.coded import CodedRows
from bnet.engine.batch.engine import RowEngine
from bnet.engine.model import GRADIENT, JOINT, TIE, TOTAL, logarithms
from bnet.errors import ModelError
from bnet.labels import Name
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import beyond_doubles
from bnet.model.inference.encoding import Encoding
from bnet.model.inference.rows.batches import Batch, Batcher, Job
from bnet.model.inference.rows.coded import unstacked, with_ranges
from bnet.model.inference.rows.evidence import Sources, log_orderings_by_row
from bnet.model.inference.rows.star import Star, observed_leaves
from bnet.model.members import Members

_KEPT_SOURCES = 16


class Scorer:
    """Exact answers for each of many rows. Threads can share one: ``net._scorer``.

    The target must not be among the columns. An impossible row gets NaN, or the log likelihood
    minus infinity.

    Examples
    --------
    >>> import bnet
    >>> rows = CodedRows(("test",), np.array([[0, -1]]), (), np.empty((2, 0)))
    >>> bnet.example("cancer_test")._scorer.posteriors(rows, "cancer").round(3)
    array([[0.209, 0.791],
           [0.008, 0.992]])
    """

    def __init__(self, nodes: Members, encoding: Callable[[], Encoding]) -> None:
        self._nodes, self._encode = nodes, encoding
        self._stars: BoundedCache[object, Star | None] = BoundedCache(_KEPT_SOURCES)
        self._batcher = Batcher()
        self._sources: BoundedCache[object, Sources] = BoundedCache(_KEPT_SOURCES)
        self.readers: dict[object, object] = {}
        """A place for `frames` to keep what it has worked out about this network."""

    def posteriors(self, data: CodedRows, target: Name, *, log: bool = False) -> Floats:
        """Rows x states, in column-major order. With `log`, logarithms, which never underflow."""
        if star := self._star(data, target):
            return star.posteriors(data, log).T
        return self._planned_posteriors(unstacked(data), target, log)

    def log_joints(self, data: CodedRows, target: Name) -> Floats:
        """ln P(state, row) as rows x states, with each text taken in one order."""
        if star := self._star(data, target):
            return star.log_joints(data).T
        totals = self.log_likelihoods(data) - log_orderings_by_row(data)
        joints = self.posteriors(data, target, log=True) + totals[:, None]
        return np.where(np.isnan(joints), -np.inf, joints)

    def _planned_posteriors(self, data: CodedRows, target: Name, log: bool) -> Floats:
        variable = self._encoding.number(target)
        found = np.empty((len(self._encoding.states[variable]), data.rows))

        def read(batch: Batch) -> None:
            log_totals, posteriors, _, _ = batch.answers
            if log_totals.min() == -np.inf:
                posteriors[:, log_totals == -np.inf] = np.nan
            found[:, batch.rows] = posteriors

        sources = self._sources_of(data, target)
        list(self._batcher.run(Job(self._engine, sources, data, JOINT, (variable,), log=log), read))
        return found.T

    def means(self, data: CodedRows, target: Name) -> Floats:
        """The posterior mean of a Gaussian variable."""
        data, found = unstacked(data), np.empty(data.rows)

        def read(batch: Batch) -> None:
            posterior = batch.posterior
            assert posterior is not None
            node = posterior.plan.system.positions[target]
            means = posterior.known[node]
            if posterior.plan.is_hidden(node):
                shares = batch.shares[posterior.scopes[posterior.plan.group_of(node)]]
                means = (np.where(shares > 0, posterior.means(node), 0) * shares).sum(axis=0)
            if not np.isfinite(means).all():
                raise beyond_doubles(repr(target))
            found[batch.rows] = np.where(batch.answers.log_totals > -np.inf, means, np.nan)

        sources = self._sources_of(data, target)
        list(self._batcher.run(Job(self._engine, sources, data, GRADIENT), read))
        return found

    def log_likelihoods(self, data: CodedRows) -> Floats:
        """The logarithm of each row's probability, or density."""
        data, found = unstacked(data), np.empty(data.rows)

        def read(batch: Batch) -> None:
            found[batch.rows] = batch.answers.log_totals

        list(self._batcher.run(Job(self._engine, self._sources_of(data, None), data, TOTAL), read))
        return found + log_orderings_by_row(data) if data.counts else found

    @cached_property
    def _encoding(self) -> Encoding:
        return self._encode()

    @cached_property
    def _engine(self) -> RowEngine:
        return RowEngine(self._encoding.engine)

    def _star(self, data: CodedRows, target: Name) -> Star | None:
        """The way without a plan, if all the evidence is on the target's leaves."""
        if data.ranges:
            return None
        key = (data.discrete, data.continuous, *data.counts, *data.stacked, target)
        try:
            return self._stars[key]
        except KeyError:
            pass
        return self._stars.keep(key, self._new_star(data, target))

    def _new_star(self, data: CodedRows, target: Name) -> Star | None:
        if not set(data.stacked) <= set(self._nodes.stacks):
            raise ModelError("The rows have a block for a stack that is not the network's.")
        node = self._nodes.single.get(target)
        if not isinstance(node, DiscreteNode):
            return None
        if not (leaves := observed_leaves(self._nodes, data, target)):
            return None
        if node.parents:
            no_evidence = CodedRows.of_blocks(1, {})
            return Star(self._planned_posteriors(no_evidence, target, log=True)[0], leaves)
        return Star(logarithms(node.rows[0]), leaves)

    def _sources_of(self, data: CodedRows, target: Name | None) -> Sources:
        key = (data.discrete, data.continuous, tuple(data.counts), with_ranges(data), target)
        if (sources := self._sources.get(key)) is None:
            if target in data.discrete or target in data.continuous:
                raise ModelError(f"The target {target!r} cannot be evidence too.")
            wanted = [] if target is None or target in self._encoding.index else [target]
            sources = self._sources.keep(key, Sources(self._encoding, data, wanted))
        return sources


def most_probable(posteriors: Floats) -> Ints:
    """For each row the first state that ties for the largest probability, or -1 if it is NaN."""
    least = posteriors.max(axis=1) * (1 - TIE)
    best = np.full(len(posteriors), -1)
    for state in reversed(range(posteriors.shape[1])):
        np.putmask(best, posteriors[:, state] >= least, state)
    return best
