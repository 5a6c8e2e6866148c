"""Where treated or untreated cases are lacking, so that only a model can compare them."""

from collections.abc import Iterator, Mapping

import numpy as np

from bnet.arrays import Floats
from bnet.causal.cases import Cases
from bnet.causal.regression import RARE
from bnet.data.column import Column
from bnet.data.counting import strata
from bnet.errors import DataError
from bnet.labels import Name

_THIN = 10  # cases of one exposure in a stratum, below which its own mean says too little
_FEW = 0.02  # of the cases
_EXPECTED = 5  # exposed cases, whose absence from a stratum is more than chance


def named(cases: Cases, states: Mapping[Name, int]) -> str:
    """Some states, for a message: ``age='old', sex='f'``."""
    return ", ".join(f"{name}={cases.columns[name].states[at]!r}" for name, at in states.items())


def are_strata_thick(cases: Cases, exposure: Name, arms: list[int]) -> bool:
    """Whether each stratum has both exposures, and nearly all cases lie in one with plenty."""
    own = cases.columns[exposure]
    others = [column for column in cases.columns.values() if column is not own]
    groups, size = strata(others, len(own))
    totals = np.bincount(groups, cases.weights, size)
    least = np.min([np.bincount(groups, cases.weights * (own.values == a), size) for a in arms], 0)
    is_small = np.count_nonzero(totals) <= 2
    is_thick = is_small or totals[least < _THIN].sum() <= _FEW * totals.sum()
    return bool(is_thick and least[totals > 0].all())


def check_comparable(cases: Cases, exposure: Name, arms: list[int]) -> None:
    """Refuse a category that settles the exposure, since no regression can tell the two apart."""
    own = cases.columns[exposure]
    for column in (c for c in cases.columns.values() if c.is_discrete and c is not own):
        if own.is_discrete:
            one, other = (column.values[own.values == arm] for arm in arms)
            is_mixed = np.isin(one, other).any()
        else:
            lowest = np.full(len(column.states), np.inf)
            np.minimum.at(lowest, column.values, own.values)
            is_mixed = (own.values > lowest[column.values]).any()
        if not is_mixed:
            raise DataError(
                f"No cases with the same {column.name!r} differ in {exposure!r}, so the effects of "
                "the two cannot be told apart. Merge its states or, if it is a time, make it a "
                "number."
            )


def lacking(cases: Cases, exposure: Name, arms: list[int], chances: list[Floats]) -> Iterator[str]:
    """A sentence for each state without one of the exposures, and for cases unlikely to get it."""
    own, total = cases.columns[exposure], cases.weights.sum()
    others = [column for column in cases.columns.values() if column is not own]
    for arm, chance in zip(arms, chances, strict=True):
        what, is_rare = named(cases, {exposure: arm}), chance < RARE
        for states, rows in _states_without(others, cases.weights, own.values == arm):
            share = cases.weights[rows].sum() / total
            yield f"No case with {named(cases, states)} ({share:.1%} of all) has {what}."
            is_rare &= ~rows
        if (share := cases.weights[is_rare].sum() / total) > _FEW / 2:
            numbers = (column for column in others if not column.is_discrete)
            spans = [_span(column, is_rare) for column in numbers]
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


def _span(column: Column, rows: np.ndarray) -> str:
    return f"{column.name} from {column.values[rows].min():.4g} to {column.values[rows].max():.4g}"
