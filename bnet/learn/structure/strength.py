"""How far each edge can be trusted: the bootstrap of Friedman, Goldszmidt and Wyner.

A structure is learned from each of many resamples of the rows. Directions are counted in its CPDAG,
since an arrow that the data cannot decide would otherwise seem certain for breaking the same tie.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bnet.budget import progress
from bnet.data.column import sorted_rows
from bnet.errors import ModelError, UnknownNameError, checked_count, counted
from bnet.graph.pdag import PDAG
from bnet.graph.structure import Edge, nearest
from bnet.imports import library
from bnet.labels import Name, plain
from bnet.learn.fitted import LearnedDAG
from bnet.learn.structure.learning import Learner
from bnet.model.inference.sampling import Seed, generator
from bnet.printing import Tabular, TextTable
from bnet.threads import Workers

_MAJORITY = 0.5


class Link(NamedTuple):
    """Two nodes, and the shares of all resamples that join them: in any way, and in each of three.

    The parent is the node from which the edge points more often.
    """

    parent: Name
    child: Name
    strength: float
    forward: float
    backward: float
    undirected: float

    @property
    def is_directed(self) -> bool:
        """Whether most of the resamples that join the nodes agree on the arrow."""
        return 2 * self.forward > self.strength


@dataclass(frozen=True, repr=False)
class EdgeStrength(Tabular):
    """What `edge_strength` returns. ``strength[a, b]`` is the share of resamples that join a and b.

    Attributes
    ----------
    links
        Each pair that some resample joins, the strongest first: a named tuple with the fields of
        `to_pandas`.
    empty
        The nodes and their `kinds`, as a graph with no edges.
    max_parents
        The limit that the searches had.
    """

    links: tuple[Link, ...]
    resamples: int
    empty: LearnedDAG
    max_parents: int

    def __getitem__(self, pair: Edge) -> float:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise ModelError(f'A strength belongs to two nodes, as ["a", "b"], not to {pair!r}.')
        for node in pair:
            if node not in self.empty:
                raise UnknownNameError.among(node, self.empty.nodes, "one of the columns")
        return self._strengths.get(frozenset(pair), 0.0)

    def __iter__(self) -> Any:
        return iter(self.links)

    def dag(self, threshold: float = _MAJORITY) -> LearnedDAG:
        """The averaged DAG: the edges of more than this share of the resamples.

        Each points as in most of them, and the others so as to add no collider. Where edges would
        form a cycle, exceed `max_parents` or give a discrete node a Gaussian parent, the weakest is
        turned round, if some resample allows that, or else left out.
        """
        if not isinstance(plain(threshold), int | float) or not 0 <= threshold < 1:
            raise ModelError(f"threshold must be a share, from 0 to below 1, not {threshold!r}.")
        kinds = self.empty.kinds
        edges = _averaged(self.links, threshold, kinds, self.max_parents)
        return LearnedDAG(edges, kinds, self.empty.left_out)

    def to_pandas(self) -> Any:
        """A row for each pair: parent, child, strength, forward, backward and undirected.

        The last three are shares of all resamples, and add up to the strength.
        """
        return library("pandas").DataFrame(list(self.links), columns=Link._fields)

    @cached_property
    def _strengths(self) -> dict[frozenset[Name], float]:
        return {frozenset(link[:2]): link.strength for link in self.links}

    def __reduce__(self) -> tuple[Any, ...]:
        return EdgeStrength, (self.links, self.resamples, self.empty, self.max_parents)

    def _sentences(self) -> list[str]:
        return [f"Shares of {counted(self.resamples, 'resample')}"]

    def _text_table(self) -> TextTable:
        return TextTable(Link._fields, self.links)


def edge_strength(
    frame: Any, method: str = "auto", *, resamples: int = 200, seed: Seed = None, **options: Any
) -> EdgeStrength:
    """How often each edge, and each direction, is learned from resamples of the rows.

    Parameters
    ----------
    frame, method, **options
        As in `learn_structure`. Kinds and states are found once, from the whole frame.
    resamples
        Their number. Each has as many rows as the frame, drawn with replacement.
    seed
        The same seed gives the same result, on any number of threads.

    Examples
    --------
    >>> rain, hose = ["yes", "no"] * 100, ["on", "on", "off", "off"] * 50
    >>> wet = [r == "yes" or h == "on" for r, h in zip(rain, hose)]
    >>> strength = edge_strength({"rain": rain, "hose": hose, "wet": wet}, resamples=20, seed=0)
    >>> strength["rain", "wet"], strength.dag()
    (1.0, <DAG: rain -> wet; hose -> wet>)
    """
    resamples, random = checked_count(resamples, "resamples", 1), generator(seed)
    learner = Learner(frame, method, **options)
    rows, names = len(learner.columns[0]), learner.constraints.names
    in_order = sorted_rows(learner.columns)

    def learn(own_seed: int) -> PDAG:
        drawn = np.random.default_rng(own_seed).integers(rows, size=rows)
        columns = [column.take(drawn) for column in in_order]
        for at, column in enumerate(columns):
            if column.has_gaps and not column.observed().any():
                columns[at] = in_order[at]  # It has too few values to explain anything.
        return learner.directed(learner.graph(columns))

    counts: dict[Any, Counter[Any]] = defaultdict(Counter)  # By pair, and then by tail
    seeds = (int(random.integers(2**63)) for _ in range(resamples))
    with Workers() as workers, progress("resampling", resamples, " resamples") as bar:
        for graph in workers.map(learn, seeds):
            for edge in graph.directed:
                counts[frozenset(edge)][edge[0]] += 1
            for edge in graph.undirected:
                counts[frozenset(edge)][None] += 1
            bar.update()

    reading, most = learner.reading, learner.constraints.max_parents
    links = [k for k in _links(counts, names, resamples) if {*k[:2]}.isdisjoint(reading.left_out)]
    kinds = {c.name: c.kind for c in learner.columns if c.name not in reading.left_out}
    # "pc" settles which numbers are binned only once it has a graph.
    dag = reading.dag(learner.constraints.graph(_averaged(links, _MAJORITY, kinds, most)))
    return EdgeStrength(tuple(links), resamples, LearnedDAG([], dag.kinds, dag.left_out), most)


def _links(counts: Mapping[Any, Counter[Any]], names: Sequence[Name], resamples: int) -> list[Link]:
    links = []
    for pair in sorted(counts, key=sorted):
        tails = counts[pair]
        parent, child = sorted(sorted(pair), key=tails.__getitem__, reverse=True)
        found = tails.total(), tails[parent], tails[child], tails[None]
        links.append(Link(names[parent], names[child], *(each / resamples for each in found)))
    return sorted(links, key=lambda link: (-link.strength, -link.forward))


def _averaged(
    links: Sequence[Link], threshold: float, kinds: Mapping[Name, object], max_parents: int
) -> list[Edge]:
    links = [link for link in links if link.strength > threshold]
    arrows = [link[:2] for link in links if link.is_directed]
    lines = [link[:2] for link in links if not link.is_directed]
    preferred = set(PDAG(arrows, lines, sorted(kinds, key=repr)).to_dag(force=True).edges)
    parents: dict[Name, list[Name]] = {node: [] for node in kinds}
    for link in links:
        ways = [link[:2], link[1::-1]] if link.forward < link.strength else [link[:2]]
        for parent, child in sorted(ways, key=lambda way: way not in preferred):
            can_be_fitted = kinds[child] == "gaussian" or kinds[parent] != "gaussian"
            has_room = len(parents[child]) < max_parents
            if can_be_fitted and has_room and child not in nearest(parents, [parent]):
                parents[child].append(parent)
                break
    place = {node: at for at, node in enumerate(parents)}.__getitem__
    return [(p, child) for child, own in parents.items() for p in sorted(own, key=place)]
