"""A decision network: ovals for chance, rectangles for decisions and diamonds for utilities."""

from collections.abc import Sequence

import numpy as np

from bnet.decisions.network import DecisionNetwork
from bnet.decisions.nodes import Decision, Utility
from bnet.drawing import cards, style
from bnet.drawing.diagram import PLAIN, Diagram, Look
from bnet.drawing.scenarios import Scenario
from bnet.drawing.style import cell, left, note, number, percentage, right, table, text
from bnet.labels import Name
from bnet.model.inference.evidence import Findings
from bnet.model.inference.interface import Case, encoding_of
from bnet.model.network import BayesianNetwork

_DECISION = PLAIN._replace(fill=style.PALE_BLUE)
_UTILITY = Look(style.PALE_ORANGE)
_DIGITS = 4


def mark_kinds(diagram: Diagram, model: DecisionNetwork) -> None:
    """Give each node its shape. The edges into a decision only inform, and are dashed."""
    for name, box in diagram.boxes.items():
        box.shape = "ellipse"
        if isinstance(model[name], Decision):
            box.shape, box.look = "box", _DECISION
        elif isinstance(model[name], Utility):
            box.shape, box.look = "diamond", _UTILITY
    for (_, head), attributes in diagram.edges:
        if isinstance(model[head], Decision):
            attributes["style"] = "dashed"


def add_solution(
    diagram: Diagram,
    model: DecisionNetwork,
    names: Sequence[Name],
    cases: Sequence[Scenario],
    with_prior: bool,
    most: int,
) -> None:
    """Show beliefs under the best policy, and the worth of each utility and each open option."""
    evidence = cases[0].evidence
    best = model.solve(evidence)
    net, boxes = best.network, diagram.boxes
    diagram.caption.append(f"Expected utility {number(best.expected_utility, 6)}")
    chance = [name for name in names if name in net and name not in best.policy]
    # Findings change the best policy.
    before = model.solve().network if with_prior and evidence else net
    cards.add_beliefs(diagram, net, chance, cases, before if with_prior else None, most)
    for name in names:
        box = boxes[name]
        if isinstance(node := model[name], Utility):
            box.notes.append(number(_mean(node, net, evidence), _DIGITS))
        elif name in best.policy:
            box.body = _options(model, net, name, evidence, most)


def _mean(utility: Utility, net: BayesianNetwork, evidence: Findings) -> float:
    if not utility.parents:
        return utility.values.item()
    joint = Case.of(net, evidence).joint(encoding_of(net).numbers(utility.parents))
    return float(joint.ravel() @ utility.values)


def _options(
    model: DecisionNetwork, net: BayesianNetwork, name: Name, evidence: Findings, most: int
) -> str:
    """How often the policy takes each option, and the expected utility of always taking it."""
    options, shares = model.states(name), net.query(name, evidence).table  # type: ignore[union-attr]
    shown = np.sort(np.argsort(-shares, kind="stable")[:most]).tolist()
    worths = [model.solve({**evidence, name: options[at]}).expected_utility for at in shown]
    rows = [[cell(), right(note("chosen"), width=44), right(note("if always"), width=54)]]
    for at, worth in zip(shown, worths, strict=True):
        numbers = percentage(shares[at]), number(worth, _DIGITS)
        rows.append([left(text(options[at]), cellpadding=1), *(right(text(n)) for n in numbers)])
    if hidden := len(options) - len(shown):
        rows.append([left(note(f"{hidden:,} more"), colspan=3)])
    return table(rows)
