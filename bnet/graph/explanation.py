"""Why two sides are or are not d-separated: their paths, and the chains, forks and colliders."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from bnet.errors import TooLargeError, checked_count
from bnet.graph.paths import shortest_paths
from bnet.graph.separation import open_path
from bnet.graph.structure import Edge, Structure, braced, nearest, shortened
from bnet.labels import Name

if TYPE_CHECKING:
    from bnet.graph.dag import DAG

_MOST_REASONS = 8
_FEW_PATHS = 10
_MOST_LISTED = 1_000_000  # nodes on all paths together, where more than _FEW_PATHS are asked for


class Junction(NamedTuple):
    """A node inside a path, with the two edges that meet there.

    `opened_by` is the nearest given descendant of a collider that is not itself given.
    """

    node: Name
    kind: Literal["chain", "fork", "collider"]
    is_given: bool
    opened_by: Name | None = None

    @property
    def blocks(self) -> bool:
        """Whether the path is blocked here."""
        if self.kind == "collider":
            return not self.is_given and self.opened_by is None
        return self.is_given

    @property
    def reason(self) -> str:
        """Why it blocks or does not, as a sentence."""
        if self.is_given:
            cause = "it is given"
        elif self.kind != "collider":
            cause = "it is not given"
        elif self.opened_by is None:
            cause = "neither it nor any descendant is given"
        else:
            cause = f"its descendant {self.opened_by} is given"
        effect = "blocks the path" if self.blocks else "is open"
        return f"The {self.kind} at {self.node} {effect}, because {cause}."

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True, repr=False)
class Path:
    """A path: its nodes in order, its edges as (parent, child), and each inner node's junction."""

    nodes: tuple[Name, ...]
    edges: tuple[Edge, ...]
    junctions: tuple[Junction, ...]

    @property
    def is_open(self) -> bool:
        """Whether no junction blocks it."""
        return not any(junction.blocks for junction in self.junctions)

    def reasons(self) -> list[str]:
        """Sentences on the junctions that decide: those that block, or all if none does."""
        if not self.junctions:
            return ["Nothing can block a direct edge."]
        deciding = [each for each in self.junctions if each.blocks] or list(self.junctions)
        if len(deciding) <= _MOST_REASONS:
            return [junction.reason for junction in deciding]
        # An opened collider is the surprise on a long open path, so it must not be cut.
        deciding.sort(key=lambda junction: junction.kind != "collider")
        shown, hidden = deciding[: _MOST_REASONS - 1], deciding[_MOST_REASONS - 1 :]
        effect = "block it" if hidden[0].blocks else "are open"
        return [*(each.reason for each in shown), f"{len(hidden):,} more junctions {effect}."]

    def __repr__(self) -> str:
        steps = [
            f"{'->' if node == child else '<-'} {node}"
            for node, (_, child) in zip(self.nodes[1:], self.edges, strict=True)
        ]
        return " ".join(shortened([str(self.nodes[0]), *steps]))


@dataclass(frozen=True, repr=False)
class Explanation:
    """Whether `given` d-separates `x` from `y` in `dag`, and why. It prints as sentences.

    `paths` are the shortest paths between the sides, and `has_more` says whether others exist. If
    the sides are connected but those paths are all blocked, the last is a shortest open path.
    """

    dag: "DAG"
    x: tuple[Name, ...]
    y: tuple[Name, ...]
    given: tuple[Name, ...]
    separated: bool
    paths: tuple[Path, ...]
    has_more: bool

    def __bool__(self) -> bool:
        return self.separated

    @property
    def verdict(self) -> str:
        """The answer, as a sentence."""
        how = "d-separated" if self.separated else "d-connected"
        return f"{braced(self.x)} and {braced(self.y)} are {how} given {braced(self.given)}."

    def __repr__(self) -> str:
        lines = [self.verdict]
        if not self.paths:
            lines.append("No path joins them.")
        for path in self.paths:
            lines.append(f"The path {path} is {'open' if path.is_open else 'blocked'}.")
            lines += [f"  {reason}" for reason in path.reasons()]
        if self.has_more:
            rest = ", and all are blocked" if self.separated else ""
            lines.append(f"There are more paths{rest}. Raise most_paths to list them.")
        return "\n".join(lines)


def explain(
    dag: "DAG", graph: Structure, question: Sequence[tuple[Name, ...]], most_paths: int
) -> Explanation:
    """The verdict, which is exact, with at most `most_paths` paths."""
    most_paths = checked_count(most_paths, "most_paths", 1)
    x, y, given = question
    found = _first(shortest_paths(graph, x, y), most_paths + 1)
    paths = annotated(graph, found[:most_paths], given)
    witness = open_path(graph, x, y, given)
    if witness and not any(path.is_open for path in paths):
        paths[-1:] = annotated(graph, [witness], given)
    return Explanation(dag, x, y, given, not witness, tuple(paths), len(found) > most_paths)


def _first(paths: Iterable[list[Name]], count: int) -> list[list[Name]]:
    found, listed = [], 0
    for path in paths:
        found.append(path)
        listed += len(path)
        if len(found) == count:
            break
        if listed > _MOST_LISTED and len(found) > _FEW_PATHS:
            raise TooLargeError(
                f"The first {len(found):,} paths pass {_MOST_LISTED:,} nodes in all. Ask for fewer "
                "with most_paths=: the verdict is exact however few are listed."
            )
    return found


def annotated(graph: Structure, paths: Iterable[list[Name]], given: Sequence[Name]) -> list[Path]:
    """Each list of nodes as a `Path`, judged with these nodes given."""
    edges, observed = set(graph.edges), set(given)
    opener = nearest(graph.parents, given)

    def junction(node: Name, before: Edge, after: Edge) -> Junction:
        is_given = node in observed
        if before[1] == after[1]:
            return Junction(node, "collider", is_given, None if is_given else opener.get(node))
        return Junction(node, "fork" if before[0] == after[0] else "chain", is_given)

    def path(nodes: list[Name]) -> Path:
        steps = tuple((a, b) if (a, b) in edges else (b, a) for a, b in pairwise(nodes))
        return Path(tuple(nodes), steps, tuple(map(junction, nodes[1:], steps, steps[1:])))

    return [path(nodes) for nodes in paths]
