"""Gaussian nodes as arrays. Each is an equation, x = intercept + slopes . parents + noise."""

from typing import NamedTuple

from bnet.arrays import Floats, Ints


class Equations(NamedTuple):
    """Gaussian nodes. Node i's share of a list `xs` is ``xs[x_start[i] : x_start[i + 1]]``."""

    parent_start: Ints
    parents: Ints
    discrete_start: Ints
    discrete_parents: Ints
    parameter_start: Ints
    parameters: Floats
    """For each combination of a node's discrete parents: intercept, std, coefficients."""
    state_counts: Ints
    """Of every discrete variable."""


def family_width(equations: Equations, node: int) -> int:
    """The number of a node's continuous parents, and one for itself."""
    return int(equations.parent_start[node + 1] - equations.parent_start[node] + 1)


def set_states(equations: Equations, scope: Ints, combination: int, states: Ints) -> None:
    """Put the variables of a scope in one combination of states, the last changing fastest."""
    for parent in scope[::-1]:
        states[parent] = combination % equations.state_counts[parent]
        combination //= equations.state_counts[parent]


def parameter_span(equations: Equations, node: int, states: Ints) -> slice:
    """The place of a node's intercept, std and coefficients, given its discrete parents."""
    row = 0
    for at in range(equations.discrete_start[node], equations.discrete_start[node + 1]):
        parent = equations.discrete_parents[at]
        row = row * equations.state_counts[parent] + states[parent]
    width = 1 + family_width(equations, node)
    start = equations.parameter_start[node] + row * width
    return slice(start, start + width)
