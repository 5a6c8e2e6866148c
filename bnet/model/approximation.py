"""Estimates, for questions too large to answer exactly.

A question that is cheap after all gets its exact answer. Any other goes to the engine's
`Estimator`, which draws until there are enough samples, and is refused if its weights are too
uneven for the standard errors to be believed.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from bnet.budget import current_limits, limits
from bnet.engine import costs
from bnet.engine.approximate.estimator import GROUPS, Estimator, Shares
from bnet.engine.model import TIE
from bnet.errors import ModelError, TooLargeError, checked_count
from bnet.labels import Name
from bnet.model.inference.conflict import impossible
from bnet.model.inference.encoding import asked_names
from bnet.model.inference.evidence import Findings, has_empty_range
from bnet.model.inference.interface import encoding_of
from bnet.model.inference.sampling import Seed, generator
from bnet.model.inference.targets import Target, all_targets, one_target
from bnet.model.network import BayesianNetwork, checked_network
from bnet.model.results.answers import Marginals
from bnet.model.results.estimates import (
    Estimate,
    LogProbabilityEstimate,
    averages,
    estimated,
    exactly,
    spreads,
)

_PATIENCE = 4e9  # multiply-adds, for an exact answer or else for samples, unless more are asked for
_FIRST_SAMPLES = 100_000
_WANTED_EFFECTIVE = 1_000_000  # by default
_SOUND_EFFECTIVE = 3000  # before the errors are taken to show that a precision is reached
_LEAST_EFFECTIVE = 100
_MARGIN = 1.3  # on a forecast of the samples needed
_MOST_GROWTH = 4  # of the samples in one round


def approximate(
    net: BayesianNetwork,
    variables: Name | Iterable[Name] | None = None,
    evidence: Findings | None = None,
    samples: int | None = None,
    seed: Seed = 0,
    *,
    precision: float | None = None,
) -> Any:
    """Estimate a posterior, or all marginals, however wide the network. Cheap ones are exact.

    Parameters
    ----------
    net, variables, evidence
        As for `BayesianNetwork.query`. Without `variables`, as for `marginals`.
    samples
        How many to draw. By default, until they are worth a million or have taken a few seconds.
    seed
        The same seed gives the same answer, with any number of threads.
    precision
        In place of `samples`: the largest standard error to accept in a probability, or in a
        Gaussian variable's mean as a share of its standard deviation.

    Returns
    -------
    Estimate
        A `Distribution` with a `standard_error`. For Gaussian variables, such a mixture. Without
        `variables`, `Marginals` that hold one for each.

    Raises
    ------
    ModelError
        If the weights of the samples are too uneven to support an estimate.

    Examples
    --------
    >>> import bnet
    >>> estimate = bnet.approximate(bnet.example("cancer_test"), "cancer", {"test": "+"})
    >>> round(estimate["yes"], 4), estimate.is_exact
    (0.2085, True)
    """
    run = _Run(net, evidence, samples, precision, seed)
    if variables is None:
        with run.exact_if_cheap():
            return Marginals({v: exactly(each) for v, each in net.marginals(evidence).items()})
        targets = all_targets(net._inference, evidence)
        return Marginals(zip(targets, run.estimates(list(targets.values())), strict=True))
    names = asked_names(variables)
    with run.exact_if_cheap():
        return exactly(net.query(names, evidence))
    return run.estimates([one_target(net._inference, names, evidence)])[0]


def approximate_log_probability(
    net: BayesianNetwork,
    evidence: Findings | None = None,
    samples: int | None = None,
    seed: Seed = 0,
    *,
    precision: float | None = None,
) -> LogProbabilityEstimate:
    """Estimate `net.log_probability(evidence)`. The arguments are those of `approximate`.

    Examples
    --------
    >>> import bnet
    >>> print(bnet.approximate_log_probability(bnet.example("cancer_test"), {"test": "+"}))
    -3.28075 (exact)
    """
    run = _Run(net, evidence, samples, precision, seed)
    with run.exact_if_cheap():
        value = net.log_probability(evidence)
        return LogProbabilityEstimate(value, TIE * (1 - min(value, 0)) if value > -inf else 0.0)
    estimator = run.estimator([])
    if not estimator.is_possible or has_empty_range(encoding_of(net), evidence):
        return LogProbabilityEstimate(-inf, 0.0)
    run.draw(estimator, lambda: estimator.log_probability()[1])
    counts = estimator.samples, estimator.effective_samples
    return LogProbabilityEstimate(*estimator.log_probability(), *counts)


class _Run:
    """One call's checked arguments, and the decisions on how long to sample."""

    def __init__(
        self, net: Any, evidence: Findings | None, samples: Any, precision: Any, seed: Seed
    ) -> None:
        self._net, self._evidence, self._random = checked_network(net), evidence, generator(seed)
        self._samples = None if samples is None else checked_count(samples, "samples", 1)
        self._precision = precision
        if precision is not None and samples is not None:
            raise ModelError("Give a number of samples or a precision, not both.")
        if precision is not None and not (isinstance(precision, Real) and 0 < float(precision) < 1):
            raise ModelError(
                f"A precision is a standard error above 0 and below 1, not {precision!r}."
            )
        if self._samples is not None:
            _check_draws(self._samples, costs.DRAW, "Draw fewer")

    @contextmanager
    def exact_if_cheap(self) -> Iterator[None]:
        """Allow exact inference what sampling would cost, and go on past it if that is short."""
        samples = self._samples or (max(self._precision, 1e-9) ** -2 if self._precision else 0)
        worth = max(_PATIENCE, costs.DRAW * samples * len(self._net))
        with limits(operations=min(current_limits().operations, worth)), suppress(TooLargeError):
            yield

    def estimator(self, scopes: list[list[int]]) -> Estimator:
        inference = self._net._inference
        coded = inference.evidence(self._evidence)
        return Estimator(inference.engine.model, coded, scopes, self._random)

    def estimates(self, targets: list[Target]) -> list[Any]:
        estimator = self.estimator([target.scope for target in targets])
        if not estimator.is_possible:
            raise impossible(self._evidence, self._net.log_probability)

        def answers() -> list[Any]:
            counts = estimator.samples, estimator.effective_samples
            pairs = zip(targets, estimator.shares(), strict=True)
            return [_estimate(target, shares, *counts) for target, shares in pairs]

        self.draw(estimator, lambda: max(map(_largest_error, answers())))
        return answers()

    def draw(self, estimator: Estimator, largest_error: Callable[[], float]) -> None:
        """Draw enough samples, or refuse."""
        each = estimator.sample_operations
        if self._samples is not None:
            _check_draws(self._samples, each, "Draw fewer")
            estimator.draw(self._samples)
        else:
            allowed = current_limits().operations / each
            patience = min(max(_PATIENCE / each, 4 * _SOUND_EFFECTIVE), allowed)
            wanted = max(min(_FIRST_SAMPLES, patience), GROUPS)
            while wanted >= estimator.samples + GROUPS:
                estimator.draw(int(wanted) - estimator.samples)
                wanted = min(self._need(estimator, largest_error, patience), allowed)
                wanted = min(wanted, _MOST_GROWTH * estimator.samples)
        if estimator.effective_samples < _LEAST_EFFECTIVE:
            raise _unsupported(estimator)

    def _need(
        self, estimator: Estimator, largest_error: Callable[[], float], patience: float
    ) -> float:
        """How many samples it looks to take in all."""
        drawn, effective = estimator.samples, estimator.effective_samples
        need, wanted = 0.0, _SOUND_EFFECTIVE if self._precision else _WANTED_EFFECTIVE
        if effective < wanted:
            need = min(_MARGIN * drawn * wanted / max(effective, 1), patience)
        is_judged = effective >= _LEAST_EFFECTIVE
        if self._precision and is_judged and (excess := largest_error() / self._precision) > 1:
            need = max(need, _MARGIN * drawn * min(excess, 1e100) ** 2)
            # One heavy sample can overstate the need many times, so only the hopeless stop early.
            allowed = current_limits().operations / estimator.sample_operations
            if need > 100 * allowed or drawn + GROUPS > allowed:
                _check_draws(need, estimator.sample_operations, "Ask for less precision")
        elif self._precision and 0 < effective < _LEAST_EFFECTIVE:
            need = inf
        return need


def _estimate(target: Target, shares: Shares, samples: int, effective: float) -> Any:
    answer = target.answer(shares.table)
    if target.is_table:
        return estimated(answer, shares.errors(shares.groups), samples, effective)
    centre = averages(answer)
    sums = [
        total * (averages(target.answer(group / total)) - centre) if total else 0 * centre
        for group, total in zip(shares.groups, shares.groups.sum(axis=1), strict=True)
    ]
    errors = shares.errors(np.array(sums), spreads(answer))
    return estimated(answer, np.maximum(errors, TIE * spreads(answer)), samples, effective)


def _largest_error(estimate: Any) -> float:
    """In the units of `precision`."""
    if isinstance(estimate, Estimate):
        return float(estimate.standard_error.max())
    stds = spreads(estimate)
    return float(np.max(estimate.standard_error / np.where(stds > 0, stds, inf)))


def _check_draws(samples: float, each: float, way_out: str) -> None:
    allowed = current_limits().operations
    if (operations := min(samples, 1e300) * each) > allowed:
        raise TooLargeError(
            f"{min(samples, 1e300):.2g} samples need {operations:.2g} operations, but the limit "
            f"is {allowed:.2g}. {way_out}, or raise bnet.limits."
        )


def _unsupported(estimator: Estimator) -> ModelError:
    samples, effective = estimator.samples, estimator.effective_samples
    way_out = ", allow more memory, or leave out findings that matter little to the question"
    if not effective:
        return ModelError(
            f"None of the {samples:,} samples agrees with the evidence, which is very unlikely or "
            f"impossible. Draw more samples{way_out}."
        )
    enough = round(4 * samples * _LEAST_EFFECTIVE / effective, -2)
    return ModelError(
        f"The {samples:,} samples are worth only {effective:.3g} of equal weight, which supports "
        f"no estimate. Try {enough:,.0f} samples{way_out if effective < samples / 2 else ''}."
    )
