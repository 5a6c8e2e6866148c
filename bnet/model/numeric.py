"""Nodes whose value is a number or a vector of counts, and not a state.

The discrete engine never sees them. It is handed their evidence as a likelihood over their discrete
parents, and its posterior of those parents then weighs their rows of parameters.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from math import isfinite, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats
from bnet.between import Between
from bnet.data.kinds import Domain
from bnet.data.spelling import as_number
from bnet.engine.batch.words import Selection
from bnet.errors import ModelError, listing
from bnet.labels import Label, Name, States
from bnet.model.node import Node, check_size, frozen
from bnet.model.results.distribution import Distribution
from bnet.model.results.mixture import Mixture
from bnet.printing import TextTable


class NumericNode(Node):
    """A node with a row of parameters for each combination of its discrete parents' states."""

    _given_shapes: frozenset[tuple[int, ...]] = frozenset()
    """The shapes that the rows came in, to be checked once the parents' states are known."""

    @property
    def domain(self) -> Domain:
        return Domain("gaussian")

    @property
    def parameters(self) -> Floats:
        """A row for each combination of the discrete parents, the last changing fastest."""
        return self._parameters

    def to_pandas(self) -> Any:
        """The `parameters` as a frame, by the discrete parents' states. Without any, a series."""
        return self._as_pandas(self._columns(), self._parameters)

    def finding(self, value: Any) -> Any:
        number = value if type(value) is float else as_number(value)
        if number is not None and isfinite(number):
            return number
        if number != number:
            return None
        kind = type(self).__name__.removesuffix("CPD")
        hint = " For a range as evidence, cut it into bnet.Bins." * isinstance(value, Between)
        raise ModelError(
            f"{self._variable!r} is {kind}, so its value must be a finite number, not {value!r}."
            f"{hint}"
        )

    @abstractmethod
    def log_likelihood(self, values: Any) -> Floats:
        """The log probability, or density, of many values: rows x combinations of the parents."""

    @abstractmethod
    def draws(
        self,
        combinations: NDArray[np.intp],
        parent_values: Sequence[Floats],
        random: "np.random.Generator",
    ) -> NDArray[Any]:
        """A value for each of some cases, given its combination and its continuous parents."""

    def _keep(self, rows: Floats) -> None:
        """Take these rows of parameters, or one row that serves every combination."""
        self._parameters = frozen(rows)
        if self._knows_parent_states():
            self._parameters = self._rows_for(self._parent_states)

    def _rows_for(self, parent_states: Mapping[Name, States]) -> Floats:
        full, count = tuple(map(len, parent_states.values())), len(self._parameters)
        shapes = self._given_shapes or ({(count,)} if count > 1 else set())
        for shape in shapes - {full, (prod(full),)}:
            raise ModelError(
                f"The parameters of {self._variable!r} come in the shape {shape}, but its discrete "
                f"parents, {listing(parent_states)}, need the shape {full}."
            )
        if count == prod(full):
            return self._parameters
        check_size(self._variable, self._parameters.nbytes * prod(full))
        return frozen(self._parameters.repeat(prod(full), axis=0))

    def _as_given(self) -> Floats:
        """The parameters, in a shape that says as much about the parents as the given one did."""
        if self._knows_parent_states():
            return self._parameters
        return self._parameters.reshape(*max(self._given_shapes, key=len, default=()), -1)

    def _columns(self) -> Sequence[Label]:
        return [f"parameter {number + 1}" for number in range(self._parameters.shape[1])]

    def _labels(self) -> object:
        return repr((self._variable, self._parents, self.discrete_parents, self._parent_states))

    def _text_table(self) -> TextTable:
        header = [f"{self._variable}: {column}" for column in self._columns()]
        return self._by_combination(header, map(np.ndarray.tolist, self._parameters))

    def _as_floats(self, numbers: Any, what: str) -> Floats:
        try:
            return np.array(numbers, dtype=np.float64, order="C")
        except (TypeError, ValueError, OverflowError) as error:
            raise ModelError(f"The {what} of {self._variable!r} must be numbers: {error}") from None


class LeafNode(NumericNode):
    """A node with only discrete parents and no children, whose distribution can be of any form.

    A new kind passes its rows of parameters to `_keep`, and defines `log_likelihood`, `marginal`
    and `draws`. Every question about a network then takes it. Learning, files and pictures refuse
    it by name.
    """

    @abstractmethod
    def marginal(self, weights: Floats) -> Distribution | Mixture:
        """The variable's distribution, given the probability of each combination of its parents."""

    def posterior(self, weights: Floats, finding: Any) -> Distribution | Mixture:
        """`marginal`, unless there is a `finding` on the variable itself."""
        if finding is None:
            return self.marginal(weights)
        return Mixture(self._variable, np.ones(1), np.array([finding]), np.zeros(1))

    def log_probability(self, finding: Any) -> Floats:
        """The log probability of one `finding`, for each combination: a batch of one."""
        logs: Floats = self.log_likelihood(np.array([finding]))[0]
        return logs

    def log_table(self, values: Any, rows: Selection) -> Floats:
        """`log_likelihood` for some rows of a column, as combinations x rows. A gap gets zeros."""
        values = values[rows]
        table, is_seen = np.zeros((len(self._parameters), len(values))), ~np.isnan(values)
        table[:, is_seen] = self.log_likelihood(values[is_seen]).T
        return table
