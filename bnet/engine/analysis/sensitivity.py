"""Sensitivity functions (Coupé and van der Gaag): a posterior as a function of each table entry.

Let an entry take the value x, and the rest of its row follow in proportion. Then
P(state, evidence) and P(any other state, evidence), the two *sides* for and against, are linear
in x, and the posterior is the first over their sum. One backward pass for each side gives these
lines for every entry. Only rows with a derivative are kept, which with many findings are few.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from bnet._jit import Kernel
from bnet.arrays import Floats, Ints
from bnet.engine.analysis.supposing import supposing
from bnet.engine.engine import Engine
from bnet.engine.model import JOINT, TIE, Evidence, Model, Tables, integers
from bnet.engine.plan.prune import SOURCES, PrunedModel, new_pruned_model, prune
from bnet.errors import ModelError

_LARGEST_LOG = 690.0
_LOG_NOISE = 1e-11


class SensitivityFunctions(NamedTuple):
    """For each entry that can matter, the posterior's derivative, and both sides at 0 and at 1.

    An entry is known by its place in the model's `cpts.values`. The sides share an unknown scale.
    """

    posterior: float
    places: Ints  # in ascending order
    derivatives: Floats
    at_0: Floats  # side x entry
    at_1: Floats

    def derivatives_at(self, places: Ints) -> Floats:
        """The posterior's derivative in each of these entries."""
        return self._pick(places, self.derivatives)[0]

    def posterior_at(self, places: Ints, values: Floats) -> Floats:
        """The posterior if each of these entries, alone, had another value, or each of several."""
        at_0, at_1 = self._pick(places, self.at_0, self.at_1)
        in_favour, against = (at_0[side] * (1 - values) + at_1[side] * values for side in (0, 1))
        total = in_favour + against
        # Where both lines reach zero together, their ratio is the same all along.
        posteriors = np.full(values.shape, self.posterior)
        np.divide(in_favour, total, out=posteriors, where=total > 0)
        return posteriors

    def values_for(self, places: Ints, goal: float) -> Floats:
        """The value at which each entry brings the posterior to a goal; infinite if none does."""
        ends = self._pick(places, self.at_0, self.at_1)
        at_0, at_1 = (in_favour * (1 - goal) - against * goal for in_favour, against in ends)
        crosses = np.sign(at_0) != np.sign(at_1)
        values = np.full(len(places), inf)
        np.divide(abs(at_0), abs(at_0 - at_1), out=values, where=crosses)
        return values

    def _pick(self, places: Ints, *arrays: Floats) -> list[Floats]:
        """These entries of each array, with zero for those that play no part."""
        if not len(self.places):
            return [np.zeros((*each.shape[:-1], len(places))) for each in arrays]
        positions = self.places[:-1].searchsorted(places)
        plays_part = self.places[positions] == places
        return [each.take(positions, axis=-1) * plays_part for each in arrays]


def sensitivity_functions(
    engine: Engine, evidence: Evidence, target: int, state: int
) -> SensitivityFunctions | None:
    """Those of every entry, for the posterior of a state. None if the evidence is impossible."""
    model, evidence = engine.model, evidence._replace(log_scale=0.0)
    totals, gradients = _sides(engine, evidence, target, state)
    if len(gradients) < 2:
        # Zero has no logarithm, but that side's slopes are the whole's less the other side's.
        zero = int(totals.argmin())
        whole = engine.log_gradient(evidence, np.array([target]))[1]
        if whole is None:
            return None
        gradients.insert(zero, whole.cpts)
        starts, places, logs = _gather(model, evidence, target, gradients)
        logs[zero] = _log_difference(logs[zero], logs[1 - zero])
        shares = 1 - np.eye(2)[zero]
    else:
        starts, places, logs = _gather(model, evidence, target, gradients)
        log_shares = totals - np.logaddexp(*totals)
        logs += log_shares[:, None]
        shares = np.exp(log_shares)
    if logs.max(initial=0) > _LARGEST_LOG:
        raise ModelError(
            "A zero in a table rules out something that the evidence favours by more than 1e300 "
            "to 1, so a derivative is too large for a number. Check the findings for an outlier."
        )

    slopes = np.exp(logs, out=logs)
    lines = SensitivityFunctions(
        float(shares[0]), places, np.empty(len(places)), np.empty_like(slopes), slopes
    )
    _DRAW_LINES.for_work(10 * len(places))(model, starts, float(shares[1]), lines)
    return lines


def _sides(
    engine: Engine, evidence: Evidence, target: int, state: int
) -> tuple[Floats, list[Floats]]:
    """The logarithm of each side, and of the derivatives of those that are not zero."""
    model = engine.model
    count = model.first_state[target + 1] - model.first_state[target]
    others = [other for other in range(count) if other != state]
    log_against, against = engine.log_gradient(supposing(model, evidence, target, others))
    # The other states enter as one likelihood. A zero derivative at this state suggests that it
    # is impossible, and checking that costs far less than a backward pass that fails.
    supposed = supposing(model, evidence, target, [state])
    is_doubtful = against is not None and count > 2 and against.likelihoods[state - count] == -inf
    log_for, in_favour = -inf, None
    if not is_doubtful or engine.log_probability(supposed) > -inf:
        log_for, in_favour = engine.log_gradient(supposed)
    return np.array([log_for, log_against]), [each.cpts for each in (in_favour, against) if each]


def _gather(
    model: Model, evidence: Evidence, target: int, gradients: list[Floats]
) -> tuple[Ints, Ints, Floats]:
    """Where each table starts among the entries that play a part, their places, and gradients."""
    starts, places = integers(len(model.first_state)), np.empty(len(model.cpts.values), np.int64)
    _FIND_ROWS.for_work(2 * len(places))(
        # The evidence is possible, so pruning need keep no table just to check that.
        model._replace(always_possible=np.ones(len(model.owner), np.int64)),
        evidence.findings,
        evidence.likelihoods,
        np.array([target]),
        new_pruned_model(model, len(evidence.likelihoods.value_start) - 1),
        gradients[0],
        gradients[1],
        starts,
        places,
    )
    places = places[: starts[-1]]
    logs = np.empty((2, len(places)))
    for gradient, gathered in zip(gradients, logs, strict=True):
        gradient.take(places, out=gathered, mode="clip")  # NumPy's default mode buffers `out`.
    return starts, places, logs


def _log_difference(larger: Floats, smaller: Floats) -> Floats:
    differs = np.flatnonzero(larger > smaller + _LOG_NOISE)
    logs = np.full(len(larger), -inf)
    logs[differs] = larger[differs] + np.log(-np.expm1(smaller[differs] - larger[differs]))
    return logs


def _find_rows(
    model: Model,
    findings: Ints,
    likelihoods: Tables,
    asked: Ints,
    pruned: PrunedModel,
    first: Floats,
    second: Floats,
    starts: Ints,
    places: Ints,
) -> None:
    """List the rows that have a slope, in the tables that the findings do not cut off."""
    prune(model, findings, likelihoods, JOINT, asked, pruned)
    variables, count = len(starts) - 1, 0
    for source in pruned.sources[: pruned.counts[SOURCES]]:
        if source < variables:
            starts[source + 1] = 1  # a mark, until the loop below gets there
    for variable in range(variables):
        states = model.first_state[variable + 1] - model.first_state[variable]
        if starts[variable + 1] and states > 1:
            start, end = model.cpts.value_start[variable], model.cpts.value_start[variable + 1]
            for row in range(start, end, states):
                if _has_slope(first[row : row + states], second[row : row + states]):
                    for state in range(states):
                        places[count + state] = row + state
                    count += states
        starts[variable + 1] = count


def _has_slope(first: Floats, second: Floats) -> bool:
    found = False
    for entry in range(len(first)):
        found |= (first[entry] > -inf) | (second[entry] > -inf)
    return found


def _draw_lines(model: Model, starts: Ints, complement: float, lines: SensitivityFunctions) -> None:
    """Fill in `lines`, whose `at_1` comes in holding each side's partial derivatives."""
    at_0, at_1 = lines.at_0, lines.at_1
    for variable in range(len(starts) - 1):
        start, end = starts[variable], starts[variable + 1]
        states = model.first_state[variable + 1] - model.first_state[variable]
        for side in range(2):
            for row in range(start, end, states):
                values = model.cpts.values[lines.places[row] : lines.places[row] + states]
                _row_at_0(values, at_1[side, row : row + states], at_0[side, row : row + states])
        # The other rows add the same to both ends, so they could only blur the difference.
        for entry in range(start, end):
            up = complement * at_1[0, entry] + lines.posterior * at_0[1, entry]
            down = complement * at_0[0, entry] + lines.posterior * at_1[1, entry]
            lines.derivatives[entry] = up - down if abs(up - down) > TIE * (up + down) else 0.0
        places = lines.places[start:end]
        for side in range(2):
            _add_other_rows(
                model.cpts.values, places, states, at_0[side, start:end], at_1[side, start:end]
            )


def _row_at_0(values: Floats, slopes: Floats, at_0: Floats) -> None:
    """What a row adds to a side with each of its entries at 0.

    An entry is taken away from the whole only where it is the lesser half, or digits would be lost.
    """
    mass = 0.0
    for entry in range(len(values)):
        mass += values[entry] * slopes[entry]
    for entry in range(len(values)):
        own = values[entry] * slopes[entry]
        if values[entry] <= 0.5 and 2 * own <= mass:
            at_0[entry] = (mass - own) / (1 - values[entry])
            continue
        rest = weighted = evenly = 0.0
        for other in range(len(values)):
            if other != entry:
                rest += values[other]
                weighted += values[other] * slopes[other]
                evenly += slopes[other]
        at_0[entry] = weighted / rest if rest > 0 else evenly / (len(values) - 1)


def _add_other_rows(values: Floats, places: Ints, states: int, at_0: Floats, at_1: Floats) -> None:
    """Add to both ends what the table's other rows add to a side, again keeping the digits."""
    largest_row, largest, others = -1, 0.0, 0.0
    for row in range(0, len(places), states):
        mass = _mass(values[places[row]], at_0[row], at_1[row])
        others += min(mass, largest)
        if mass > largest:
            largest_row, largest = row, mass
    for row in range(0, len(places), states):
        outside = others
        if row != largest_row:
            outside += largest - _mass(values[places[row]], at_0[row], at_1[row])
        for entry in range(row, row + states):
            at_0[entry] += outside
            at_1[entry] += outside


def _mass(value: float, at_0: float, at_1: float) -> float:
    """What a row adds to a side as it stands, read off the line of any of its entries."""
    return at_0 * (1 - value) + at_1 * value


_FIND_ROWS = Kernel(_find_rows, "the search for relevant rows", allocates=False, hot=True)
_DRAW_LINES = Kernel(_draw_lines, "sensitivity analysis", allocates=False, hot=True)
