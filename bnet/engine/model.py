"""What the engine is given: a network, evidence and a task, all as integers and flat arrays."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints

# The tasks. Each is done for some asked variables, which are never pruned.
TOTAL = 0  # the probability of the evidence
JOINT = 1  # the joint posterior of the asked variables
MARGINALS = 2  # the posterior of every variable that is left after pruning
MAXIMUM = 3  # the most probable states of the asked variables, with the rest summed out
DRAWS = 4  # the total, with every table kept for sampling backwards
GRADIENT = 5  # the derivative of the total in every entry of every table

TIE = 1e-12
"""Values within this relative distance of each other count as equal."""

WIDEST = 60
"""The most axes that a step may have. No machine could run one with more."""


class Tables(NamedTuple):
    """Tables laid end to end, each in C order over the variables of its scope."""

    scope_start: Ints
    scope: Ints
    value_start: Ints
    values: Floats


class Model(NamedTuple):
    """A network. Table v is the CPT of variable v, and v is last in its scope.

    States are numbered through the whole network: those of v start at ``first_state[v]``.
    """

    first_state: Ints
    owner: Ints  # the variable of each state
    always_possible: Ints  # for each state, 1 if no combination of parents rules it out
    cpts: Tables


class Evidence(NamedTuple):
    """Observed states, and likelihoods that multiply the joint distribution.

    The likelihoods hold logarithms of at most 0, so that no product or sum of the elimination
    exceeds 1. `log_scale` is what was taken out of them to make it so.
    """

    findings: Ints
    likelihoods: Tables
    log_scale: float = 0.0


class NoisyChain(NamedTuple):
    """A noisy-MAX node, which the model holds as a chain of `helpers`, one cause at a time.

    The lists have a table for the leak and then one for each parent, over its states and the
    node's: the chance that this cause by itself gives that state, and that it gives none stronger.
    """

    parents: list[int]
    helpers: list[int]
    effects: list[Floats]
    at_most: list[Floats]


def pack_tables(scopes: Sequence[Sequence[int]], tables: Sequence[Floats]) -> Tables:
    """Lay tables end to end."""
    return Tables(
        scope_start=starts_of(map(len, scopes)),
        scope=np.fromiter(chain.from_iterable(scopes), np.int64),
        value_start=starts_of(table.size for table in tables),
        values=np.concatenate([np.empty(0), *tables], axis=None),
    )


def pack_model(parents: Sequence[Sequence[int]], rows: Sequence[Floats]) -> Model:
    """The model with these parents and, for each variable, a row per parent combination."""
    cpts = pack_tables([[*each, child] for child, each in enumerate(parents)], rows)
    first_state = starts_of(table.shape[1] for table in rows)
    counts = np.diff(first_state)
    zeros = np.flatnonzero(cpts.values == 0)
    holder = np.searchsorted(cpts.value_start, zeros, side="right") - 1
    always_possible = np.ones(first_state[-1], np.int64)
    always_possible[first_state[holder] + (zeros - cpts.value_start[holder]) % counts[holder]] = 0
    return Model(first_state, np.repeat(np.arange(len(rows)), counts), always_possible, cpts)


def pack_evidence(
    model: Model,
    observed: Mapping[int, int],
    log_tables: Sequence[tuple[Sequence[int], Floats]] = (),
) -> Evidence:
    """The evidence of a state for some variables, and of (scope, table of logarithms) pairs."""
    first = model.first_state.item
    findings = np.array([first(variable) + state for variable, state in observed.items()], np.int64)
    if not log_tables:
        return Evidence(findings, NO_TABLES)
    likelihoods = pack_tables(*zip(*log_tables, strict=True))
    values, starts = likelihoods.values, likelihoods.value_start
    peaks = np.maximum.reduceat(values, starts[:-1])
    peaks[peaks == -np.inf] = 0
    values -= peaks.repeat(starts[1:] - starts[:-1])
    return Evidence(findings, likelihoods, math.fsum(peaks.tolist()))


def riskiest_findings(model: Model, variables: Ints) -> Ints:
    """A state of each variable that some parents rule out, if it has one: pruning keeps most."""
    risky = np.append(np.flatnonzero(model.always_possible == 0), len(model.owner))
    first = model.first_state[variables]
    following = risky[risky.searchsorted(first)]
    return np.where(following < model.first_state[variables + 1], following, first)


def state_count(model: Model, variable: int) -> int:
    """How many states a variable has."""
    return int(model.first_state[variable + 1] - model.first_state[variable])


def source_scope(model: Model, likelihoods: Tables, source: int) -> Ints:
    """The variables of a source: a CPT, or a likelihood, which are numbered after the CPTs."""
    tables, number = _locate(model, likelihoods, source)
    return tables.scope[tables.scope_start[number] : tables.scope_start[number + 1]]


def source_values(model: Model, likelihoods: Tables, source: int) -> Floats:
    """The entries of a source: probabilities for a CPT, logarithms for a likelihood."""
    tables, number = _locate(model, likelihoods, source)
    return tables.values[tables.value_start[number] : tables.value_start[number + 1]]


def _locate(model: Model, likelihoods: Tables, source: int) -> tuple[Tables, int]:
    variables = len(model.first_state) - 1
    return (model.cpts, source) if source < variables else (likelihoods, source - variables)


def logarithms(values: Floats) -> Floats:
    """Natural logarithms, with minus infinity for zero."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def integers(size: int) -> Ints:
    """Scratch space. Pages that no question touches cost no memory."""
    return np.zeros(size, np.int64)


def starts_of(sizes: Iterable[int]) -> Ints:
    """Where each of some things starts when they lie end to end, and where the last ends."""
    return np.array([0, *accumulate(sizes)], np.int64)


NO_TABLES = pack_tables([], [])
NO_EVIDENCE = Evidence(integers(0), NO_TABLES)
