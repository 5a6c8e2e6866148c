"""Evidence: states, sets of states and likelihoods, and their translation for the engine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet.arrays import Floats
from bnet.data.spelling import Spellings, as_number, is_blank, places_of
from bnet.data.texts import as_text
from bnet.engine.model import NO_EVIDENCE, NO_TABLES, Evidence, pack_evidence
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Name, States
from bnet.model.inference.encoding import Encoding
from bnet.model.node import DiscreteNode, Node

if TYPE_CHECKING:
    from bnet.model.network import BayesianNetwork

Findings = Mapping[Any, Any]
"""From variables to a state each, or to a `OneOf`, `NoneOf` or `Likelihood`."""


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


SOFT = (OneOf, NoneOf, Likelihood)
"""The findings that weigh a variable's states without fixing it."""


def as_findings(
    nodes: "BayesianNetwork | Mapping[Name, Node]", evidence: Findings | None
) -> dict[Name, Any]:
    """Evidence in a network's own names and labels, read as a row of a frame is: without gaps."""
    if evidence is None:
        return {}
    if not hasattr(evidence, "items"):
        raise ModelError(f"Evidence is a mapping from variables to states, not {evidence!r}.")
    findings, names = {}, None
    for name, value in evidence.items():
        if name not in nodes:
            names = names or Spellings(list(nodes))
            if len(found := names.matches(name)) != 1:
                raise UnknownNameError.among(name, nodes, "a variable of the network")
            name = names.labels[found[0]]
        if name in findings:
            raise ModelError(f"The evidence names {name!r} twice. Keep one of the findings.")
        if (finding := _finding(nodes[name], value)) is not None:
            findings[name] = finding
    return findings


def _finding(node: Node, value: Any) -> Any:
    """A state, a number or a text, or None for a gap. What is none of these its node refuses."""
    if not isinstance(node, DiscreteNode):
        if (number := value if type(value) is float else as_number(value)) is not None:
            return number if number == number else None
        return as_text(value)
    if isinstance(value, SOFT) or (type(value) is str and value in node.states):
        return value
    if isinstance(value, list | tuple | set | dict):
        raise ModelError(
            f"The evidence on {node.variable!r} must be one state, or a bnet.OneOf, bnet.NoneOf "
            f"or bnet.Likelihood, not {value!r}."
        )
    if is_blank(value):
        return None
    (place,) = places_of(node.variable, node.states, [value])
    return node.states[place]


def encode(encoding: Encoding, findings: Findings | None) -> Evidence:
    """The engine's form of some findings on discrete variables."""
    if findings is None:
        return NO_EVIDENCE
    states = encoding.state_numbers(findings)
    if states is not None:
        return Evidence(states, NO_TABLES) if len(states) else NO_EVIDENCE
    findings = as_findings(encoding.nodes, findings)
    return pack_evidence(encoding.engine.model, *sort_findings(encoding, findings))


def sort_findings(
    encoding: Encoding, findings: Findings
) -> tuple[dict[int, int], list[tuple[list[int], Floats]]]:
    """The observed states, and a table of logarithms for each other one of `as_findings`."""
    observed, log_tables = {}, []
    with np.errstate(divide="ignore"):
        for name, finding in findings.items():
            variable = encoding.number(name)
            states = encoding.states[variable]
            if isinstance(finding, SOFT):
                log_tables.append(([variable], np.log(finding.weights(name, states))))
            else:
                observed[variable] = states.index(finding)
    return observed, log_tables
