"""`bnet.effect`: identify an effect in a DAG, estimate it from a frame, and bootstrap it."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from bnet.budget import check_memory
from bnet.causal import overlap
from bnet.causal.bootstrap import Estimator, bootstrap
from bnet.causal.cases import Cases
from bnet.causal.plug_in import PlugIn
from bnet.causal.reading import arms_of, counts_and_weights, outcomes_of, unbinned
from bnet.causal.results import Effect, Interval
from bnet.causal.standardisation import BackDoor, FrontDoor
from bnet.data.column import Column
from bnet.data.dataset import Dataset, Kinds, as_dataset
from bnet.data.spelling import Spellings
from bnet.errors import (
    DataError,
    ModelError,
    checked_count,
    listing,
)
from bnet.graph.dag import DAG
from bnet.graph.formula import variables_in
from bnet.graph.identification import Identification, by_adjustment, front_door
from bnet.graph.structure import Names
from bnet.labels import Name, plain
from bnet.model.inference.sampling import Seed, generator
from bnet.threads import one_blas_thread

_MANY_GAPS = 0.1  # of the rows
_FREQUENCIES = "observed frequencies"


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
    weights_are: str | None = None,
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
        A number for each row, or the name of that column.
    weights_are
        "counts" if a row is that many observed cases, as in a published table. "survey" if it is
        one observed case, which stands for others. Whole numbers could be either, so they need it.
    kinds
        As for `Dataset`.
    level, resamples, seed
        The intervals' coverage, and the size and seed of the bootstrap.

    Examples
    --------
    >>> table = {"old": [0, 0, 1, 1] * 2, "pill": [0, 1] * 4, "ill": [0] * 4 + [1] * 4}
    >>> table["n"] = [90, 19, 10, 70, 10, 1, 10, 30]
    >>> dag = "pill <- old -> ill <- pill"
    >>> found = effect(dag, table, "pill", "ill", weights="n", weights_are="counts")
    >>> round(found.difference.value, 4), found.adjusted
    (-0.125, ('old',))
    """
    resamples, random = checked_count(resamples, "resamples", 20), generator(seed)
    check_memory(64 * resamples, f"A bootstrap of {resamples:,} resamples", "Ask for fewer")
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ModelError(f"level must lie between 0 and 1, not {level!r}.")
    data = as_dataset(frame, kinds).weighted(weights)
    counts, survey_weights = counts_and_weights(data, weights_are)
    dag, treated, control = DAG(dag), plain(treated), plain(control)
    found = _identified(dag, data, exposure, response, adjust)
    (exposure,), (response,) = found.exposure, found.outcome
    assert found.expression is not None

    others = sorted(variables_in(found.expression) - {exposure, response}, key=data.position)
    # Confounding would remain within bins. Only in an adjustment may the exposure keep its own.
    own = unbinned(data, exposure) if found.adjustment is None else data[exposure]
    read = {exposure: own} | {name: unbinned(data, name) for name in sorted(others, key=repr)}
    columns = [Column(name, column.values, column.states) for name, column in read.items()]
    cases = Cases.of(columns, outcomes_of(data, response, outcome), counts, survey_weights)
    arms = arms_of(cases.columns[exposure], treated, control)
    is_risk = outcome is not None or bool(np.isin(cases.outcomes, (0, 1)).all())
    if not is_risk:
        overlap.check_spread_is_known(cases, exposure, arms)
    estimator_for, method = _method(dag, found, cases, arms, is_risk)
    padded = cases.with_prior(exposure, arms) if is_risk else cases
    with one_blas_thread():
        values, draws = bootstrap(estimator_for, padded, resamples, random)
    tails = (1 - level) / 2, (1 + level) / 2

    def interval(measure: Callable[[Any, Any], Any]) -> Interval:
        low, high = np.quantile(measure(*draws.T), tails, method="weibull").tolist()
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
        adjusted=None if found.adjustment is None else tuple(others),
        formula=str(found.formula),
        method=method,
        lacking=() if method == _FREQUENCIES else tuple(overlap.lacking(cases, exposure, arms)),
        cases=float(cases.counts.sum()),
        dropped=max(float(counts.sum() - cases.counts.sum()), 0.0),
    )


def _identified(
    dag: DAG, data: Dataset, exposure: Name, response: Name, adjust: Names | None
) -> Identification:
    for name in exposure, response:
        dag.parents(name), data.position(name)  # Each names what is wrong with a name.
    selected = {node for node, roles in dag.roles.items() if "selected" in roles}
    nodes = Spellings(list(dag.nodes))
    present = (nodes.labels[at] for column in data.columns for at in nodes.matches(column))
    expected = {*present, *selected, *dag.unobserved}
    absent = [node for node in dag.nodes if node not in expected]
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
    weights = np.ones(len(data)) if data.weights is None else data.weights
    for name in dag.nodes:
        adjusted = found.adjustment or ()
        if name not in adjusted or "adjusted" in dag.roles.get(name, ()):
            continue
        has_gaps = weights @ ~data[name].observed() > _MANY_GAPS * weights.sum()
        if has_gaps or data.is_identifier(data.position(name)):
            x, y = found.exposure, found.outcome
            fewer = dag.adjustment_set(x, y, optimal=True, exclude=[*poor, name])
            if fewer is not None and fewer.issubset(adjusted):
                poor.append(name)
                found = by_adjustment(x, y, [node for node in dag.nodes if node in fewer])
    return found


def _method(
    dag: DAG, found: Identification, cases: Cases, arms: list[Any], is_risk: bool
) -> tuple[Callable[[Cases], Estimator], str]:
    """What makes the estimator that suits the formula and the cases, and its name."""
    (exposure,), (response,), formula = found.exposure, found.outcome, found.expression
    assert formula is not None
    numbers = [name for name, column in cases.columns.items() if not column.is_discrete]
    if not numbers and (found.adjustment is None or overlap.is_thick(cases, exposure, arms)):
        plug_in = partial(PlugIn, formula=formula, exposure=exposure, outcome=response, arms=arms)
        plug_in(cases).check_enough_cases()
        return plug_in, _FREQUENCIES
    if exposure not in variables_in(formula):
        raise ModelError(
            f"No directed path leads from {exposure!r} to {response!r}, so the DAG says that there "
            "is no effect. The exposure comes first, and then the response."
        )
    overlap.check_comparable(cases, exposure, arms)
    if found.adjustment is not None:
        method = "a smooth regression" if exposure in numbers else "a doubly robust regression"
        return lambda each: BackDoor(each, exposure, arms, is_risk), method
    if mediators := front_door(dag, exposure, response, set(cases.columns)):
        return lambda each: FrontDoor(each, exposure, mediators, arms, is_risk), "two regressions"
    raise DataError(
        f"{found} is neither an adjustment nor a front door, so it is estimated only from "
        f"categories. These columns are measurements: {listing(numbers)}. If their values are "
        'labels, make them "categorical" with kinds=.'
    )
