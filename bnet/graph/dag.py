"""`DAG`, a front over the other modules here.

Every network has a DAG, so the modules that are slow to import wait until a method needs them.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bnet.errors import ModelError
from bnet.graph import conversion, equivalence, marks, separators
from bnet.graph.pdag import PDAG, class_of
from bnet.graph.separation import is_separated
from bnet.graph.structure import Edge, Names, Structure, nearest, summary
from bnet.imports import library
from bnet.labels import Name, as_names

if TYPE_CHECKING:
    from bnet.graph.adjustment import AdjustmentCheck, Instrument, Study
    from bnet.graph.explanation import Explanation
    from bnet.graph.identification import Identification


class DAG:
    """A directed acyclic graph, which cannot be changed.

    Two are equal when they have the same nodes and edges, in any order, and the same nodes are
    unobserved, adjusted and selected.

    Parameters
    ----------
    edges
        Arrow chains, dagitty's ``dag { ... }`` or bnlearn's ``[a][b|a]`` as text, (parent, child)
        pairs, a `networkx.DiGraph` or another DAG. In text, ``a <-> b`` adds an unobserved common
        cause named ``U(a,b)``.
    nodes
        Nodes to list first, or that have no edge.
    unobserved
        Nodes that separators, adjustment sets and implied independencies may not use.
    roles
        For some nodes, dagitty's marks: "exposure", "outcome", "latent", "adjusted", "selected".
        An adjusted node belongs to every adjustment set. A selected one decided which cases are in
        the data, so it is given in every question of independence.

    Examples
    --------
    >>> DAG("a -> c <- b; c -> d").parents("c")
    ('a', 'b')
    """

    def __init__(
        self,
        edges: "str | Iterable[Edge] | DAG" = (),
        nodes: Names = (),
        *,
        unobserved: Names = (),
        roles: Mapping[Name, str | Iterable[str]] | None = None,
    ) -> None:
        found = conversion.described(edges)
        self._graph = Structure(found.edges, [*as_names(nodes), *found.nodes])
        latent = dict.fromkeys(self._graph.known(unobserved), "latent")
        self._roles = conversion.checked_roles(self._graph, found.roles, roles or {}, latent)
        self._positions = found.positions

    @property
    def nodes(self) -> tuple[Name, ...]:
        """The nodes, in the order that they were first named."""
        return self._graph.nodes

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The edges, as (parent, child), in the order given."""
        return self._graph.edges

    @property
    def topological_order(self) -> tuple[Name, ...]:
        """The nodes, each after its parents."""
        return self._graph.order

    @property
    def unobserved(self) -> frozenset[Name]:
        """The nodes marked as unobserved, with the hidden cause of each ``<->``."""
        return frozenset(marks.with_role(self._roles, "latent"))

    @property
    def bidirected(self) -> dict[Name, Edge]:
        """The hidden cause that stands for each ``<->`` edge, with the two ends of that edge."""
        return marks.hidden_causes(self._graph, self._roles)

    @property
    def roles(self) -> dict[Name, tuple[str, ...]]:
        """dagitty's marks, for the nodes that have any."""
        return dict(self._roles)

    @property
    def positions(self) -> dict[Name, tuple[float, float]]:
        """Where dagitty drew the nodes, for those that have a place."""
        return dict(self._positions)

    def parents(self, node: Name) -> tuple[Name, ...]:
        """A node's parents, in the order that their edges were given."""
        return tuple(self._graph.parents[self._graph.node(node)])

    def children(self, node: Name) -> tuple[Name, ...]:
        """A node's children, in the order that their edges were given."""
        return tuple(self._graph.children[self._graph.node(node)])

    def ancestors(self, nodes: Names) -> frozenset[Name]:
        """The nodes from which a directed path of one or more edges leads to any of these."""
        return frozenset(nearest(self._graph.parents, self._graph.known(nodes)))

    def descendants(self, nodes: Names) -> frozenset[Name]:
        """The nodes to which a directed path of one or more edges leads from any of these."""
        return frozenset(nearest(self._graph.children, self._graph.known(nodes)))

    def markov_blanket(self, node: Name) -> frozenset[Name]:
        """A node's parents, its children and their other parents, whether observed or not.

        >>> sorted(DAG("a -> c <- b; c -> d").markov_blanket("a"))
        ['b', 'c']
        """
        children = self.children(node)
        return frozenset(children).union(*map(self.parents, (node, *children))) - {node}

    def moral_graph(self) -> Any:
        """The undirected `networkx.Graph` that also joins each two parents of a node."""
        self._graph.check_parent_pairs()
        moral = library("networkx").moral_graph(self.to_networkx())
        moral.graph["moral_of"] = self  # for `bnet.draw`
        return moral

    def d_separated(self, x: Names, y: Names, given: Names = ()) -> bool:
        """Whether `given` blocks every path between `x` and `y`. Each is a node or several.

        >>> dag = DAG("a -> c <- b; c -> d")
        >>> dag.d_separated("a", "b"), dag.d_separated("a", "b", given=["d"])
        (True, False)
        """
        if self._selected:
            x, y, given = self._question(x, y, given)
        return is_separated(self._graph, x, y, given)

    def explain(
        self, x: Names, y: Names, given: Names = (), *, most_paths: int = 10
    ) -> "Explanation":
        """`d_separated`, with the shortest paths and what blocks or opens each.

        The verdict is exact however few paths are listed, and if the sides are connected, one of
        those listed is open.

        >>> DAG("a -> c <- b; c -> d").explain("a", "b", given=["d"])
        a and b are d-connected given d.
        The path a -> c <- b is open.
          The collider at c is open, because its descendant d is given.
        """
        from bnet.graph import explanation

        return explanation.explain(self, self._graph, self._question(x, y, given), most_paths)

    def separator(self, x: Names, y: Names, *, smallest: bool = True) -> frozenset[Name] | None:
        """A smallest set of observed nodes that d-separates `x` from `y`, or None if none does.

        ``smallest=False`` takes linear time, and promises only that no member can be left out.

        >>> dag = DAG("a -> c <- b; c -> d")
        >>> dag.separator("a", "d"), dag.separator("a", "b"), dag.separator("a", "c")
        (frozenset({'c'}), frozenset(), None)
        """
        x, y, selected = self._question(x, y)
        return separators.separator(self._graph, x, y, self.unobserved, smallest, selected)

    def is_minimal_separator(self, x: Names, y: Names, given: Names = ()) -> bool:
        """Whether `given` d-separates `x` from `y`, and no smaller part of it does."""
        x, y, given = self._question(x, y, given)
        others = set(self.nodes).difference(given)
        minimal = separators.separator(self._graph, x, y, others, False, self._selected)
        return minimal == frozenset(given)

    def implied_independencies(self) -> list[separators.Independence]:
        """For each two observed nodes that can be separated, a minimal observed set that does so.

        >>> DAG("a -> b -> c").implied_independencies()
        [Independence(x='a', y='c', given=('b',))]
        """
        return list(separators.implied_independencies(self._graph, self.unobserved, self._selected))

    def adjustment_set(
        self,
        exposure: Names | None = None,
        outcome: Names | None = None,
        *,
        effect: str = "total",
        include: Names = (),
        exclude: Names = (),
        smallest: bool = True,
        optimal: bool = False,
    ) -> frozenset[Name] | None:
        """A smallest set of observed nodes to adjust for, or None if no set will do.

        The arguments are those of `adjustment_sets`, and `smallest` is as in `separator`. With
        `optimal`, it is instead the set that gives the most precise estimate.

        >>> DAG("x <- z -> y; x -> y").adjustment_set("x", "y")
        frozenset({'z'})
        """
        return self._study(exposure, outcome, include, effect).one_set(exclude, smallest, optimal)

    def adjustment_sets(
        self,
        exposure: Names | None = None,
        outcome: Names | None = None,
        *,
        effect: str = "total",
        include: Names = (),
        exclude: Names = (),
    ) -> Iterator[frozenset[Name]]:
        """Every minimal set of observed nodes that identifies the effect, one after another.

        The exposure and outcome are by default the nodes with those roles. `effect` is "total" or
        "direct". Each set has the nodes to `include` and those marked as adjusted.

        >>> list(DAG("x <- a <- b -> y; x -> y").adjustment_sets("x", "y"))
        [frozenset({'a'}), frozenset({'b'})]
        """
        return self._study(exposure, outcome, include, effect).minimal_sets(exclude)

    def is_adjustment_set(
        self,
        exposure: Names | None = None,
        outcome: Names | None = None,
        given: Names = (),
        *,
        effect: str = "total",
    ) -> bool:
        """Whether `given` and any adjusted nodes are observed, and identify the effect."""
        return self.explain_adjustment(exposure, outcome, given, effect=effect).is_valid

    def explain_adjustment(
        self,
        exposure: Names | None = None,
        outcome: Names | None = None,
        given: Names = (),
        *,
        effect: str = "total",
    ) -> "AdjustmentCheck":
        """`is_adjustment_set`, with what is wrong.

        >>> DAG("x -> m -> y").explain_adjustment("x", "y", ["m"])
        Adjusting for m does not identify the total effect of x on y.
        m lies on or below a causal path.
        """
        return self._study(exposure, outcome, given, effect).check(self)

    def instruments(
        self, exposure: Name | None = None, outcome: Name | None = None
    ) -> list["Instrument"]:
        """The observed instruments for the total effect, each with what must be given for it.

        >>> DAG("z -> x -> y; x <-> y; z <- w -> y").instruments("x", "y")
        [Instrument(node='z', given=('w',))]
        """
        return self._study(exposure, outcome).instruments()

    def identify(
        self, exposure: Names | None = None, outcome: Names | None = None, *, optimal: bool = False
    ) -> "Identification":
        """The formula for an effect in terms of what is observed, or why there is none.

        `optimal` chooses among adjustment sets, as in `adjustment_set`.

        >>> DAG("x -> m -> y; x <-> y").identify("x", "y")
        P(y | do(x)) = sum_{m} P(m | x) sum_{x'} P(x') P(y | x', m)
        """
        from bnet.graph.identification import identify

        return identify(self._study(exposure, outcome), optimal)

    def _study(
        self, x: Names | None, y: Names | None, given: Names = (), effect: str = "total"
    ) -> "Study":
        from bnet.graph.adjustment import Study

        return Study.of(self._graph, self._roles, x, y, given, effect)

    def v_structures(self) -> list[tuple[Name, Name, Name]]:
        """Each (a, c, b) with a -> c <- b and no edge between a and b."""
        return equivalence.v_structures(self._graph)

    def cpdag(self) -> PDAG:
        """The equivalence class: an edge is directed only if all equivalent DAGs agree on it.

        >>> DAG("e -> a -> c <- b; c -> d").cpdag()
        <PDAG: a -> c; c -> d; b -> c; e -- a>
        """
        return PDAG(*equivalence.pattern(self._graph), self.nodes).completed()

    def is_equivalent(self, other: "DAG | PDAG") -> bool:
        """Whether both imply the same independencies among the same nodes, observed or not."""
        if self._selected or (isinstance(other, DAG) and other._selected):
            raise ModelError(
                "Equivalence under selection is not decided. To compare the graphs in the whole "
                "population, use a.cpdag() == b.cpdag()."
            )
        return self.cpdag() == class_of(other)

    def distance(self, other: "DAG | PDAG") -> int:
        """The structural Hamming distance: the pairs of nodes that the CPDAGs join differently.

        >>> DAG("a -> b -> c").distance(DAG("a -> b <- c"))
        2
        """
        return self.cpdag().distance(other)

    def to_networkx(self) -> Any:
        """A new `networkx.DiGraph`, with roles and positions as attributes of its nodes."""
        return conversion.to_networkx(self)

    def to_dagitty(self) -> str:
        """The graph as ``dag { ... }`` text, which dagitty and `DAG` both read."""
        from bnet.graph import dagitty

        return dagitty.write(self._graph, self._roles, self._positions)

    def to_modelstring(self) -> str:
        """The graph as text that bnlearn's ``model2network`` and `DAG` both read.

        >>> DAG("a -> c <- b").to_modelstring()
        '[a][b][c|a:b]'
        """
        from bnet.graph import modelstring

        return modelstring.write(self)

    @cached_property
    def _selected(self) -> tuple[Name, ...]:
        return tuple(marks.with_role(self._roles, "selected"))

    def _question(self, x: Names, y: Names, given: Names = ()) -> list[tuple[Name, ...]]:
        return self._graph.question(x, y, given, self._selected, "selected")

    def __contains__(self, node: object) -> bool:
        return node in self._graph.index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DAG) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> object:
        marked = (marks.with_role(self._roles, role) for role in ("latent", "adjusted", "selected"))
        return tuple(map(frozenset, (self.nodes, self.edges, *marked)))

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("nodes", "edges", "roles", "positions")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_graph" in state:  # Version 0.1.0 pickled the private attributes.
            vars(self).update(state)
        else:
            self._graph = Structure(state["edges"], state["nodes"])
            self._roles, self._positions = state["roles"], state["positions"]

    def __repr__(self) -> str:
        return f"<DAG: {summary(self.nodes, self.edges)}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from bnet.drawing.notebook import mimebundle

        return mimebundle(self)
