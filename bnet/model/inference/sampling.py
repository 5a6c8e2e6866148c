"""Samples from a network, with or without evidence. Both are exact.

The evidence's ancestors are drawn from their posterior by walking the engine's plan backwards.
No other variable is affected by the evidence except through its parents, so the rest are drawn
forward.
"""

from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import code_type
from bnet.between import within
from bnet.bins import Bins
from bnet.budget import check_memory
from bnet.engine.model import Evidence
from bnet.engine.sampling import Drawn, Sampler, block_rows, in_blocks
from bnet.errors import ModelError, checked_count
from bnet.imports import library
from bnet.labels import Name
from bnet.model.discrete import DiscreteNode
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.inference.gaussian.posterior import GaussianPosterior
from bnet.model.inference.hybrid import HybridInference
from bnet.model.inference.queries import Inference
from bnet.model.numeric import NumericNode

if TYPE_CHECKING:
    import pandas as pd

    from bnet.model.network import BayesianNetwork

Seed = int | np.random.Generator | None
Columns = dict[Name, NDArray[Any]]

_CELLS_PER_PLAN = 2**24  # The engine's draws are wide, so a long sample takes several runs.


def sample(
    net: "BayesianNetwork",
    rows: int,
    evidence: Findings | None = None,
    seed: Seed = None,
    numbers: bool | None = None,
) -> "pd.DataFrame":
    """What `BayesianNetwork.sample` returns."""
    rows, random = checked_count(rows, "rows", 0), generator(seed)
    observed = as_findings(net, evidence)
    binned = _drawn_as_numbers(net, observed, numbers)
    columns, inference = _empty_columns(net, rows, binned), net._inference
    encoding = inference.encoding
    coded, posterior = _conditioned(inference, evidence)
    given: Drawn = {}
    if evidence is not None:
        given = inference.possible(_draw_ancestors(inference, coded, rows, random), evidence)
    sampler = Sampler(encoding.engine.model, range(len(encoding.names)))
    parents_first = map(net.__getitem__, net.dag.topological_order)
    others = [node for node in parents_first if isinstance(node, NumericNode)]

    def draw_block(block: slice, stream: np.random.Generator) -> None:
        size = block.stop - block.start
        drawn = {variable: states[block] for variable, states in given.items()}
        sampler.fill(drawn, size, stream)
        for variable, name in enumerate(encoding.names):
            columns[name][block] = drawn[variable]
        known = {} if posterior is None else _draw_groups(posterior, drawn, size, stream)
        for node in others:
            values: Any
            if node.variable in known:
                values = known[node.variable]
            elif (value := observed.get(node.variable)) is not None:
                values = [copy(value) for _ in range(size)] if node.cell_type is object else value
            else:
                scope = encoding.scope(node.discrete_parents)
                parents = [columns[parent][block] for parent in node.continuous_parents]
                values = node.draws(sampler.combinations(scope, drawn, size), parents, stream)
            columns[node.variable][block] = values
        for name, bins in binned.items():
            codes = drawn[encoding.index[name]]
            columns[name][block] = bins.numbers(name, codes, stream.random(size))

    for _ in in_blocks(draw_block, rows, block_rows(len(sampler.order)), random):
        pass
    return _as_frame(net, columns, rows)


def generator(seed: Seed) -> np.random.Generator:
    """The generator for a user's seed."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ModelError(
            f"A seed is a whole number from 0 up, or a numpy.random.Generator, not {seed!r}."
        ) from None


def _drawn_as_numbers(
    net: "BayesianNetwork", findings: Findings, numbers: bool | None
) -> dict[Name, Bins]:
    """The binned variables that a sample has as numbers, each with the values left to its bins."""
    return {
        node.variable: within(bins, findings.get(node.variable))
        for node in net.nodes
        if isinstance(node, DiscreteNode) and isinstance(bins := node.states, Bins)
        if numbers or (numbers is None and not bins.is_labelled and bins.spread.is_known)
    }


def _empty_columns(net: "BayesianNetwork", rows: int, binned: dict[Name, Bins]) -> Columns:
    row_bytes = sum(node.cell_bytes for node in net.nodes) + 8 * len(binned)
    check_memory(rows * max(row_bytes, 1), f"A sample of {rows:,} rows", "Draw it in parts")
    types = {node.variable: node.cell_type for node in net.nodes} | dict.fromkeys(binned, float)
    return {variable: np.empty(rows, each) for variable, each in types.items()}


def _conditioned(
    inference: Inference, findings: Findings | None
) -> tuple[Evidence, GaussianPosterior | None]:
    """The engine's evidence, and the posterior of the Gaussian ancestors of the findings."""
    if not isinstance(inference, HybridInference) or findings is None:
        return inference.evidence(findings), None
    found = inference.sort(findings)
    ancestors = filter(inference.gaussian_plan(found).is_hidden, range(len(inference.system.nodes)))
    evidence, _, posterior = inference.conditioned(found, inference.gaussian_plan(found, ancestors))
    return evidence, posterior


def _draw_ancestors(
    inference: Inference, evidence: Evidence, rows: int, random: np.random.Generator
) -> Drawn | None:
    """The states of the evidence's discrete ancestors, or None if it is impossible."""
    counts = np.diff(inference.engine.model.first_state).tolist()
    step = 1 + _CELLS_PER_PLAN // max(len(counts), 1)
    given: Drawn = {}
    for start in range(0, max(rows, 1), step):
        draws = inference.engine.draws(evidence, min(step, rows - start), random)
        if draws is None:
            return None
        for variable in np.flatnonzero((draws[:1] >= 0).any(axis=0)).tolist():
            if not start:
                given[variable] = np.empty(rows, code_type(counts[variable]))
            given[variable][start : start + step] = draws[:, variable]
    return given


def _draw_groups(
    posterior: GaussianPosterior, drawn: Drawn, rows: int, random: np.random.Generator
) -> Columns:
    """The values of the evidence's Gaussian ancestors, given the discrete states."""
    nodes = posterior.plan.system.nodes
    values: dict[int, NDArray[Any]] = {}
    for group in np.flatnonzero(posterior.plan.arrays.groups.is_wanted).tolist():
        values |= posterior.draws(group, drawn, rows, random)
    return {nodes[node].variable: each for node, each in values.items()}


def _as_frame(net: "BayesianNetwork", columns: Columns, rows: int) -> "pd.DataFrame":
    pd = library("pandas")
    types: dict[str, Any] = {}  # By the states' repr, since True equals 1.
    for node in net.nodes:
        if isinstance(node, DiscreteNode) and columns[node.variable].dtype.kind == "i":
            if (key := repr(node.states)) not in types:
                types[key] = pd.CategoricalDtype(list(node.states))
            codes, dtype = columns[node.variable], types[key]
            columns[node.variable] = pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
    return pd.DataFrame(columns, pd.RangeIndex(rows), copy=False)
