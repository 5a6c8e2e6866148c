"""`bnet.effect`: identify an effect in a DAG, estimate it from a frame, and bootstrap it."""

from collections.abc import Callable
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.between import Between
from bnet.budget import check_memory, progress
from bnet.causal import overlap
from bnet.causal.cases import Cases
from bnet.causal.plug_in import PlugIn
from bnet.causal.regression import Standardiser
from bnet.causal.results import Effect, Interval
from bnet.data.column import Column
from bnet.data.dataset import Dataset, Kinds, as_dataset
from bnet.data.spelling import as_number, places_of
from bnet.errors import DataError, ModelError, UnknownNameError, checked_count, listing
from bnet.graph.dag import DAG
from bnet.graph.formula import Formula, variables_in
from bnet.graph.identification import Identification, by_adjustment
from bnet.graph.structure import Names
from bnet.labels import Name
from bnet.model.inference.sampling import Seed, generator

_Estimator = Callable[[Floats, Floats], Floats]
"""From the cases' weights and outcomes to the mean outcome under each of two exposures."""

_MANY_GAPS = 0.1  # of the rows


def effect(
    dag: Any,
    frame: Any,
    exposure: Name,
    response: Name,
    /,
    *,
    treated: Any = 1,
    control: Any = 0,
    outcome: Any = None,
    adjust: Names | None = None,
    weights: Any = None,
    kinds: Kinds = None,
    level: float = 0.95,
    resamples: int = 1000,
    seed: Seed = 0,
) -> Effect:
    """The causal effect of an exposure on a response, with bootstrap intervals.

    An effect that the DAG does not identify from the frame's columns is a `ModelError`.

    Parameters
    ----------
    dag
        A DAG or its text. A node without a column is unobserved.
    frame
        The cases. Those with a gap in a column that is needed are left out, and counted.
    exposure, response
        Two nodes.
    treated, control
        Two states of the exposure or, if it is a measurement, two doses.
    outcome
        The state of the response whose risk is wanted, or a `Between` for a measurement. Without
        it, the response's mean.
    adjust
        The nodes to adjust for. By default the set that gives the most precise estimate.
    weights
        How many cases each row stands for, or the name of that column.
    kinds
        As for `Dataset`.
    level, resamples, seed
        The intervals' coverage, and the size and seed of the bootstrap.

    Examples
    --------
    >>> table = {"old": [0, 0, 1, 1] * 2, "pill": [0, 1] * 4, "ill": [0] * 4 + [1] * 4}
    >>> counts = [90, 19, 10, 70, 10, 1, 10, 30]
    >>> found = effect("pill <- old -> ill <- pill", table, "pill", "ill", weights=counts)
    >>> round(found.difference.value, 4), found.adjusted
    (-0.125, ('old',))
    """
    resamples, random = checked_count(resamples, "resamples", 20), generator(seed)
    check_memory(64 * resamples, f"A bootstrap of {resamples:,} resamples", "Ask for fewer")
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ModelError(f"level must lie between 0 and 1, not {level!r}.")
    data = as_dataset(frame, kinds).weighted(weights)
    found = _identified(DAG(getattr(dag, "dag", dag)), data, exposure, response, adjust)
    (exposure,), (response,), formula = found.exposure, found.outcome, found.expression
    assert formula is not None

    outcomes = _outcomes(data, response, outcome)
    given = np.ones(len(outcomes)) if data.weights is None else data.weights
    if given.sum() <= 1 + 1e-9 and len(given) > 1:
        raise DataError(
            f"The weights of {len(given):,} rows add up to {given.sum():.4g}. They must count "
            "cases, since shares do not say how much evidence there is."
        )
    names = [exposure, *sorted(variables_in(formula) - {exposure, response}, key=data.position)]
    cases = Cases.of([data[name] for name in names], outcomes, given)
    arms = _arms(cases.columns[exposure], treated, control)
    is_risk = outcome is not None or bool(np.isin(cases.outcomes, (0, 1)).all())
    resampled = _with_prior_cases(cases, exposure, arms) if is_risk else cases
    estimator, method, lacking = _estimator(found, formula, cases, resampled, arms, is_risk)

    without_prior = np.pad(cases.weights, (0, len(resampled.weights) - len(cases.weights)))
    values = estimator(without_prior, resampled.outcomes)
    if np.isnan(values).any():
        raise DataError(f"The effect needs cases that the frame lacks: none has {lacking[0]}.")
    draws = np.empty((resamples, 2))
    with progress("resamples", resamples) as bar:
        for draw in draws:
            # Rubin's Bayesian bootstrap, which never empties a stratum.
            draw[:] = estimator(random.standard_gamma(resampled.weights), resampled.outcomes)
            bar.update()

    def interval(measure: Callable[[Any, Any], Any]) -> Interval:
        low, high = np.quantile(measure(*draws.T), [(1 - level) / 2, (1 + level) / 2]).tolist()
        with np.errstate(divide="ignore"):
            value = float(measure(*values))
        return Interval(value, min(low, value), max(high, value))

    has_ratio = bool(
        cases.outcomes.any() and values.any() and ((draws > 0).all() or (draws < 0).all())
    )
    what = f"mean of {response}" if outcome is None else f"risk of {response}={outcome!r}"
    return Effect(
        question=f"The {what} if {exposure} is set to {treated!r}, against {control!r}.",
        treated=interval(lambda one, _: one),
        control=interval(lambda _, other: other),
        difference=interval(np.subtract),
        ratio=interval(np.divide) if has_ratio else None,
        level=level,
        adjusted=None if found.adjustment is None else tuple(names[1:]),
        formula=str(found.formula),
        method=method,
        lacking=() if isinstance(estimator, PlugIn) else tuple(lacking),
        cases=float(cases.weights.sum()),
        dropped=max(float(given.sum() - cases.weights.sum()), 0.0),
    )


def _identified(
    dag: DAG, data: Dataset, exposure: Name, response: Name, adjust: Names | None
) -> Identification:
    for name in exposure, response:
        dag.parents(name), data.position(name)  # Each names what is wrong with a name.
    selected = {node for node, roles in dag.roles.items() if "selected" in roles}
    absent = [node for node in dag.nodes if node not in {*data.columns, *selected, *dag.unobserved}]
    dag = DAG(dag, unobserved=absent)
    note = f" The frame has no column for {listing(absent)}." * bool(absent)
    if not (found := dag.identify(exposure, response, optimal=True)):
        raise ModelError(f"{found}{note}")
    if adjust is None:
        return _without_poor_columns(dag, data, found)
    if not (check := dag.explain_adjustment(exposure, response, adjust)):
        raise ModelError(f"{check}{note}")
    return by_adjustment(check.exposure, check.outcome, check.given)


def _without_poor_columns(dag: DAG, data: Dataset, found: Identification) -> Identification:
    """An adjustment that does without identifiers and columns with many gaps, where it can."""
    poor: list[Name] = []
    for name in dag.nodes:
        if name in (found.adjustment or ()) and "adjusted" not in dag.roles.get(name, ()):
            is_poor = data.is_identifier(data.position(name))
            if is_poor or np.average(~data[name].observed(), weights=data.weights) > _MANY_GAPS:
                fewer = dag.adjustment_set(
                    found.exposure, found.outcome, optimal=True, exclude=[*poor, name]
                )
                if fewer is not None and found.adjustment and fewer < found.adjustment:
                    poor.append(name)
                    kept = [node for node in dag.nodes if node in fewer]
                    found = by_adjustment(found.exposure, found.outcome, kept)
    return found


def _outcomes(data: Dataset, response: Name, outcome: Any) -> Floats:
    column = data[response]
    if isinstance(outcome, Between):
        column = data.column(response, "gaussian")
        is_inside = (outcome.low <= column.values) & (column.values <= outcome.high)
        return np.where(column.observed(), is_inside, np.nan)
    if outcome is not None:
        coded = column if column.is_discrete else data.column(response, "categorical")
        try:
            (state,) = places_of(response, coded.states, [outcome])
        except UnknownNameError:
            if column.is_discrete:
                raise
            raise DataError(
                f"{response!r} is a measurement, and never {outcome!r}. Leave out outcome= for its "
                "mean, or pass a range such as bnet.Between(low=0)."
            ) from None
        return np.where(coded.observed(), coded.values == state, np.nan)
    if column.kind == "binned" and data.frame.numbers(data.position(response)) is not None:
        column = data.column(response, "gaussian")
    if column.is_discrete:
        numbers = [int(s) if isinstance(s, bool) else as_number(s) for s in column.states]
        if None in numbers:
            raise DataError(
                f"{response!r} has no mean. Say whose risk you want with outcome=, one of "
                f"{listing(column.states)}."
            )
        return np.array([*numbers, np.nan], float).take(column.values)
    return np.asarray(column.values)


def _arms(column: Column, treated: Any, control: Any) -> list[Any]:
    """The two exposures to compare: codes of states, or doses."""
    if not len(column):
        raise DataError("No row has the exposure, the response and all that is adjusted for.")
    arms: list[Any] = [as_number(treated), as_number(control)]
    if column.is_discrete:
        try:
            arms = list(places_of(column.name, column.states, [treated, control]))
        except UnknownNameError as error:
            error.add_note("treated= and control= name the two exposures to compare.")
            raise
    low, high = column.values.min(), column.values.max()
    for value, arm in zip((treated, control), arms, strict=True):
        if arm is None or not (arm in column.values if column.is_discrete else low <= arm <= high):
            span = "" if column.is_discrete else f" Its values run from {low:.4g} to {high:.4g}."
            raise DataError(
                f"No complete case has {column.name}={value!r}.{span} Choose treated= and control=."
            )
    if arms[0] == arms[1]:
        both = column.states[arms[0]] if column.is_discrete else treated
        raise ModelError(f"treated and control must differ, but both are {both!r}.")
    return arms


def _with_prior_cases(cases: Cases, exposure: Name, arms: list[Any]) -> Cases:
    """Add half a case with the event and half a case without it to each exposure, on typical rows.

    This is Jeffreys's prior. Without it an exposure with no events would have no uncertainty.
    """
    own = cases.columns[exposure]
    if not own.is_discrete:
        return cases
    rows = []
    for arm in arms:
        among = np.flatnonzero(own.values == arm)
        totals = cases.weights[among].cumsum()
        rows += [among[totals.searchsorted(totals[-1] / 2)]] * 2
    every = np.append(np.arange(len(own)), rows)
    return Cases(
        {name: column.take(every) for name, column in cases.columns.items()},
        np.append(cases.outcomes, [0, 1, 0, 1]),
        np.append(cases.weights, [0.5] * 4),
    )


def _estimator(
    found: Identification,
    formula: Formula,
    cases: Cases,
    resampled: Cases,
    arms: list[Any],
    is_risk: bool,
) -> tuple[_Estimator, str, list[str]]:
    """The estimator for the `resampled` cases, its name, and where the real `cases` are lacking."""
    (exposure,), (response,) = found.exposure, found.outcome
    numbers = [name for name, column in cases.columns.items() if not column.is_discrete]
    if numbers and exposure not in variables_in(formula):
        raise ModelError(
            f"No directed path leads from {exposure!r} to {response!r}, so the DAG says that there "
            "is no effect. The exposure comes first, and then the response."
        )
    if found.adjustment is None and numbers:
        raise DataError(
            f"{found} needs categories, but {listing(numbers)} are measurements. Cut them into "
            "bins with kinds=."
        )
    if found.adjustment is None or (
        not numbers and overlap.are_strata_thick(cases, exposure, arms)
    ):
        plug_in = PlugIn(formula, resampled, exposure, response, arms)
        lacking = [overlap.named(cases, states) for states in islice(plug_in.lacking(), 1)]
        return plug_in, "observed frequencies", lacking
    overlap.check_comparable(cases, exposure, arms)
    standardiser = Standardiser(resampled, exposure, arms, is_risk)
    if exposure in numbers:
        return standardiser, "a smooth regression", []
    chances = [each[: len(cases.weights)] for each in standardiser.chances(resampled.weights)]
    lacking = list(overlap.lacking(cases, exposure, arms, chances))
    return standardiser, "a doubly robust regression", lacking
