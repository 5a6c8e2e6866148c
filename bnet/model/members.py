"""A network's nodes by variable: checked against each other, and unstacked only on demand."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from itertools import chain

from bnet.collector import collector_paused
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Name, States
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import GaussianCPD
from bnet.model.node import Node
from bnet.model.numeric import LeafNode
from bnet.model.stack import Stack


class Members(Mapping[Name, Node]):
    """The node of each variable, lined up with its parents' states.

    `single` has the nodes that are in none of the `stacks`, in order.
    """

    @collector_paused
    def __init__(self, parts: Collection[Node | Stack], order: Sequence[Name] | None) -> None:
        self.stacks: list[Stack] = []
        self._unstacked: dict[Name, Node] = {}
        nodes: dict[Name, Node] = {}
        states: dict[Name, States] = {}
        run: list[Name] = []  # of single nodes, from one stack to the next
        self._runs: list[Sequence[Name]] = [run]
        for part in parts:
            if isinstance(part, DiscreteNode):
                states[part.variable] = part.states
            elif isinstance(part, Stack):
                self.stacks.append(part)
                self._runs += part.variables, (run := [])
                continue
            elif not isinstance(part, GaussianCPD | LeafNode):
                raise _unknown(part)
            run.append(variable := part.variable)
            nodes[variable] = part
        if self.stacks or len(nodes) < len(parts):
            _check_distinct(self._runs)
        if order is not None and tuple(order) != self.variables:
            if len(order) != len(self.variables) or set(order) != set(self.variables):
                raise ModelError(f"The order must list each variable once: {listing(self)}.")
            self.variables = tuple(order)
            nodes = {variable: nodes[variable] for variable in order if variable in nodes}
        self._check_parents(nodes, states)
        self.single = {variable: node.lined_up(states) for variable, node in nodes.items()}

    def values(self) -> ValuesView[Node]:
        return super().values() if self.stacks else self.single.values()

    def __getitem__(self, variable: Name) -> Node:
        if variable in self.single:
            return self.single[variable]
        if variable not in self._unstacked:
            stack, at = self._places[variable]
            self._unstacked[variable] = stack.node(at)
        return self._unstacked[variable]

    def __contains__(self, variable: object) -> bool:
        return variable in self.single or variable in self._places

    def __iter__(self) -> Iterator[Name]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.single) + sum(len(stack.variables) for stack in self.stacks)

    def mark_hidden(self, variables: Iterable[Name]) -> None:
        """Let their nodes say so, wherever they are taken."""
        for name in self.single.keys() & variables:
            self.single[name] = self[name]._changed(is_hidden=True)

    @cached_property
    def variables(self) -> tuple[Name, ...]:
        """Their names, in order."""
        return tuple(chain.from_iterable(self._runs))

    @cached_property
    def _places(self) -> dict[Name, tuple[Stack, int]]:
        return {v: (stack, at) for stack in self.stacks for at, v in enumerate(stack.variables)}

    def may_have_cycle(self) -> bool:
        """A cycle passes no stack, and has a parent with parents that is listed after its child."""
        waiting = {variable for variable, node in self.single.items() if node.parents}
        for variable, node in self.single.items():
            if not waiting.isdisjoint(node.parents):
                return True
            waiting.discard(variable)
        return False

    def _check_parents(self, nodes: dict[Name, Node], states: dict[Name, States]) -> None:
        children: dict[Name, Node | Stack] = {each.variables[0]: each for each in self.stacks}
        for child, part in chain(nodes.items(), children.items()):
            for parent in part.parents:
                if parent in nodes:
                    continue
                if parent in self._places:
                    raise ModelError(f"{parent!r} is in a stack, so {child!r} cannot be its child.")
                hint = UnknownNameError.among(parent, nodes, "a variable of the network")
                raise ModelError(f"A parent of {child!r} has no node: {hint}")
        for stack in self.stacks:
            if repr(stack.parent_states) != repr({p: states.get(p) for p in stack.parents}):
                raise ModelError(
                    f"The stack of {listing(stack.variables)} must list its parents' states as "
                    "their nodes do."
                )


def _unknown(part: object) -> ModelError:
    if not isinstance(part, Node):
        return ModelError(f"A network is built from a list of nodes such as CPT, not {part!r}.")
    if part.stored_kind in ("decision", "utility"):
        return ModelError(f"{part.variable!r} is a {part.stored_kind}: build a DecisionNetwork.")
    return ModelError(
        f"Inference cannot take {part.variable!r}, a {type(part).__name__}. A new kind of node "
        "derives from DiscreteNode or LeafNode."
    )


def _check_distinct(runs: list[Sequence[Name]]) -> None:
    """The first range of numbered variables, which may be a whole vocabulary, is not spelt out."""
    numbered = next((names for names in runs if isinstance(names, range)), range(0))
    others = list(runs)
    if numbered:
        others.remove(numbered)
    seen = set()
    for variable in chain.from_iterable(others):
        if variable in seen or (isinstance(variable, int) and variable in numbered):
            raise ModelError(f"The variable {variable!r} has two nodes.")
        seen.add(variable)
