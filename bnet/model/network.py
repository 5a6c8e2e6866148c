"""The Bayesian network: nodes on a DAG, and the front for every question about them."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet.errors import ModelError
from bnet.labels import Name, States, as_names
from bnet.model import editing, intervention
from bnet.model.described import Network, TitledNodes, dag_of, description
from bnet.model.discrete import DiscreteNode
from bnet.model.inference.encoding import Encoding
from bnet.model.inference.evidence import Findings, has_empty_range
from bnet.model.inference.queries import Inference, Posterior
from bnet.model.members import Members
from bnet.model.node import Node
from bnet.model.results.answers import Assignment, Marginals
from bnet.model.stack import Stack

if TYPE_CHECKING:
    from bnet.data.pairing import Columns
    from bnet.data.schema import Missing
    from bnet.graph.dag import DAG
    from bnet.model.inference.query_plan import QueryPlan
    from bnet.model.inference.rows.scorer import Scorer
    from bnet.model.inference.sampling import Seed

_KEYWORDS = ("name", "positions", "titles", "comments", "hidden")


class BayesianNetwork(Network):
    """A joint distribution, given by one node for each variable. It cannot be changed.

    Parameters
    ----------
    nodes
        A `CPT` or another node distribution for each variable, in any order. A `Stack` stands for
        the nodes of many leaves.
    name
        A title, which files keep.
    positions
        Where an editor drew each variable, as (x, y) with y downwards, which files keep.
    titles, comments
        Any text for some variables, which files keep. Pictures show a title in place of the name.
    hidden
        Variables whose tables were fitted without data on them, which `do` does not rely on.
    order
        The variables, if they are to be listed in another order than their nodes.
    """

    _KIND = "BayesianNetwork"
    _nodes: Members
    _hidden: frozenset[Name] = frozenset()
    _before_do: Mapping[Name, Node] = {}  # the nodes of the binned variables that `do` has set

    def __init__(
        self,
        nodes: Iterable[Node | Stack],
        *,
        name: str = "",
        positions: Mapping[Name, tuple[float, float]] | None = None,
        titles: Mapping[Name, str] | None = None,
        comments: Mapping[Name, str] | None = None,
        hidden: Iterable[Name] = (),
        order: Sequence[Name] | None = None,
    ) -> None:
        if not isinstance(nodes, Iterable):
            raise ModelError(
                f"A network is built from a list of nodes such as CPT, not a "
                f"{type(nodes).__name__}. To give a DAG its tables from data, use bnet.fit."
            )
        self._nodes = Members(list(nodes), order)
        if self._nodes.may_have_cycle():  # Making the DAG refuses one. Otherwise it can wait.
            dag = dag_of(self._nodes.single.values())
            if not self._nodes.stacks:
                self._dag = dag
        self._hidden = frozenset(self[variable].variable for variable in as_names(hidden))
        self._nodes.mark_hidden(self._hidden)
        self._describe(name, positions, titles, comments)

    @property
    def variables(self) -> tuple[Name, ...]:
        """The variables' names, in the order that their nodes were given."""
        return self._nodes.variables

    @property
    def hidden(self) -> frozenset[Name]:
        """The variables that were fitted without any data on them."""
        return self._hidden

    def states(self, variable: Name) -> States:
        """A discrete variable's states, in their declared order."""
        node = self[variable]
        if not isinstance(node, DiscreteNode):
            raise ModelError(f"{variable!r} is a {type(node).__name__}, which has no states.")
        return node.states

    def query(
        self, variables: Name | Iterable[Name], evidence: Findings | None = None
    ) -> Posterior:
        """The posterior of a variable, or the joint posterior of a list of them.

        Parameters
        ----------
        variables
            A name, or a list of names in the order that the answer's axes should have.
        evidence
            For each variable with a finding: a state, `OneOf`, `NoneOf` or `Likelihood`. A binned
            variable also takes a number or a `Between`.

        Returns
        -------
        Distribution
            Or, for continuous variables, a mixture of Gaussians.

        Examples
        --------
        >>> import bnet
        >>> print(bnet.example("cancer_test").query("cancer", {"test": "+"}))
        cancer  probability
        yes        0.208511
        no         0.791489
        """
        return self._inference.query(variables, evidence)

    def marginals(self, evidence: Findings | None = None) -> Marginals:
        """Every variable's posterior, for the cost of a few queries.

        Examples
        --------
        >>> import bnet
        >>> print(bnet.example("cancer_test").marginals())
        variable  posterior
        cancer    yes 0.008, no 0.992
        test      + 0.0376, - 0.9624
        """
        return self._inference.marginals(evidence)

    def probability(self, evidence: Findings | None = None) -> float:
        """The probability of the evidence. Below about 1e-308, use `log_probability`.

        Examples
        --------
        >>> import bnet
        >>> round(bnet.example("cancer_test").probability({"test": "+"}), 6)
        0.0376
        """
        return float(np.exp(self.log_probability(evidence)))

    def log_probability(self, evidence: Findings | None = None) -> float:
        """The natural logarithm of the evidence's probability: minus infinity if impossible."""
        if has_empty_range(self._inference.encoding, evidence):
            return -np.inf
        return self._inference.log_probability(evidence)

    def map_query(
        self, variables: Name | Iterable[Name] | None = None, evidence: Findings | None = None
    ) -> Assignment:
        """The jointly most probable states of some variables, with the others summed out.

        Without `variables`, those of all unobserved ones: the most probable explanation.

        Examples
        --------
        >>> import bnet
        >>> best = bnet.example("cancer_test").map_query(["cancer"], {"test": "+"})
        >>> best["cancer"], round(best.probability, 4)
        ('no', 0.7915)
        """
        return self._inference.best_assignments(variables, evidence, 1)[0]

    def plan(
        self,
        variables: Name | Iterable[Name],
        evidence: Findings | None = None,
        *,
        order: Iterable[Name] | None = None,
    ) -> "QueryPlan":
        """How `query` would eliminate variables, and at what cost, without doing it.

        With an `order`, it is the textbook's plan that sums out those variables first, in turn.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("cancer_test").plan("test").steps[0].eliminated
        ('cancer',)
        """
        plan = self._inference.plan(variables, evidence, order)
        return dataclasses.replace(plan, titles=dict(self._titles)) if self._titles else plan

    def predict_proba(
        self,
        frame: Any,
        target: Name,
        *,
        columns: "Columns" = None,
        unknown: str = "error",
        missing: "Missing" = None,
        impossible: str = "error",
    ) -> Any:
        """The posterior of a discrete variable in each row, given that row's other cells.

        Parameters
        ----------
        frame
            A pandas, Polars, Arrow or Dask frame, or a `Dataset`. A missing cell is summed out.
        target
            The variable. Its own column, if there is one, is not evidence.
        columns
            The only columns to use, or a mapping from some columns to their variables.
        unknown
            "error", or "missing" to take a value that is not a declared state as unobserved.
        missing
            What the gaps are in a column that never has its state "None", "NA" or the like,
            which pandas reads as missing: "unobserved" or "state", for all variables or by name.
        impossible
            "error", or "missing" to give missing values for a row of probability zero.

        Returns
        -------
        frame
            Of the same kind, with the same rows and index, and a column for each state.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("cancer_test").predict_proba({"test": ["+", None]}, "cancer")
                yes        no
        0  0.208511  0.791489
        1  0.008000  0.992000
        """
        from bnet.model.inference.rows.frames import Options, predict_proba

        return predict_proba(self, frame, target, Options(columns, unknown, missing, impossible))

    def predict(
        self,
        frame: Any,
        target: Name,
        *,
        columns: "Columns" = None,
        unknown: str = "error",
        missing: "Missing" = None,
        impossible: str = "error",
        numbers: bool | None = None,
    ) -> Any:
        """A series of each row's most probable state, or posterior mean. See `predict_proba`.

        A binned target gives means if `numbers` is true: by default, unless it has its own labels.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("cancer_test").predict({"cancer": ["yes", "no"]}, "test").tolist()
        ['+', '-']
        """
        from bnet.model.inference.rows.frames import Options, predict

        return predict(self, frame, target, Options(columns, unknown, missing, impossible), numbers)

    def log_likelihood(
        self,
        frame: Any,
        *,
        columns: "Columns" = None,
        unknown: str = "error",
        missing: "Missing" = None,
    ) -> Any:
        """A series of each row's `log_probability`. See `predict_proba` for the arguments.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("cancer_test").log_likelihood({"test": ["+", "-"]}).round(3).tolist()
        [-3.281, -0.038]
        """
        from bnet.model.inference.rows.frames import Options, log_likelihood

        return log_likelihood(self, frame, Options(columns, unknown, missing))

    def sample(
        self,
        rows: int,
        evidence: Findings | None = None,
        *,
        seed: "Seed" = None,
        numbers: bool | None = None,
    ) -> Any:
        """A pandas frame of independent cases, drawn exactly from the posterior given evidence.

        The same `seed` gives the same rows. NumPy's global generator is left alone. Binned
        variables give numbers if `numbers` is true, and labels if it is false. By default they give
        labels if they have their own, or if an open-ended bin has no mean.

        Examples
        --------
        >>> import bnet
        >>> bnet.example("cancer_test").sample(3, {"test": "+"}, seed=0)["test"].tolist()
        ['+', '+', '+']
        """
        from bnet.model.inference.sampling import sample

        return sample(self, rows, evidence, seed, numbers)

    @staticmethod
    def uniform(dag: "DAG | str", states: Any) -> "BayesianNetwork":
        """A network on a DAG in which every row is uniform, to be filled in by edits.

        `states` maps each variable to its states, or is one list of states for all.

        Examples
        --------
        >>> BayesianNetwork.uniform("rain -> wet", ["yes", "no"])["wet"]["no"]["yes"]
        0.5
        """
        from bnet.graph.dag import DAG

        dag = DAG(dag)
        return BayesianNetwork(editing.uniform_nodes(dag, states), positions=dag.positions)

    replace = editing.replace
    do = intervention.do
    rename = editing.rename
    add_node = editing.add_node
    remove_node = editing.remove_node
    add_edge = editing.add_edge
    remove_edge = editing.remove_edge
    add_state = editing.add_state
    remove_state = editing.remove_state
    set_row = editing.set_row

    @staticmethod
    def _plain(nodes: Iterable[Node], **options: Any) -> "BayesianNetwork":
        """What an edit gives: no subclass, whose report of a fit would not hold for it."""
        return BayesianNetwork(nodes, **options)

    @cached_property
    def _encoding(self) -> Callable[[], Encoding]:
        """Makes the engine's model at its first call, once for `_inference` and `_scorer`."""
        nodes, titles = self._nodes, self._titles
        return cache(lambda: Encoding(TitledNodes(nodes, titles)))

    @cached_property
    def _inference(self) -> Inference:
        """The network as the engine sees it, made on first use. For any module of bnet."""
        encoding = self._encoding()
        if len(encoding.names) == len(encoding.nodes):
            return Inference(encoding)
        # A discrete network neither imports nor passes through the code for other nodes.
        from bnet.model.inference.hybrid import HybridInference

        return HybridInference(encoding)

    @cached_property
    def _scorer(self) -> "Scorer":
        """Inference on many coded rows, with the plans made so far. For any module of bnet."""
        from bnet.model.inference.rows.scorer import Scorer

        return Scorer(self._nodes, self._encoding)

    def __getstate__(self) -> dict[str, Any]:
        """The constructor's arguments, and whatever a subclass has added."""
        own = {"_nodes", "_dag", "_encoding", "_inference", "_scorer"}
        own.update(f"_{name}" for name in _KEYWORDS)
        members = self._nodes
        return {name: value for name, value in vars(self).items() if name not in own} | {
            "nodes": [*members.single.values(), *members.stacks],
            **description(self),
            "hidden": self._hidden,
            "order": members.variables,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_nodes" in state:  # as version 0.1 wrote it
            state["_nodes"] = Members(state["_nodes"].values(), None)
        else:
            state["_nodes"] = Members(state.pop("nodes"), state.pop("order"))
            for name in _KEYWORDS:
                state[f"_{name}"] = state.pop(name)
        vars(self).update(state)


def checked_network(net: object) -> BayesianNetwork:
    """The first argument of a function that needs a network's numbers."""
    if hasattr(type(net), "decisions"):
        raise ModelError("This needs a BayesianNetwork. A DecisionNetwork gives .solve().network.")
    if hasattr(type(net), "unroll"):
        raise ModelError("This needs a BayesianNetwork. A TemporalNetwork gives .unroll(slices).")
    if not isinstance(net, BayesianNetwork):
        raise ModelError(
            f"The first argument must be a BayesianNetwork, not a {type(net).__name__}. bnet.load "
            "reads one, bnet.fit makes one of a DAG, and a fitted classifier has it as .network_."
        )
    return net


def refuse_kinds(kinds: object) -> None:
    """Refuse ``kinds=`` beside a network, where it could only be ignored."""
    if kinds is not None:
        raise ModelError(
            "A network declares its own kinds, so it takes no kinds=. To choose them anew, pass "
            "its .dag."
        )
