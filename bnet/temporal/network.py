"""The temporal network: the front for every question about sequences."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from bnet.errors import ModelError, checked_count
from bnet.labels import Label, Name, States, as_names
from bnet.model.described import Network, description, renamed_description, without_queries
from bnet.model.editing import new_names, with_own_states
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node
from bnet.temporal.template import Lagged, Template, listed_nodes

if TYPE_CHECKING:
    from bnet.model.inference.sampling import Seed
    from bnet.temporal.frames import Frames
    from bnet.temporal.tracker import Tracker


class TemporalNetwork(Network):
    """A dynamic Bayesian network: a slice that repeats with the same tables. It cannot be changed.

    ``model[variable]`` is a node of `step`, `constant` or `last`. In their `dag`, each `Previous`
    parent is a root.

    Parameters
    ----------
    step
        A `CPT`, `NoisyMax` or `GaussianCPD` for each variable. Parents may be `Previous`.
    first
        Nodes for the slices in which those of `step` would look back too far. Of a variable's
        nodes, a slice uses the one that looks back furthest without passing slice 0.
    constant
        Nodes of variables that have one value for a whole sequence.
    last
        Nodes that exist once, and whose parents are those of the last slice.
    name, positions, titles, comments, hidden
        As for `BayesianNetwork`.
    slices
        How many `unroll` gives by default, which files keep.

    Examples
    --------
    >>> from bnet import CPT, Previous
    >>> model = TemporalNetwork(
    ...     first=[CPT("rain", ["yes", "no"], [0.5, 0.5])],
    ...     step=[CPT("rain", ["yes", "no"], [[0.7, 0.3], [0.3, 0.7]], [Previous("rain")]),
    ...           CPT("umbrella", ["yes", "no"], [[0.9, 0.1], [0.2, 0.8]], ["rain"])],
    ... )
    >>> model.filter({"umbrella": ["yes", "yes"]}, "rain").round(3)
         yes     no
    0  0.818  0.182
    1  0.883  0.117
    """

    _KIND = "TemporalNetwork"
    if not TYPE_CHECKING:
        __getattr__ = without_queries("Use filter or smooth, or ask the network from unroll(n).")

    def __init__(
        self,
        *,
        step: Iterable[Node],
        first: Iterable[Node] = (),
        constant: Iterable[Node] = (),
        last: Iterable[Node] = (),
        name: str = "",
        positions: Mapping[Name, tuple[float, float]] | None = None,
        titles: Mapping[Name, str] | None = None,
        comments: Mapping[Name, str] | None = None,
        hidden: Iterable[Name] = (),
        slices: int | None = None,
    ) -> None:
        self._template = Template(first, step, constant, last)
        self._nodes = self._template.nodes
        self._describe(name, positions, titles, comments)
        self._hidden = frozenset(self[variable].variable for variable in as_names(hidden))
        self._slices = None if slices is None else checked_count(slices, "slices", 1)

    @property
    def first(self) -> tuple[Node, ...]:
        """The nodes for early slices."""
        return self._template.given["first"]

    @property
    def step(self) -> tuple[Node, ...]:
        """The nodes that repeat."""
        return self._template.given["step"]

    @property
    def constant(self) -> tuple[Node, ...]:
        """The nodes of the variables that do not change."""
        return self._template.given["constant"]

    @property
    def last(self) -> tuple[Node, ...]:
        """The nodes that follow the last slice."""
        return self._template.given["last"]

    @property
    def nodes(self) -> tuple[Node, ...]:
        """All those of `constant`, `first`, `step` and `last`."""
        return (*self.constant, *self.first, *self.step, *self.last)

    @property
    def hidden(self) -> frozenset[Name]:
        """The variables that were fitted without any data on them."""
        return self._hidden

    @property
    def slices(self) -> int | None:
        """How many slices `unroll` gives by default."""
        return self._slices

    def states(self, variable: Name) -> States:
        """A discrete variable's states, in their declared order."""
        if not (states := self[variable].domain.states):
            raise ModelError(f"{variable!r} is a GaussianCPD, which has no states.")
        return states

    def unroll(self, slices: int | None = None) -> BayesianNetwork:
        """An ordinary network over ``rain_0``, ``rain_1``, ... Constants keep their names.

        Each copy has its variable's comment, and its title with the slice, as in "Rain (0)".
        """
        if slices is None and self._slices is None:
            raise ModelError("Say how many slices to unroll, as in model.unroll(10).")
        count = checked_count(self._slices if slices is None else slices, "slices", 1)
        name_at, times = self._template.name_at, range(count)
        steps = {node.variable for node in self.step}
        titles = (
            (name_at(v, time), f"{title} ({time})" if v in steps else title)
            for v, title in self._titles.items()
            for time in times
        )
        return self._template.unrolled(
            count,
            name=self._name,
            hidden=(name_at(v, time) for v in self._hidden for time in times),
            titles=dict(titles),
            comments={name_at(v, t): text for v, text in self._comments.items() for t in times},
        )

    def replace(self, *nodes: Node, first: Iterable[Node] = ()) -> "TemporalNetwork":
        """A new network, with these nodes in place of those of the same variables.

        The nodes in `first` take the place of all of their variables' nodes for early slices.
        """
        late, early = (
            [with_own_states(self[node.variable], node) for node in listed_nodes(role, given)]
            for role, given in [("nodes", nodes), ("first", first)]
        )
        new, arguments = {node.variable: node for node in late}, TemporalNetwork.__getstate__(self)
        for role in ("constant", "step", "last"):
            arguments[role] = [new.get(node.variable, node) for node in arguments[role]]
        kept = [old for old in self.first if all(old.variable != node.variable for node in early)]
        arguments["first"] = [*kept, *early]
        return TemporalNetwork(**arguments)

    def rename(
        self,
        variables: Mapping[Any, Name] | None = None,
        states: Mapping[Any, Mapping[Any, Label]] | None = None,
    ) -> "TemporalNetwork":
        """A new network with other names and labels. See `BayesianNetwork.rename`."""
        names, labels = new_names(self, variables, states)
        said, by_text = renamed_description(self, names), {str(name): name for name in self}
        for parent in {parent for node in self.nodes for parent in node.parents}:
            variable, lag = Lagged.of(parent, by_text)
            names[parent] = Lagged(names[variable], lag).name
            if variable in labels:
                labels[parent] = labels[variable]
        for role, nodes in self._template.given.items():
            said[role] = [node.renamed(names, labels) for node in nodes]
        return TemporalNetwork(hidden=[names[v] for v in self._hidden], slices=self._slices, **said)

    def evidence(self, frame: Any, **reading: Any) -> dict[Name, Any]:
        """The cells of one sequence, as evidence for what `unroll` gives. See `filter`."""
        return self._frames(frame, reading).evidence()

    def filter(self, frame: Any, target: Name, **reading: Any) -> Any:
        """The posterior of a variable in each row, given that row and those before it.

        Parameters
        ----------
        frame
            A pandas, Polars or Arrow frame with a row for each slice. A missing cell is summed out.
        target
            The variable. Its own column, if there is one, is evidence like any other.
        by
            The column that says which sequence a row is in. By default there is one sequence.
        time
            The column of evenly spaced numbers or dates. By default the rows are in order.
        every
            The step of `time`, such as 7, "1D" or "MS". Skipped steps are slices without findings.
        columns, unknown, missing
            As for `BayesianNetwork.predict_proba`.

        Returns
        -------
        frame
            Of the same kind, with the same rows and index, and a column for each state. A Gaussian
            variable has the columns "mean" and "std".
        """
        return self._frames(frame, reading).beliefs(target, smooths=False)

    def smooth(self, frame: Any, target: Name, **reading: Any) -> Any:
        """The posterior in each row, given its whole sequence. See `filter`."""
        return self._frames(frame, reading).beliefs(target, smooths=True)

    def forecast(self, frame: Any, target: Name, steps: int = 1, **reading: Any) -> Any:
        """The posteriors 1 to `steps` slices after each sequence. See `filter`.

        A pandas frame is indexed by `by` and "step". With `by`, other kinds have those as columns.
        """
        return self._frames(frame, reading, checked_count(steps, "steps", 1)).forecast(target)

    def log_likelihood(self, frame: Any, **reading: Any) -> Any:
        """A series of each row's log probability, given the rows before it. See `filter`.

        It is minus infinity from an impossible row to the end of its sequence.
        """
        return self._frames(frame, reading).log_likelihood()

    def most_probable(
        self, frame: Any, variables: Name | Iterable[Name] | None = None, **reading: Any
    ) -> Any:
        """A frame of the jointly most probable states of each sequence: the Viterbi path.

        It has the `variables`, by default all discrete ones. The maximum is over those and all
        their ancestors and those of the findings. See `filter` for the other arguments.
        """
        return self._frames(frame, reading).most_probable(variables)

    def sample(
        self, slices: Any, sequences: int | None = None, *, seed: "Seed" = None, **reading: Any
    ) -> Any:
        """A pandas frame of so many slices, drawn exactly. The same `seed` gives the same rows.

        With a number of `sequences`, the columns "sequence" and "time" come first. Given a frame
        in place of `slices`, this draws what it lacks from the posterior: see `filter`.
        """
        from bnet.temporal.frames import sample

        if hasattr(slices, "__len__") or hasattr(slices, "collect"):
            if sequences is not None:
                raise ModelError("A frame has its own sequences. Name their column in by=.")
            return self._frames(slices, reading).sample(seed)
        if reading:
            raise ModelError(f"{next(iter(reading))}= says how to read a frame, but none is given.")
        return sample(self._template, slices, sequences, seed)

    def tracker(self) -> "Tracker":
        """A filter that takes one slice at a time, in constant time and memory."""
        from bnet.temporal.tracker import Tracker

        return Tracker(self._template)

    def _frames(self, frame: Any, reading: dict[str, Any], extra: int = 0) -> "Frames":
        from bnet.temporal.frames import Frames

        return Frames(self._template, self._hidden, frame, extra, **reading)

    def __getstate__(self) -> dict[str, Any]:
        """The constructor's arguments."""
        details = {**description(self), "hidden": self._hidden, "slices": self._slices}
        return {**self._template.given, **details}

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TemporalNetwork) and all(
            set(nodes) == set(getattr(other, role)) for role, nodes in self._template.given.items()
        )

    __hash__ = Network.__hash__
