"""How much the numbers matter: the posterior as a function of each table entry."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, cast

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.diagnosis.parameters import parameters_of
from bnet.diagnosis.report import Report
from bnet.diagnosis.target import Target
from bnet.errors import ModelError
from bnet.labels import Label, Name, as_names, plain, state_index
from bnet.model.discrete import DiscreteNode
from bnet.model.inference.evidence import Findings
from bnet.model.inference.interface import Case, encoding_of
from bnet.model.network import BayesianNetwork
from bnet.model.noisy_max import NoisyMax
from bnet.printing import TextTable

_PRINTED = 10  # entries


class Entry(NamedTuple):
    """P(variable = state | given), and how the posterior responds to it."""

    variable: Name
    state: Label
    given: dict[Name, Label]
    is_noisy: bool
    """Whether it is a noisy-MAX node's: the effect of one cause alone, or with none, the leak."""
    value: float
    derivative: float
    lowered: float
    """The posterior with the entry lowered by the analysis's `change`, but not below 0."""
    raised: float
    """The posterior with the entry raised by as much, but not above 1."""

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest posterior as the entry moves between those two."""
        return min(self.lowered, self.raised), max(self.lowered, self.raised)

    @property
    def name(self) -> str:
        """The entry as a formula: ``P(xray=yes | either=no)``."""
        given = ", ".join(f"{parent}={state}" for parent, state in self.given.items())
        if self.is_noisy:
            given = f"{given or 'the leak'} alone"
        return f"P({self.variable}={self.state}{given and ' | '}{given})"


class Change(NamedTuple):
    """A new value for one entry. The rest of its row follows in proportion."""

    entry: Entry
    value: float

    def __repr__(self) -> str:
        return f"Change {self.entry.name} from {self.entry.value:.6g} to {self.value:.6g}."


class Sensitivity(Report):
    """How a posterior depends on every table entry. See `sensitivity`.

    Iterating gives each `Entry` that can move the posterior, the widest range first. Of a row
    with two states only the first is listed, since the second mirrors it.

    Attributes
    ----------
    target, state, posterior
        The probability that is analysed.
    change, relative
        How far each entry is moved.
    """

    def __init__(
        self,
        net: BayesianNetwork,
        target: Name,
        state: Label,
        evidence: Findings | None,
        change: float,
        relative: bool,
        variables: tuple[Name, ...] | None,
    ) -> None:
        self._parameters = parameters_of(net)
        self._net, self._variables = net, variables
        asked = Target.of(net, target)
        if variables is not None:
            encoding_of(net).numbers(variables)
        if self._parameters.equivalent is not None:
            Case.of(net, evidence)  # Checks the names, which the equivalent has more of.
            asked = Target.of(self._parameters.equivalent, target)
        position = state_index(target, asked.states, state)
        case = Case.of(asked.net, evidence)
        self._evidence = dict(case.findings.items())
        self._functions = case.sensitivity_functions(asked.number, position)
        self.target, self.state, self.posterior = target, state, self._functions.posterior
        self.change, self.relative, self.titles = change, relative, net.titles

    def derivatives(self, variable: Name) -> Floats:
        """The derivative in each of a variable's entries, in the shape of its table.

        For a noisy-MAX node, in the rows of its effects and then of its leak.
        """
        encoding_of(self._net).number(variable)
        derivatives = self._functions.derivatives_at(self._parameters.of_variable(variable))
        node = cast(DiscreteNode, self._net[variable])
        shape = (-1, len(node.states)) if isinstance(node, NoisyMax) else node.table.shape
        return derivatives.reshape(shape)

    def entry(
        self, variable: Name, state: Label, given: Mapping[Name, Label] | None = None
    ) -> Entry:
        """The entry P(variable = state | given). For a noisy-MAX node, give one cause or none."""
        return next(self._entries(self._place(variable, state, given or {})))

    def posterior_at(self, entry: Entry, value: float) -> float:
        """The exact posterior if an entry had another value."""
        place = self._place(entry.variable, entry.state, entry.given)
        values = np.array([_checked_share("An entry's value", value)])
        return self._functions.posterior_at(place, values).item()

    def smallest_change(self, posterior: float) -> Change | None:
        """The least change of one entry that brings the posterior to a value, if any does."""
        places = self._influential
        values = self._functions.values_for(places, _checked_share("The posterior", posterior))
        distances = abs(values - self._parameters.values[places])
        if not np.isfinite(distances).any():
            return None
        best = int(np.argmax(distances <= distances.min() * (1 + 1e-9)))
        return Change(next(self._entries(places[best : best + 1])), float(values[best]))

    def __iter__(self) -> Iterator[Entry]:
        yield from self._entries(self._ranked[:_PRINTED])
        yield from self._entries(self._ranked[_PRINTED:])

    def __len__(self) -> int:
        return len(self._influential)

    def __reduce__(self) -> tuple[Any, ...]:
        if "_evidence" not in vars(self):  # From `bnet.migrate`: version 0.1 kept only the answer.
            return object.__new__, (Sensitivity,), vars(self)
        question = self._net, self.target, self.state, self._evidence
        return Sensitivity, (*question, self.change, self.relative, self._variables)

    @cached_property
    def _influential(self) -> Ints:
        places = self._functions.places.compress(self._functions.derivatives != 0)
        return self._parameters.distinct(places, self._variables)

    @cached_property
    def _ranked(self) -> Ints:
        lowered, raised = self._moved(self._influential)
        # In single precision, so that rounding errors do not break a tie.
        swings = abs(raised - lowered).astype(np.float32)
        return self._influential[np.argsort(-swings, kind="stable")]

    def _place(self, variable: Name, state: Label, given: Mapping[Name, Label]) -> Ints:
        encoding_of(self._net).number(variable)
        return np.array([self._parameters.place(variable, state, given)])

    def _moved(self, places: Ints) -> Floats:
        values = self._parameters.values[places]
        step = self.change * (np.minimum(values, 1 - values) if self.relative else 1)
        return self._functions.posterior_at(places, np.clip([values - step, values + step], 0, 1))

    def _entries(self, places: Ints) -> Iterator[Entry]:
        columns = self._parameters.values[places], self._functions.derivatives_at(places)
        numbers = np.column_stack([*columns, *self._moved(places)])
        for place, row in zip(places.tolist(), numbers.tolist(), strict=True):
            variable, state, given = self._parameters.name(place)
            is_noisy = isinstance(self._net[variable], NoisyMax)
            yield Entry(variable, state, given, is_noisy, *row)

    def _sentences(self, called: Callable[[Name], str] = str) -> list[str]:
        amount = f"{self.change:g}"
        if self.relative:
            amount = f"{100 * self.change:g}% of its distance from 0 or 1"
        return [
            f"P({called(self.target)}={self.state}) is {self.posterior:.4g}.",
            f"Each entry is lowered and raised by {amount}.",
        ]

    def _header(self) -> Sequence[object]:
        return ["entry", "value", "derivative", "lowered", "raised"]

    def _cells(self) -> Iterable[Sequence[object]]:
        return ([e.name, e.value, e.derivative, e.lowered, e.raised] for e in self)

    def _text_table(self) -> TextTable:
        return TextTable(self._header(), islice(self._cells(), _PRINTED), len(self))


def sensitivity(
    net: BayesianNetwork,
    target: Name,
    state: Label,
    evidence: Findings | None = None,
    *,
    change: float = 0.05,
    relative: bool = False,
    variables: Name | Iterable[Name] | None = None,
) -> Sensitivity:
    """How P(target = state | evidence) depends on each entry of each discrete node's table.

    As an entry moves, the rest of its row varies in proportion, or evenly if it is all zero.

    Parameters
    ----------
    change
        How far each entry is lowered and raised, for the exact range of the posterior.
    relative
        Take `change` as a share of each entry's distance from 0 or 1, whichever is nearer. Rare
        events then stay rare, and zeros and ones stay as they are.
    variables
        Rank and change only the entries of these variables.

    Examples
    --------
    >>> import bnet
    >>> found = sensitivity(bnet.example("cancer_test"), "cancer", "yes", {"test": "+"})
    >>> round(found.entry("test", "+", {"cancer": "no"}).derivative, 3)
    -5.501
    >>> found.smallest_change(0.5)
    Change P(cancer=yes) from 0.008 to 0.029703.
    """
    chosen = None if variables is None else as_names(variables)
    amount = _checked_share("change", change)
    return Sensitivity(net, target, state, evidence, amount, relative, chosen)


def _checked_share(what: str, value: float) -> float:
    if not (isinstance(plain(value), int | float) and 0 <= value <= 1):
        raise ModelError(f"{what} must be a number from 0 to 1, not {value!r}.")
    return float(value)
