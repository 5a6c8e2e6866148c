"""Whether a causal effect follows from the observed distribution, and by what formula.

This is Tian and Pearl's algorithm, which is complete (Shpitser and Pearl; Huang and Valtorta). A
*district* is a set of observed nodes that hidden causes join. The distribution of a district, with
all other nodes set, is a product of observed conditionals. The effect is a sum of products of such
distributions for smaller sets, each of which must be got from its district's by summing out nodes
that are not its ancestors, and splitting what is left into districts again.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bnet.errors import ModelError
from bnet.graph.adjustment import Study
from bnet.graph.formula import Conditional, Formula, free, product, spelled, summed
from bnet.graph.marks import with_role
from bnet.graph.separation import is_separated
from bnet.graph.structure import Structure, braced, nearest
from bnet.labels import Name

if TYPE_CHECKING:
    from bnet.graph.dag import DAG


@dataclass(frozen=True, repr=False)
class Identification:
    """How P(outcome | do(exposure)) is computed from what is observed, or the `reason` why not.

    `adjustment` is the set that the formula adjusts for, if it is of that kind.
    """

    exposure: tuple[Name, ...]
    outcome: tuple[Name, ...]
    expression: Formula | None = None
    adjustment: frozenset[Name] | None = None
    reason: str = ""

    @property
    def formula(self) -> str | None:
        """The formula as text. A sum reaches to the end of its brackets."""
        if self.expression is None:
            return None
        names = {name: str(name) for name in (*self.exposure, *self.outcome)}
        return spelled(self.expression, names)

    def __bool__(self) -> bool:
        return self.expression is not None

    def __repr__(self) -> str:
        y, x = (", ".join(map(str, names)) for names in (self.outcome, self.exposure))
        effect = f"P({y} | do({x}))"
        return (
            f"{effect} = {self.formula}" if self else f"{effect} is not identified. {self.reason}"
        )


class _Hedge(Exception):
    """A district, and a part of it whose distribution cannot be got from the whole one's."""


def identify(study: Study, optimal: bool = False) -> Identification:
    """By adjustment if that will do, since it is the simplest, and otherwise by districts."""
    graph, x, y = study.graph, study.x, study.y
    hidden, selected = set(with_role(study.roles, "latent")), study.sources[len(x) :]
    if unseen := hidden.intersection(x + y):
        return Identification(x, y, reason=f"{braced(graph.in_order(unseen))} is unobserved.")
    if selected and not is_separated(study.back_doors, selected, y, ()):
        reason = f"The cases were selected by {braced(selected)}, which bears on the outcome."
        if study.one_set((), False, False) is not None:
            reason += " An adjustment set still gives the effect within each of its strata."
        return Identification(x, y, reason=reason)

    if (adjusted := study.one_set((), True, optimal)) is not None:
        return by_adjustment(x, y, graph.in_order(adjusted))
    if selected:
        raise ModelError(
            "Under selection only adjustment is tried, and no set will do. Remove the mark "
            "[selected] to ask about data on the whole population."
        )
    try:
        return Identification(x, y, _Observed(graph, hidden).effect(x, y))
    except _Hedge as hedge:
        whole, part = hedge.args
        causes = braced([node for node in whole if node not in part])
        reason = f"Hidden causes join {causes} to {braced(part)}, and can mimic an effect."
        return Identification(x, y, reason=reason)


def by_adjustment(
    x: tuple[Name, ...], y: tuple[Name, ...], given: Sequence[Name]
) -> Identification:
    """The formula that adjusts for a set."""
    joint = product([_chain(given, ()), _chain(y, (*x, *given))])
    return Identification(x, y, summed(joint, given), frozenset(given))


def front_door(dag: "DAG", x: Name, y: Name, variables: set[Name]) -> set[Name]:
    """The descendants of x among some variables, if they are a front door given the others.

    They must carry all of the effect, and no back door may be open into them or out of them.
    """
    mediators = variables & dag.descendants(x)
    covariates = variables - mediators - {x}
    into, out_of = (
        Structure([edge for edge in dag.edges if edge[0] not in cut], dag.nodes)
        for cut in ({x}, mediators)
    )
    is_door = (
        y not in nearest(out_of.children, [x])
        and is_separated(into, x, mediators, covariates)
        and is_separated(out_of, mediators, y, {x, *covariates})
    )
    return mediators if is_door else set()


def check_identified(dag: "DAG", hidden: Collection[Name], x: Sequence[Name]) -> None:
    """Refuse to set x, unless its effect on all the other observed nodes is identified."""
    graph = Structure(dag.edges, dag.nodes)
    if not any(node in hidden for node in x):
        with suppress(_Hedge):
            rest = [node for node in graph.nodes if node not in hidden and node not in x]
            _Observed(graph, hidden).effect(x, rest)
            return
    raise ModelError(
        f"Data without {braced(graph.in_order(hidden))} cannot tell all that setting {braced(x)} "
        "does: other hidden tables fit as well, and give other answers. bnet.effect estimates an "
        "effect that is identified. To rely on these tables, call do(..., trust_hidden=True)."
    )


def _chain(variables: Sequence[Name], given: Sequence[Name]) -> Formula:
    """The joint distribution of some variables given others, by the chain rule."""
    terms = (Conditional(each, (*given, *variables[:at])) for at, each in enumerate(variables))
    return Formula(tuple(terms))


class _Observed:
    """A graph without its hidden nodes: Verma's latent projection. Lists are parents first."""

    def __init__(self, graph: Structure, hidden: Collection[Name]) -> None:
        self._order = [node for node in graph.order if node not in hidden]
        self._parents: dict[Name, set[Name]] = {}
        self._hidden_causes: dict[Name, set[Name]] = {}
        through = {node: graph.parents[node] if node in hidden else [] for node in graph.nodes}
        for node in self._order:
            above = {*graph.parents[node], *nearest(through, graph.parents[node])}
            self._hidden_causes[node] = {each for each in above if each in hidden}
            self._parents[node] = above - self._hidden_causes[node]

    def effect(self, x: Sequence[Name], y: Sequence[Name]) -> Formula:
        """P(y | do(x)). Raises `_Hedge`."""
        relevant = self._ancestors(y, self._order)
        affected = self._ancestors(y, [node for node in relevant if node not in x])
        home = {node: district for district in self._districts(relevant) for node in district}
        factors = []
        for part in self._districts(affected):
            whole = home[part[0]]
            conditionals = (self._conditional(whole[: at + 1]) for at in range(len(whole)))
            factors.append(self._narrowed(part, whole, Formula(tuple(conditionals))))
        formula = summed(product(factors), [node for node in affected if node not in y])
        # Any other variable that is left makes no difference, so it may as well be averaged over.
        idle = [node for node in relevant if node in free(formula).difference(x, y)]
        return summed(product([_chain(idle, ()), formula]), idle)

    def _narrowed(self, part: list[Name], whole: list[Name], formula: Formula) -> Formula:
        """The distribution of a part, with all else set, from the `formula` for its district."""
        while (kept := self._ancestors(part, whole)) != part:
            if kept == whole:
                raise _Hedge(whole, part)
            formula = summed(formula, [node for node in whole if node not in kept])
            whole = next(district for district in self._districts(kept) if part[0] in district)
            places = [kept.index(node) for node in whole]
            up_to = (summed(formula, kept[place + 1 :]) for place in places)
            formula = product(up_to, [summed(formula, kept[place:]) for place in places])
        return summed(formula, [node for node in whole if node not in part])

    def _conditional(self, earlier: list[Name]) -> Conditional:
        """The last of some nodes given the others, of which its district's families count."""
        own = next(district for district in self._districts(earlier) if earlier[-1] in district)
        given = set(own[:-1]).union(*(self._parents[node] for node in own))
        return Conditional(earlier[-1], tuple(node for node in self._order if node in given))

    def _ancestors(self, nodes: Iterable[Name], among: list[Name]) -> list[Name]:
        """Some nodes and their ancestors, by paths that stay among certain nodes."""
        found = set(nodes)
        for node in reversed(among):
            if node in found:
                found |= self._parents[node]
        return [node for node in among if node in found]

    def _districts(self, among: list[Name]) -> list[list[Name]]:
        links: dict[Name, list[Name]] = {node: list(self._hidden_causes[node]) for node in among}
        for node in among:
            for cause in self._hidden_causes[node]:
                links.setdefault(cause, []).append(node)
        first: dict[Name, Name] = {}
        districts: dict[Name, list[Name]] = {}
        for node in among:
            if node not in first:
                first |= {node: node} | nearest(links, [node])
            districts.setdefault(first[node], []).append(node)
        return list(districts.values())
