"""What to do: a decision's whole policy, and its options in one situation."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.diagnosis.report import Ranking, Report, rank
from bnet.errors import ModelError, listing
from bnet.labels import Label, Name, state_index
from bnet.model.cpt import CPT
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.inference.interface import Case, encoding_of
from bnet.model.network import BayesianNetwork
from bnet.model.soft_evidence import SOFT


class Options(Ranking[float]):
    """A mapping from each option of one `decision` to its expected utility, the best first."""

    def __init__(self, decision: Name, utilities: Mapping[Any, float], best: Label) -> None:
        order = sorted(utilities, key=lambda option: (option != best, rank(utilities[option])))
        super().__init__({each: utilities[each] for each in order}, f"an option of {decision!r}")
        self.decision, self.best = decision, best

    @property
    def expected_utility(self) -> float:
        """The expected utility of the best option."""
        return self[self.best]

    def __reduce__(self) -> tuple[Any, ...]:
        return Options, (self.decision, dict(self), self.best)

    def _sentences(self) -> list[str]:
        return [f"The best option for {self.decision} is {self.best}."]

    def _header(self) -> Sequence[object]:
        return [self.decision, "expected_utility"]

    def _cells(self) -> Iterable[Sequence[object]]:
        return self.items()


class Policy(Report):
    """The best option of one decision in each situation. `Solution.policy` holds these.

    Attributes
    ----------
    decision
        The decision's name.
    observed
        Those of the variables known by then that matter. A situation is a state of each.

    Examples
    --------
    >>> import bnet
    >>> drill = bnet.example("oil_wildcatter").solve().policy["drill"]
    >>> drill.observed, drill["yes", "diffuse"], drill[{"seismic": "open", "test": "yes"}]
    (('test', 'seismic'), 'no', 'yes')
    """

    __iter__ = None  # Or Python would iterate by looking up the situations 0, 1, ...

    def __init__(
        self,
        net: BayesianNetwork,
        evidence: Findings,
        scope: Sequence[Name],
        values: Floats,
        choices: Ints,
        left_out: Callable[[], Iterable[Name]],
    ) -> None:
        self.decision, self.observed, self._left_out = scope[-1], tuple(scope[:-1]), left_out
        self._net, self._evidence, self._values, self._choices = net, evidence, values, choices
        self._options = net.states(self.decision)

    @property
    def left_out(self) -> tuple[Name, ...]:
        """The utilities that the decision cannot change, which its expected utilities omit."""
        return tuple(self._left_out())

    def __getitem__(self, situation: Any) -> Label:
        """The best option, given a mapping of findings, or a state of each of `observed`."""
        return self._options[int(self._choices[self._place(situation)])]

    def options(self, situation: Any = ()) -> Options:
        """Each option's expected utility in a situation, if later decisions are the best."""
        values = self._values[self._place(situation)].tolist()
        utilities = dict(zip(self._options, values, strict=True))
        return Options(self.decision, utilities, self[situation])

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each situation that can arise, with the best option and each option's utility."""
        for cells in map(iter, self._cells()):
            yield {
                "situation": {name: next(cells) for name in self.observed},
                "best": next(cells),
                "expected_utilities": dict(zip(self._options, cells, strict=True)),
            }

    def to_cpt(self) -> CPT:
        """The chance node that follows the policy."""
        rows = self._choices.reshape(-1, 1) == np.arange(len(self._options))
        parents = {name: self._net.states(name) for name in self.observed}
        return CPT(self.decision, self._options, rows, parents)

    def __len__(self) -> int:
        """The number of situations that can arise."""
        return int(self._is_possible.sum())

    def __reduce__(self) -> tuple[Any, ...]:
        scope, left_out = (*self.observed, self.decision), partial(tuple, self.left_out)
        return Policy, (self._net, self._evidence, scope, self._values, self._choices, left_out)

    @cached_property
    def _is_possible(self) -> Any:
        if not self.observed:
            return np.array(True)
        variables = encoding_of(self._net).numbers(self.observed)
        return Case.of(self._net, self._evidence).joint(variables) > 0

    def _place(self, situation: Any) -> tuple[int, ...]:
        if not hasattr(situation, "items"):
            states = situation if isinstance(situation, tuple) else (situation,)
            fits = len(states) == len(self.observed)
            situation = dict(zip(self.observed, states, strict=True)) if fits else None
        given = as_findings(self._net, situation)
        if situation is None or any(
            name not in given or isinstance(given[name], SOFT) for name in self.observed
        ):
            raise ModelError(
                f"The policy of {self.decision!r} needs one state for each variable that it "
                f"observes: {listing(self.observed)}."
            )
        place = tuple(state_index(v, self._net.states(v), given[v]) for v in self.observed)
        if not self._is_possible[place]:  # This raises the error that names the conflict.
            observed = {name: given[name] for name in self.observed}
            self._net.query(self.decision, {**self._evidence, **observed})
        return place

    def _header(self) -> Sequence[object]:
        return [*self.observed, self.decision, *(f"{self.decision}={o}" for o in self._options)]

    def _cells(self) -> Iterable[Sequence[object]]:
        states = [self._net.states(name) for name in self.observed]
        for row in np.flatnonzero(self._is_possible):
            place = np.unravel_index(row, self._choices.shape)
            situation = (each[at] for each, at in zip(states, place, strict=True))
            yield [*situation, self._options[self._choices[place]], *self._values[place].tolist()]

    def _footnotes(self) -> list[str]:
        if not self.left_out:
            return []
        return [
            f"Utilities left out, as {self.decision} cannot change them: {listing(self.left_out)}."
        ]
