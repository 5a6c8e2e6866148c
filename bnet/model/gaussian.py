"""The conditional linear Gaussian node."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnet.arrays import Floats
from bnet.engine.gaussian.density import Densities
from bnet.errors import ModelError, check_option, listing
from bnet.labels import Name, States, checked_name
from bnet.model.editable import Editable, Prior
from bnet.model.node import Node, Numbers, Parents, by_parent
from bnet.model.numeric import NumericNode
from bnet.model.row_order import by_label, describe_row, in_row_order
from bnet.printing import TextTable

Parameter = ArrayLike | Mapping[Any, float]

_STD_RANGE = (1e-150, 1e150)  # so that a variance is a double too


class GaussianCPD(NumericNode, Editable):
    """A real variable: an intercept, plus a multiple of each continuous parent, plus normal noise.

    Each parameter is one number, or one for each combination of the discrete parents' states: a
    mapping from a state (a tuple, for several parents), a pandas series indexed in that way, or
    an array laid out as for `CPT`.

    Parameters
    ----------
    variable
        The variable's name.
    intercept
        The mean where every continuous parent is zero. Without such parents, just the mean.
    std
        The standard deviation of the noise. Zero makes a constant, which has no parents.
    parents
        The discrete parents in order, or a mapping from each to its states. A list may name the
        continuous parents too.
    coefficients
        A mapping from each continuous parent to its coefficient.

    A row of `parameters` is the intercept, the deviation, and then the coefficients.

    Examples
    --------
    >>> height = GaussianCPD("height", {"f": 165, "m": 178}, 7, parents=["sex"])
    >>> weight = GaussianCPD("weight", {"f": -85, "m": -80}, 9, ["sex"], {"height": 0.9})
    >>> print(weight)
    sex  weight: intercept  * height  std
    f                  -85       0.9    9
    m                  -80       0.9    9
    """

    stored_kind = "gaussian"
    stored_fields: ClassVar = {"continuous_parents": list, "rows": Numbers(2)}

    def __init__(
        self,
        variable: Name,
        intercept: Parameter,
        std: Parameter,
        parents: Parents = (),
        coefficients: Mapping[Name, Parameter] | None = None,
    ) -> None:
        super().__init__(variable, parents)
        coefficients = {} if coefficients is None else coefficients
        if not isinstance(coefficients, Mapping):
            raise ModelError(
                f"The coefficients of {variable!r} must be a mapping from each continuous parent "
                f"to its coefficient, not {coefficients!r}."
            )
        self._continuous_parents = tuple(map(checked_name, coefficients))
        if both := [parent for parent in self._parent_states if parent in coefficients]:
            raise ModelError(
                f"The parent {both[0]!r} of {variable!r} has both states and a coefficient."
            )
        self._discrete_parents = tuple(p for p in self._parents if p not in coefficients)
        self._parents = self._discrete_parents + self._continuous_parents
        self._keep(self._stacked([intercept, std, *coefficients.values()]))
        self._check_values()

    @property
    def discrete_parents(self) -> tuple[Name, ...]:
        return self._discrete_parents

    @property
    def continuous_parents(self) -> tuple[Name, ...]:
        return self._continuous_parents

    @property
    def intercepts(self) -> Floats:
        """The intercept for each combination of discrete parents, the last changing fastest."""
        return self._parameters[:, 0]

    @property
    def stds(self) -> Floats:
        """The noise's standard deviation for each combination."""
        return self._parameters[:, 1]

    @property
    def coefficients(self) -> Floats:
        """A row for each combination, with a column for each of `continuous_parents`."""
        return self._parameters[:, 2:]

    @property
    def is_constant(self) -> bool:
        """Whether the variable always equals its intercept, as it does after `do`."""
        return not self._parameters.item(1)

    def log_likelihood(self, values: ArrayLike, parent_values: ArrayLike | None = None) -> Floats:
        """The log density of many values, as rows x combinations of the discrete parents.

        `parent_values` has a column for each of `continuous_parents`. A row with a NaN gets
        zeros. A constant gives 0 at its value and minus infinity elsewhere.

        Examples
        --------
        >>> GaussianCPD("x", {"a": 0, "b": 2}, 1, ["k"]).log_likelihood([0, np.nan]).round(3)
        array([[-0.919, -2.919],
               [ 0.   ,  0.   ]])
        """
        given = [values] if parent_values is None else [values, parent_values]
        columns = np.column_stack([self._as_floats(each, "values") for each in given])
        if columns.shape[1] != 1 + len(self._continuous_parents):
            raise ModelError(
                f"The density of {self._variable!r} needs one column of values, and one for each "
                f"continuous parent: {listing(self._continuous_parents)}."
            )
        if self.is_constant:
            return np.where(abs(columns - self.intercepts) > 0, -np.inf, 0.0)
        return Densities(self._parameters[None]).log_likelihood(columns)

    def draws(
        self,
        combinations: NDArray[np.intp],
        parent_values: Sequence[Floats],
        random: "np.random.Generator",
    ) -> Floats:
        values = self.stds[combinations] * random.standard_normal(len(combinations))
        with np.errstate(over="ignore", invalid="ignore"):
            values += self.intercepts[combinations]
            for coefficients, parent in zip(self.coefficients.T, parent_values, strict=True):
                values += coefficients[combinations] * parent
        if not np.isfinite(values).all():
            raise beyond_doubles(repr(self._variable))
        return values

    def set_to(self, finding: float) -> "GaussianCPD":
        return GaussianCPD(self._variable, finding, 0)

    def renamed(self, names: Mapping[Name, Name], states: Mapping[Name, States]) -> Self:
        node, split = super().renamed(names, states), len(self._discrete_parents)
        return node._changed(
            _discrete_parents=node.parents[:split], _continuous_parents=node.parents[split:]
        )

    def with_parent(self, parent: Name, states: States | None) -> Node:
        """A continuous parent gets the coefficient zero."""
        if self.is_constant:
            raise ModelError(
                f"{self._variable!r} is a constant, which has no parents. Give it a standard "
                "deviation first, with set_row."
            )
        if states is not None:
            return super().with_parent(parent, states)
        slopes = self._slopes(self._parameters) | {parent: 0}
        return GaussianCPD(self._variable, self.intercepts, self.stds, self._parent_states, slopes)

    def without_parent(self, parent: Name, at: Any, prior: Prior) -> Node:
        """A continuous parent's share goes into the intercept and the noise."""
        if parent in self._parent_states:
            return super().without_parent(parent, at, prior)
        slopes = self._slopes(self._parameters)
        slope = slopes.pop(parent)
        mean, std = ((found := prior(parent)).mean, found.std) if at is None else (at, 0)
        intercepts, stds = self.intercepts + slope * mean, np.hypot(self.stds, slope * std)
        return GaussianCPD(self._variable, intercepts, stds, self._parent_states, slopes)

    def stored(self) -> dict[str, Any]:
        linear = {"continuous_parents": self._continuous_parents, "rows": self._parameters}
        return {"parents": self._discrete_parents, **linear}

    @classmethod
    def from_stored(cls, variable: Name, fields: Mapping[str, Any]) -> Self:
        if len(columns := fields["rows"].T) < 2:
            raise ModelError("A Gaussian row starts with an intercept and a standard deviation.")
        coefficients = by_parent(fields["continuous_parents"], columns[2:], "coefficient")
        return cls(variable, columns[0], columns[1], fields["parents"], coefficients)

    def _arguments(self) -> dict[str, Any]:
        rows = self._as_given()
        intercept, std, *slopes = (rows[..., column] for column in range(rows.shape[-1]))
        return {
            "variable": self._variable,
            "intercept": intercept,
            "std": std,
            "parents": self._parent_states or self._discrete_parents,
            "coefficients": dict(zip(self._continuous_parents, slopes, strict=True)),
        }

    def _slopes(self, rows: Floats) -> dict[Name, Any]:
        return dict(zip(self._continuous_parents, rows.T[2:], strict=True))

    def _columns(self) -> list[str]:
        return ["intercept", "std", *(f"* {name}" for name in self._continuous_parents)]

    def _with_rows(self, parent_states: Mapping[Name, States], rows: Floats) -> "GaussianCPD":
        return GaussianCPD(
            self._variable, rows[:, 0], rows[:, 1], parent_states, self._slopes(rows)
        )

    def _as_row(self, row: Any, old: Floats) -> Floats:
        named, row = dict(zip(self._columns(), old, strict=True)), by_label(row)
        if not isinstance(row, Mapping) or any(map(np.ndim, row.values())):
            raise ModelError(
                f"A row of {self._variable!r} maps some of {listing(named)} to a number each, so "
                f"it cannot be {row!r}."
            )
        for name in row:
            check_option(name, named, f"a parameter of {self._variable!r}")
        return self._as_floats(list({**named, **row}.values()), "parameters")

    def _average(self, blocks: Floats, weights: Floats, prior: Prior) -> Floats:
        """The mean line, with the noise widened by how far the blocks' own lines lie from it."""
        average = super()._average(blocks, weights, prior)
        apart = blocks - average
        offsets, slopes, variances = apart[..., 0], apart[..., 2:], blocks[..., 1] ** 2
        if slopes.any():
            parents = prior(list(self._continuous_parents))
            covariance = parents.covariance if slopes.shape[-1] > 1 else parents.std**2
            offsets = offsets + slopes @ np.atleast_1d(parents.mean)
            variances += (slopes @ np.atleast_2d(covariance) * slopes).sum(axis=-1)
        average[..., 1] = np.sqrt(np.tensordot(weights, variances + offsets**2, 1))
        return average

    def _stacked(self, parameters: list[Parameter]) -> Floats:
        arrays = [self._in_row_order(parameter) for parameter in parameters]
        self._given_shapes = frozenset(array.shape for array in arrays if array.ndim)
        sizes = {array.size for array in arrays if array.ndim}
        if len(sizes) > 1 or 0 in sizes:
            raise ModelError(
                f"Each parameter of {self._variable!r} must be one number, or one for each "
                f"combination of its discrete parents. They have {listing(sorted(sizes))} numbers."
            )
        rows = np.empty((max(sizes, default=1), len(arrays)))
        for column, array in enumerate(arrays):
            rows[:, column] = array.ravel()
        return rows

    def _in_row_order(self, parameter: Any) -> Floats:
        parameter = by_label(parameter, self._discrete_parents)
        if isinstance(parameter, Mapping):
            parameter, self._parent_states = in_row_order(
                self._variable, parameter, self._discrete_parents, self._parent_states
            )
        return self._as_floats(parameter, "parameters")

    def _check_values(self) -> None:
        low, high = _STD_RANGE
        stds, valid = self.stds, is_valid(self._parameters)
        if valid.all() or (
            self.is_constant and not self._parents and isfinite(self._parameters.item(0))
        ):
            return
        row = int(valid.argmin())
        place = describe_row(self._parent_states, row)
        where = f"{self._variable!r}{place and ' for '}{place}"
        if not np.isfinite(self._parameters[row]).all():
            numbers = listing(self._parameters[row].tolist())
            raise ModelError(f"The parameters of {where} must be finite: {numbers}.")
        hint = " For an exact function of the parents, use a tiny one." if not stds[row] else ""
        raise ModelError(
            f"The standard deviation of {where} must lie between {low} and {high}, "
            f"not {stds[row]:g}.{hint}"
        )

    def _declared_parent_states(self, states: Mapping[Name, States]) -> dict[Name, States]:
        for parent in self._discrete_parents:
            if parent not in states:
                raise ModelError(
                    f"The parent {parent!r} of {self._variable!r} is not discrete, so it needs a "
                    f"coefficient: coefficients={{{parent!r}: ...}}."
                )
        for parent in self._continuous_parents:
            if parent in states:
                raise ModelError(
                    f"The parent {parent!r} of {self._variable!r} is discrete, so it cannot have "
                    "a coefficient. List it in `parents`, and give an intercept for each state."
                )
        return {parent: states[parent] for parent in self._discrete_parents}

    def _text_table(self) -> TextTable:
        first = f"{self._variable}: {'intercept' if self._continuous_parents else 'mean'}"
        header = [first, *(f"* {name}" for name in self._continuous_parents), "std"]
        return self._by_combination(
            header, ([row[0], *row[2:], row[1]] for row in self._parameters)
        )


def is_valid(parameters: Floats) -> Any:
    """Whether each row of parameters is finite, with a standard deviation in range."""
    low, high = _STD_RANGE
    stds = parameters[..., 1]
    return np.isfinite(parameters).all(axis=-1) & (stds >= low) & (stds <= high)


def beyond_doubles(names: str) -> ModelError:
    """The error for Gaussian variables whose moments overflow."""
    return ModelError(
        f"The means or variances of {names} are beyond the range of double precision. Check the "
        "values and the coefficients that lead to them, or change their units."
    )
