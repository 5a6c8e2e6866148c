"""Questions about a network, from names to the engine and back."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from math import prod
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.bins import Bins
from bnet.budget import check_memory
from bnet.engine.model import JOINT, NO_EVIDENCE, NO_TABLES, Evidence, pack_evidence
from bnet.engine.run.results import Maximum, Unproved
from bnet.errors import ModelError, UnprovedError, listing
from bnet.labels import Name, States
from bnet.model.inference.conflict import impossible
from bnet.model.inference.encoding import Encoding
from bnet.model.inference.evidence import Findings, as_findings, sort_findings
from bnet.model.results.answers import Assignment, Marginals
from bnet.model.results.distribution import Distribution, fill_in, is_binned, narrowed

if TYPE_CHECKING:
    from bnet.model.inference.query_plan import QueryPlan
    from bnet.model.results.joint_mixture import JointMixture
    from bnet.model.results.mixture import Mixture

LogTable = tuple[Sequence[int], Floats]
"""Some discrete variables, and a logarithm for each combination of their states."""

Posterior: TypeAlias = "Distribution | Mixture | JointMixture"
"""Of discrete variables or words, of one Gaussian variable, or of several."""

_Answer = TypeVar("_Answer")
_MOST_AXES = 64  # NumPy's limit
_BYTES_PER_ASSIGNMENT, _BYTES_PER_ASSIGNED = 1000, 100


class Inference:
    """The methods of `BayesianNetwork` that ask one question. See there for what they mean."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.engine = encoding.engine
        self._everything = np.ones(len(encoding.names), bool)

    def evidence(self, findings: Findings | None) -> Evidence:
        """The engine's form of findings on variables of any kind."""
        if findings is None:
            return NO_EVIDENCE
        if (states := self.encoding.state_numbers(findings)) is not None:
            return Evidence(states, NO_TABLES) if len(states) else NO_EVIDENCE
        findings = as_findings(self.encoding.nodes, findings)
        return pack_evidence(self.engine.model, *sort_findings(self.encoding, findings))

    def own_tables(self, findings: Findings) -> dict[Name, LogTable]:
        """The likelihood of each finding that can be taken back by dropping just that table."""
        encoding = self.encoding
        discrete = {name: each for name, each in findings.items() if name in encoding.index}
        states, tables = sort_findings(encoding, discrete)
        for variable, state in states.items():
            logs = np.full(len(encoding.states[variable]), -np.inf)
            logs[state] = 0
            tables.append(([variable], logs))
        return {encoding.names[scope[0]]: (scope, logs) for scope, logs in tables}

    def linked_tables(
        self, findings: Findings, names: Iterable[Name]
    ) -> dict[Name, tuple[LogTable, LogTable]]:
        """For some findings without `own_tables`, the likelihood given the others, and alone."""
        return {}

    def query(self, variables: Name | Iterable[Name], findings: Findings | None) -> Posterior:
        encoding = self.encoding
        evidence = self.evidence(findings)
        if type(variables) is str and variables in encoding.index:
            variable = encoding.index[variables]
            axes: dict[Name, States] = {variables: encoding.states[variable]}
            table = self.engine.marginal(evidence, variable)
        else:
            asked = self.joint_variables(variables)
            axes = {encoding.names[each]: encoding.states[each] for each in asked.tolist()}
            table = self.engine.joint(evidence, asked)
        if table is None:
            raise impossible(findings, self.log_probability)
        posterior = Distribution(axes, table)
        if encoding.has_bins and Bins in map(type, axes.values()):
            return narrowed(posterior, as_findings(encoding.nodes, findings))
        return posterior

    def marginals(self, findings: Findings | None) -> Marginals:
        posteriors = self.possible(self.engine.marginals(self.evidence(findings)), findings)
        return self._discrete_marginals(posteriors, findings)

    def log_probability(self, findings: Findings | None) -> float:
        return self.engine.log_probability(self.evidence(findings))

    def best_assignments(
        self, variables: Name | Iterable[Name] | None, findings: Findings | None, most: int
    ) -> list[Assignment]:
        """The `most` probable assignments, best first, or fewer if no more are possible."""
        encoding, evidence = self.encoding, self.evidence(findings)
        asked = self._unobserved(evidence) if variables is None else encoding.numbers(variables)
        if most > 1:
            self._check_ranking(asked, most)
        if log_scale := evidence.log_scale:
            evidence = evidence._replace(log_scale=0.0)
        total = partial(self.engine.log_probability, evidence)

        def named(maximum: Maximum) -> Assignment:
            states = encoding.decode(asked, maximum.states)
            return Assignment(states, float(maximum.log_joint), log_evidence, log_scale)

        log_evidence = total if most == 1 else cache(total)
        try:
            maxima = self.engine.maxima(evidence, asked, most)
        except Unproved as stop:
            best = stop.best and named(stop.best)
            raise UnprovedError(best, stop.bound + log_scale) from None
        return list(map(named, self.possible(maxima, findings)))

    def plan(
        self,
        variables: Name | Iterable[Name],
        findings: Findings | None,
        order: Iterable[Name] | None = None,
    ) -> "QueryPlan":
        from bnet.engine.plan.describe import describe, in_order
        from bnet.model.inference.query_plan import name_plan

        evidence, asked = self.evidence(findings), self.joint_variables(variables)
        if order is None:
            plan = self.engine.plan(evidence, JOINT, asked)
            return name_plan(self.encoding, plan.evidence, describe(self.engine.model, plan))
        ordered = self.encoding.numbers(order).tolist()
        kept = {*asked.tolist(), *self.engine.model.owner[evidence.findings].tolist()}
        if wrong := [self.encoding.names[each] for each in ordered if each in kept]:
            raise ModelError(
                f"Leave {listing(wrong)} out of the order: what is asked or observed is kept."
            )
        outline = in_order(self.engine.model, evidence, asked.tolist(), ordered)
        return name_plan(self.encoding, evidence, outline)

    def possible(self, answer: _Answer | None, findings: Findings | None) -> _Answer:
        """An answer of the engine's, or the error for the findings that left it without one."""
        if answer is None:
            raise impossible(findings, self.log_probability)
        return answer

    def _discrete_marginals(self, posteriors: Floats, findings: Findings | None) -> Marginals:
        encoding = self.encoding
        axes, cut = encoding.marginal_layout
        fill_in(marginals := Marginals(encoding.index), axes, cut(posteriors))
        if encoding.has_bins:
            findings = as_findings(encoding.nodes, findings)
            binned = [name for name in findings if is_binned(marginals.get(name))]
            marginals.update({name: narrowed(marginals[name], findings) for name in binned})
        return marginals

    def _check_ranking(self, asked: Ints, most: int) -> None:
        counts = [len(self.encoding.states[each]) for each in asked.tolist()]
        # Each variable with two or more states at least doubles the count, so a few reach `most`.
        found = min(most, prod([count for count in counts if count > 1][: most.bit_length()]))
        needed = found * (_BYTES_PER_ASSIGNMENT + _BYTES_PER_ASSIGNED * len(asked))
        check_memory(needed, f"A list of {found:,} explanations", "Ask for fewer")

    def joint_variables(self, variables: Name | Iterable[Name]) -> Ints:
        """The numbers of the variables of one table."""
        asked = self.encoding.numbers(variables)
        if not 0 < len(asked) <= _MOST_AXES:
            raise ModelError(
                f"A query takes 1 to {_MOST_AXES} variables, not {len(asked)}. "
                "For each variable's own posterior, use marginals()."
            )
        return asked

    def _unobserved(self, evidence: Evidence) -> Ints:
        unobserved = self._everything.copy()
        unobserved[self.engine.model.owner[evidence.findings]] = False
        return unobserved.nonzero()[0]
