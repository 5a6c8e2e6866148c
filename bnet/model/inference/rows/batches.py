"""Feeding rows to the engine in batches: on all cores, in bounded memory, with progress.

Batches are cut by the work that they hold and never by the clock, and are handed back in order.
"""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple, TypeVar

import numpy as np

from bnet.arrays import Floats
from bnet.budget import current_limits, limits, progress
from bnet.caching import BoundedCache
from bnet.data.coded import CodedRows
from bnet.engine import costs
from bnet.engine.batch.block_plan import LONGEST_BLOCK, RowQuestion
from bnet.engine.batch.block_run import RowAnswers
from bnet.engine.batch.engine import FEW_ROWS, ROW_BY_ROW, Method, RowEngine
from bnet.engine.batch.words import Selection
from bnet.engine.model import GRADIENT
from bnet.model.inference.encoding import Scope
from bnet.model.inference.gaussian.plan import GaussianPlan
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.rows.evidence import Sources
from bnet.threads import Workers

_Result = TypeVar("_Result")

_BATCH_BYTES = 2**22
_MOST_ROWS = 2**14
_KEPT_METHODS = 64
_REPLANNED = 4  # A method is chosen anew once the rows have grown by this factor.
_NO_WEIGHTS: Floats = np.zeros(0)


class Job(NamedTuple):
    """A question about every row. See `RowQuestion` and `RowEngine.solve`."""

    engine: RowEngine
    sources: Sources
    data: CodedRows
    task: int
    asked: tuple[int, ...] = ()
    weights: Floats | None = None
    log: bool = False


class Batch(NamedTuple):
    """The answers for some rows. Its log totals include the offsets of their evidence."""

    rows: Selection
    answers: RowAnswers
    shares: dict[Scope, Floats]
    """For GRADIENT, weight times posterior, as combinations x rows. The empty scope is there."""
    posterior: GaussianPosterior | None


class _Work(NamedTuple):
    rows: Selection
    size: int
    plan: GaussianPlan | None
    question: RowQuestion
    method: Method


class Batcher:
    """Runs jobs on one structure, and keeps the methods that it has chosen for them."""

    def __init__(self) -> None:
        self._methods: BoundedCache[object, tuple[Method, int]] = BoundedCache(_KEPT_METHODS)

    def run(self, job: Job, read: Callable[[Batch], _Result]) -> Iterator[_Result]:
        """Solve each batch and `read` it, perhaps in other threads."""
        waiting = self._cut(job)
        first = list(islice(waiting, 2))
        if len(first) < 2:
            yield from [read(_solve(job, work)) for work in first]
            return

        allowed = current_limits()

        def answer(work: _Work) -> tuple[int, _Result]:
            with limits(memory=max(1, allowed.memory / allowed.threads), threads=1):
                return work.size, read(_solve(job, work))

        with Workers() as workers, progress("rows", job.data.rows, "row") as bar:
            for count, result in workers.map(answer, chain(first, waiting)):
                bar.update(count)
                yield result

    def _cut(self, job: Job) -> Iterator[_Work]:
        data, sources = job.data, job.sources
        has_gaps = tuple((data.codes.min(axis=1, initial=0) < 0).tolist())
        for rows, plan in sources.patterns(data):
            count = data.rows if isinstance(rows, slice) else len(rows)
            scopes = sources.scopes(plan)
            question = RowQuestion(job.task, job.asked, sources.observed, has_gaps, scopes)
            if count <= FEW_ROWS:
                method, size = ROW_BY_ROW, max(count, 1)
            else:
                method = self._method(job, question, rows, count)
                size = _batch_size(job.engine, question, method, plan)
            for start in range(0, count, size):
                end = min(start + size, count)
                part = slice(start, end) if isinstance(rows, slice) else rows[start:end]
                yield _Work(part, end - start, plan, question, method)

    def _method(self, job: Job, question: RowQuestion, rows: Selection, count: int) -> Method:
        key = (question, current_limits())
        method, planned_for = self._methods.get(key, (ROW_BY_ROW, 0))
        if count > _REPLANNED * planned_for:
            method = job.engine.choose_method(question, job.data.codes[:, rows], count)
            self._methods.keep(key, (method, count))
        return method


def _batch_size(
    engine: RowEngine, question: RowQuestion, method: Method, plan: GaussianPlan | None
) -> int:
    row_bytes = 4.0 * len(question.observed) + 32 * sum(engine.table_sizes(question)) + 8
    row_time = method.row_time
    if plan is not None:
        row_bytes += plan.memory(1) - plan.memory(0)
        row_time += plan.operations(1) - plan.operations(0)
    room = min(_BATCH_BYTES, current_limits().memory / (4 * current_limits().threads))
    size = int(min(_MOST_ROWS, costs.BATCH / row_time, room / row_bytes))
    block = method.blocks.block if method.blocks else 1
    return max(block, size - size % (LONGEST_BLOCK if size > LONGEST_BLOCK else block))


def _solve(job: Job, work: _Work) -> Batch:
    rows, count, plan, question, method = work
    tables, offsets, posterior = job.sources.tables(job.data, rows, plan)
    lines = [tables[scope] for scope in question.scopes]
    log_tables = np.empty((sum(map(len, lines)), count))
    if lines:
        np.concatenate(lines, out=log_tables)
    weights = _NO_WEIGHTS
    if job.task == GRADIENT:
        given = 1.0 if job.weights is None else job.weights[rows]
        weights = np.where(offsets > -np.inf, given, 0.0)
    if question.observed or question.scopes or question.asked:
        codes = job.data.codes[:, rows]
        answers = job.engine.solve(question, method, codes, log_tables, weights, job.log)
    else:
        answers = RowAnswers(np.zeros(count), log_tables, _NO_WEIGHTS, log_tables)
    np.add(answers.log_totals, offsets, out=answers.log_totals)

    shares: dict[Scope, Floats] = {}
    if job.task == GRADIENT:
        shares[()], start = (weights * (answers.log_totals > -np.inf))[None], 0
        for scope, table in zip(question.scopes, lines, strict=True):
            shares[scope], start = answers.shares[start : start + len(table)], start + len(table)
    return Batch(rows, answers, shares, posterior)
