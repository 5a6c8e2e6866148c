"""Findings that weigh a discrete variable's states without fixing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.between import Between
from bnet.data.spelling import places_of
from bnet.errors import ModelError, listing
from bnet.labels import Name, States


@dataclass(frozen=True, init=False, repr=False)
class _StateSet:
    states: States

    def __init__(self, *states: Any) -> None:
        object.__setattr__(self, "states", states)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.states))})"

    def _listed(self, variable: Name, states: States) -> Floats:
        listed = np.zeros(len(states))
        for place in places_of(variable, states, self.states):
            listed[place] = 1
        return listed


class OneOf(_StateSet):
    """The finding that a variable is in one of these states.

    Examples
    --------
    >>> from bnet import CPT, BayesianNetwork
    >>> net = BayesianNetwork([CPT("die", [1, 2, 3, 4], [0.25] * 4)])
    >>> net.query("die", {"die": OneOf(1, 2)})[1]
    0.5
    """

    def weights(self, variable: Name, states: States) -> Floats:
        """The likelihood of the finding in each of a variable's states."""
        return self._listed(variable, states)


class NoneOf(_StateSet):
    """The finding that a variable is in none of these states.

    Examples
    --------
    >>> from bnet import CPT, BayesianNetwork
    >>> net = BayesianNetwork([CPT("die", [1, 2, 3, 4], [0.25] * 4)])
    >>> net.probability({"die": NoneOf(4)})
    0.75
    """

    def weights(self, variable: Name, states: States) -> Floats:
        """The likelihood of the finding in each of a variable's states."""
        return 1 - self._listed(variable, states)


class Likelihood:
    """An uncertain finding: how likely it is in each state. Posteriors depend only on the ratios.

    Examples
    --------
    >>> from bnet import CPT, BayesianNetwork
    >>> net = BayesianNetwork([CPT("coin", ["h", "t"], [0.5, 0.5])])
    >>> round(net.query("coin", {"coin": Likelihood({"h": 3, "t": 1})})["h"], 6)
    0.75
    """

    def __init__(self, weights: Mapping[Any, float]) -> None:
        try:
            self._weights = {state: float(weight) for state, weight in weights.items()}
        except OverflowError:
            raise ModelError(
                "A likelihood must be below 1e308. Posteriors depend only on the ratios, so divide "
                "all by the largest."
            ) from None
        except (AttributeError, TypeError, ValueError):
            raise ModelError(
                f"A Likelihood maps each state to a number, not {weights!r}."
            ) from None
        for state, weight in self._weights.items():
            if not 0 <= weight < np.inf:
                raise ModelError(
                    f"The likelihood of {state!r} must be finite and not negative, not {weight}."
                )

    def weights(self, variable: Name, states: States) -> Floats:
        """The likelihood of the finding in each of a variable's states."""
        places = places_of(variable, states, self._weights)
        weights = dict(zip(places, self._weights.values(), strict=True))
        if len(weights) < len(self._weights):
            raise ModelError(f"{self!r} lists a state of {variable!r} twice.")
        if len(weights) < len(states):
            missing = listing(state for at, state in enumerate(states) if at not in weights)
            raise ModelError(f"A Likelihood on {variable!r} must list every state. Add {missing}.")
        return np.array([weights[at] for at in range(len(states))])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Likelihood) and self._weights == other._weights

    def __hash__(self) -> int:
        return hash(frozenset(self._weights.items()))

    def __repr__(self) -> str:
        return f"Likelihood({self._weights!r})"


SOFT = (OneOf, NoneOf, Likelihood, Between)
