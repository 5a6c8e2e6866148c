"""How well a structure suits some data: scores, and the description length in bits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import fsum, log
from typing import Any

from bnet.data.dataset import Kinds, as_dataset
from bnet.data.kinds import Domain
from bnet.data.pairing import Columns
from bnet.data.schema import Missing, Schema
from bnet.errors import ModelError, counted, listing
from bnet.graph.dag import DAG
from bnet.labels import Name
from bnet.learn.kinds import as_learned, binned_by_shape
from bnet.learn.parameters.families import family_of, refuse_selection
from bnet.learn.structure.constraints import Edges
from bnet.learn.structure.criteria import Criterion
from bnet.learn.structure.scorer import Graph, Scorer, check_columns
from bnet.model.network import BayesianNetwork, refuse_kinds
from bnet.model.node import Node
from bnet.model.numeric import LeafNode


@dataclass(frozen=True, repr=False)
class DescriptionLength:
    """The bits that it takes to send a model and then the data with its help.

    Attributes
    ----------
    model
        Half of log2(rows) for each of the free `parameters`: the precision that the rows justify.
        To that come the bits of the `edges`.
    data
        Minus the log2 of the data's probability under the parameters that fit it best.
    edges
        The bits that say which edges there are: log2 of the number of ways to choose so many.
    """

    model: float
    data: float
    parameters: int
    edges: float = 0.0

    @property
    def total(self) -> float:
        """The sum of both parts. The least is the best."""
        return self.model + self.data

    def __repr__(self) -> str:
        return (
            f"{self.total:,.1f} bits: {self.model:,.1f} for the model "
            f"({counted(self.parameters, 'parameter')}) and {self.data:,.1f} for the data"
        )


def score(
    dag: Edges | BayesianNetwork,
    frame: Any,
    method: str = "bic",
    *,
    penalty: float | None = None,
    equivalent_sample_size: float = 10,
    kinds: Kinds = None,
    columns: Columns = None,
    unknown: str = "error",
    missing: Missing = None,
) -> float:
    """How well a structure suits the data, as a natural logarithm. Higher is better.

    Scores can be compared between structures over the same variables, missing cells or not.

    Parameters
    ----------
    dag
        A `DAG`, whatever makes one, or a network, of which only the graph and the states count.
    frame
        A frame or `Dataset` with a column for each node.
    method
        "log_likelihood" is that of the best parameters. "aic" takes off 1 for each free parameter
        and "bic" half of ln(rows). "mdl" is "bic" less the cost of saying which edges there are.
        "bdeu" and "k2", for categorical data, are the log marginal likelihood under a Dirichlet
        prior.
    penalty
        For "mdl": how many times the cost of the edges counts, by default once. 0 gives "bic".
    equivalent_sample_size
        For "bdeu": the prior counts as this many rows, spread evenly over each table. From
        1e-100 to 1e9.
    kinds, columns, unknown, missing
        As in `fit`.

    Examples
    --------
    >>> frame = {"soil": ["dry"] * 40 + ["wet"] * 40, "crop": ["bad"] * 30 + ["good"] * 50}
    >>> round(score("soil -> crop", frame), 2), round(score("soil; crop", frame), 2)
    (-84.52, -112.76)
    """
    criterion = partial(Criterion, method, prior_rows=equivalent_sample_size, penalty=penalty)
    scorer, graph = _prepared(dag, frame, criterion, kinds, columns, unknown, missing)
    return scorer.total(graph)


def description_length(
    dag: Edges | BayesianNetwork,
    frame: Any,
    *,
    kinds: Kinds = None,
    columns: Columns = None,
    unknown: str = "error",
    missing: Missing = None,
) -> DescriptionLength:
    """The bits of the model plus the bits of the data given the model: minus "mdl", over ln 2.

    A Gaussian value is charged for a precision of one unit. Another precision adds the same bits
    to every structure, so the differences hold even where the total is negative. The parameters
    are those of `score`.

    Examples
    --------
    >>> frame = {"soil": ["dry"] * 40 + ["wet"] * 40, "crop": ["bad"] * 30 + ["good"] * 50}
    >>> description_length("soil -> crop", frame)
    122.9 bits: 10.5 for the model (3 parameters) and 112.5 for the data
    """
    criterion = partial(Criterion, "mdl")
    scorer, graph = _prepared(dag, frame, criterion, kinds, columns, unknown, missing)
    families, total = list(enumerate(graph)), -scorer.total(graph) / log(2)
    data = fsum(-scorer.log_likelihood(*family) for family in families) / log(2)
    parameters = sum(scorer.parameters(*family) for family in families)
    edges = scorer.criterion.edges_cost(sum(map(len, graph)), len(graph)) / log(2)
    return DescriptionLength(total - data, data, parameters, edges)


def _prepared(
    dag: Edges | BayesianNetwork,
    frame: Any,
    criterion: Callable[[int], Criterion],
    kinds: Kinds,
    columns: Columns,
    unknown: str,
    missing: Missing,
) -> tuple[Scorer, Graph]:
    """A scorer on the nodes' columns, and the parents of each node, checked."""
    graph = dag.dag if isinstance(dag, BayesianNetwork) else DAG(dag)
    refuse_selection(graph)
    if graph.unobserved:
        raise ModelError(
            "A score needs data on every node, but these are unobserved: "
            f"{listing(node for node in graph.nodes if node in graph.unobserved)}."
        )
    variables: dict[Name, Domain | None] = dict.fromkeys(graph.nodes)
    if isinstance(dag, BayesianNetwork):
        refuse_kinds(kinds)
        variables = {node.variable: _scorable(node).domain for node in dag.nodes}
    data = as_dataset(frame, kinds)
    schema = Schema(variables, columns=columns, unknown=unknown, missing=missing)
    if not isinstance(dag, BayesianNetwork):
        positions = schema.positions(data)
        data = binned_by_shape(as_learned(dag, data, positions), positions)
    schema = schema.inferred(data)
    coded, domains = schema.read(data).columns, schema.domains
    check_columns(list(coded.values()))
    scorer = Scorer(list(coded.values()), criterion(len(data)))

    number = {name: place for place, name in enumerate(coded)}
    families = []
    for name, column in coded.items():
        if column.is_discrete:
            gaussian = [parent for parent in graph.parents(name) if not coded[parent].is_discrete]
            family_of(name, gaussian, domains)  # Refuses them, as `fit` does.
        families.append(tuple(sorted(map(number.__getitem__, graph.parents(name)))))
        scorer.check(number[name], families[-1])
    return scorer, families


def _scorable(node: Node) -> Node:
    if isinstance(node, LeafNode):
        raise ModelError(f"Scores do not support {node.variable!r}, a {type(node).__name__}.")
    return node
