"""A plan: everything that it takes to answer one question, as a value that can be kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import NamedTuple

from bnet.arrays import Floats, Ints
from bnet.engine.model import JOINT, Evidence, Model, logarithms, source_scope, source_values
from bnet.engine.plan.prune import SOURCES, VARIABLES, PrunedModel
from bnet.engine.plan.steps import ORDERED, Steps, trimmed

Sliced = dict[int, list[int]]
"""The live states of each variable that a plan loops over. See `large.slicing`."""


class Cost(NamedTuple):
    """A plan's multiply-adds and entries of memory. Both are infinite if no order was found."""

    operations: float
    entries: float


class LogTable(NamedTuple):
    """Logarithms, with an axis for the live states of each free variable of a table."""

    scope: list[int]
    logs: Floats


IMPOSSIBLE = Cost(0.0, 0.0)
"""The cost of a question whose evidence has proved impossible while it was planned."""


@dataclass(slots=True)
class Plan:
    """A question, the part of the model that it needs, and the steps that answer it.

    A `Planner` has one draft, which the next question overwrites. A `kept` copy can be run any
    number of times, also on other evidence if its pruning suits that: see `engine.kept`.
    """

    model: Model
    evidence: Evidence
    task: int
    asked: Ints
    pruned: PrunedModel
    steps: Steps
    operations: float = 0.0  # of all slices together
    entries: float = 0.0  # of the buffer
    has_doubts: bool = False  # whether it leaves out tables that might rule out the evidence
    sliced: Sliced = field(default_factory=dict)
    memory: Floats | None = None  # a buffer of its own. Only one thread at a time may then run it
    has_constants: bool = False  # whether that buffer holds its constant tables yet

    @property
    def cost(self) -> Cost:
        """Of the steps."""
        return Cost(self.operations, self.entries)

    @property
    def total_cost(self) -> Cost:
        """Of the steps and the answer."""
        return Cost(self.operations, self.entries + self.answer_entries())

    def answer_entries(self) -> float:
        """The memory that a joint answer takes beside the buffer, with its working copies."""
        if self.task != JOINT or len(self.asked) == 1:
            return 0.0
        first_state = self.model.first_state
        counts = first_state[self.asked + 1] - first_state[self.asked]
        return 3 * prod(counts.astype(float).tolist())

    def order(self) -> Ints:
        """A copy of the order of elimination."""
        return self.steps.order[: self.steps.counts[ORDERED]].copy()

    def variables(self) -> Ints:
        """The variables that pruning has met."""
        return self.pruned.variables[: self.pruned.counts[VARIABLES]]

    def sources(self) -> list[int]:
        """The CPTs and likelihoods that pruning has left."""
        return list(self.pruned.sources[: self.pruned.counts[SOURCES]].tolist())

    def scope(self, source: int) -> list[int]:
        """The variables of a source."""
        return list(source_scope(self.model, self.evidence.likelihoods, source).tolist())

    def live(self, variable: int) -> Ints:
        """The states that a variable has left."""
        first = self.model.first_state[variable]
        return self.pruned.live[first : first + self.pruned.size[variable]]

    def log_table(self, source: int) -> LogTable:
        """The live entries of a source."""
        values = source_values(self.model, self.evidence.likelihoods, source)
        is_cpt = source < len(self.pruned.role)
        return self.restricted(self.scope(source), logarithms(values) if is_cpt else values)

    def restricted(self, scope: Sequence[int], logs: Floats) -> LogTable:
        """A flat table of logarithms over all states, cut down to the live ones."""
        first_state = self.model.first_state
        for variable in scope:  # One axis at a time, as there may be more than NumPy allows.
            states = first_state[variable + 1] - first_state[variable]
            logs = logs.reshape(states, -1)[self.live(variable)].T
        free = [variable for variable in scope if self.pruned.size[variable] > 1]
        return LogTable(free, logs.reshape(self.pruned.size[free]))

    def kept(self) -> "Plan":
        """A copy that shares no array with the planner."""
        pruned = PrunedModel._make(array.copy() for array in self.pruned)
        return replace(self, pruned=pruned, steps=trimmed(self.steps))
