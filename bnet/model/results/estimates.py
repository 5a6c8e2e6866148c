"""Answers that were estimated from samples, and know their own errors."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.engine.model import TIE
from bnet.labels import Name
from bnet.model.results.distribution import Distribution, is_binned
from bnet.model.results.joint_mixture import JointMixture
from bnet.model.results.mixture import Mixture
from bnet.printing import Tabular, TextTable

Answer = Distribution | Mixture | JointMixture


class _Sampled(Tabular):
    """Goes before an exact answer's class, and takes three more arguments after its own."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments[:-3])
        self._errors, self._samples, self._effective = arguments[-3:]

    @property
    def samples(self) -> int:
        """The number of samples drawn, which is 0 for an exact answer."""
        return int(self._samples)

    @property
    def effective_sample_size(self) -> float:
        """How many samples of equal weight would be worth as much."""
        return float(self._effective)

    @property
    def is_exact(self) -> bool:
        """Whether it came from elimination alone, so that its errors are those of rounding."""
        return not self._samples

    def __reduce__(self) -> tuple[Any, ...]:
        own: Any = super().__reduce__()[1]
        return type(self), (*own, self._errors, self._samples, self._effective)

    def summary(self) -> str:
        """The answer and its largest standard error, on one line."""
        exact: Any = super()
        of = " of a probability" if is_binned(self) else ""  # and not of the mean beside it
        return f"{exact.summary()}; standard error{of} {self._shown(np.max(self._errors)):g}"

    def _shown(self, error: float) -> float:
        return 0.0 if self.is_exact else float(f"{error:.2g}")


class Estimate(_Sampled, Distribution):
    """A `Distribution` from `approximate`."""

    @property
    def standard_error(self) -> Floats:
        """The standard error of each probability, laid out like `table`."""
        return np.asarray(self._errors)

    def marginal(self, variables: Name | Iterable[Name]) -> Distribution:  # type: ignore[override]
        """That of some of the variables. Errors cannot be summed, so it has none."""
        return Distribution(self._axes, self._table).marginal(variables)

    def _text_table(self) -> TextTable:
        rows = (
            [*(key if isinstance(key, tuple) else [key]), self[key], self._shown(error)]
            for key, error in zip(self, self._errors.flat, strict=True)
        )
        return TextTable([*self._axes, "probability", "standard error"], rows, len(self))


class MixtureEstimate(_Sampled, Mixture):
    """A `Mixture` from `approximate`. Its components are exact, and their weights estimated."""

    @property
    def standard_error(self) -> float:
        """The standard error of `mean`."""
        return float(self._errors[0])

    def _footnotes(self) -> list[str]:
        return [f"standard error of the mean {self._shown(self.standard_error):g}"]


class JointMixtureEstimate(_Sampled, JointMixture):
    """A `JointMixture` from `approximate`, with exact components and estimated weights."""

    @property
    def standard_error(self) -> Floats:
        """The standard error of each entry of `mean`."""
        return np.asarray(self._errors)

    def _footnotes(self) -> list[str]:
        errors = ", ".join(f"{self._shown(error):g}" for error in self._errors)
        return [f"standard errors of the means {errors}"]


@dataclass(frozen=True)
class LogProbabilityEstimate:
    """The natural logarithm of the probability of some evidence. The rest is as in `Estimate`."""

    value: float
    standard_error: float
    samples: int = 0
    effective_sample_size: float = inf

    @property
    def is_exact(self) -> bool:
        """Whether it came from elimination alone."""
        return not self.samples

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        error = "exact" if self.is_exact else f"standard error {self.standard_error:.2g}"
        return f"{self.value:.6g} ({error})"


def averages(answer: Answer) -> Floats:
    """What an answer's errors are about: its probabilities, or its means."""
    return np.ravel(answer.table if isinstance(answer, Distribution) else answer.mean)


def spreads(answer: Answer) -> Floats:
    """The standard deviation behind each of `averages`."""
    if isinstance(answer, Distribution):
        return np.sqrt(np.abs(answer.table * (1 - answer.table))).ravel()
    return np.ravel(answer.std)


def estimated(answer: Answer, errors: Floats, samples: int, effective: float) -> Any:
    """An answer, with a standard error for each of its `averages`."""
    own: Any = answer.__reduce__()[1]
    if isinstance(answer, Distribution):
        return Estimate(*own, errors.reshape(answer.table.shape), samples, effective)
    kind = MixtureEstimate if isinstance(answer, Mixture) else JointMixtureEstimate
    return kind(*own, errors, samples, effective)


def exactly(answer: Answer) -> Any:
    """An exact answer as an estimate, whose errors allow for rounding."""
    return estimated(answer, TIE * spreads(answer), 0, inf)
