"""Questions about a network that has Gaussian or count nodes.

Their evidence becomes tables over their discrete parents, so a question about discrete variables
is answered as in any other network. The posterior of those parents then weighs the components of
a Gaussian variable's mixture, or the rows of a count variable.
"""

from collections.abc import Iterable
from functools import cached_property
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import check_memory, current_limits
from bnet.engine import costs
from bnet.engine.model import JOINT, Evidence, pack_evidence
from bnet.errors import ModelError, TooLargeError, listing
from bnet.labels import Name
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.encoding import Encoding, asked_names
from bnet.model.inference.evidence import Findings
from bnet.model.inference.findings import Scope, Sorted, count_table, density_table, sort_hybrid
from bnet.model.inference.gaussian import mixtures as posteriors
from bnet.model.inference.gaussian.describe import with_gaussian_steps
from bnet.model.inference.gaussian.plan import GaussianPlan, GaussianSystem
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.queries import Inference, LogTable
from bnet.model.inference.query_plan import QueryPlan, name_plan
from bnet.model.multinomial import MultinomialCPD
from bnet.model.results.answers import Assignment, Marginals
from bnet.model.results.distribution import Distribution
from bnet.model.results.mixture import Mixture


class Conditioned(NamedTuple):
    """All the evidence in the discrete engine's terms, and the Gaussian groups behind it."""

    evidence: Evidence
    scopes: list[Scope]
    """Of the evidence's likelihoods."""
    solved: GaussianPosterior


class HybridInference(Inference):
    """`Inference`, with findings and posteriors of every kind."""

    def __init__(self, encoding: Encoding) -> None:
        super().__init__(encoding)
        nodes = encoding.nodes
        gaussians = [node for node in nodes.values() if isinstance(node, GaussianCPD)]
        states = dict(zip(self.encoding.names, self.encoding.states, strict=True))
        self.system = GaussianSystem(gaussians, states)

    def evidence(self, findings: Findings | None) -> Evidence:
        found = self.sort(findings)
        if not found.observed:
            return pack_evidence(self.engine.model, found.states, found.log_tables)
        return self.conditioned(found, self.grouped(found)).evidence

    def own_tables(self, findings: Findings) -> dict[Name, LogTable]:
        system, nodes = self.system, self.encoding.nodes
        found = self.sort({name: findings[name] for name in findings if name in system.positions})
        # A Gaussian finding also bears on the equation of any child that is not barren.
        in_groups = self.grouped(found).plan.groups.members.tolist()
        linked = {parent for node in in_groups for parent in system.nodes[node].continuous_parents}
        tables = super().own_tables(findings)
        for name, value in findings.items():
            node = nodes[name]
            if isinstance(node, MultinomialCPD):
                tables[name] = count_table(self.encoding, node, value)
            elif isinstance(node, GaussianCPD) and not (
                name in linked or node.continuous_parents or node.is_constant
            ):
                value = found.observed[system.positions[name]]
                tables[name] = density_table(self.encoding, node, value)
        return tables

    def sort(self, findings: Findings | None) -> Sorted:
        """The findings, checked and sorted by kind."""
        return sort_hybrid(self.encoding, self.system, findings)

    def grouped(self, found: Sorted, wanted: Iterable[int] = ()) -> GaussianPlan:
        """The Gaussian groups that some findings leave."""
        return self.system.grouped(list(found.observed), list(wanted), found.states)

    def conditioned(self, found: Sorted, grouped: GaussianPlan) -> Conditioned:
        """Solve the groups, and add their tables to the other findings."""
        solved = GaussianPosterior(grouped, np.array(list(found.observed.values()))[:, None])
        tables, offsets = solved.evidence_tables()
        log_tables = [*found.log_tables, *tables.items()]
        findings, likelihoods, log_scale = pack_evidence(
            self.engine.model, found.states, log_tables
        )
        evidence = Evidence(findings, likelihoods, log_scale + offsets.item())
        return Conditioned(evidence, [tuple(scope) for scope, _ in log_tables], solved)

    def query(self, variables: Name | Iterable[Name], findings: Findings | None) -> Any:
        names = asked_names(variables)
        if targets := self._gaussian_targets(names):
            return self._gaussian_query(targets, self.sort(findings), findings)
        if node := self._count_target(names):
            return self._next_word(node, self.evidence(findings), findings)
        return super().query(names[0] if len(names) == 1 else names, findings)

    def marginals(self, findings: Findings | None) -> Marginals:
        found = self.sort(findings)
        known = found.observed | self.system.constants
        hidden = [node for node in range(len(self.system.nodes)) if node not in known]
        grouped = self.grouped(found, hidden)
        if self._are_cheaper_apart(found, hidden, grouped):
            return self._marginals_apart(found, hidden, findings)
        conditioned = self.conditioned(found, grouped)
        try:
            states = self.possible(self.engine.marginals(conditioned.evidence), findings)
            weights = self._scope_weights(conditioned, states)
        except TooLargeError:
            # Unobserved nodes tie their discrete parents together, which single queries avoid.
            if conditioned.solved.scopes == self.grouped(found).scopes():
                raise
            return self._marginals_apart(found, hidden, findings)
        mixtures = posteriors.mixtures(conditioned.solved, weights)
        return self._all_marginals(conditioned.evidence, states, mixtures, findings)

    def best_assignments(
        self, variables: Name | Iterable[Name] | None, findings: Findings | None, most: int
    ) -> list[Assignment]:
        evidence = self.evidence(findings)
        # An outlier's log density would round away the differences between assignments.
        best = self._best(variables, evidence._replace(log_scale=0.0), findings, most)
        return [_Scaled(each, evidence.log_scale) for each in best]

    def plan(self, variables: Name | Iterable[Name], findings: Findings | None) -> QueryPlan:
        names, found = asked_names(variables), self.sort(findings)
        targets = self._gaussian_targets(names)
        grouped = self.grouped(found, targets)
        grouped.check_limits()
        if targets:
            asked = self._switches(grouped, targets)
        elif node := self._count_target(names):
            asked = self._varying_parents(node)
        else:
            asked = self.joint_variables(names)
        scopes = dict.fromkeys(filter(None, grouped.scopes()))
        blanks = [(scope, np.zeros(self._combinations(scope))) for scope in scopes]
        evidence = pack_evidence(self.engine.model, found.states, [*found.log_tables, *blanks])
        discrete = name_plan(self.encoding, self.engine.plan(evidence, JOINT, asked))
        return with_gaussian_steps(discrete, grouped)

    def _gaussian_targets(self, names: tuple[Name, ...]) -> list[int]:
        """The Gaussian nodes asked for: all of the names, or none."""
        positions = self.system.positions
        targets = [positions[name] for name in names if name in positions]
        if targets and len(targets) < len(names):
            raise self._of_mixed_kinds(names)
        if len(set(targets)) < len(targets):
            raise ModelError(f"A variable is asked for twice: {listing(names)}.")
        return targets

    def _count_target(self, names: tuple[Name, ...]) -> MultinomialCPD | None:
        for name in names:
            if isinstance(node := self.encoding.nodes.get(name), MultinomialCPD):
                if len(names) > 1:
                    raise self._of_mixed_kinds(names)
                return node
        return None

    def _of_mixed_kinds(self, names: tuple[Name, ...]) -> ModelError:
        self.encoding.numbers(name for name in names if name not in self.encoding.nodes)
        return ModelError(
            f"A joint posterior is of discrete variables or of Gaussian ones, but {listing(names)} "
            "are neither. Ask for them separately, or add a discrete state to the evidence."
        )

    def _gaussian_query(self, targets: list[int], found: Sorted, findings: Findings | None) -> Any:
        grouped = self.grouped(found, targets)
        switches = self._switches(grouped, targets)
        evidence, _, solved = self.conditioned(found, grouped)
        weights = self._joint(evidence, switches, findings)
        if len(targets) == 1:
            return posteriors.mixture(solved, targets[0], weights.ravel())
        return posteriors.joint_mixture(solved, targets, switches.tolist(), weights)

    def _switches(self, grouped: GaussianPlan, targets: list[int]) -> Ints:
        """The discrete variables over which the targets' posterior is a mixture."""
        scopes = grouped.scopes()
        groups = {grouped.group_of(node) for node in targets if grouped.is_hidden(node)}
        switches = sorted({switch for group in groups for switch in scopes[group]})
        components = self._combinations(switches)
        if len(targets) > 1:
            check_memory(
                (24 * components * len(targets) + 8 * len(self.system.nodes)) * len(targets),
                f"The posterior of {grouped.names(targets)}, a mixture over {len(switches):,} "
                "discrete parents,",
                "Ask for fewer variables at once, use marginals()",
            )
        return np.array(switches, np.int64)

    def _combinations(self, scope: Iterable[int]) -> int:
        return prod(len(self.encoding.states[switch]) for switch in scope)

    def _joint(self, evidence: Evidence, asked: Ints, findings: Findings | None) -> Floats:
        if len(asked):
            return self.possible(self.engine.joint(evidence, asked), findings)
        is_empty = not len(evidence.findings) + len(evidence.likelihoods.values)
        is_possible = is_empty or self.engine.log_probability(evidence) > -inf
        return self.possible(np.ones(1) if is_possible else None, findings)

    def _varying_parents(self, node: MultinomialCPD) -> Ints:
        """Parents with one state choose no row, and could outnumber the axes of an array."""
        return self.encoding.numbers(p for p, each in node.parent_states.items() if len(each) > 1)

    def _next_word(
        self, node: MultinomialCPD, evidence: Evidence, findings: Findings | None
    ) -> Distribution:
        weights = self._joint(evidence, self._varying_parents(node), findings)
        return Distribution({node.variable: node.words}, weights.ravel() @ node.rows)

    def _are_cheaper_apart(self, found: Sorted, hidden: list[int], together: GaussianPlan) -> bool:
        """Whether single queries, which each drop their barren nodes, have less to do in all."""
        overhead = costs.GAUSSIAN_QUESTION + costs.GAUSSIAN_NODE * len(self.system.nodes)
        left = min(together.operations(), current_limits().operations) - overhead * len(hidden)
        for node in reversed(hidden):  # The last tend to be the deepest, which settles it soonest.
            if left <= 0:
                break
            left -= self.grouped(found, [node]).operations()
        return bool(hidden) and left > 0

    def _marginals_apart(
        self, found: Sorted, hidden: list[int], findings: Findings | None
    ) -> Marginals:
        evidence, _, solved = self.conditioned(found, self.grouped(found))
        states = self.possible(self.engine.marginals(evidence), findings)
        queried = {node: self._gaussian_query([node], found, findings) for node in hidden}
        mixtures = [
            queried[node] if node in queried else posteriors.point_mass(solved, node)
            for node in range(len(self.system.nodes))
        ]
        return self._all_marginals(evidence, states, mixtures, findings)

    def _scope_weights(self, conditioned: Conditioned, states: Floats) -> dict[Scope, Floats]:
        """The posterior of each wanted group's scope."""
        evidence, scopes, solved = conditioned
        wanted = solved.grouped.plan.groups.is_wanted.tolist()
        needed = {
            scope for scope, is_wanted in zip(solved.scopes, wanted, strict=True) if is_wanted
        }
        weights = {scope: states[self.encoding.spans[scope[0]]] for scope in needed if scope}
        if any(len(scope) > 1 for scope in needed):
            gradient = self.engine.log_gradient(evidence)[1]
            assert gradient is not None
            entries = np.exp(gradient.likelihoods + evidence.likelihoods.values)
            weights |= zip(
                scopes, np.split(entries, evidence.likelihoods.value_start[1:-1]), strict=True
            )
        return weights | {(): np.ones(1)}

    def _all_marginals(
        self, evidence: Evidence, states: Floats, mixtures: list[Mixture], findings: Findings | None
    ) -> Marginals:
        marginals = Marginals(dict.fromkeys(self.encoding.nodes))
        marginals.update(self._discrete_marginals(states))
        marginals.update(zip(self.system.positions, mixtures, strict=True))
        for node in self._count_nodes:
            if len(node.parents) == 1:
                shares = marginals[node.parents[0]].table @ node.rows
                marginals[node.variable] = Distribution({node.variable: node.words}, shares)
            else:
                marginals[node.variable] = self._next_word(node, evidence, findings)
        return marginals

    @cached_property
    def _count_nodes(self) -> list[MultinomialCPD]:
        return [node for node in self.encoding.nodes.values() if isinstance(node, MultinomialCPD)]


class _Scaled(Assignment):
    """An assignment whose joint density has a factor that was kept out of its posterior."""

    __slots__ = ("_log_scale",)

    def __init__(self, unscaled: Assignment, log_scale: float) -> None:
        super().__init__(dict(unscaled), unscaled.log_probability, 0.0)
        self._log_scale = unscaled.log_joint - unscaled.log_probability + log_scale

    @property
    def log_joint(self) -> float:
        return self.log_probability + self._log_scale
