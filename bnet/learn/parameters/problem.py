"""What is to be fitted to which rows, and the fit in closed form where there is one.

A family is *settled* if its parents are always observed, and so is its variable unless that has
no children. Its estimate then depends on no other, and needs no iteration.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

from bnet.data.kinds import Domain
from bnet.errors import DataError, listing
from bnet.labels import Name
from bnet.learn.fitted import FittedNetwork, Report
from bnet.learn.parameters.estimators import with_siblings_joined
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.priors import Prior
from bnet.learn.parameters.rows import Sums
from bnet.learn.parameters.statistics import Statistics
from bnet.model.described import description
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.model.stack import Stack

_WIDE = 32  # leaves, from which a stack is quicker to put in a network than its nodes


class Source(Protocol):
    """Rows in memory or in partitions. See `Rows`."""

    def with_gaps(self) -> set[Name]: ...
    def kept(self) -> "Source": ...
    def observed(self, families: Sequence[Family]) -> Sums: ...
    def expected(self, families: Sequence[Family], net: BayesianNetwork) -> Sums: ...
    def scored(self, net: BayesianNetwork) -> Sums: ...


class Problem(NamedTuple):
    """What to fit. Variables without a family keep their node in the `given` network."""

    source: Source
    domains: Mapping[Name, Domain]
    families: list[Family]
    hidden: frozenset[Name]
    prior: Prior
    given: BayesianNetwork | None
    left_out: tuple[Name, ...] = ()

    def parents(self) -> set[Name]:
        """The variables that have children."""
        if self.given is not None:
            return {parent for parent, _ in self.given.dag.edges}
        return {parent for family in self.families for parent in family.members[:-1]}

    def network(self, parts: Iterable[Node | Stack], report: Report | None = None) -> FittedNetwork:
        """The network of the families' estimates, and of the nodes that stay."""
        given, order = self.given, tuple(self.domains)
        if given is None:
            report = report and report._replace(left_out=self.left_out)
            return FittedNetwork(parts, report, hidden=self.hidden, order=order)
        fitted = {family.variable for family in self.families}
        parts = [*parts, *(given[name] for name in order if name not in fitted)]
        # A hidden table that was held fixed is the user's own knowledge.
        hidden = given.hidden - fitted | fitted.intersection(self.hidden)
        return FittedNetwork(parts, report, hidden=hidden, order=order, **description(given))


def unsettled_families(problem: Problem) -> list[Family]:
    """Those that need EM."""
    uncertain = problem.hidden | problem.source.with_gaps()
    unsettling = problem.hidden | (uncertain & problem.parents())
    return [family for family in problem.families if not unsettling.isdisjoint(family.members)]


def in_closed_form(problem: Problem) -> FittedNetwork:
    """The fit where all families are settled: one pass over the rows, and an estimate for each."""
    prior, families, parents = problem.prior, problem.families, problem.parents()
    if prior.old is None:
        families = with_siblings_joined(families, lambda v: (prior.alphas[v], v in parents))
    found, weight, _ = problem.source.observed(families)
    check_observed(problem, found, weight)
    prior = prior.chosen(found)
    parts: list[Node | Stack] = []
    log_likelihood = density = 0.0
    for each in found.values():
        estimate = prior.estimate(each)
        log_likelihood += each.log_likelihood(estimate)
        density += prior.log_density(each.family, estimate)
        stays_whole = len(each.family.variables) >= _WIDE and each.family.variable not in parents
        parts += estimate if isinstance(estimate, Stack) and not stays_whole else [estimate]
    is_told = all(each.tells_likelihood for each in found.values())
    if not is_told or len(problem.families) < len(problem.domains):
        log_likelihood = problem.source.scored(problem.network(parts)).log_likelihood
    return problem.network(parts, Report((log_likelihood,), (log_likelihood + density,)))


def check_observed(problem: Problem, found: Mapping[Name, Statistics], weight: float) -> None:
    """Refuse to fit to no rows, or a variable that is not hidden to no values."""
    if problem.prior.old is not None or not found:
        return
    if not weight:
        raise DataError("There is nothing to fit to: the frame has no rows, or none with weight.")
    totals = (zip(s.family.variables, s.totals.tolist(), strict=True) for s in found.values())
    if empty := [name for name, total in chain.from_iterable(totals) if not total]:
        raise DataError(
            f"No row has a value for {listing(empty)}. Check how the frame was read, or name the "
            "variables that are never observed in hidden=."
        )
