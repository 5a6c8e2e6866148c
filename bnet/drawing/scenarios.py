"""What is observed and what is set in a picture, and how its diagram says so."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from bnet.between import unbinned
from bnet.drawing import style
from bnet.drawing.diagram import OBSERVED, PLAIN, Diagram, Look, swatch
from bnet.errors import ModelError, counted
from bnet.labels import Name
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.network import BayesianNetwork
from bnet.model.soft_evidence import SOFT

SET = Look(style.ORANGE)
_PARTLY_OBSERVED = OBSERVED._replace(fill="#c3cad3", ink=style.INK)
_MEANINGS = {OBSERVED: "observed", _PARTLY_OBSERVED: "uncertain finding", SET: "set"}
CUT = {"penwidth": "0.6", "style": "dashed"}
_COLOURS = (style.BLUE, "#8a4f9e", "#2a8c6c", "#b5533c")
_MOST_NAMED = 12


class Scenario(NamedTuple):
    """Findings and interventions, with the name and the colour of their bars."""

    evidence: Findings
    interventions: Findings
    name: str = ""
    colour: str = style.BLUE

    @property
    def fixed(self) -> Findings:
        """All that is observed or set."""
        return {**self.evidence, **self.interventions}

    def look(self, node: Name) -> Look:
        """The look that tells whether a node is observed or set."""
        if node in self.interventions:
            return SET
        if node in self.evidence:
            return _PARTLY_OBSERVED if isinstance(self.evidence[node], SOFT) else OBSERVED
        return PLAIN


def read(
    net: Any,
    evidence: Findings | None,
    interventions: Findings | None,
    named: Mapping[str, Mapping[str, Findings]] | None,
) -> list[Scenario]:
    """The named scenarios, or else one. Each adds to the evidence and interventions of all."""
    if (interventions or named) and not isinstance(net, BayesianNetwork):
        raise ModelError(
            "Interventions and scenarios need a BayesianNetwork or a classifier. In a decision "
            "network, give a decision as evidence."
        )
    if named is None:
        named = {"": {}}
    if not isinstance(named, Mapping) or not all(
        isinstance(own, Mapping) and own.keys() <= {"evidence", "interventions"}
        for own in named.values()
    ):
        raise ModelError(
            "A scenario has a name, and its evidence, its interventions or both, as in "
            'scenarios={"Seen": {"evidence": {"x": 1}}, "Set": {"interventions": {"x": 1}}}.'
        )
    if not 1 <= len(named) <= len(_COLOURS):
        raise ModelError(f"A picture holds 1 to {len(_COLOURS)} scenarios, not {len(named)}.")
    cases = [
        Scenario(
            as_findings(net, evidence) | as_findings(net, own.get("evidence")),
            as_findings(net, interventions) | as_findings(net, own.get("interventions")),
            str(name),
            colour,
        )
        for (name, own), colour in zip(named.items(), _COLOURS, strict=False)
    ]
    for case in cases:
        for name, value in case.interventions.items():
            if unbinned(case.evidence.get(name, value)) != unbinned(value):
                raise ModelError(
                    f"{name!r} is observed with one value and set to another. Findings hold "
                    "after the interventions, so keep only one of the two."
                )
    return cases


def mark(diagram: Diagram, scenarios: Sequence[Scenario], titles: Mapping[Name, str]) -> None:
    """Set apart what is observed or set, and name whatever the boxes do not show."""
    used, fixed = set(), [each.fixed for each in scenarios]
    common = {
        name: value
        for name, value in fixed[0].items()
        if len({each.look(name) for each in scenarios}) == 1
        and all(unbinned(each[name]) == unbinned(value) for each in fixed)
    }
    for name, box in diagram.boxes.items():
        if not any(name in own for own in fixed):
            continue
        looks = {each.look(name) for each in scenarios}
        if box.body or len(looks) == 1:
            used |= looks
        if len(looks) == 1:
            [box.look] = looks
        if box.body:
            continue
        if name in common:
            box.notes.append(said(common[name]))
            continue
        for each, own in zip(scenarios, fixed, strict=True):
            if name in own:
                verb = "set to " * (name in each.interventions)
                box.notes.append(f"{each.name}: {verb}{said(own[name]).removeprefix('= ')}")
    always_set = set.intersection(*(set(each.interventions) for each in scenarios))
    cut = [attributes for (_, head), attributes in diagram.edges if head in always_set]
    for attributes in cut:
        attributes.update(CUT)

    if unseen := common.keys() - diagram.boxes.keys():
        diagram.caption.append(f"Not shown: {_listed(scenarios[0], unseen, titles)}")
    for each, own in zip(scenarios, fixed, strict=True):
        if listed := _listed(each, own.keys() - common.keys(), titles):
            diagram.caption.append(f"{each.name}: {listed}")
    diagram.key += [(swatch(look), meaning) for look, meaning in _MEANINGS.items() if look in used]
    if cut:
        diagram.key.append((style.line(style.LINE, 1, is_dashed=True), "edge cut"))


def _listed(scenario: Scenario, names: Collection[Name], titles: Mapping[Name, str]) -> str:
    def pairs(findings: Findings) -> list[str]:
        return [f"{titles.get(n) or n} {said(v)}" for n, v in findings.items() if n in names]

    parts = [*(f"do({each})" for each in pairs(scenario.interventions)), *pairs(scenario.evidence)]
    more = len(parts) - _MOST_NAMED
    return ", ".join(parts[:_MOST_NAMED]) + f" and {counted(more, 'more finding')}" * (more > 0)


def said(finding: Any) -> str:
    """A finding in words, to follow a variable's name."""
    if isinstance(finding, Mapping):
        return f"= {counted(len(finding), 'word')}"
    finding = unbinned(finding)
    return f"= {style.number(finding, 6) if isinstance(finding, float) else finding}"
