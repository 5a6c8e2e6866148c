"""Optimal policies by backward induction, for a decision maker who forgets nothing.

In the model each decision is a uniform root. Time is counted in *moments*: each variable becomes
known at one, or never. The last decision takes the utilities that it can influence, averages them
given what is known, and leaves their maximum as a new utility on the observations that mattered
(Tatman and Shachter's dynamic programming). Each average needs only the tables that d-separation
leaves, so a stage costs the same however many others there are.
"""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import current_limits, limits
from bnet.engine import costs
from bnet.engine.analysis.supposing import with_likelihoods
from bnet.engine.engine import Engine
from bnet.engine.model import TIE, Evidence, pack_evidence, pack_model, pack_tables
from bnet.errors import TooLargeError

START = -1
"""The moment of the evidence."""

_FEW = 16  # utilities, up to which a question for each beats one pass for all
_WORKING_TABLES = 8  # of a policy's size, while it is made
_MOST_AXES = 50  # of numpy.einsum


class Term(NamedTuple):
    """A utility on some variables. Its table's first axis holds the value and its magnitude.

    The magnitude is the same average of absolute values, which says what rounding can do.
    """

    scope: Sequence[int]
    table: Floats
    source: int = 0  # the number of a utility, or ~decision for what a decision leaves


class Stage(NamedTuple):
    """A solved decision. Its arrays have an axis for each observed variable."""

    observed: Sequence[int]
    values: Floats  # with the options on a first axis
    choices: Ints
    sources: Sequence[int]  # of the terms that it took


class Oversized(Exception):
    """The policy of a `decision`, over its `observed` variables, needs so many bytes."""

    def __init__(self, decision: int, observed: Sequence[int], needed: float) -> None:
        self.decision, self.observed, self.needed = decision, observed, needed


def first_best(values: Floats, magnitudes: Floats, axis: int) -> Ints:
    """The position of the greatest expected value. Of several that tie, the first."""
    slack = TIE * magnitudes
    is_best = values + slack >= (values - slack).max(axis, keepdims=True)
    return np.asarray(is_best.argmax(axis))


def counted_utilities(stages: Mapping[int, Stage], decision: int) -> set[int]:
    """The numbers of the utilities that a decision's values include."""
    sources = [~decision]
    for source in sources:
        if source < 0:
            sources += stages[~source].sources
    return {source for source in sources if source >= 0}


class Induction:
    """One solution in progress. `known` has the moment of each variable that is ever known.

    The `decisions` to optimise are in order, and each has a moment to itself.
    """

    def __init__(
        self, engine: Engine, evidence: Evidence, known: Mapping[int, int], decisions: Sequence[int]
    ) -> None:
        self._engine, self._evidence, self._decisions = engine, evidence, decisions
        model, soft = engine.model, evidence.likelihoods
        self._sizes = np.diff(model.first_state).tolist()
        scope = model.cpts.scope.tolist()
        self._parents = [scope[a : b - 1] for a, b in pairwise(model.cpts.scope_start.tolist())]
        self._children: list[list[int]] = [[] for _ in self._parents]
        for child, parents in enumerate(self._parents):
            for parent in parents:
                self._children[parent].append(child)
        owners = model.owner[evidence.findings]
        states = evidence.findings - model.first_state[owners]
        self._fixed = dict(zip(owners.tolist(), states.tolist(), strict=True))
        tables = (soft.values[a:b] for a, b in pairwise(soft.value_start))
        self._soft = dict(zip(soft.scope.tolist(), tables, strict=True))
        known = {**known, **dict.fromkeys(self._fixed, START)}
        self._known = [known.get(variable, inf) for variable in range(len(self._sizes))]
        news = {**known, **dict.fromkeys(self._soft, START)}
        sources = _first_reached(self._parents, sorted(news, key=news.__getitem__))
        # When anything is first learnt of a variable or its descendants.
        self._revealed = [inf if source is None else news[source] for source in sources]
        self.last_influence = _first_reached(self._children, reversed(decisions))
        """For each variable, the last of the decisions that is its ancestor or itself, if any."""

    def solve(
        self, utilities: Iterable[tuple[Sequence[int], Floats]]
    ) -> tuple[dict[int, Stage], float, float]:
        """Each decision's stage, and the expected utility and its magnitude.

        The evidence must be possible, and on nothing that the decisions influence.
        """
        waiting: dict[int | None, list[Term]] = defaultdict(list)

        def put_by(term: Term) -> None:
            influences = {self.last_influence[variable] for variable in term.scope}
            decisions = [each for each in influences if each is not None]
            waiting[max(decisions, key=self._known.__getitem__, default=None)].append(term)

        for number, (scope, values) in enumerate(utilities):
            free, table = self._restricted(scope, values)
            put_by(Term(free, np.array([table, abs(table)]), number))
        stages, held = {}, 0
        for decision in reversed(self._decisions):
            stages[decision], maximum = self._decided(decision, waiting.pop(decision, []), held)
            held += 2 * stages[decision].values.nbytes + stages[decision].choices.nbytes
            put_by(maximum)
        value, magnitude = self._expected(waiting[None]).tolist()
        return stages, value, magnitude

    def _decided(self, decision: int, terms: list[Term], held: int) -> tuple[Stage, Term]:
        """The best policy for these utilities, and the utility that following it leaves."""
        now, sizes = self._known[decision], self._sizes
        needs = [self._requisite(term.scope, now) for term in terms]
        scope = self._latest_first({decision}.union(*(observed for _, observed in needs)))
        shape = [sizes[variable] for variable in scope]
        self._check_size(decision, scope, held)
        total = np.zeros((2, *shape))
        for term, (families, _) in zip(terms, needs, strict=True):
            mean = self._averaged(term, families, decision)
            total += mean.table.reshape(2, *[sizes[v] if v in mean.scope else 1 for v in scope])
        rows = total.reshape(2, shape[0], -1)
        choices = first_best(rows[0], rows[1], 0)
        maximum = rows[:, choices, np.arange(len(choices))].reshape(2, *shape[1:])
        stage = Stage(scope[1:], total[0], choices.reshape(shape[1:]), [t.source for t in terms])
        return stage, Term(scope[1:], maximum, ~decision)

    def _requisite(self, scope: Sequence[int], now: float) -> tuple[set[int], set[int]]:
        """The variables whose tables, and those whose states, bear on a scope (Bayes ball)."""
        families: set[int] = set()
        reached, queue = set(scope), list(scope)
        for variable in queue:
            if self._known[variable] > now:
                telling = [c for c in self._children[variable] if self._revealed[c] <= now]
                for child in variable, *telling:
                    families.add(child)
                    new = {child, *self._parents[child]} - reached
                    reached |= new
                    queue += new
        return families, {v for v in reached if START < self._known[v] <= now}

    def _averaged(self, term: Term, families: set[int], decision: int) -> Term:
        """A utility's expectation given what a decision knows, over variables latest first."""
        known, now = self._known, self._known[decision]
        while hidden := [v for v in term.scope if known[v] > now]:
            # A variable's own table is its posterior if all that it depends on is at hand.
            for variable in hidden:
                if (
                    self._revealed[variable] > now
                    and families.isdisjoint(self._children[variable])
                    and all(known[p] <= now or p in hidden for p in self._parents[variable])
                ):
                    family = [*self._parents[variable], variable]
                    scope, table = self._restricted(family, self._rows(variable))
                    self._check_size(decision, {*term.scope, *scope} - {variable})
                    term = self._summed(term, scope, table, [variable])
                    families.remove(variable)
                    break
            else:
                return self._summed(term, *self._conditional(hidden, families, now), hidden)
        scope = self._latest_first(term.scope)
        return Term(scope, term.table.transpose(0, *[1 + term.scope.index(v) for v in scope]))

    def _conditional(
        self, hidden: list[int], families: set[int], now: float
    ) -> tuple[list[int], Floats]:
        """The posterior of some variables in each situation, or zeros in an impossible one.

        It comes from the network of these `families` alone, whose other parents are uniform.
        """
        variables = sorted(families.union(*(self._parents[child] for child in families)))
        local = {variable: number for number, variable in enumerate(variables)}
        model = pack_model(
            [[local[p] for p in self._parents[v]] if v in families else [] for v in variables],
            [self._rows(v) if v in families else _uniform(self._sizes[v]) for v in variables],
        )
        fixed = {local[v]: self._fixed[v] for v in variables if v in self._fixed}
        soft = [([local[v]], self._soft[v]) for v in variables if v in self._soft]
        observed = [v for v in variables if START < self._known[v] <= now]
        scope = self._latest_first(hidden + observed)
        asked = np.array([local[variable] for variable in scope])
        joint = Engine(model).joint(pack_evidence(model, fixed, soft), asked)
        assert joint is not None
        mass = joint.sum(tuple(range(len(hidden))), keepdims=True)
        joint /= np.where(mass > 0, mass, 1)
        return scope, joint

    def _summed(self, term: Term, scope: list[int], weights: Floats, hidden: list[int]) -> Term:
        """A utility times some weights, with the `hidden` variables summed out."""
        axes = {variable: axis for axis, variable in enumerate({*term.scope, *scope}, 1)}
        kept = self._latest_first(axes.keys() - hidden)
        left, right, result = ([axes[v] for v in each] for each in (term.scope, scope, kept))
        operands: list[Any] = [term.table, [0, *left], weights, right, [0, *result]]
        return Term(kept, np.einsum(*operands))

    def _expected(self, terms: list[Term]) -> Floats:
        """The sum of some utilities' expectations, given only the evidence."""
        total = sum((term.table for term in terms if not term.scope), np.zeros(2))
        terms = [term for term in terms if term.scope]
        if len(terms) > _FEW:
            # The derivatives in a likelihood of ones are the posterior of its variables. Together
            # the utilities may close loops, though, that none closes alone.
            ones = pack_tables([t.scope for t in terms], [np.zeros_like(t.table[0]) for t in terms])
            with (
                suppress(TooLargeError),
                limits(None, min(current_limits().operations, costs.LONG)),
            ):
                _, gradient = self._engine.log_gradient(with_likelihoods(self._evidence, ones))
                assert gradient is not None
                tables = np.hstack([term.table.reshape(2, -1) for term in terms])
                return total + tables @ np.exp(gradient.likelihoods[-len(ones.values) :])
        for term in terms:
            joint = self._engine.joint(self._evidence, np.array(term.scope))
            assert joint is not None
            total += term.table.reshape(2, -1) @ joint.ravel()
        return total

    def _check_size(self, decision: int, scope: Collection[int], held: int = 0) -> None:
        entries = prod([self._sizes[variable] for variable in scope])
        if len(scope) >= _MOST_AXES:
            entries = max(entries, sys.maxsize)
        needed = held + 8 * _WORKING_TABLES * entries
        if needed > min(current_limits().memory, sys.maxsize):
            raise Oversized(decision, self._latest_first({*scope} - {decision}), needed)

    def _rows(self, variable: int) -> Floats:
        cpts = self._engine.model.cpts
        entries = cpts.values[cpts.value_start[variable] : cpts.value_start[variable + 1]]
        return entries.reshape(-1, self._sizes[variable])

    def _restricted(self, scope: Sequence[int], entries: Floats) -> tuple[list[int], Floats]:
        """A table with an axis for each of its variables that the evidence leaves open."""
        table = entries.reshape([self._sizes[variable] for variable in scope])
        index = tuple([self._fixed.get(variable, slice(None)) for variable in scope])
        return [variable for variable in scope if variable not in self._fixed], table[index]

    def _latest_first(self, variables: Iterable[int]) -> list[int]:
        """One order for all tables, in which a long history is one stretch of memory."""
        return sorted(sorted(variables), key=self._known.__getitem__)[::-1]


def _first_reached(links: list[list[int]], starts: Iterable[int]) -> list[int | None]:
    """For each variable, the first of the `starts` from which links lead to it, or that it is."""
    found: list[int | None] = [None] * len(links)
    for start in starts:
        queue = [start]
        for variable in queue:
            if found[variable] is None:
                found[variable] = start
                queue += links[variable]
    return found


def _uniform(size: int) -> Floats:
    return np.full((1, size), 1 / size)
