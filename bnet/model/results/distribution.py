"""The answer to a query: a probability for each state, or for each combination of states."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from typing import TYPE_CHECKING, Any, Self, TypeGuard

import numpy as np

from bnet.arrays import Floats
from bnet.between import within
from bnet.bins import Bins
from bnet.collector import collector_paused
from bnet.engine.model import TIE
from bnet.errors import ImpossibleEvidenceError, ModelError, UnknownNameError, listing
from bnet.imports import library
from bnet.labels import Name, States, as_names, state_index
from bnet.model.results.histogram import Histogram
from bnet.printing import Tabular, TextTable

if TYPE_CHECKING:
    import pandas as pd

_SUMMARISED = 8  # states


class Distribution(Tabular, Histogram, Mapping[Any, float]):
    """A mapping from states to probabilities. For several variables, the keys are tuples.

    That of one binned variable also has a `mean`, `std`, `quantile` and `probability` of a range.

    Examples
    --------
    >>> rain = Distribution({"rain": ("yes", "no")}, np.array([0.2, 0.8]))
    >>> rain["yes"], rain.most_probable()
    (0.2, 'no')
    >>> print(rain)
    rain  probability
    yes           0.2
    no            0.8
    """

    __slots__ = ("_axes", "_table")
    _HEADING = "probability"

    def __init__(self, axes: Mapping[Name, States], table: Floats) -> None:
        self._axes = axes
        self._table = table

    @property
    def variables(self) -> tuple[Name, ...]:
        """The variables, in the order asked."""
        return tuple(self._axes)

    @property
    def states(self) -> tuple[Any, ...]:
        """The keys, in the order of the flattened table."""
        return tuple(self)

    @property
    def table(self) -> Floats:
        """The probabilities, with one axis for each variable."""
        return self._table

    def most_probable(self) -> Any:
        """The most probable state, or tuple of states. Of several that tie, the first."""
        first = np.argmax(self._table >= self._table.max() * (1 - TIE))
        position = np.unravel_index(first, self._table.shape)
        labels = tuple(states[i] for states, i in zip(self._axes.values(), position, strict=True))
        return labels[0] if len(labels) == 1 else labels

    def marginal(self, variables: Name | Iterable[Name]) -> Self:
        """That of some of the variables, in the order named, with the others summed out."""
        names = self._known(as_names(variables))
        kept = [self.variables.index(name) for name in names]
        table = np.moveaxis(self._table, kept, range(len(kept)))
        summed = np.asarray(table.sum(axis=tuple(range(len(kept), table.ndim))))
        return type(self)({name: self._axes[name] for name in names}, summed)

    def given(self, states: Mapping[Name, Any]) -> "Distribution":
        """The distribution of the other variables, when these are in these states."""
        self._known(tuple(states))
        index = tuple(
            state_index(name, own, states[name]) if name in states else slice(None)
            for name, own in self._axes.items()
        )
        table = np.asarray(self._table[index])
        if not table.any():
            raise ImpossibleEvidenceError(f"The states {dict(states)} have probability 0.")
        axes = {name: own for name, own in self._axes.items() if name not in states}
        return Distribution(axes, np.asarray(table / table.sum()))

    def summary(self) -> str:
        """The first states and their probabilities, or a number's mean and std, on one line."""
        if (moments := self._footnotes()) and not self._binned()[1].is_labelled:
            return moments[0]
        shown = [f"{state} {self[state]:.4g}" for state in islice(self, _SUMMARISED)]
        return ", ".join(shown + ["..."] * (len(self) > _SUMMARISED))

    def to_pandas(self) -> "pd.Series":
        """The probabilities as a series, with one level of index for each variable."""
        pd = library("pandas")
        index = pd.MultiIndex.from_product(list(self._axes.values()), names=self.variables)
        if len(self._axes) == 1:
            index = index.get_level_values(0)
        return pd.Series(self._table.flatten(), index, name=self._HEADING)

    def __getitem__(self, key: Any) -> float:
        labels = key if isinstance(key, tuple) else (key,)
        if len(labels) != len(self._axes):
            raise UnknownNameError(f"Name one state for each of {listing(self._axes)}: {key!r}.")
        return self._table.item(*map(state_index, self._axes, self._axes.values(), labels))

    def __iter__(self) -> Iterator[Any]:
        states = self._axes.values()
        return iter(*states) if len(states) == 1 else product(*states)

    def __len__(self) -> int:
        return self._table.size

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._axes, self._table)

    def _known(self, names: tuple[Name, ...]) -> tuple[Name, ...]:
        for name in names:
            if name not in self._axes:
                raise UnknownNameError.among(name, self._axes, "a variable of this table")
        return tuple(dict.fromkeys(names))

    def _binned(self) -> tuple[Name, Bins, Floats]:
        (variable, states), *others = self._axes.items()
        if others or not isinstance(states, Bins):
            raise AttributeError(
                f"Only the posterior of one binned or Gaussian variable has numbers, and this is "
                f"over the labels of {listing(self._axes)}. Declare intervals as bnet.Bins."
            )
        return variable, states, self._table

    def _footnotes(self) -> list[str]:
        try:
            return [self._moments()]
        except (AttributeError, ModelError):
            return []

    def _text_table(self) -> TextTable:
        entries = zip(product(*self._axes.values()), self._table.flat, strict=True)
        rows = ([*key, float(value)] for key, value in entries)
        return TextTable([*self._axes, self._HEADING], rows, len(self))


class Factor(Distribution):
    """A table of numbers that need not sum to 1. `given({})` divides them by their sum."""

    __slots__ = ()
    _HEADING = "value"

    def _binned(self) -> tuple[Name, Bins, Floats]:
        raise AttributeError("A factor has no moments. Make it a distribution with given({}).")


def is_binned(posterior: object) -> TypeGuard[Distribution]:
    """Whether an answer is about one binned variable."""
    if not isinstance(posterior, Distribution):
        return False
    states, *others = posterior._axes.values()
    return isinstance(states, Bins) and not others


def narrowed(posterior: Distribution, findings: Mapping[Name, Any]) -> Distribution:
    """A posterior with each binned variable kept to the number or the range found for it."""
    axes = {
        name: within(states, findings.get(name)) if isinstance(states, Bins) else states
        for name, states in posterior._axes.items()
    }
    return Distribution(axes, posterior._table)


@collector_paused
def fill_in(
    answers: dict[Name, Any], axes: Iterable[Mapping[Name, States]], tables: Iterable[Floats]
) -> None:
    """Give each name its distribution, in two thirds of the time that the constructor takes."""
    new = object.__new__
    for name, own_axes, table in zip(answers, axes, tables):  # noqa: B905 (a keyword is slow)
        each = answers[name] = new(Distribution)
        each._axes, each._table = own_axes, table
