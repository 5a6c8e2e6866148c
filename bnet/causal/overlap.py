"""Where treated or untreated cases are lacking, so that only a model can compare them."""

from collections.abc import Iterator, Mapping

import numpy as np

from bnet.arrays import Floats
from bnet.causal.cases import Cases
from bnet.causal.regression import Regression, Terms
from bnet.causal.standardisation import RARE
from bnet.data.column import Column
from bnet.data.counting import strata
from bnet.errors import DataError, listing
from bnet.labels import Name

_FEWEST = 5  # With 3 cases of each exposure, a 95% interval covers the truth 87% of the time.
_THIN = 10  # cases of one exposure in a stratum, below which its own mean says too little
_FEW = 0.02  # of the cases
_SETTLED = 1e-4  # of a dose's variance, that is left once the covariates are known
_EXPECTED = 5  # exposed cases, whose absence from a stratum is more than chance


def named(cases: Cases, states: Mapping[Name, int]) -> str:
    """Some states, for a message: ``age='old', sex='f'``."""
    return ", ".join(f"{name}={cases.columns[name].states[at]!r}" for name, at in states.items())


def is_thick(cases: Cases, exposure: Name, arms: list[int]) -> bool:
    """Whether each stratum has both exposures, and nearly all cases lie in one with plenty."""
    own = cases.columns[exposure]
    groups, size = strata(cases.beside(exposure), len(own))
    totals = np.bincount(groups, cases.weights, size)
    least = np.min([np.bincount(groups, cases.weights * (own.values == a), size) for a in arms], 0)
    is_small = np.count_nonzero(totals) <= 2
    has_plenty = is_small or totals[least < _THIN].sum() <= _FEW * totals.sum()
    return bool(has_plenty and least[totals > 0].all())


def check_spread_is_known(cases: Cases, exposure: Name, arms: list[int]) -> None:
    """Refuse a mean of so few cases that a bootstrap cannot tell how much it varies."""
    own = cases.columns[exposure]
    for arm in arms if own.is_discrete else ():
        if (count := cases.counts[own.values == arm].sum()) < _FEWEST:
            raise DataError(
                f"An interval for a mean needs {_FEWEST} cases with {named(cases, {exposure: arm})}"
                f", and the frame has {count:.0f}."
            )


def check_comparable(cases: Cases, exposure: Name, arms: list[int]) -> None:
    """Refuse covariates that settle the exposure, since no regression can tell the two apart."""
    own, others = cases.columns[exposure], cases.beside(exposure)
    if own.is_discrete:
        one, other = (own.values == arm for arm in arms)
        categories = (column for column in others if column.is_discrete)
        settling = [c for c in categories if not np.isin(c.values[one], c.values[other]).any()]
    else:
        terms = Terms(cases, is_risk=False)
        dose = terms.of(own)[:, 0]
        model = Regression(terms.covariates(others, dose[:, None]), is_logistic=False)
        left = np.average((dose - model.fitted(dose, cases.weights)) ** 2, weights=cases.weights)
        settling = others if left < _SETTLED else []
    if settling:
        raise DataError(
            f"No cases with the same {listing(column.name for column in settling)} differ in "
            f"{exposure!r}, so the effects cannot be told apart. Merge some states or, if one is a "
            "time, make it a number."
        )


def lacking(cases: Cases, exposure: Name, arms: list[int]) -> Iterator[str]:
    """A sentence for each state without one of the exposures, and for cases unlikely to get it."""
    own, total = cases.columns[exposure], cases.weights.sum()
    others = cases.beside(exposure)
    if not own.is_discrete:
        return
    terms = Terms(cases, is_risk=False)
    covariates = terms.covariates(others, terms.of(own))
    for arm in arms:
        chances = Regression(covariates, is_logistic=True).fitted(own.values == arm, cases.weights)
        what, is_rare = named(cases, {exposure: arm}), chances < RARE
        for states, rows in _states_without(others, cases.weights, own.values == arm):
            share = cases.weights[rows].sum() / total
            yield f"No case with {named(cases, states)} ({share:.1%} of all) has {what}."
            is_rare &= ~rows
        if (share := cases.weights[is_rare].sum() / total) > _FEW / 2:
            spans = [*_narrow_spans(others, is_rare)]
            where = f", with {' and '.join(spans)}," if spans else ""
            yield f"{share:.1%} of the cases{where} have under a {RARE:.0%} chance of {what}."


def _states_without(
    columns: list[Column], weights: Floats, is_exposed: np.ndarray
) -> Iterator[tuple[dict[Name, int], np.ndarray]]:
    """States, and then whole strata, that have no exposed case although they are not small."""
    discrete = [column for column in columns if column.is_discrete]
    least = min(_FEW, _EXPECTED / weights[is_exposed].sum()) * weights.sum()
    untold = weights.copy()
    for chosen in [[column] for column in discrete] + [discrete] * (len(discrete) > 1):
        groups, size = strata(chosen, len(weights))
        is_empty = np.bincount(groups, is_exposed, size) == 0
        for group in np.flatnonzero(is_empty & (np.bincount(groups, untold, size) >= least)):
            rows = groups == group
            untold[rows] = 0
            yield {column.name: int(column.values[rows.argmax()]) for column in chosen}, rows


def _narrow_spans(columns: list[Column], rows: np.ndarray) -> Iterator[str]:
    """The range of each measurement in some rows, if most other rows lie outside it."""
    for column in (column for column in columns if not column.is_discrete):
        low, high = column.values[rows].min(), column.values[rows].max()
        if 2 * ((low <= column.values) & (column.values <= high) & ~rows).sum() < (~rows).sum():
            yield f"{column.name} from {low:.4g} to {high:.4g}"
