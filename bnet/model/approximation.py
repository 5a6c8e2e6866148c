"""Likelihood weighting, for questions too large to answer exactly.

Each sample has the observed states and draws the other ancestors forward. Its weight is the
probability of the findings given what was drawn. The cost is samples times ancestors, whatever
the treewidth, but the weights grow uneven as findings get many or surprising.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import reduce
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, code_type
from bnet.budget import current_limits, limits
from bnet.engine.model import Evidence, Model, source_scope, source_values
from bnet.engine.sampling import Drawn, Sampler, in_blocks
from bnet.errors import BnetError, ModelError, TooLargeError, checked_count, listing
from bnet.labels import Name, States
from bnet.model.inference.conflict import impossible
from bnet.model.inference.evidence import Findings
from bnet.model.inference.sampling import Seed, generator
from bnet.model.network import BayesianNetwork, checked_network
from bnet.model.results.distribution import Distribution
from bnet.printing import TextTable

_LEAST_EFFECTIVE = 100
_MOST_CELLS = 10**6
_OPERATIONS_TO_EXPLAIN = 1e8


class Estimate(Distribution):
    """A `Distribution` that was estimated from a weighted sample, and knows its own error."""

    __slots__ = ("_effective", "_errors", "_samples")

    def __init__(
        self,
        axes: Mapping[Name, States],
        table: Floats,
        errors: Floats,
        samples: int,
        effective: float,
    ) -> None:
        super().__init__(axes, table)
        self._errors, self._samples, self._effective = errors, samples, effective

    @property
    def standard_error(self) -> Floats:
        """The standard error of each probability, laid out like `table`."""
        return self._errors

    @property
    def samples(self) -> int:
        """The number of samples drawn."""
        return self._samples

    @property
    def effective_sample_size(self) -> float:
        """How many samples of equal weight would be worth as much."""
        return self._effective

    def __reduce__(self) -> tuple[Any, ...]:
        return Estimate, (self._axes, self._table, self._errors, self._samples, self._effective)

    def _text_table(self) -> TextTable:
        rows = (
            [*(key if isinstance(key, tuple) else [key]), self[key], float(f"{error:.2g}")]
            for key, error in zip(self, self._errors.flat, strict=True)
        )
        return TextTable([*self._axes, "probability", "standard error"], rows, len(self))


class _Sums(NamedTuple):
    """For each cell of the answer, sums over the samples in units of the greatest weight."""

    log_greatest: float
    weights: Floats
    squares: Floats

    def joined(self, other: "_Sums") -> "_Sums":
        low, high = sorted([self, other], key=lambda sums: sums.log_greatest)
        scale = np.exp(low.log_greatest - high.log_greatest) if low.log_greatest > -inf else 0.0
        weights, squares = high.weights + scale * low.weights, high.squares + scale**2 * low.squares
        return _Sums(high.log_greatest, weights, squares)


def approximate(
    net: BayesianNetwork,
    variables: Name | Iterable[Name],
    evidence: Findings | None = None,
    samples: int = 100_000,
    seed: Seed = 0,
) -> Estimate:
    """Estimate the posterior of a discrete variable, or of several, by likelihood weighting.

    Parameters
    ----------
    net, variables, evidence
        As for `BayesianNetwork.query`.
    samples
        The number of samples. Four times as many halve the error.
    seed
        The same seed gives the same answer, with any number of threads.

    Returns
    -------
    Estimate
        A `Distribution` with a `standard_error` and an `effective_sample_size`.

    Raises
    ------
    ModelError
        If the samples are worth fewer than 100 of equal weight, which supports no estimate.

    Examples
    --------
    >>> import bnet
    >>> estimate = bnet.approximate(bnet.example("cancer_test"), "cancer", {"test": "+"})
    >>> bool(abs(estimate["yes"] - 0.2085) < 3 * estimate.standard_error[0] < 0.02)
    True
    """
    samples, random = checked_count(samples, "samples", 1), generator(seed)
    encoding = checked_network(net)._inference.encoding
    model, coded = encoding.engine.model, net._inference.evidence(evidence)
    asked = net._inference.joint_variables(variables).tolist()
    axes = {encoding.names[each]: encoding.states[each] for each in asked}
    shape = tuple(map(len, axes.values()))
    if prod(shape) > _MOST_CELLS:
        raise ModelError(
            f"An estimate is of variables with at most {_MOST_CELLS:,} combinations of "
            f"states, which {listing(axes)} are not. Ask for each variable separately."
        )
    sums = _weigh(model, coded, asked, samples, random)
    total, squares = sums.weights.sum(), sums.squares.sum()
    effective = float(total**2 / squares) if total else 0.0
    if effective < _LEAST_EFFECTIVE:
        raise _unsupported(net, evidence, samples, effective)
    table = sums.weights / total
    variances = (sums.squares * (1 - table) ** 2 + (squares - sums.squares) * table**2) / total**2
    # A state that few samples met would look certain. One more of the greatest weight could come.
    variances += (1 / total**2) * (not set(asked) <= set(model.owner[coded.findings].tolist()))
    return Estimate(
        axes, table.reshape(shape), np.sqrt(variances).reshape(shape), samples, effective
    )


def _weigh(
    model: Model, evidence: Evidence, asked: list[int], samples: int, random: np.random.Generator
) -> _Sums:
    likelihoods, counts = evidence.likelihoods, np.diff(model.first_state).tolist()
    owners = model.owner[evidence.findings]
    states = evidence.findings - model.first_state[owners]
    observed = dict(sorted(zip(owners.tolist(), states.tolist(), strict=True)))
    sampler = Sampler(model, [*asked, *observed, *likelihoods.scope.tolist()])
    if (operations := samples * len(sampler.order)) > current_limits().operations:
        raise TooLargeError(
            f"{samples:.2g} samples need {operations:.2g} operations, but the limit is "
            f"{current_limits().operations:.2g}. Draw fewer, or raise bnet.limits."
        )
    with np.errstate(divide="ignore"):
        logs = {
            variable: np.log(source_values(model, likelihoods, variable)) for variable in observed
        }
    for source in range(len(counts), len(counts) + len(likelihoods.scope_start) - 1):
        logs[source] = source_values(model, likelihoods, source)
    scopes = {source: source_scope(model, likelihoods, source).tolist() for source in logs}
    cells = prod(counts[variable] for variable in asked)

    def weigh_block(block: slice, stream: np.random.Generator) -> _Sums:
        size = block.stop - block.start
        drawn: Drawn = {v: np.full(size, s, code_type(counts[v])) for v, s in observed.items()}
        sampler.fill(drawn, size, stream)
        log_weights = np.zeros(size)
        for source, table in logs.items():
            log_weights += table.take(sampler.combinations(scopes[source], drawn, size))
        greatest = float(log_weights.max())
        weights = np.exp(log_weights - (greatest if greatest > -inf else 0.0))
        places = sampler.combinations(asked, drawn, size)
        sums = np.array([np.bincount(places, each, cells) for each in (weights, weights**2)])
        return _Sums(greatest, *sums)

    return reduce(_Sums.joined, in_blocks(weigh_block, samples, len(sampler.order), random))


def _unsupported(
    net: "BayesianNetwork", evidence: Findings | None, samples: int, effective: float
) -> BnetError:
    if effective:
        enough = round(2 * samples * _LEAST_EFFECTIVE / effective, -2)
        return ModelError(
            f"The {samples:,} samples are worth only {effective:.3g} of equal weight, and an "
            f"estimate needs {_LEAST_EFFECTIVE}. Try {enough:,.0f} samples, or leave out findings "
            "that matter little to the question."
        )
    allowed = min(current_limits().operations, _OPERATIONS_TO_EXPLAIN)
    with limits(operations=allowed), suppress(TooLargeError):
        if net.log_probability(evidence) == -inf:
            return impossible(evidence, net.log_probability)
    return ModelError(
        f"None of the {samples:,} samples agrees with the evidence, which is very unlikely or "
        "impossible. Draw more samples, or leave out findings that matter little to the question."
    )
