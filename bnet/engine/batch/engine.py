"""The engine's front for many rows of evidence: in blocks on one plan, or with a plan for each.

A row's own findings cut loops that a shared plan must keep, so on a large network planning row by
row can be far cheaper. `choose_method` estimates both ways.
"""

from functools import cached_property, lru_cache
from math import inf, prod
from typing import NamedTuple

import numpy as np

from bnet.arrays import Codes, Floats, Ints
from bnet.budget import current_limits
from bnet.engine import costs
from bnet.engine.analysis.supposing import log_posterior
from bnet.engine.batch.block_plan import BlockPlan, RowQuestion, plan_blocks, scopes_only
from bnet.engine.batch.block_run import RUN_BLOCKS, RowAnswers, Rows, Scratch
from bnet.engine.engine import Engine
from bnet.engine.large.improve_order import Improver
from bnet.engine.model import GRADIENT, JOINT, NO_TABLES, Evidence, Tables, logarithms
from bnet.engine.plan.planner import Planner
from bnet.engine.plan.prune import VARIABLES
from bnet.engine.plan.steps import LEAVES, TABLES
from bnet.engine.run.contract import new_loops
from bnet.engine.run.semirings import LOGARITHMS, PROBABILITIES

_CACHED_ENTRIES = 2**22

FEW_ROWS = 4
"""So many rows are not worth an estimate."""

_SAMPLED_ROWS = 12


class Method(NamedTuple):
    """A plan for blocks, or None to go row by row, and what a row should take. See `costs`."""

    blocks: BlockPlan | None
    row_time: float


ROW_BY_ROW = Method(None, costs.ROW)


class RowEngine:
    """Exact inference on many rows. Methods suit any model with the same structure and zeros.

    For GRADIENT, the zeros may differ too.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.model = engine.model
        self.state_counts: list[int] = np.diff(self.model.first_state).tolist()

    def table_sizes(self, question: RowQuestion) -> list[int]:
        """The entries of each likelihood."""
        return [prod(map(self.state_counts.__getitem__, scope)) for scope in question.scopes]

    def choose_method(self, question: RowQuestion, codes: Codes, rows: int) -> Method:
        """The cheaper way to answer so many rows like those of `codes`."""
        single = Method(None, self._single_time(question, codes))
        if rows * single.row_time < costs.BLOCK_PLANNING * len(self.state_counts):
            return single
        blocks = plan_blocks(self.model, question, rows, single.row_time / costs.BLOCK_OPERATION)
        if blocks is None:
            return single
        (operations, entries), limits = blocks.cost, current_limits()
        if 8 * entries * limits.threads > limits.memory or operations > limits.operations:
            return single
        time = operations * (
            costs.BLOCK_OPERATION if entries < _CACHED_ENTRIES else costs.UNCACHED_BLOCK_OPERATION
        )
        time = (time + costs.STEP * blocks.steps.counts.item(TABLES)) / min(rows, blocks.block)
        return Method(blocks, time) if time < single.row_time else single

    def solve(
        self,
        question: RowQuestion,
        method: Method,
        codes: Codes,
        log_tables: Floats,
        weights: Floats,
        log: bool,
    ) -> RowAnswers:
        """Answer some rows, given as for `Rows`. With `log`, the posteriors are logarithms.

        An impossible row has the total minus infinity, and no posterior or share. For JOINT, the
        total of another row is finite, but may leave out what does not bear on the posterior.
        """
        if method.blocks is None:
            return self._one_by_one(question, codes, log_tables, weights, log)
        rows = Rows(np.array(codes, np.int32, order="C"), log_tables, np.array(weights, float))
        answers = self._in_blocks(question, method.blocks, rows, log)
        if not log and (again := np.flatnonzero(np.isnan(answers.log_totals))).size:
            rest = Rows._make(each.take(again, -1) if each.shape[-1] else each for each in rows)
            exact = self._in_blocks(question, method.blocks, rest, True)
            answers.log_totals[again] = exact.log_totals
            answers.posteriors[:, again] = np.exp(exact.posteriors)
            answers.shares[:, again] = exact.shares
            answers.counts[:] += exact.counts
        if question.task != GRADIENT:
            return answers
        # What gaps looked up is shared among the states of its row of the CPT.
        seen, unseen = answers.counts.reshape(2, -1)
        return answers._replace(counts=seen + unseen[self._row_starts] * self.model.cpts.values)

    def _in_blocks(
        self, question: RowQuestion, blocks: BlockPlan, rows: Rows, log: bool
    ) -> RowAnswers:
        steps, size, factors, block, cost = blocks
        values, semiring = (self._logarithms, LOGARITHMS) if log else (self._values, PROBABILITIES)
        answers = self._no_answers(question, rows.log_tables, len(values))
        memory = np.empty(int(cost.entries))
        scratch = Scratch(memory, np.empty(block, np.uint32), np.empty(block), np.empty(block))
        # Plain Python loops over the likelihoods, and leaves the rest to NumPy.
        leaves = steps.size[: steps.counts[LEAVES]]
        turns = 100 * len(leaves) + int(leaves.sum()) / 2 + cost.operations / 50
        run = RUN_BLOCKS.for_work(turns * (1 + len(answers.log_totals) // block))
        run(steps, size, factors, values, semiring, rows, new_loops(), scratch, answers)
        return answers

    def _one_by_one(
        self, question: RowQuestion, codes: Codes, log_tables: Floats, weights: Floats, log: bool
    ) -> RowAnswers:
        engine, values = self.engine, self.model.cpts.values
        answers = self._no_answers(question, log_tables, len(values))
        log_totals, posteriors, counts, shares = answers
        asked = np.array(question.asked, np.int64)
        posterior_of = log_posterior if log else Engine.marginal
        for row, evidence in enumerate(self._evidence(question, codes, log_tables)):
            if question.task == JOINT:
                posterior = posterior_of(engine, evidence, question.asked[0])
                if posterior is None:
                    log_totals[row] = -inf
                else:
                    posteriors[:, row] = posterior
            elif question.task == GRADIENT:
                log_totals[row], gradient = engine.log_gradient(evidence, asked)
                if gradient is not None:
                    live = np.flatnonzero(gradient.cpts > -inf)
                    logs = gradient.cpts[live] + self._logarithms[live]
                    counts[live] += weights[row] * np.exp(logs)
                    logs = gradient.likelihoods + evidence.likelihoods.values
                    shares[:, row] = weights[row] * np.exp(logs)
            else:
                log_totals[row] = engine.log_probability(evidence)
        return answers

    def _evidence(self, question: RowQuestion, codes: Codes, log_tables: Floats) -> list[Evidence]:
        findings = np.add(codes.T, self.model.first_state.take(question.observed), order="C")
        found = [findings[row] for row in range(len(findings))]
        if any(question.has_gaps):
            found = [own[is_seen] for own, is_seen in zip(found, codes.T >= 0, strict=True)]
        if not question.scopes:
            return [Evidence(each, NO_TABLES) for each in found]
        likelihoods, sizes = _empty_tables(question.scopes, tuple(self.table_sizes(question)))
        peaks = np.maximum.reduceat(log_tables, likelihoods.value_start[:-1])
        peaks[peaks == -inf] = 0
        tables = np.subtract(log_tables.T, peaks.repeat(sizes, axis=0).T, order="C")
        scales = peaks.sum(axis=0).tolist()
        return [
            Evidence(each, Tables(*likelihoods[:-1], tables[row]), scales[row])
            for row, each in enumerate(found)
        ]

    def _no_answers(self, question: RowQuestion, log_tables: Floats, values: int) -> RowAnswers:
        lines, rows = log_tables.shape
        states = self.state_counts[question.asked[0]] if question.task == JOINT else 0
        lines, values = (lines, values) if question.task == GRADIENT else (0, 0)
        return RowAnswers(
            np.zeros(rows), np.zeros((states, rows)), np.zeros(values), np.zeros((lines, rows))
        )

    def _single_time(self, question: RowQuestion, codes: Codes) -> float:
        """The mean time of some rows, each on its own plan."""
        sample = codes[:, :: max(1, codes.shape[1] // _SAMPLED_ROWS)][:, :_SAMPLED_ROWS]
        lines, time = sum(sizes := self.table_sizes(question)), 0.0
        planner = Planner(self.model, len(sizes), max(sizes, default=0))
        asked = np.array(question.asked, np.int64)
        for evidence in self._evidence(question, sample, np.zeros((lines, sample.shape[1]))):
            plan = planner.plan(evidence, question.task, asked, trusts=True)
            time += Improver(planner).drop_states().operations
            time += costs.ROW_VARIABLE * plan.pruned.counts.item(VARIABLES)
        if question.task == GRADIENT:
            time += sample.shape[1] * (4 * costs.ROW + costs.ROW_COUNT * len(self._row_starts))
        return costs.ROW + time / max(1, sample.shape[1])

    @cached_property
    def _values(self) -> Floats:
        return np.concatenate([self.model.cpts.values, np.ones_like(self.model.cpts.values)])

    @cached_property
    def _logarithms(self) -> Floats:
        return logarithms(self._values)

    @cached_property
    def _row_starts(self) -> Ints:
        """For each entry of a CPT, where its row starts."""
        counts = np.array(self.state_counts, np.int64)
        lengths = counts.repeat(np.diff(self.model.cpts.value_start) // counts)
        return np.repeat(lengths.cumsum() - lengths, lengths)


@lru_cache(maxsize=64)
def _empty_tables(
    scopes: tuple[tuple[int, ...], ...], sizes: tuple[int, ...]
) -> tuple[Tables, Ints]:
    return scopes_only(list(scopes))._replace(value_start=np.cumsum([0, *sizes])), np.array(sizes)
