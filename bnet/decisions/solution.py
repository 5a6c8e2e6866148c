"""A solved decision network: names to the engine's backward induction, and back."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from bnet.budget import check_memory
from bnet.collector import collector_paused
from bnet.decisions.nodes import Utility
from bnet.decisions.policy import Options, Policy
from bnet.decisions.totals import UtilityDistribution, distribution
from bnet.errors import ModelError, counted, listing
from bnet.labels import Lookup, Name, as_names
from bnet.model.cpt import certain
from bnet.model.inference.interface import TIE, Case, Oversized, counted_utilities, encoding_of
from bnet.model.network import BayesianNetwork
from bnet.printing import Tabular, TextTable


class Problem(NamedTuple):
    """What is to be solved. In `net` the `decisions`, which are in order, are uniform roots."""

    net: BayesianNetwork
    decisions: Sequence[Name]
    utilities: Sequence[Utility]
    known: Mapping[Name, int]  # the moment at which each variable becomes known
    evidence: Mapping[Name, Any]
    description: Mapping[str, Any]  # of the network that follows the policies


def refuse_hidden(hidden: frozenset[Name], used: Iterable[Name]) -> None:
    """Refuse to observe or value a variable whose states the data gave no meaning."""
    if hidden and (found := list(dict.fromkeys(name for name in used if name in hidden))):
        raise ModelError(
            f"No data was seen on {listing(found)}, so other tables with other states fit as well. "
            "To rely on these, pass trust_hidden=True to DecisionNetwork.from_network."
        )


class Solution(Tabular):
    """The best policies of a decision network, and what follows from them. See its `solve`."""

    @collector_paused
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        net, evidence = problem.net, problem.evidence
        refuse_hidden(net.hidden, [*problem.known, *evidence])
        self._open = [name for name in problem.decisions if name not in evidence]
        encoding, case = encoding_of(net), Case.of(net, evidence)
        known = {encoding.index[name]: moment for name, moment in problem.known.items()}
        induction = case.induction(known, encoding.scope(self._open))
        for name in evidence:
            if (cause := induction.last_influence[encoding.index[name]]) is not None:
                raise ModelError(
                    f"The decision {encoding.names[cause]!r} influences {name!r}, so a finding on "
                    "that comes after it. Add the option that was taken to the evidence."
                )
        if evidence:
            case.check_possible()
        try:
            self._stages, self._value, self._magnitude = induction.solve(
                (encoding.scope(each.parents), each.values) for each in problem.utilities
            )
        except Oversized as large:
            observed = [encoding.names[variable] for variable in reversed(large.observed)]
            what = (
                f"The policy of {encoding.names[large.decision]!r}, over "
                f"{counted(len(observed), 'variable')} ({listing(observed, 6)}),"
            )
            check_memory(large.needed, what, "Let it observe less, give evidence or a policy=")
            raise

    @property
    def expected_utility(self) -> float:
        """The expected sum of all utilities, given the evidence, if the policies are followed."""
        return self._value

    @property
    def evidence(self) -> dict[Name, Any]:
        """The findings and settled decisions for which this is the solution."""
        return dict(self._problem.evidence)

    @cached_property
    def policy(self) -> Mapping[Name, Policy]:
        """The `Policy` of each decision that was optimised, from first to last."""
        return Lookup({name: self._policy(name) for name in self._open}, "a decision left open")

    @cached_property
    def network(self) -> BayesianNetwork:
        """The ordinary network in which each decision follows its policy. It has no utilities.

        The evidence is not part of it: pass that to its queries.
        """
        net, decisions, _, _, evidence, description = self._problem
        nodes = {node.variable: node for node in net.nodes}
        for name in decisions:
            if name in evidence:
                nodes[name] = certain(name, net.states(name), evidence[name])
            else:
                nodes[name] = self.policy[name].to_cpt()
        return BayesianNetwork(nodes.values(), hidden=net.hidden, **description)

    def next_action(self) -> Options:
        """The total expected utility of each option of the first decision that is open."""
        policy = self._policy(self._first_open())
        if len(policy) > 1:
            raise ModelError(
                f"The best option for {policy.decision!r} depends on {listing(policy.observed)}. "
                "Add that to the evidence, or see every case in the solution's .policy."
            )
        options = policy.options(next(policy.rows())["situation"])
        rest = self._value - options.expected_utility
        return Options(policy.decision, {o: u + rest for o, u in options.items()}, options.best)

    def utility_distribution(self) -> UtilityDistribution:
        """The probability of each total utility.

        Examples
        --------
        >>> import bnet
        >>> totals = bnet.example("oil_wildcatter").solve().utility_distribution()
        >>> list(totals), round(totals[-80], 6)
        ([-80.0, -10.0, 40.0, 190.0], 0.2)
        """
        return distribution(self.network, self._problem.utilities, self._problem.evidence)

    def value_of_knowing(
        self, variables: Name | Iterable[Name], before: Name | None = None
    ) -> float:
        """The gain in expected utility from learning some chance variables before a decision.

        By default that is the first one open.

        Examples
        --------
        >>> import bnet
        >>> round(bnet.example("oil_wildcatter").solve().value_of_knowing("oil"), 6)
        32.5
        """
        problem = self._problem
        before = self._first_open() if before is None else before
        if before not in self._open:
            raise ModelError(f"{before!r} is not one of the open decisions: {listing(self._open)}.")
        later, known = self._open[self._open.index(before) :], dict(problem.known)
        for name in as_names(variables):
            lineage = {problem.net[name].variable, *problem.net.dag.ancestors(name)}
            if causes := [decision for decision in later if decision in lineage]:
                raise ModelError(
                    f"{name!r} cannot be known before {before!r}, because it depends on the "
                    f"decision {causes[-1]!r}. Ask about its value before a later one."
                )
            known[name] = min(known.get(name, known[before]), known[before] - 1)
        informed = Solution(problem._replace(known=known))
        gain = informed._value - self._value
        return gain if gain > TIE * (informed._magnitude + self._magnitude) else 0.0

    def _first_open(self) -> Name:
        if not self._open:
            raise ModelError("No decision is left to make. See the solution's .expected_utility.")
        return self._open[0]

    def _policy(self, name: Name) -> Policy:
        net, _, utilities, _, evidence, _ = self._problem
        encoding = encoding_of(net)
        stage = self._stages[encoding.index[name]]
        scope = [*(encoding.names[variable] for variable in reversed(stage.observed)), name]

        def left_out() -> list[Name]:
            taken = counted_utilities(self._stages, encoding.index[name])
            return [each.variable for at, each in enumerate(utilities) if at not in taken]

        return Policy(net, evidence, scope, stage.values.T, stage.choices.T, left_out)

    def __getstate__(self) -> dict[str, Any]:
        return self._problem._asdict()

    def __setstate__(self, state: dict[str, Any]) -> None:
        Solution.__init__(self, Problem(**state))

    def _sentences(self) -> list[str]:
        return [f"The expected utility is {self._value:.6g}."]

    def _text_table(self) -> TextTable:
        def summary(policy: Policy) -> str:
            observed = ", ".join(map(str, policy.observed))
            return f"depends on {observed}" if observed else str(policy[()])

        rows = ([name, summary(self._policy(name))] for name in self._open)
        return TextTable(["decision", "best option"], rows, len(self._open))
