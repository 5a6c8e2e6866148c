"""The widget of a network: findings and interventions go in, and beliefs come out."""

from collections.abc import Container, Mapping
from contextlib import suppress
from textwrap import fill
from types import MappingProxyType
from typing import Any

from bnet.between import unbinned
from bnet.bins import Bins
from bnet.drawing import cards, structure, style
from bnet.drawing.scenarios import CUT, Scenario, said
from bnet.errors import ModelError
from bnet.exploring.widget import Explorer
from bnet.labels import Name
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.results.answers import Marginals
from bnet.model.results.mixture import Mixture

_ROW, _CURVE = 15, 30  # heights in points, as in widget.css
_BESIDE_LABEL, _WIDEST_LABEL = 160, 130  # points
_MOST_ROWS = 12  # More of them scroll.


class BeliefExplorer(Explorer):
    """A network's beliefs. Its `evidence` and `interventions` can be read and set."""

    def __init__(self, net: BayesianNetwork, evidence: Findings | None, layout: str | None) -> None:
        super().__init__()
        self._net = net
        diagram = structure.skeleton(net.dag)
        structure.show_titles(diagram, net.titles)
        self._titles = {name: box.name for name, box in diagram.boxes.items()}
        self._nodes = [net[name] for name in diagram.boxes]
        self._heads = [head for (_, head), _ in diagram.edges]
        forms = [_form(node) for node in self._nodes]
        for box, form in zip(diagram.boxes.values(), forms, strict=True):
            box.body = _room_for(form)
        self._update(as_findings(net, evidence), {})
        self._draw(diagram, layout, net.positions, forms=forms)

    @property
    def evidence(self) -> Findings:
        """What is observed. Setting it to impossible findings raises, and changes nothing."""
        return MappingProxyType(self._evidence)

    @evidence.setter
    def evidence(self, findings: Findings) -> None:
        findings = as_findings(self._net, findings)
        self._update(findings, _without(self._interventions, findings))

    @property
    def interventions(self) -> Findings:
        """What is set by `do`."""
        return MappingProxyType(self._interventions)

    @interventions.setter
    def interventions(self, settings: Findings) -> None:
        settings = as_findings(self._net, settings)
        self._update(_without(self._evidence, settings), settings)

    @property
    def marginals(self) -> Marginals:
        """The beliefs that are shown."""
        return self._marginals

    def __repr__(self) -> str:
        return f"<Explorer of {self._net!r}>"

    def _choose(self, name: Name, action: dict[str, Any]) -> None:
        """Take a state or a number. The same again, or an empty field, retracts it."""
        value = self._net.states(name)[action["state"]] if "state" in action else action["number"]
        chosen = self._evidence | self._interventions
        if value is None or ("state" in action and chosen.get(name) == value):
            self._update(_without(self._evidence, [name]), _without(self._interventions, [name]))
        elif action["intervene"]:
            self.interventions = {**self._interventions, name: value}
        else:
            self.evidence = {**self._evidence, name: value}

    def _clear(self) -> None:
        self._update({}, {})

    def _describe(self, name: Name) -> str:
        comment = fill(self._net.comments.get(name, ""), 60, max_lines=6)
        return f"{self._net[name]}\n\n{comment}".rstrip()

    def _update(self, evidence: Findings, interventions: Findings) -> None:
        net = self._net.do(interventions) if interventions else self._net
        marginals = net.marginals(evidence)
        case = Scenario(evidence, interventions)
        chosen = case.fixed
        beliefs = [_belief(node, marginals, chosen.get(node.variable)) for node in self._nodes]
        self._evidence, self._interventions = dict(evidence), dict(interventions)
        self._marginals = marginals
        self._show(
            looks={
                number: case.look(node.variable)._asdict()
                for number, node in enumerate(self._nodes)
                if node.variable in chosen
            },
            edges={number: CUT for number, head in enumerate(self._heads) if head in interventions},
            beliefs=beliefs,
            caption=_caption(case, self._titles),
        )


def _form(node: Node) -> dict[str, Any]:
    """What a card holds: a row for each state, a curve, and a field for a number."""
    states = node.states if isinstance(node, DiscreteNode) else ()
    has_curve = isinstance(node, GaussianCPD)
    return {
        "states": [str(state) for state in states],
        "hasCurve": has_curve,
        "hasField": has_curve or isinstance(states, Bins),
    }


def _room_for(form: dict[str, Any]) -> str:
    """An empty body, which the script fills."""
    label = max((style.name_width(state) * 0.85 for state in form["states"]), default=0)
    rows = min(len(form["states"]), _MOST_ROWS) + 2 * form["hasField"]
    width = _BESIDE_LABEL + round(min(label, _WIDEST_LABEL))
    return style.table([[style.cell(width=width, height=rows * _ROW + form["hasCurve"] * _CURVE)]])


def _belief(node: Node, marginals: Marginals, finding: Any) -> dict[str, Any]:
    if not isinstance(node, DiscreteNode | GaussianCPD):
        return {}
    belief = marginals[node.variable]
    shown: dict[str, Any] = {}
    if isinstance(belief, Mixture):
        shown["curve"] = cards.outline(belief).tolist() if belief.std else []
    else:
        shown["bars"] = belief.table.tolist()
        shown["texts"] = list(map(style.percentage, style.unrounded(belief.table).tolist()))
    if isinstance(belief, Mixture) or isinstance(getattr(node, "states", None), Bins):
        shown["number"] = _number(finding)
        with suppress(ModelError):  # An open-ended bin may have no mean.
            shown["moments"] = cards.moments(belief)
    return shown


def _number(finding: Any) -> float | None:
    number = unbinned(finding)
    return number if isinstance(number, float) else None


def _without(findings: Findings, names: Container[Name]) -> Findings:
    return {name: value for name, value in findings.items() if name not in names}


def _caption(case: Scenario, titles: Mapping[Name, object]) -> str:
    lines = []
    for verb, findings in ("Observed", case.evidence), ("Set", case.interventions):
        pairs = (f"{titles[name]} {said(value)}" for name, value in findings.items())
        lines += [f"{verb}: {', '.join(pairs)}"] if findings else []
    return "\n".join(lines) or "Click a state to choose it, and again to retract it."
