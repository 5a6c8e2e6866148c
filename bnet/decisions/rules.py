"""A user's own rule for a decision, as the chance node that follows it."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from math import ceil, floor
from typing import Any

import numpy as np

from bnet.decisions.nodes import Decision
from bnet.decisions.policy import Policy
from bnet.errors import ModelError, listing
from bnet.labels import Name, States
from bnet.model.cpt import CPT, certain
from bnet.model.discrete import DiscreteNode
from bnet.model.functions import Cell, Function, Point, holds_numbers, points_in

_FAR = 1e100  # stands for an open end, with room for a rule's arithmetic
_STEPS = np.geomspace(1e-3, 1e12, 700)  # towards an open end, each 5% further
_MARGIN = 1e-9  # of a bin's width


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
    """What a rule gives throughout a cell."""
    cases = _cases(cell)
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


def _cases(cell: Cell) -> Iterator[Point]:
    """Points evenly within a cell, ever further along its open sides, and at its corners."""
    ends = [_ends(states, code) for _, states, code in cell]
    yield from (point for point, _ in points_in(cell))
    for at, (_, states, _) in enumerate(cell):
        if holds_numbers(states) and max(map(abs, ends[at])) > _FAR / 2:
            least, greatest = ends[at]
            start = next((end for end in ends[at] if abs(end) < _FAR / 2), 0)
            steps = [*(start - _STEPS).tolist(), *(start + _STEPS).tolist()]
            tried = dict.fromkeys(map(round, steps) if states.whole else steps)
            side = [each for each in tried if least <= each <= greatest]
            yield from product(*ends[:at], side, *ends[at + 1 :])
    yield from product(*ends)  # Last, as a message reads better with a number less far out.


def _ends(states: States, code: int) -> list[Any]:
    """A state itself, or the least and the greatest number in its bin."""
    if not holds_numbers(states):
        return [states[code]]
    reach, known = states.reach[code].clip(-_FAR, _FAR), states.ranges[code]
    least, greatest = np.where(np.isnan(known), reach, known).tolist()
    if states.whole and ceil(least) <= floor(greatest):
        return [ceil(least), floor(greatest)]
    # At an edge itself, the answer would hang on the rounding of the rule's arithmetic.
    margin = _MARGIN * (greatest - least if abs(reach).max() < _FAR else 1)
    inside = np.nextafter(reach + np.array([margin, -margin]), reach[::-1])
    return list(np.where(np.isnan(known), inside, known).tolist())
