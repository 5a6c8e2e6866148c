"""What the arguments of `effect` mean for a frame: its weights, outcomes and two arms."""

from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.between import Between
from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.spelling import as_number, places_of
from bnet.errors import DataError, ModelError, UnknownNameError, check_option, listing
from bnet.labels import Name


def counts_and_weights(data: Dataset, weights_are: str | None) -> tuple[Floats, Floats]:
    """For each row, how many cases were observed, and the survey weight of each of them."""
    ones = np.ones(len(data))
    if weights_are is not None:
        check_option(weights_are, ("counts", "survey"), "a kind of weights")
    if data.weights is None:
        return ones, ones
    is_whole = np.allclose(data.weights, data.weights.round(), rtol=1e-9, atol=0)
    if weights_are == "counts" and not is_whole:
        raise DataError(
            "Counts of cases are whole numbers. Shares do not say how much evidence there is, so "
            'turn them into counts. For the weights of a survey, pass weights_are="survey".'
        )
    if weights_are is None and (is_whole or np.isclose(data.weights.sum(), [1, 100], 0.01).any()):
        raise DataError(
            "The intervals depend on what the weights mean. If a row is that many observed cases, "
            'as in a table of counts, pass weights_are="counts". If it is one observed case that '
            'stands for others, pass weights_are="survey".'
        )
    return (data.weights.round(), ones) if weights_are == "counts" else (ones, data.weights)


def unbinned(data: Dataset, name: Name) -> Column:
    """A column, with the numbers themselves if it is binned and the frame has them."""
    has_numbers = data.frame.numbers(data.position(name)) is not None
    return (
        data.column(name, "gaussian") if has_numbers and data.kind(name) == "binned" else data[name]
    )


def outcomes_of(data: Dataset, response: Name, outcome: Any) -> Floats:
    """For each row, whether it has the `outcome` or, without one, its response as a number."""
    column = data[response]
    if isinstance(outcome, Between):
        column = data.column(response, "gaussian")
        own = data.frame.numbers(data.position(response))  # Widened, a float32 2.3 is below 2.3.
        values = column.values if own is None else own
        is_inside = (float(outcome.low) <= values) & (values <= float(outcome.high))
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
    column = unbinned(data, response)
    if column.is_discrete:
        numbers = [int(s) if isinstance(s, bool) else as_number(s) for s in column.states]
        if None in numbers:
            raise DataError(
                f"{response!r} has no mean. Say whose risk you want with outcome=, one of "
                f"{listing(column.states)}."
            )
        return np.array([*numbers, np.nan], float).take(column.values)
    return np.asarray(column.values)


def arms_of(column: Column, treated: Any, control: Any) -> list[Any]:
    """The two exposures to compare: codes of states, or doses."""
    arms: list[Any] = [as_number(treated), as_number(control)]
    if column.is_discrete:
        try:
            arms = list(places_of(column.name, column.states, [treated, control]))
        except UnknownNameError as error:
            cause = "" if (treated, control) == (1, 0) else f"{error} "
            raise UnknownNameError(
                f"{cause}Say which two states of {column.name!r} to compare with treated= and "
                f"control=, which are 1 and 0 by default. It has {listing(column.states)}."
            ) from None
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
