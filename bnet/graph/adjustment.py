"""Adjustment: what to condition on, to read a causal effect from observed data.

By the complete criterion (Shpitser, VanderWeele and Robins, 2010), a set will do exactly when it
holds no *forbidden* node, which is one on or below a causal path, and blocks every other path. That
is d-separation in the *back-door graph*, which lacks the first edge of each causal path (van der
Zander, Liskiewicz and Textor, 2014). For a direct effect only the edge itself is causal.

Selected nodes must be separated from the outcome too (Correa, Tian and Bareinboim, 2018). The
effect within each stratum of the set is then that of the whole population.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

from bnet.errors import ModelError, check_option
from bnet.graph.explanation import Path, annotated
from bnet.graph.marks import Roles, with_role
from bnet.graph.moral import MoralGraph
from bnet.graph.separation import first_met, is_separated, open_path
from bnet.graph.separators import separator
from bnet.graph.structure import Edge, Names, Structure, braced, nearest
from bnet.labels import Name

if TYPE_CHECKING:
    from bnet.graph.dag import DAG


class Instrument(NamedTuple):
    """A node that bears on the outcome only through the exposure, once some others are `given`."""

    node: Name
    given: tuple[Name, ...]

    def __str__(self) -> str:
        return f"{self.node} given {braced(self.given)}" if self.given else str(self.node)


@dataclass(frozen=True, repr=False)
class AdjustmentCheck:
    """Whether adjusting for `given` identifies an effect, and if not, why. It prints as sentences.

    `unobserved` and `descendants` are the members that may not be adjusted for, and `open_path` is
    a shortest biasing path that stays open. `bnet.draw` shows all the paths.
    """

    exposure: tuple[Name, ...]
    outcome: tuple[Name, ...]
    given: tuple[Name, ...]
    unobserved: tuple[Name, ...]
    descendants: tuple[Name, ...]
    open_path: Path | None
    effect: str = "total"
    dag: "DAG | None" = None

    @property
    def is_valid(self) -> bool:
        """Whether nothing is wrong."""
        return not (self.unobserved or self.descendants or self.open_path)

    @property
    def verdict(self) -> str:
        """The answer in a sentence."""
        return (
            f"Adjusting for {braced(self.given)} {'identifies' if self else 'does not identify'} "
            f"the {self.effect} effect of {braced(self.exposure)} on {braced(self.outcome)}."
        )

    def __bool__(self) -> bool:
        return self.is_valid

    def __repr__(self) -> str:
        lines = [
            self.verdict,
            *(f"{node} is unobserved." for node in self.unobserved),
            *(f"{node} lies on or below a causal path." for node in self.descendants),
        ]
        if self.open_path:
            lines.append(f"The biasing path {self.open_path} is open.")
            lines += [f"  {reason}" for reason in self.open_path.reasons()]
        return "\n".join(lines)


class Study(NamedTuple):
    """The effect of `x` on `y` in a graph, where the nodes in `given` are always adjusted for."""

    graph: Structure
    roles: Roles
    effect: str
    x: tuple[Name, ...]
    y: tuple[Name, ...]
    given: tuple[Name, ...]
    causal_edges: frozenset[Edge]
    forbidden: frozenset[Name]
    back_doors: Structure

    @classmethod
    def of(
        cls,
        graph: Structure,
        roles: Roles,
        exposure: Names | None,
        outcome: Names | None,
        given: Names = (),
        effect: str = "total",
    ) -> Self:
        """Check a question. The sides are by default the nodes with those roles."""
        check_option(effect, ("total", "direct"), "a kind of effect")
        x, y, given = graph.question(
            with_role(roles, "exposure") if exposure is None else exposure,
            with_role(roles, "outcome") if outcome is None else outcome,
            given,
            with_role(roles, "adjusted"),
            "adjusted",
        )
        for role, nodes in ("exposure", x), ("outcome", y):
            if not nodes:
                raise ModelError(f"There is no {role}: pass {role}=, or mark a node as [{role}].")
        selected = with_role(roles, "selected")
        graph.question(x, y, (), selected, "selected")
        given = tuple(node for node in given if node not in selected)

        starts = set(x)
        if effect == "total":  # A causal path leaves the exposures for good.
            after = {*x, *nearest(graph.children, x)}
            before = nearest(graph.parents | {node: [] for node in x}, y)
            reached = after.intersection([*y, *before]) - starts
        else:
            after, reached = starts, set(y)
        causal = frozenset((p, node) for node in reached for p in graph.parents[node] if p in after)
        forbidden = frozenset({*reached, *nearest(graph.children, reached)})
        back_doors = graph.without({edge for edge in causal if edge[0] in starts})
        return cls(graph, roles, effect, x, y, given, causal, forbidden, back_doors)

    @property
    def sources(self) -> tuple[Name, ...]:
        """Where biasing paths to the outcome start: the exposures and the selected nodes."""
        return (*self.x, *with_role(self.roles, "selected"))

    def barred(self, excluded: Names = ()) -> set[Name]:
        """The nodes that no set may hold."""
        if both := [node for node in self.graph.known(excluded) if node in self.given]:
            raise ModelError(f"{both[0]!r} is to be both adjusted for and left out.")
        return {*self.forbidden, *with_role(self.roles, "latent"), *self.graph.known(excluded)}

    def one_set(self, excluded: Names, smallest: bool, optimal: bool) -> frozenset[Name] | None:
        """A minimal, a smallest or the optimal set, if there is any."""
        barred = self.barred(excluded)
        if not barred.isdisjoint(self.given):
            return None
        if not optimal:
            return separator(self.back_doors, self.sources, self.y, barred, smallest, self.given)
        # Without hidden nodes these are the parents of the causal paths: the O-set of Henckel,
        # Perkovic and Maathuis (2022).
        named = [*self.sources, *self.y, *self.given]
        barred.update(named)
        allowed = [node for node in nearest(self.back_doors.parents, named) if node not in barred]
        met = first_met(self.back_doors, self.y, self.sources, allowed, self.given)
        return None if met is None else frozenset([*met, *self.given])

    def minimal_sets(self, excluded: Names) -> Iterator[frozenset[Name]]:
        """Each set from which no node can be left out, but for those that must be in."""
        barred = self.barred(excluded)
        if not barred.isdisjoint(self.given):
            return iter(())
        moral = MoralGraph(self.back_doors, self.sources, self.y, barred, self.given)
        return (frozenset([*found, *self.given]) for found in moral.minimal_separators())

    def check(self, dag: "DAG") -> AdjustmentCheck:
        """All that is wrong with adjusting for just the given nodes."""
        path = open_path(self.back_doors, self.sources, self.y, self.given)
        return AdjustmentCheck(
            self.x,
            self.y,
            self.given,
            unobserved=tuple(node for node in self.given if "latent" in self.roles.get(node, ())),
            descendants=tuple(node for node in self.given if node in self.forbidden),
            open_path=annotated(self.back_doors, [path], self.given)[0] if path else None,
            effect=self.effect,
            dag=dag,
        )

    def instruments(self) -> list[Instrument]:
        """Each instrument that needs only ancestors of itself and of the outcome to be given.

        If any such set will do, so will the separator that is nearest to the outcome (van der
        Zander, Textor and Liskiewicz, 2015).
        """
        if len(self.x) > 1 or len(self.y) > 1:
            raise ModelError("An instrument is for one exposure and one outcome.")
        barred, found = {*self.barred(), *self.sources, *self.y}, []
        if not barred.isdisjoint(self.given):
            return []
        fixed = [*self.given, *self.sources[1:]]
        for node in (node for node in self.graph.nodes if node not in barred and node not in fixed):
            given = separator(self.back_doors, self.y, [node], barred, False, fixed)
            if given is not None and not is_separated(self.graph, node, self.x, {*given, *fixed}):
                found.append(Instrument(node, self.graph.in_order(given)))
        return found
