"""Questions about a network that has nodes without states: Gaussian ones, and other leaves.

Their evidence becomes tables over their discrete parents, so a question about discrete variables
is answered as in any other network. The posterior of those parents then weighs the components of
a Gaussian variable's mixture, or the rows of a leaf. The nodes and the Gaussian eliminator take
many rows at once, so a single case goes to them as one row.
"""

from collections.abc import Iterable, Sequence
from itertools import compress
from math import inf, isfinite, prod
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.budget import check_memory, current_limits
from bnet.engine import costs
from bnet.engine.model import JOINT, Evidence, pack_evidence
from bnet.engine.plan.describe import describe
from bnet.errors import ModelError, TooLargeError, listing
from bnet.labels import Name
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.encoding import Encoding, Scope, asked_names
from bnet.model.inference.evidence import Findings, as_findings, named_twice, sort_findings
from bnet.model.inference.gaussian import mixtures
from bnet.model.inference.gaussian.describe import with_gaussian_steps
from bnet.model.inference.gaussian.left_out import left_out
from bnet.model.inference.gaussian.plan import GaussianPlan, GaussianSystem
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.queries import Inference, LogTable, Posterior
from bnet.model.inference.query_plan import QueryPlan, name_plan
from bnet.model.numeric import LeafNode
from bnet.model.results.answers import Marginals


class Sorted(NamedTuple):
    """Checked findings, by what is done with them."""

    states: dict[int, int]
    log_tables: list[LogTable]
    """Of the soft findings, and of those on `leaves`."""
    observed: dict[int, float]
    """The values of Gaussian nodes, by their positions."""
    leaves: dict[Name, Any]


class Conditioned(NamedTuple):
    """All the evidence in the discrete engine's terms, and the Gaussian groups behind it."""

    evidence: Evidence
    scopes: list[Scope]
    """Of the evidence's likelihoods."""
    posterior: GaussianPosterior


class HybridInference(Inference):
    """`Inference`, with findings and posteriors of every kind."""

    def __init__(self, encoding: Encoding) -> None:
        super().__init__(encoding)
        nodes = encoding.nodes
        gaussians = [node for node in nodes.values() if isinstance(node, GaussianCPD)]
        states = dict(zip(self.encoding.names, self.encoding.states, strict=True))
        self.system = GaussianSystem(gaussians, states)
        self.leaves = {name: node for name, node in nodes.items() if isinstance(node, LeafNode)}

    def evidence(self, findings: Findings | None) -> Evidence:
        return self._evidence(self.sort(findings))

    def own_tables(self, findings: Findings) -> dict[Name, LogTable]:
        system = self.system
        found = self.sort({name: findings[name] for name in findings if name in system.positions})
        # A Gaussian finding also bears on the equation of any child that is not barren.
        in_groups = self.gaussian_plan(found).arrays.groups.members.tolist()
        linked = {parent for node in in_groups for parent in system.nodes[node].continuous_parents}
        leaves = {
            position: value
            for position, value in found.observed.items()
            if (node := system.nodes[position]).variable not in linked
            and not (node.continuous_parents or node.is_constant)
        }
        posterior = GaussianPosterior(system.plan(list(leaves)), _one_row(leaves))
        tables = super().own_tables(findings)
        tables |= {system.nodes[leaf].variable: posterior.group_table(leaf) for leaf in leaves}
        for name in findings.keys() & self.leaves:
            tables[name] = self._log_table(self.leaves[name], findings[name])
        return tables

    def linked_tables(
        self, findings: Findings, names: Iterable[Name]
    ) -> dict[Name, tuple[LogTable, LogTable]]:
        found = self.sort(findings)
        return left_out(self.encoding, self.gaussian_plan(found), _one_row(found.observed), names)

    def sort(self, findings: Findings | None) -> Sorted:
        """The findings, checked and sorted by kind."""
        found, discrete, positions = Sorted({}, [], {}, {}), {}, self.system.positions
        if type(findings) is dict:  # Plain numbers, which may be very many, need no node's check.
            given, findings = findings, {}
            for name, value in given.items():
                if isinstance(value, float) and isfinite(value) and name in positions:
                    found.observed[positions[name]] = value
                else:
                    findings[name] = value
        for name, value in as_findings(self.encoding.nodes, findings).items():
            if name in positions:
                if positions[name] in found.observed:
                    raise named_twice(name)
                found.observed[positions[name]] = value
            elif name in self.leaves:
                found.leaves[name] = value
                found.log_tables.append(self._log_table(self.leaves[name], value))
            else:
                discrete[name] = value
        if discrete:
            states, log_tables = sort_findings(self.encoding, discrete)
            found.states.update(states)
            found.log_tables.extend(log_tables)
        return found

    def gaussian_plan(self, found: Sorted, wanted: Iterable[int] = ()) -> GaussianPlan:
        """The Gaussian groups that some findings leave."""
        return self.system.plan(list(found.observed), list(wanted), found.states)

    def conditioned(self, found: Sorted, plan: GaussianPlan) -> Conditioned:
        """Solve the groups, and add their tables to the other findings."""
        posterior = GaussianPosterior(plan, _one_row(found.observed))
        tables, offsets = posterior.evidence_tables()
        log_tables, offset = [*found.log_tables, *tables.items()], offsets.item()
        if offset == -inf:  # The engine looks for impossibility in its tables alone.
            log_tables, offset = [*log_tables, ((), offsets)], 0.0
        packed = pack_evidence(self.engine.model, found.states, log_tables)
        evidence = Evidence(packed.findings, packed.likelihoods, packed.log_scale + offset)
        return Conditioned(evidence, [tuple(scope) for scope, _ in log_tables], posterior)

    def query(self, variables: Name | Iterable[Name], findings: Findings | None) -> Posterior:
        names = asked_names(variables)
        if targets := self.gaussian_targets(names):
            return self._gaussian_query(targets, self.sort(findings), findings)
        if leaf := self.leaf_target(names):
            found = self.sort(findings)
            weights = self._parents_posterior(leaf, self._evidence(found), findings)
            return leaf.posterior(weights, found.leaves.get(leaf.variable))
        return super().query(names[0] if len(names) == 1 else names, findings)

    def marginals(self, findings: Findings | None) -> Marginals:
        found = self.sort(findings)
        known = found.observed | self.system.constants
        hidden = [node for node in range(len(self.system.nodes)) if node not in known]
        plan = self.gaussian_plan(found, hidden)
        if self.are_cheaper_apart(found, hidden, plan):
            return self._marginals_apart(found, hidden, findings)
        conditioned = self.conditioned(found, plan)
        try:
            states = self.possible(self.engine.marginals(conditioned.evidence), findings)
            weights = self._scope_weights(conditioned, states)
        except TooLargeError:
            # Unobserved nodes tie their discrete parents together, which single queries avoid.
            if conditioned.posterior.scopes == self.gaussian_plan(found).scopes():
                raise
            return self._marginals_apart(found, hidden, findings)
        gaussians = mixtures.mixtures(conditioned.posterior, weights)
        return self._all_marginals(conditioned.evidence, states, gaussians, found, findings)

    def plan(
        self,
        variables: Name | Iterable[Name],
        findings: Findings | None,
        order: Iterable[Name] | None = None,
    ) -> QueryPlan:
        if order is not None:
            raise ModelError("An order can be given only where every variable is discrete.")
        names, found = asked_names(variables), self.sort(findings)
        targets = self.gaussian_targets(names)
        plan = self.gaussian_plan(found, targets)
        plan.check_limits()
        if targets:
            asked = self.mixed_over(plan, targets)
        elif leaf := self.leaf_target(names):
            asked = self.varying_parents(leaf)
        else:
            asked = self.joint_variables(names)
        scopes = dict.fromkeys(filter(None, plan.scopes()))
        blanks = [(scope, np.zeros(self._combinations(scope))) for scope in scopes]
        evidence = pack_evidence(self.engine.model, found.states, [*found.log_tables, *blanks])
        discrete = self.engine.plan(evidence, JOINT, asked)
        named = name_plan(self.encoding, discrete.evidence, describe(self.engine.model, discrete))
        return with_gaussian_steps(named, plan)

    def _evidence(self, found: Sorted) -> Evidence:
        if not found.observed:
            return pack_evidence(self.engine.model, found.states, found.log_tables)
        return self.conditioned(found, self.gaussian_plan(found)).evidence

    def _log_table(self, leaf: LeafNode, finding: Any) -> LogTable:
        return self.encoding.scope(leaf.parents), leaf.log_probability(finding)

    def gaussian_targets(self, names: tuple[Name, ...]) -> list[int]:
        """The Gaussian nodes asked for: all of the names, or none."""
        positions = self.system.positions
        targets = [positions[name] for name in names if name in positions]
        if targets and len(targets) < len(names):
            raise self._of_mixed_kinds(names)
        return targets

    def leaf_target(self, names: tuple[Name, ...]) -> LeafNode | None:
        """The leaf asked for, which must be the only name."""
        if len(names) > 1 and not self.leaves.keys().isdisjoint(names):
            raise self._of_mixed_kinds(names)
        return self.leaves.get(names[0]) if names else None

    def _of_mixed_kinds(self, names: tuple[Name, ...]) -> ModelError:
        self.encoding.numbers(name for name in names if name not in self.encoding.nodes)
        return ModelError(
            f"A joint posterior is of discrete variables or of Gaussian ones, but {listing(names)} "
            "are neither. Ask for them separately, or add a discrete state to the evidence."
        )

    def _gaussian_query(
        self, targets: list[int], found: Sorted, findings: Findings | None
    ) -> Posterior:
        plan = self.gaussian_plan(found, targets)
        discrete_parents = self.mixed_over(plan, targets)
        evidence, _, posterior = self.conditioned(found, plan)
        weights = self._joint(evidence, discrete_parents, findings)
        return mixtures.posterior_of(posterior, targets, discrete_parents.tolist(), weights)

    def mixed_over(self, plan: GaussianPlan, targets: list[int]) -> Ints:
        """The discrete variables over which the targets' posterior is a mixture."""
        scopes = plan.scopes()
        groups = {plan.group_of(node) for node in targets if plan.is_hidden(node)}
        discrete_parents = sorted({parent for group in groups for parent in scopes[group]})
        components = self._combinations(discrete_parents)
        if len(targets) > 1:
            check_memory(
                (24 * components * len(targets) + 8 * len(self.system.nodes)) * len(targets),
                f"The posterior of {plan.names(targets)}, a mixture over {len(discrete_parents):,} "
                "discrete parents,",
                "Ask for fewer variables at once, use marginals()",
            )
        return np.array(discrete_parents, np.int64)

    def _combinations(self, scope: Iterable[int]) -> int:
        return prod(len(self.encoding.states[parent]) for parent in scope)

    def _joint(self, evidence: Evidence, asked: Ints, findings: Findings | None) -> Floats:
        if len(asked):
            return self.possible(self.engine.joint(evidence, asked), findings)
        is_empty = not len(evidence.findings) + len(evidence.likelihoods.values)
        is_possible = is_empty or self.engine.log_probability(evidence) > -inf
        return self.possible(np.ones(1) if is_possible else None, findings)

    def varying_parents(self, leaf: LeafNode) -> Ints:
        """A leaf's parents but for those with one state, which could outnumber an array's axes."""
        return self.encoding.numbers(p for p, each in leaf.parent_states.items() if len(each) > 1)

    def _parents_posterior(
        self, leaf: LeafNode, evidence: Evidence, findings: Findings | None
    ) -> Floats:
        return self._joint(evidence, self.varying_parents(leaf), findings).ravel()

    def are_cheaper_apart(self, found: Sorted, hidden: list[int], together: GaussianPlan) -> bool:
        """Whether single queries, which each drop their barren nodes, have less to do in all."""
        overhead = costs.GAUSSIAN_QUESTION + costs.GAUSSIAN_NODE * len(self.system.nodes)
        left = min(together.operations(), current_limits().operations) - overhead * len(hidden)
        for node in reversed(hidden):  # The last tend to be the deepest, which settles it soonest.
            if left <= 0:
                break
            left -= self.gaussian_plan(found, [node]).operations()
        return bool(hidden) and left > 0

    def _marginals_apart(
        self, found: Sorted, hidden: list[int], findings: Findings | None
    ) -> Marginals:
        evidence, _, posterior = self.conditioned(found, self.gaussian_plan(found))
        states = self.possible(self.engine.marginals(evidence), findings)
        queried = {node: self._gaussian_query([node], found, findings) for node in hidden}
        gaussians = [
            queried[node] if node in queried else mixtures.point_mass(posterior, node)
            for node in range(len(self.system.nodes))
        ]
        return self._all_marginals(evidence, states, gaussians, found, findings)

    def _scope_weights(self, conditioned: Conditioned, states: Floats) -> dict[Scope, Floats]:
        """The posterior of each wanted group's scope."""
        evidence, scopes, posterior = conditioned
        wanted = posterior.plan.arrays.groups.is_wanted.tolist()
        needed = set(compress(posterior.scopes, wanted))
        weights = {scope: states[self.encoding.spans[scope[0]]] for scope in needed if scope}
        if any(len(scope) > 1 for scope in needed):
            gradient = self.engine.log_gradient(evidence)[1]
            assert gradient is not None
            entries = np.exp(gradient.likelihoods + evidence.likelihoods.values)
            tables = np.split(entries, evidence.likelihoods.value_start[1:-1])
            weights |= zip(scopes, tables, strict=True)
        return weights | {(): np.ones(1)}

    def _all_marginals(
        self,
        evidence: Evidence,
        states: Floats,
        gaussians: Sequence[Posterior],
        found: Sorted,
        findings: Findings | None,
    ) -> Marginals:
        marginals = Marginals(dict.fromkeys(self.encoding.nodes))
        marginals.update(self._discrete_marginals(states, findings))
        marginals.update(zip(self.system.positions, gaussians, strict=True))
        for name, leaf in self.leaves.items():
            if len(leaf.parents) == 1:
                weights = states[self.encoding.spans[self.encoding.index[leaf.parents[0]]]]
            else:
                weights = self._parents_posterior(leaf, evidence, findings)
            marginals[name] = leaf.posterior(weights, found.leaves.get(name))
        return marginals


def _one_row(observed: dict[int, float]) -> Floats:
    return np.array(list(observed.values()))[:, None]
