"""A user's own rule for a decision, as the chance node that follows it."""

from collections.abc import Mapping
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np

from bnet.decisions.nodes import Decision
from bnet.decisions.policy import Policy
from bnet.errors import ModelError, listing
from bnet.labels import Name, States
from bnet.model.cpt import CPT, certain
from bnet.model.discrete import DiscreteNode
from bnet.model.functions import Cell, Function, holds_numbers, points_in

_FAR = 1e100  # stands for an open end, with room for a rule's arithmetic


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
        function = Function.of(name, rule, parents)
        answers = iter(function.table(parents, partial(_one_answer, name, function)))
        labels = {parent: list(states) for parent, states in parents.items()}
        return CPT.from_function(name, options, lambda *_: next(answers), labels)
    return certain(name, options, decision.finding(rule))


def _one_answer(decision: Name, rule: Function, cell: Cell) -> Any:
    """What a rule gives throughout a cell. It is tried at the corners, and evenly within."""
    within = (point for point, _ in points_in(cell))
    cases = chain(product(*(_ends(states, code) for _, states, code in cell)), within)
    answer = rule.at(cell, first := next(cases))
    for case in cases:
        if (other := rule.at(cell, case)) is not answer and not np.array_equal(other, answer):
            raise ModelError(
                f"The rule for {decision!r} changes within the states "
                f"{listing(states[code] for _, states, code in cell)}: it gives {answer!r} for "
                f"{listing(first)} and {other!r} for {listing(case)}. A decision knows only the "
                "bin, so give the Bins an edge where the rule changes, or move the rule's "
                "threshold to an edge."
            )
    return answer


def _ends(states: States, code: int) -> list[Any]:
    """A state itself, or the least and the greatest number in its bin."""
    if not holds_numbers(states):
        return [states[code]]
    if states.spread.is_whole[code]:
        return [int(states.spread.least[code]), int(states.spread.greatest[code])]
    (least, greatest), known = states.reach[code], states.ranges[code]
    inside = np.nextafter([least, greatest], [greatest, least]).clip(-_FAR, _FAR)
    return list(np.where(np.isnan(known), inside, known).tolist())
