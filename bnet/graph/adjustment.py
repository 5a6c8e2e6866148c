"""Back-door adjustment: what to condition on, to read a causal effect from observed data.

By Pearl's back-door criterion, a set will do if it holds no descendant of the exposure and blocks
every path to the outcome that starts with an edge into the exposure. Those are the paths that are
left when the edges out of the exposure are removed, so the rest is d-separation. The nodes marked
as adjusted belong to every set.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bnet.errors import ModelError
from bnet.graph.explanation import Path, annotated
from bnet.graph.marks import Roles, with_role
from bnet.graph.separation import open_path
from bnet.graph.separators import separator
from bnet.graph.structure import Names, Structure, braced, nearest
from bnet.labels import Name


@dataclass(frozen=True, repr=False)
class AdjustmentCheck:
    """Whether `given` meets the back-door criterion, and if not, why. It prints as sentences.

    `unobserved` and `descendants` are the members that may not be adjusted for, and `open_path` is
    a shortest back-door path that stays open.
    """

    exposure: tuple[Name, ...]
    outcome: tuple[Name, ...]
    given: tuple[Name, ...]
    unobserved: tuple[Name, ...]
    descendants: tuple[Name, ...]
    open_path: Path | None

    @property
    def is_valid(self) -> bool:
        """Whether nothing is wrong."""
        return not (self.unobserved or self.descendants or self.open_path)

    def __bool__(self) -> bool:
        return self.is_valid

    def __repr__(self) -> str:
        exposure = braced(self.exposure)
        lines = [
            f"Adjusting for {braced(self.given)} {'meets' if self else 'fails'} the back-door "
            f"criterion for the effect of {exposure} on {braced(self.outcome)}.",
            *(f"{node} is unobserved." for node in self.unobserved),
            *(f"{node} is a descendant of {exposure}." for node in self.descendants),
        ]
        if self.open_path:
            lines.append(f"The back-door path {self.open_path} is open.")
            lines += [f"  {reason}" for reason in self.open_path.reasons()]
        return "\n".join(lines)


def find(
    graph: Structure, roles: Roles, exposure: Names | None, outcome: Names | None, smallest: bool
) -> frozenset[Name] | None:
    """A minimal or a smallest set of observed nodes that meets the criterion, if any does."""
    x, y, adjusted = _question(graph, roles, exposure, outcome, ())
    barred = {*with_role(roles, "latent"), *nearest(graph.children, x)}
    if not barred.isdisjoint(adjusted):
        return None
    return separator(_back_doors(graph, x), x, y, barred, smallest, adjusted)


def check(
    graph: Structure, roles: Roles, exposure: Names | None, outcome: Names | None, given: Names
) -> AdjustmentCheck:
    """All that is wrong with adjusting for `given`."""
    x, y, given = _question(graph, roles, exposure, outcome, given)
    descendants = nearest(graph.children, x)
    back_doors = _back_doors(graph, x)
    path = open_path(back_doors, x, y, given)
    return AdjustmentCheck(
        x,
        y,
        given,
        unobserved=tuple(node for node in given if "latent" in roles.get(node, ())),
        descendants=tuple(node for node in given if node in descendants),
        open_path=annotated(back_doors, [path], given)[0] if path else None,
    )


def _question(
    graph: Structure, roles: Roles, exposure: Names | None, outcome: Names | None, given: Names
) -> list[tuple[Name, ...]]:
    if selected := with_role(roles, "selected"):
        raise ModelError(
            f"{selected[0]!r} is marked as selected, and the back-door criterion does not cover "
            "selection bias. Remove the mark to ask about the whole population."
        )
    groups = graph.question(
        with_role(roles, "exposure") if exposure is None else exposure,
        with_role(roles, "outcome") if outcome is None else outcome,
        given,
        with_role(roles, "adjusted"),
        "adjusted",
    )
    for role, nodes in zip(("exposure", "outcome"), groups, strict=False):
        if not nodes:
            raise ModelError(f"There is no {role}: pass {role}=, or mark a node as [{role}].")
    return groups


def _back_doors(graph: Structure, exposure: Sequence[Name]) -> Structure:
    cut = set(exposure)
    return Structure([edge for edge in graph.edges if edge[0] not in cut], graph.nodes)
