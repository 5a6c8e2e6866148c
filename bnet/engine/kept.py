"""Plans that are kept for a *pattern*: a question apart from the values in its evidence.

Once a pattern has come a few times it gets a plan that suits any values. Its tables that no finding
bears on are computed once, as opt_einsum folds constants, and the search for a better order goes
on as its use grows. It is used only while it beats planning afresh, which can exploit the zeros
that each set of values meets.

Nothing but rounding may depend on the past. So a plan is kept only where planning afresh would be
far from a refusal. And since ties and seeded draws follow the order of elimination, a plan for a
maximum or for draws keeps its greedy order.
"""

from dataclasses import dataclass
from math import inf

from bnet.arrays import Ints
from bnet.budget import Limits, current_limits
from bnet.engine import costs
from bnet.engine.large.improve_order import Improver
from bnet.engine.model import DRAWS, JOINT, MAXIMUM, NO_TABLES, Evidence, Model, riskiest_findings
from bnet.engine.plan.constants import with_constants_apart
from bnet.engine.plan.plan import Cost, Plan
from bnet.engine.plan.planner import Planner

_GROWTH = 4  # of a pattern's work so far, from one review to the next
_SHARE, _MOST_EFFORT = 0.05, 4e7  # of the work so far, and in all, that a review may take
_HOPE = 2  # the factor by which a better order may cut a plan's cost
_MARGIN = 8  # the factor by which a pattern's greedy plan must be within the limits
_MOST_PATTERNS = 4096
_MOST_ENTRIES = 2**23  # of all kept plans together: 64 MiB
_LARGEST_SHARE = 0.75  # of those, that one plan may take

_Key = tuple[object, ...]


@dataclass(slots=True)
class Pattern:
    """What is known of one pattern."""

    due: float  # what `spent` must reach for the next review
    uses: int = 0
    spent: float = 0.0  # the multiply-adds of all its uses, planning included
    afresh: float = 0.0  # the multiply-adds of planning afresh and running, lately
    plan: Plan | None = None
    first: Cost = Cost(inf, inf)  # noqa: RUF009 (a tuple is immutable)

    def suits(self, limits: Limits) -> bool:
        """Whether its greedy plan is far enough from the limits for a kept one to be used."""
        operations, entries = self.first
        return _MARGIN * operations <= limits.operations and _MARGIN * 8 * entries <= limits.memory

    def is_due_after(self, operations: float, is_afresh: bool) -> bool:
        """Count a use that took so many multiply-adds, and say whether a review would now pay."""
        self.uses += 1
        self.spent += operations
        if is_afresh:
            self.afresh += (operations - self.afresh) / min(self.uses, 8)
        return self.spent >= self.due


class KeptPlans:
    """The patterns that one thread at a time has asked of a model."""

    def __init__(self, model: Model) -> None:
        self._owner = model.owner
        self._met: set[int] = set()
        self._patterns: dict[_Key, Pattern] = {}
        self._entries = 0.0

    def pattern(self, evidence: Evidence, task: int, asked: Ints) -> Pattern | None:
        """A question's pattern, unless it is new. Then only its hash is noted."""
        key: _Key = task, asked.tobytes(), self._owner[evidence.findings].tobytes()
        if (tables := evidence.likelihoods) is not NO_TABLES:
            key += tables.scope_start.tobytes(), tables.scope.tobytes()
        if (pattern := self._patterns.get(key)) is not None:
            return pattern
        if (digest := hash(key)) not in self._met:
            if len(self._met) >= _MOST_PATTERNS:
                self._met.clear()
            self._met.add(digest)
            return None
        self._make_room(len(asked) + len(evidence.findings) + 3 * len(tables.scope) + 100)
        pattern = self._patterns[key] = Pattern(costs.REVIEW)
        return pattern

    def review(
        self, pattern: Pattern, planner: Planner, evidence: Evidence, task: int, asked: Ints
    ) -> None:
        """Look for a plan, with effort in proportion to the use that the pattern has had."""
        pattern.due = _GROWTH * max(pattern.spent, costs.REVIEW)
        findings = riskiest_findings(planner.draft.model, self._owner[evidence.findings])
        draft = planner.plan(evidence._replace(findings=findings), task, asked.copy())
        pattern.first = draft.total_cost
        if not pattern.suits(current_limits()):
            return
        if draft.task == JOINT:
            planner.plan(draft.evidence, task, draft.asked, trusts=True)
        improver = Improver(planner)
        if pattern.plan is None:
            to_beat = pattern.afresh
        else:
            to_beat = planner.use_order(pattern.plan.order()).operations
        if draft.task in (MAXIMUM, DRAWS):
            to_beat = min(to_beat, costs.LIGHT)
        elif planner.is_compiled and draft.operations < _HOPE * to_beat:
            effort = min(_SHARE * pattern.spent, _MOST_EFFORT)
            improver.try_orders(lambda _: effort, first_trial=pattern.uses)
        if draft.operations < to_beat and draft.entries <= _MOST_ENTRIES / 4:
            plan = with_constants_apart(draft.kept())
            entries = plan.entries + sum(map(len, (*plan.pruned, *plan.steps)))
            if entries <= _LARGEST_SHARE * _MOST_ENTRIES:
                pattern.plan = plan
                self._make_room(entries)
        if pattern.plan is not None and pattern.plan.operations < improver.effort() / 4:
            pattern.due = inf  # It is so cheap that a better order would not be noticed.

    def _make_room(self, entries: float) -> None:
        """Past the limit everything is forgotten. What is still in use soon comes back."""
        self._entries += entries
        if self._entries > _MOST_ENTRIES:
            self._patterns.clear()
            self._entries = 0.0
