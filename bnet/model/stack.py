"""Stacks: sibling leaves with the same discrete parents, whose parameters are one array.

A stack stands for many nodes, such as a classifier's features, without a Python object for each.
`BayesianNetwork` takes stacks among its nodes, and makes a stacked variable's node, the DAG and the
engine's model only when they are asked for. Its `order=` interleaves the variables of several.

=================== =================================== ==========================================
Stack               Parameters                          Its block of evidence, rows by variables
=================== =================================== ==========================================
`CategoricalStack`  combinations x all states, in turn  integer codes, -1 in a gap; see `coded`
`GaussianStack`     variables x combinations x 2        an array of finite numbers, NaN in a gap
`BernoulliStack`    `off`, `on`: combinations x flags   `Flags`: arrays or CSR matrices of 0 and 1
=================== =================================== ==========================================

Evidence comes as `CodedRows`: a whole block in ``stacked[stack]``, a `MultinomialCPD`'s array or
CSR matrix in ``counts[variable]``, and any variable, stacked or not, by name in `codes` or
`values`. `posteriors` (NaN for an impossible row) and `log_joints` of `inference.interface` give
rows x states, and need no plan where the target is the only parent of all the evidence. A count
that is negative or NaN is a `DataError`. ``stack.log_table(block, rows)`` is one stack's own share,
and `inference.rows.frames.impossible_row` names what is in conflict in a row.

Examples
--------
>>> from bnet import CPT, BayesianNetwork
>>> from bnet.data.coded import CodedRows
>>> from bnet.model.inference.interface import posteriors
>>> kinds = {"kind": ("a", "b")}
>>> sizes = GaussianStack(["x", "y"], [[[0, 1], [2, 1]], [[0, 1], [2, 1]]], kinds)
>>> flags = BernoulliStack(range(2), [[0.9, 0.5], [0.1, 0.5]], [[0.1, 0.5], [0.9, 0.5]], kinds)
>>> net = BayesianNetwork([CPT("kind", ["a", "b"], [0.5, 0.5]), sizes, flags])
>>> blocks = {sizes: np.array([[1, np.nan]]), flags: Flags(np.array([[1, 0]]))}
>>> posteriors(net, CodedRows.of_blocks(1, blocks), "kind").round(3)
array([[0.1, 0.9]])
>>> net["y"].intercepts
array([0., 2.])
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Codes, Floats, Ints, code_type
from bnet.data.column import MISSING
from bnet.engine.batch.words import Selection, WordSums
from bnet.engine.gaussian.density import Densities
from bnet.errors import ModelError
from bnet.labels import Counts, Label, Name, States, checked_name
from bnet.model.cpt import CPT
from bnet.model.gaussian import GaussianCPD, is_valid
from bnet.model.node import Node, frozen, listed_states

ParentStates = Mapping[Name, Sequence[Label]]

_Node = TypeVar("_Node", bound=Node)

_SUM_SLACK = 1e-9
_MOST_LOOKED_UP = 2**22
_CACHED_CELLS = 2**16


class Stack(ABC):
    """Leaves with the same discrete parents. It cannot be changed, and equals only itself."""

    counts: Floats | None = None
    """The `Node.counts` of each variable, if the stack was fitted."""

    def __init__(self, variables: Sequence[Name], parents: ParentStates) -> None:
        if not isinstance(variables, range):
            is_plain = set(map(type, variables)) <= {str, int}
            variables = tuple(variables if is_plain else map(checked_name, variables))
        self.variables: Sequence[Name] = variables
        self.parent_states = {parent: listed_states(parent, parents[parent]) for parent in parents}
        self.parents = tuple(self.parent_states)
        self._combinations = prod(map(len, self.parent_states.values()))

    @abstractmethod
    def node(self, at: int) -> Node:
        """The node of one of the `variables`, by its position."""

    @abstractmethod
    def log_table(self, block: Any, rows: Selection) -> Floats:
        """The log likelihood of some rows of a block, as a new array of combinations x rows."""

    def columns(self, block: Any) -> Any:
        """A block as an array of variables x rows: codes if they are discrete, else numbers."""
        return block.T

    def rows_of(self, block: Any, rows: slice) -> Any:
        """The block of some rows."""
        return block[rows]

    def __iter__(self) -> Iterator[Node]:
        return map(self.node, range(len(self.variables)))

    def _counted(self, node: _Node, at: int) -> _Node:
        return node.with_counts(None if self.counts is None else self.counts[at])

    def _checked(self, parameters: ArrayLike, *shape: int) -> Floats:
        array = np.array(parameters, np.float64)
        if array.shape != shape or not array.size:
            raise ModelError(f"A stack's parameters need the shape {shape}, not {array.shape}.")
        return frozen(array)

    def _refuse_unless(self, is_right: Any) -> None:
        """Refuse the first variable that is not right, in the words of its node if it has any."""
        if not is_right.all():
            node = self.node(int(is_right.argmin()))
            raise ModelError(f"The parameters of {node.variable!r} are no distribution.")


class CategoricalStack(Stack):
    """`CPT`s side by side: `table` has a column for each of the `states` of each variable."""

    def __init__(
        self,
        variables: Sequence[Name],
        states: Sequence[States],
        table: ArrayLike,
        parents: ParentStates,
    ) -> None:
        super().__init__(variables, parents)
        self.states = tuple(states)
        if len(states) != len(variables) or not all(states):
            raise ModelError("Each variable of a stack needs one or more states.")
        self._starts = np.cumsum([0, *map(len, states)])
        self.table = self._checked(table, self._combinations, self._starts.item(-1))
        sums = np.add.reduceat(np.where(self.table < 0, np.nan, self.table), self._starts[:-1], 1)
        self._refuse_unless((abs(sums - 1) <= _SUM_SLACK).all(axis=0))

    def node(self, at: int) -> CPT:
        rows = self.table[:, self._starts[at] : self._starts[at + 1]]
        return self._counted(CPT(self.variables[at], self.states[at], rows, self.parent_states), at)

    def log_table(self, block: Codes, rows: Selection) -> Floats:
        logs, firsts = self._words
        return logs.of_words(np.add(block[rows], firsts, order="C"))

    def coded(self, numbers: Any) -> Codes | None:
        """The block for an array of states, where any other number is a gap.

        None unless all states are small whole numbers from 0 up, and for `Counts` that may have to
        take a new number: then use a `Schema`.
        """
        if (lookup := self._lookup) is None or numbers.dtype.kind not in "iuf":
            return None
        width, other = len(lookup), lookup.shape[1] - 1
        codes, firsts = np.empty(numbers.shape, lookup.dtype), np.arange(width) * (other + 1)
        for start in range(0, len(numbers), step := 1 + _CACHED_CELLS // width):
            given = numbers[start : start + step]
            with np.errstate(invalid="ignore"):
                places = given.astype(np.int64, order="C")
            if given.dtype.kind == "f":
                places[places != given] = other
            np.minimum(places.view(np.uint64), other, out=places.view(np.uint64))
            places += firsts
            lookup.take(places, out=codes[start : start + step], mode="clip")
        return None if self._has_counts and codes.min(initial=0) < 0 else codes

    @cached_property
    def _has_counts(self) -> bool:
        return any(isinstance(states, Counts) for states in self.states)

    @cached_property
    def _words(self) -> tuple[WordSums, Ints]:
        """A row is a text with a word from each variable. The word before its first is its gap."""
        starts = self._starts[:-1]
        logs = WordSums.of_logarithms(np.insert(self.table, starts, 1, axis=1))
        return logs, (starts + np.arange(len(starts)) - MISSING).astype(np.int32)

    @cached_property
    def _lookup(self) -> Codes | None:
        """Variables x numbers: the code of each. The last column serves all that is no state."""
        labels: list[Any] = list(chain.from_iterable(self.states))
        width, sizes = len(self.variables), np.diff(self._starts)
        if set(map(type, labels)) != {int} or min(labels) < 0:
            return None
        if max(labels) * width > _MOST_LOOKED_UP:
            return None
        lookup = np.full((width, max(labels) + 2), MISSING, code_type(sizes.max()))
        owners = np.arange(width).repeat(sizes)
        lookup[owners, labels] = np.arange(len(labels)) - self._starts[owners]
        return lookup

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.variables, self.states, self.table, self.parent_states
        return type(self), arguments, {"counts": self.counts}


class GaussianStack(Stack):
    """`GaussianCPD`s: ``parameters[variable, combination]`` is a mean and a standard deviation."""

    def __init__(
        self, variables: Sequence[Name], parameters: ArrayLike, parents: ParentStates
    ) -> None:
        super().__init__(variables, parents)
        self.parameters = self._checked(parameters, len(variables), self._combinations, 2)
        self._refuse_unless(is_valid(self.parameters).all(axis=1))

    def node(self, at: int) -> GaussianCPD:
        means, stds = self.parameters[at].T
        return self._counted(GaussianCPD(self.variables[at], means, stds, self.parent_states), at)

    def log_table(self, block: Floats, rows: Selection) -> Floats:
        return self._densities.log_likelihood(block[rows]).T

    def columns(self, block: Any) -> Floats:
        return np.asarray(block.T, np.float64)

    @cached_property
    def _densities(self) -> Densities:
        return Densities(self.parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.variables, self.parameters, self.parent_states
        return type(self), arguments, {"counts": self.counts}


class Flags(NamedTuple):
    """Which flags are `on`, and which others are `gaps`, if any are. No cell is stored twice."""

    on: Any
    gaps: Any = None

    @property
    def size(self) -> int:
        """The number of stored cells, as for an array or a sparse matrix."""
        return int(self.on.size)


class BernoulliStack(Stack):
    """Two-state `CPT`s, on which a sparse row costs only its entries.

    The states are 0 and 1, or False and True for the variables at the positions in `booleans`.
    A row's log likelihood is that with every flag off, plus the log odds of each flag that is on.
    """

    def __init__(
        self,
        variables: Sequence[Name],
        off: ArrayLike,
        on: ArrayLike,
        parents: ParentStates,
        booleans: frozenset[int] = frozenset(),
    ) -> None:
        super().__init__(variables, parents)
        self.off = self._checked(off, self._combinations, len(variables))
        self.on = self._checked(on, *self.off.shape)
        self.booleans = booleans
        sums = self.off + self.on
        is_right = (sums >= 1 - _SUM_SLACK) & (sums <= 1 + _SUM_SLACK)
        self._refuse_unless((is_right & (self.off >= 0) & (self.on >= 0)).all(axis=0))

    def node(self, at: int) -> CPT:
        states = (False, True) if at in self.booleans else (0, 1)
        rows = np.column_stack([self.off[:, at], self.on[:, at]])
        return CPT(self.variables[at], states, rows, self.parent_states)

    def log_table(self, block: Flags, rows: Selection) -> Floats:
        table = self._logs.of(block, rows)
        if self._zeros is not None:
            table[self._zeros.of(block, rows) > 0] = -np.inf
        return table

    def rows_of(self, block: Flags, rows: slice) -> Flags:
        return Flags(block.on[rows], None if block.gaps is None else block.gaps[rows])

    def columns(self, block: Flags) -> Codes:
        on, gaps = (each.toarray() if hasattr(each, "toarray") else each for each in block)
        return np.array(on.T, np.int8) - (0 if gaps is None else np.array(gaps.T, np.int8))

    @cached_property
    def _logs(self) -> "_FlagSums":
        """A probability of zero has no odds, so it is left out here and counted by `_zeros`."""
        if self._zeros is None:
            return _FlagSums(np.log(self.off), np.log(self.on))
        return _FlagSums(*(np.log(each + (each == 0)) for each in (self.off, self.on)))

    @cached_property
    def _zeros(self) -> "_FlagSums | None":
        if self.off.min() > 0 and self.on.min() > 0:
            return None
        return _FlagSums(1.0 * (self.off == 0), 1.0 * (self.on == 0))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.variables, self.off, self.on, self.parent_states, self.booleans)


class _FlagSums:
    """For each combination, the sum over a row's flags of one term if `off` and another if `on`."""

    def __init__(self, off: Floats, on: Floats) -> None:
        self._all_off = off.sum(axis=1, keepdims=True)
        self._off, self._change = WordSums(off), WordSums(on - off)

    def of(self, flags: Flags, rows: Selection) -> Floats:
        sums = self._change.of_counts(flags.on, rows)
        sums += self._all_off
        if flags.gaps is not None:
            sums -= self._off.of_counts(flags.gaps, rows)
        return sums
