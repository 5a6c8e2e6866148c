"""What to check next: the value of observing each variable.

It needs each candidate's joint posterior with the target. Supposing a state of the target and
asking for all marginals gives one column of them all, so the cost is one pass for each state.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from bnet._jit import Floats, Ints
from bnet.diagnosis.decision import Loss, LossTable
from bnet.diagnosis.report import Ranking, rank
from bnet.diagnosis.target import Target
from bnet.engine.model import TIE, Evidence
from bnet.errors import ModelError, listing
from bnet.labels import Name, as_names, plain
from bnet.model.evidence import Findings, as_findings
from bnet.model.network import BayesianNetwork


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
    ) -> None:
        ranked = sorted(candidates, key=lambda each: (rank(each.score), rank(each.value)))
        super().__init__({each.variable: each for each in ranked}, "an unobserved candidate")
        self.target, self.measure, self.now, self.perfect = target, measure, now, perfect
        self.has_costs = any(each.cost is not None for each in candidates)
        self._unranked = unranked

    @property
    def best(self) -> Name | None:
        """The variable to observe next, or None if none is worth it."""
        return next((name for name, each in self.items() if each.score > 0), None)

    def _sentences(self) -> list[str]:
        if self.measure == "entropy":
            state = f"The entropy of {self.target} is {self.now:.4g} bits."
        else:
            state = f"The expected loss is {self.now:.4g}."
        advice = (
            "Nothing is worth observing." if self.best is None else f"Observe {self.best} next."
        )
        if self._unranked:
            advice += f" Only discrete variables are ranked, so not {listing(self._unranked, 3)}."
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
    asked = Target.of(net, target)
    inference, encoding = asked.inference, asked.inference.encoding
    losses = None if loss is None else LossTable.checked(target, asked.states, loss)
    known = inference.evidence(evidence)
    prices = None if costs is None else _checked_costs(asked, costs)
    unranked = []
    if candidates is None and prices is None:
        numbers = np.delete(np.arange(len(encoding.names)), asked.number)
        seen = as_findings(net, evidence)
        unranked = [name for name in net if name not in encoding.index and name not in seen]
    else:
        numbers = encoding.numbers(as_names(prices or ()) if candidates is None else candidates)
    numbers = numbers[~np.isin(numbers, inference.engine.model.owner[known.findings])]

    posterior = inference.possible(inference.engine.marginal(known, asked.number), evidence)
    joints, starts = _joints(asked, known, posterior, numbers)
    # Observing the target is one more candidate, whose joint with it is diagonal.
    joints = np.vstack([joints, np.diag(posterior)])
    if losses is None:
        gains = _bits_gained(joints, posterior)
    else:
        gains = _loss_saved(joints, posterior, losses)
    *values, perfect = np.add.reduceat(gains, starts).tolist()
    now = perfect if losses is None else float(losses.expected(posterior).min())

    rows = []
    for number, value in zip(numbers.tolist(), values, strict=True):
        name = encoding.names[number]
        if prices is not None and name not in prices:
            raise ModelError(f"The candidate {name!r} has no cost. Add it to costs, if only as 0.")
        cost = None if prices is None else prices[name]
        rows.append(Candidate(name, value, cost, _score(value, cost, losses is not None)))
    measure = "entropy" if losses is None else "loss"
    return InformationValues(rows, target, measure, now, perfect, unranked)


def _joints(
    target: Target, evidence: Evidence, posterior: Floats, candidates: Ints
) -> tuple[Floats, Ints]:
    """A row for each state of each candidate, with its joint posterior with each of the target's.

    Also where each candidate's rows start, and where the last end.
    """
    engine = target.inference.engine
    first_state = engine.model.first_state
    sizes = first_state[candidates + 1] - first_state[candidates]
    starts = np.concatenate(([0], sizes.cumsum()))
    states = np.repeat(first_state[candidates] - starts[:-1], sizes) + np.arange(starts[-1])
    joints = np.zeros((len(states), len(posterior)))
    for state in np.flatnonzero(posterior).tolist():
        supposed = engine.marginals(target.in_state(evidence, state), candidates)
        assert supposed is not None
        joints[:, state] = posterior[state] * supposed[states]
    return joints, starts


def _bits_gained(joints: Floats, posterior: Floats) -> Floats:
    """For each outcome, its probability times the divergence of the posterior that it leaves."""
    chances = joints.sum(axis=1, keepdims=True)
    before = chances * posterior
    with np.errstate(all="ignore"):
        log_ratio = np.log(joints / chances) - np.log(posterior)
        # The added terms cancel in each row, and keep each term from being negative.
        terms = np.where(joints > 0, joints * log_ratio, 0) - joints + before
    terms[abs(joints - before) <= 1e-7 * before] = 0  # Second order, so below rounding error.
    gains: Floats = terms.sum(axis=1) / np.log(2)
    return gains


def _loss_saved(joints: Floats, posterior: Floats, losses: LossTable) -> Floats:
    """For each outcome, its probability times the loss saved by changing the action."""
    expected = losses.expected(joints)
    kept = expected[:, losses.best(posterior)]
    saved = kept - expected.min(axis=1)
    return np.where(saved > TIE * abs(kept), saved, 0.0)


def _score(value: float, cost: float | None, is_loss: bool) -> float:
    if cost is None:
        return value
    if is_loss:
        return value - cost
    return value / cost if cost else inf if value else 0.0


def _checked_costs(target: Target, costs: Mapping[Any, float]) -> dict[Name, float]:
    if not hasattr(costs, "items"):
        raise ModelError(f"costs is a mapping from each candidate to a number, not {costs!r}.")
    for name, cost in costs.items():
        target.inference.encoding.number(name)
        if not (isinstance(plain(cost), int | float) and 0 <= cost < inf):
            raise ModelError(f"The cost of {name!r} must be finite and not negative, not {cost!r}.")
    return {name: float(cost) for name, cost in costs.items()}
