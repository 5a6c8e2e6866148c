"""Why this answer: how far each finding moved the target, and whether the findings conflict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf, log
from typing import Any, NamedTuple, cast

import numpy as np

from bnet.arrays import Floats
from bnet.between import Measurement
from bnet.budget import check_memory
from bnet.diagnosis.report import Ranking, rank
from bnet.diagnosis.target import Target
from bnet.edges import spelled
from bnet.errors import listing
from bnet.labels import Label, Name, state_index
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.inference.interface import Case, Retracted, log_evidence
from bnet.model.network import BayesianNetwork
from bnet.model.results.distribution import Distribution

_NOISE = 1e-10  # bits


class Effect(NamedTuple):
    """What one finding adds to all the others."""

    variable: Name
    finding: Any
    without: Distribution
    """The target's posterior given only the other findings."""
    shift: float
    """The state's probability with the finding, less that without it."""
    weight: float
    """The weight of evidence for the state, in bits. One bit doubles its odds."""
    conflict: float
    """log2 of P(finding) / P(finding | the others): positive if they speak against it."""

    @property
    def shown(self) -> str:
        """The finding, in a few words."""
        if isinstance(self.finding, Measurement):
            return spelled(self.finding.number)
        return listing(self.finding, 3) if isinstance(self.finding, Mapping) else str(self.finding)


class Influence(Ranking[Effect]):
    """A mapping from each observed variable to its `Effect`, by falling weight of evidence.

    Attributes
    ----------
    target, state
        What the findings are weighed for.
    prior, posterior
        The target's distribution without any finding, and with them all.
    conflict
        Jensen's conflict measure: log2 of the product of the findings' own probabilities, over
        their joint probability.
        Findings with a common cause make it negative. Well above zero, they do not fit together:
        one may be wrong, or the case is rare, or the model does not cover it.
    """

    def __init__(
        self,
        effects: Iterable[Effect],
        state: Label,
        prior: Distribution,
        posterior: Distribution,
        conflict: float,
        titles: Mapping[Name, str] | None = None,
    ) -> None:
        ranked = sorted(effects, key=lambda each: rank(abs(each.weight)))
        super().__init__({each.variable: each for each in ranked}, "a variable with a finding")
        self.target, self.state, self.titles = posterior.variables[0], state, titles or {}
        self.prior, self.posterior, self.conflict = prior, posterior, conflict

    @property
    def has_conflict(self) -> bool:
        """Whether the findings are less probable together than if they were unrelated."""
        return self.conflict > 0

    def __reduce__(self) -> tuple[Any, ...]:
        summary = self.state, self.prior, self.posterior, self.conflict, self.titles
        return Influence, ([*self.values()], *summary)

    def _sentences(self, called: Callable[[Name], str] = str) -> list[str]:
        prior, posterior = self.prior[self.state], self.posterior[self.state]
        verdict = "conflict" if self.has_conflict else "do not conflict"
        return [
            f"P({called(self.target)}={self.state}) went from {prior:.4g} to {posterior:.4g}.",
            f"The findings {verdict} ({self.conflict:.3g} bits).",
        ]

    def _header(self) -> Sequence[object]:
        return ["variable", "finding", "without", "shift", "weight", "conflict"]

    def _cells(self) -> Iterable[Sequence[object]]:
        for name, each in self.items():
            finding = each.finding if isinstance(each.finding, int) else each.shown
            yield name, finding, each.without[self.state], each.shift, each.weight, each.conflict


def influence(
    net: BayesianNetwork, target: Name, evidence: Findings | None, *, state: Label | None = None
) -> Influence:
    """How far each finding moved the target, given the others, and whether they conflict.

    Parameters
    ----------
    target
        A discrete variable.
    evidence
        Findings of any kind, as in `query`.
    state
        The state that the findings are weighed for, against all the others. By default the one
        whose probability they raised most.

    Examples
    --------
    >>> import bnet
    >>> why = influence(bnet.example("asia"), "lung", {"smoke": "yes", "xray": "yes"})
    >>> list(why), round(why["xray"].weight, 2), round(why["xray"].without["yes"], 2)
    (['xray', 'smoke'], 4.04, 0.1)
    """
    asked = Target.of(net, target)
    findings = as_findings(net, evidence)
    check_memory(
        32 * len(findings) * len(asked.states),
        f"A posterior of {target!r} without each of {len(findings):,} findings",
        "Merge some of its states",
    )
    case = Case.of(net, findings)
    logs = case.log_posterior(asked.number)
    posterior, prior = np.exp(logs), cast(Distribution, net.query(target))
    if state is None:
        chosen = int(np.argmax((posterior - prior.table).round(12)))
    else:
        chosen = state_index(target, asked.states, state)

    retracted, found = _retract_each(asked, case, logs), asked.within(findings)
    odds, effects = _log_odds(logs, chosen), []
    for name, finding in findings.items():
        others = retracted[name]
        without = np.exp(others.log_posterior)
        odds_without = _log_odds(others.log_posterior, chosen)
        # Where the others settle the matter, both odds are infinite and the finding adds nothing.
        weight = 0.0 if odds == odds_without else _bits(odds - odds_without)
        shift = float(posterior[chosen] - without[chosen]) if weight else 0.0
        conflict = _bits(others.log_conflict)
        left = (asked if name == target else found).distribution(without)
        effects.append(Effect(name, finding, left, shift, weight, conflict))
    conflict = sum(each.log_alone for each in retracted.values()) - log_evidence(net, findings)
    after = found.distribution(posterior)
    return Influence(effects, asked.states[chosen], prior, after, _bits(conflict), net.titles)


def _retract_each(target: Target, case: Case, log_posterior: Floats) -> dict[Name, Retracted]:
    """For each finding, what is left without it: by fast retraction, or else by a query."""
    net, findings = target.net, case.findings
    ruled_out = np.flatnonzero(log_posterior == -inf).tolist()
    decisive = _decisive(target, findings, list(findings), ruled_out) if ruled_out else set()
    # Zero has no logarithm, so derivatives cannot tell how a state comes back from it.
    found = case.retracted(list(_without(findings, decisive)), target.number, log_posterior)
    total = log_evidence(net, findings)
    for name, finding in findings.items():
        if name not in found:
            others, zeros = _without(findings, [name]), () if name in decisive else ruled_out
            logs = Case.of(net, others).log_posterior(target.number, zeros)
            alone = log_evidence(net, {name: finding})
            found[name] = Retracted(logs, alone + log_evidence(net, others) - total, alone)
    return found


def _decisive(
    target: Target, findings: Mapping[Name, Any], suspects: list[Name], ruled_out: list[int]
) -> set[Name]:
    """The suspects without which a ruled-out state is possible, found by bisection."""
    case = Case.of(target.net, _without(findings, suspects))
    if not case.supposing(target.number, ruled_out).is_possible():
        return set()
    if len(suspects) <= 1:
        return set(suspects)
    halves = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    return {name for half in halves for name in _decisive(target, findings, half, ruled_out)}


def _without(findings: Mapping[Name, Any], names: Iterable[Name]) -> dict[Name, Any]:
    others = dict(findings)
    for name in names:
        others.pop(name, None)
    return others


def _log_odds(logs: Floats, state: int) -> float:
    others = logs.copy()
    others[state] = -inf
    return float(logs[state] - np.logaddexp.reduce(others))


def _bits(nats: float) -> float:
    bits = nats / log(2)
    return bits if abs(bits) > _NOISE else 0.0
