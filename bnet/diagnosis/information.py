"""What to check next: the value of observing each variable.

It needs each candidate's joint posterior with the target. All marginals given one state of the
target are one column of every such table, so the cost is one pass for each state.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import inf
from sys import float_info
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import check_memory, current_limits
from bnet.diagnosis.decision import Loss, LossTable
from bnet.diagnosis.report import Ranking, rank
from bnet.diagnosis.target import Target
from bnet.errors import ModelError, listing
from bnet.labels import Name, as_names, plain
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.inference.interface import TIE, Case, Encoding, encoding_of
from bnet.model.network import BayesianNetwork

_BLOCK_BYTES = 2**22
_COPIES = 8  # of a block of joint probabilities, while it is weighed


class Candidate(NamedTuple):
    """What observing one variable is worth."""

    variable: Name
    value: float
    """The expected fall in the target's entropy, in bits, or in the loss of the best action."""
    cost: float | None
    score: float
    """What ranks it: the value or, given costs, bits per unit of cost or loss saved less cost."""


class InformationValues(Ranking[Candidate]):
    """A mapping from each unobserved variable to its `Candidate`, the best first.

    Attributes
    ----------
    target
        The variable to find out about.
    measure
        "entropy" or "loss".
    now
        The target's entropy in bits, or the least expected loss, with no further finding.
    perfect
        The value of observing the target itself, which no candidate exceeds.
    has_costs
        Whether costs were given.
    """

    def __init__(
        self,
        candidates: Sequence[Candidate],
        target: Name,
        measure: str,
        now: float,
        perfect: float,
        unranked: Sequence[Name],
        titles: Mapping[Name, str] | None = None,
    ) -> None:
        ranked = sorted(candidates, key=lambda each: (rank(each.score), rank(each.value)))
        super().__init__({each.variable: each for each in ranked}, "an unobserved candidate")
        self.target, self.measure, self.now, self.perfect = target, measure, now, perfect
        self.has_costs = any(each.cost is not None for each in candidates)
        self._unranked, self.titles = unranked, titles or {}

    @property
    def best(self) -> Name | None:
        """The variable to observe next, or None if none is worth it."""
        return next((name for name, each in self.items() if each.score > 0), None)

    def __reduce__(self) -> tuple[Any, ...]:
        summary = self.target, self.measure, self.now, self.perfect, self._unranked
        return InformationValues, ([*self.values()], *summary, self.titles)

    def _sentences(self, called: Callable[[Name], str] = str) -> list[str]:
        if self.measure == "entropy":
            state = f"The entropy of {called(self.target)} is {self.now:.4g} bits."
        else:
            state = f"The expected loss is {self.now:.4g}."
        best = self.best
        advice = "Nothing is worth observing." if best is None else f"Observe {called(best)} next."
        if self._unranked:
            others = listing([called(name) for name in self._unranked], 3)
            advice += f" Only discrete variables are ranked, so not {others}."
        return [f"{state} {advice}"]

    def _header(self) -> Sequence[object]:
        score = "value_per_cost" if self.measure == "entropy" else "net_value"
        return ["variable", "value", *(["cost", score] if self.has_costs else [])]

    def _cells(self) -> Iterable[Sequence[object]]:
        return (each if self.has_costs else each[:2] for each in self.values())


def value_of_information(
    net: BayesianNetwork,
    target: Name,
    evidence: Findings | None = None,
    *,
    loss: Loss | None = None,
    candidates: Name | Iterable[Name] | None = None,
    costs: Mapping[Any, float] | None = None,
) -> InformationValues:
    """The unobserved variables, ranked by how much observing one would tell about the target.

    Parameters
    ----------
    target
        A discrete variable.
    evidence
        The findings so far, as in `query`.
    loss
        A loss table, as in `decide`. With it a variable's value is the expected loss that it
        saves. Without it, the expected reduction of the target's entropy, in bits.
    candidates
        The discrete variables that could be observed. By default those that have `costs`, or
        else all but the target. Those already observed are left out.
    costs
        What observing each costs. With `loss`, it is in the same unit and is subtracted. Without,
        candidates are ranked by bits for each unit of cost.

    Examples
    --------
    >>> import bnet
    >>> value_of_information(bnet.example("asia"), "lung", candidates=["dysp", "xray"])
    The entropy of lung is 0.3073 bits. Observe xray next.
    variable      value
    xray       0.184807
    dysp      0.0253825
    """
    if hasattr(type(net), "decisions"):
        raise ModelError(
            "For a DecisionNetwork, ask its solution: .solve().value_of_knowing(name)."
        )
    asked = Target.of(net, target)
    encoding = encoding_of(net)
    losses = None if loss is None else LossTable.checked(target, asked.states, loss)
    case = Case.of(net, evidence)
    prices = None if costs is None else _checked_costs(encoding, costs)
    unranked = []
    if candidates is None and prices is None:
        numbers = np.delete(np.arange(len(encoding.names)), asked.number)
        seen = as_findings(net, evidence)
        unranked = [name for name in net if name not in encoding.index and name not in seen]
    else:
        numbers = encoding.numbers(as_names(prices or ()) if candidates is None else candidates)
    numbers = numbers[~np.isin(numbers, case.observed())]

    outcomes = _Outcomes(case, asked.number, numbers)
    gains = _bits_gained(outcomes) if losses is None else _loss_saved(outcomes, losses)
    *values, perfect = np.add.reduceat(gains, outcomes.starts).tolist()
    now = perfect if losses is None else float(losses.expected(outcomes.posterior).min())

    rows = []
    for number, value in zip(numbers.tolist(), values, strict=True):
        name = encoding.names[number]
        if prices is not None and name not in prices:
            raise ModelError(f"The candidate {name!r} has no cost. Add it to costs, if only as 0.")
        cost = None if prices is None else prices[name]
        rows.append(Candidate(name, value, cost, _score(value, cost, losses is not None)))
    measure = "entropy" if losses is None else "loss"
    return InformationValues(rows, target, measure, now, perfect, unranked, net.titles)


class _Outcomes:
    """What observing could show: each state of each candidate, and then each of the target's."""

    def __init__(self, case: Case, target: int, candidates: Ints) -> None:
        self._case, self._target, self._candidates = case, target, candidates
        self.posterior = case.posterior(target)
        self._states, self.starts = case.states_of(candidates)
        self.count = len(self._states) + len(self.posterior)

    def chances(self) -> Floats:
        """The probability of each outcome."""
        return np.concatenate((self._given(self._case), self.posterior))

    def joints(self) -> Iterator[tuple[Ints, Floats]]:
        """A few of the target's possible states at a time, and their joint with each outcome."""
        possible = np.flatnonzero(self.posterior)
        room = min(_BLOCK_BYTES, current_limits().memory / _COPIES)
        width = max(1, int(room / (8 * self.count)))
        for start in range(0, len(possible), width):
            states = possible[start : start + width]
            joints = np.zeros((self.count, len(states)))
            for column, state in enumerate(states.tolist()):
                supposed = self._case.supposing(self._target, [state])
                joints[: len(self._states), column] = self._given(supposed)
                joints[len(self._states) + state, column] = 1
            joints *= self.posterior[states]
            yield states, joints

    def _given(self, case: Case) -> Floats:
        return case.marginals(self._candidates)[self._states]


def _bits_gained(outcomes: _Outcomes) -> Floats:
    """For each outcome, its probability times the divergence of the posterior that it leaves."""
    gains, chances = np.zeros(outcomes.count), None
    for states, joints in outcomes.joints():
        if chances is None:
            is_whole = len(states) == np.count_nonzero(outcomes.posterior)
            chances = (joints.sum(axis=1) if is_whole else outcomes.chances())[:, None]
        before = chances * outcomes.posterior[states]
        with np.errstate(all="ignore"):
            log_ratio = np.log(joints / chances) - np.log(outcomes.posterior[states])
            # The added terms cancel in each row, and keep each term from being negative.
            terms = np.where(np.isfinite(log_ratio), joints * log_ratio, 0) - joints + before
        terms[abs(joints - before) <= 1e-7 * before] = 0  # Second order, so below rounding error.
        gains += terms.sum(axis=1) / np.log(2)
    return gains


def _loss_saved(outcomes: _Outcomes, losses: LossTable) -> Floats:
    """For each outcome, its probability times the loss saved by changing the action."""
    actions = len(losses.actions)
    check_memory(
        16 * outcomes.count * actions,
        f"Weighing {actions:,} actions after each of {outcomes.count:,} outcomes",
        "Name fewer candidates or actions",
    )
    expected = np.zeros((outcomes.count, actions))
    for states, joints in outcomes.joints():
        expected += joints @ losses.table[:, states].T
    kept = expected[:, losses.best(outcomes.posterior)]
    saved = kept - expected.min(axis=1)
    return np.where(saved > TIE * abs(kept), saved, 0.0)


def _score(value: float, cost: float | None, is_loss: bool) -> float:
    if cost is None:
        return value
    if is_loss:
        return value - cost
    return value / cost if cost else inf if value else 0.0


def _checked_costs(encoding: Encoding, costs: Mapping[Any, float]) -> dict[Name, float]:
    if not hasattr(costs, "items"):
        raise ModelError(f"costs is a mapping from each candidate to a number, not {costs!r}.")
    for name, cost in costs.items():
        encoding.number(name)
        if not (isinstance(plain(cost), int | float) and 0 <= cost <= float_info.max):
            raise ModelError(f"The cost of {name!r} must be finite and not negative, not {cost!r}.")
    return {name: float(cost) for name, cost in costs.items()}
