"""A user's own rule for a decision, as the chance node that follows it."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np

from bnet.decisions.nodes import Decision
from bnet.decisions.policy import Policy
from bnet.errors import ModelError, listing
from bnet.labels import Label, Name, States
from bnet.model.cpt import CPT, certain
from bnet.model.discrete import DiscreteNode
from bnet.model.functions import holds_numbers, positional

_PROBES = np.array([1e-9, 0.5, 1 - 1e-9])  # the quantiles of a bin at which a function is tried


def node_of_rule(decision: Decision, parents: Mapping[Name, States], rule: Any) -> DiscreteNode:
    """For a rule in any form that `DecisionNetwork.solve` takes."""
    name, options = decision.variable, decision.states
    rule = rule.to_cpt() if isinstance(rule, Policy) else rule
    if isinstance(rule, DiscreteNode):
        if (rule.variable, rule.states) != (name, options):
            raise ModelError(
                f"The rule for {name!r} must be a node of that name, with the states "
                f"{listing(options)}."
            )
        return rule
    if isinstance(rule, Mapping):
        return CPT(name, options, {key: {rule[key]: 1} for key in rule}, parents)
    if callable(rule):
        labels = {parent: list(states) for parent, states in parents.items()}
        on_states = _on_states(name, parents, positional(name, rule, parents))
        return CPT.from_function(name, options, on_states, labels)
    return certain(name, options, decision.finding(rule))


def _on_states(
    decision: Name, parents: Mapping[Name, States], rule: Callable[..., Any]
) -> Callable[..., Any]:
    """A function of the parents' states, from one that takes numbers for the binned ones."""
    probes = [_probes(states) for states in parents.values()]

    def on_states(*states: Label) -> Any:
        cases = product(*(own[state] for own, state in zip(probes, states, strict=True)))
        answer = rule(*(first := next(cases)))
        for case in cases:
            if not np.array_equal(other := rule(*case), answer):
                raise ModelError(
                    f"The rule for {decision!r} changes within the states {listing(states)}: it "
                    f"gives {answer!r} for {listing(first)} and {other!r} for {listing(case)}. "
                    "A decision knows only the bin, so give the Bins an edge where the rule "
                    "changes, or move the rule's threshold to an edge."
                )
        return answer

    return on_states


def _probes(states: States) -> dict[Label, list[Any]]:
    """What a function is given for each state: itself, or a low, a middle and a high number."""
    if not holds_numbers(states):
        return {state: [state] for state in states}
    numbers = states.spread.quantiles(np.arange(len(states))[:, None], _PROBES)
    least, greatest = states.reach.T[:, :, None]
    inside = np.nextafter(least, greatest), np.nextafter(greatest, least)
    numbers = np.where(np.isnan(numbers), np.hstack([inside[0], *inside]), numbers)
    return dict(zip(states, numbers.clip(least, greatest).tolist(), strict=True))
