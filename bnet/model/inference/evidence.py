"""A user's findings: checked by their nodes, and translated for the engine."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet.arrays import Floats
from bnet.between import Between
from bnet.data.spelling import Spellings
from bnet.errors import ModelError, UnknownNameError
from bnet.labels import Name
from bnet.model.inference.encoding import Encoding
from bnet.model.node import Node
from bnet.model.soft_evidence import SOFT

if TYPE_CHECKING:
    from bnet.model.network import BayesianNetwork

Findings = Mapping[Any, Any]
"""From variables to a state, a number, or a `OneOf`, `NoneOf`, `Likelihood` or `Between`."""


def as_findings(
    nodes: "BayesianNetwork | Mapping[Name, Node]", evidence: Findings | None
) -> dict[Name, Any]:
    """Evidence in a network's own names and labels, read as a row of a frame is: without gaps."""
    if evidence is None:
        return {}
    if type(evidence) is not dict and hasattr(type(evidence), "columns"):
        raise ModelError(
            "Evidence is one case, not a frame. Pass one row, such as frame.iloc[0], or use "
            "predict_proba to answer for each row."
        )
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
            raise named_twice(name)
        if (finding := nodes[name].finding(value)) is not None:
            findings[name] = finding
    return findings


def has_empty_range(encoding: Encoding, evidence: Findings | None) -> bool:
    """Whether a range has no chance, though as a condition it stands for its bin."""
    return encoding.has_bins and any(
        isinstance(finding, Between)
        and finding.is_empty(name, encoding.states[encoding.number(name)])
        for name, finding in as_findings(encoding.nodes, evidence).items()
    )


def named_twice(name: Name) -> ModelError:
    """The error for evidence that has two spellings of one variable."""
    return ModelError(f"The evidence names {name!r} twice. Keep one of the findings.")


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
