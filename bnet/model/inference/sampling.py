"""Samples from a network, with or without evidence. Both are exact.

The evidence's ancestors are drawn from their posterior by walking the engine's plan backwards.
No other variable is affected by the evidence except through its parents, so the rest are drawn
forward.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnet.budget import check_memory
from bnet.data.column import code_type
from bnet.data.texts import MOST_COUNTED
from bnet.engine.model import Evidence
from bnet.engine.sampling import Drawn, Sampler, in_blocks
from bnet.errors import ModelError, checked_count
from bnet.imports import library
from bnet.labels import Label, Name
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.evidence import Findings, as_findings
from bnet.model.inference.gaussian.posterior import GaussianPosterior, beyond_doubles
from bnet.model.inference.hybrid import HybridInference
from bnet.model.inference.queries import Inference
from bnet.model.multinomial import MultinomialCPD
from bnet.model.node import DiscreteNode, Node

if TYPE_CHECKING:
    import pandas as pd

    from bnet.model.network import BayesianNetwork

Seed = int | np.random.Generator | None
Columns = dict[Name, NDArray[Any]]

_CELLS_PER_PLAN = 2**24  # The engine's draws are wide, so a long sample takes several runs.


def sample(
    net: "BayesianNetwork", rows: int, evidence: Findings | None = None, seed: Seed = None
) -> "pd.DataFrame":
    """What `BayesianNetwork.sample` returns."""
    rows, random = checked_count(rows, "rows", 0), generator(seed)
    columns, inference = _empty_columns(net, rows), net._inference
    encoding = inference.encoding
    coded, solved = _conditioned(inference, evidence)
    given: Drawn = {}
    if evidence is not None:
        given = inference.possible(_draw_ancestors(inference, coded, rows, random), evidence)
    sampler = Sampler(encoding.engine.model, range(len(encoding.names)))
    others = [net[name] for name in net.dag.topological_order if name not in encoding.index]
    observed = as_findings(net, evidence)

    def draw_block(block: slice, stream: np.random.Generator) -> None:
        size = block.stop - block.start
        drawn = {variable: states[block] for variable, states in given.items()}
        sampler.fill(drawn, size, stream)
        for variable, name in enumerate(encoding.names):
            columns[name][block] = drawn[variable]
        known = {} if solved is None else _draw_groups(solved, drawn, size, stream)
        for node in others:
            switches = [encoding.index[parent] for parent in node.discrete_parents]
            combinations = sampler.combinations(switches, drawn, size)
            values: Any
            if node.variable in known:
                values = known[node.variable]
            elif node.variable in observed:
                value = observed[node.variable]
                is_number = isinstance(node, GaussianCPD)
                values = float(value) if is_number else [dict(value) for _ in range(size)]
            elif isinstance(node, GaussianCPD):
                parents = [columns[parent][block] for parent in node.continuous_parents]
                values = _draw_numbers(node, combinations, parents, stream)
            else:
                values = _draw_counts(node, combinations, stream)
            columns[node.variable][block] = values

    for _ in in_blocks(draw_block, rows, len(sampler.order), random):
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


def _empty_columns(net: "BayesianNetwork", rows: int) -> Columns:
    types = {node.variable: np.dtype(_cell_type(node)) for node in net.nodes}
    row_bytes = sum(each.itemsize for each in types.values())
    row_bytes += sum(_text_bytes(node) for node in net.nodes if isinstance(node, MultinomialCPD))
    check_memory(rows * max(row_bytes, 1), f"A sample of {rows:,} rows", "Draw it in parts")
    return {name: np.empty(rows, each) for name, each in types.items()}


def _text_bytes(node: MultinomialCPD) -> int:
    """The most that one sampled mapping from word to count takes."""
    if node.length > MOST_COUNTED:
        raise ModelError(
            f"The length of {node.variable!r} is too great to sample. The most is {MOST_COUNTED:g}."
        )
    return 200 + 70 * min(node.length, len(node.words))


def _cell_type(node: Node) -> type:
    if isinstance(node, DiscreteNode):
        return code_type(len(node.states))
    return float if isinstance(node, GaussianCPD) else object


def _conditioned(
    inference: Inference, findings: Findings | None
) -> tuple[Evidence, GaussianPosterior | None]:
    """The engine's evidence, and the posterior of the Gaussian ancestors of the findings."""
    if not isinstance(inference, HybridInference) or findings is None:
        return inference.evidence(findings), None
    found = inference.sort(findings)
    ancestors = filter(inference.grouped(found).is_hidden, range(len(inference.system.nodes)))
    evidence, _, solved = inference.conditioned(found, inference.grouped(found, ancestors))
    return evidence, solved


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
    solved: GaussianPosterior, drawn: Drawn, rows: int, random: np.random.Generator
) -> Columns:
    """The values of the evidence's Gaussian ancestors, given the discrete states."""
    nodes = solved.grouped.system.nodes
    values: dict[int, NDArray[Any]] = {}
    for group in np.flatnonzero(solved.grouped.plan.groups.is_wanted).tolist():
        values |= solved.draws(group, drawn, np.zeros(rows, np.int64), random)
    return {nodes[node].variable: each for node, each in values.items()}


def _draw_numbers(
    node: GaussianCPD,
    combinations: NDArray[np.intp],
    parents: list[NDArray[Any]],
    random: np.random.Generator,
) -> NDArray[Any]:
    values = node.stds[combinations] * random.standard_normal(len(combinations))
    with np.errstate(over="ignore", invalid="ignore"):
        values += node.intercepts[combinations]
        for coefficients, parent in zip(node.coefficients.T, parents, strict=True):
            values += coefficients[combinations] * parent
    if not np.isfinite(values).all():
        raise beyond_doubles(repr(node.variable))
    return values


def _draw_counts(
    node: MultinomialCPD, combinations: NDArray[np.intp], random: np.random.Generator
) -> NDArray[Any]:
    """A mapping from word to count for each row. The cost follows the shorter of text and list."""
    texts = np.empty(len(combinations), object)
    for combination in np.unique(combinations).tolist():
        rows, chances = np.flatnonzero(combinations == combination), node.rows[combination]
        if node.length < len(chances):
            drawn = random.choice(len(chances), (len(rows), node.length), p=chances)
            pairs = (np.unique(text, return_counts=True) for text in drawn)
        else:
            counts = (random.multinomial(node.length, chances) for _ in rows)
            pairs = ((each.nonzero()[0], each[each > 0]) for each in counts)
        texts[rows] = [_by_word(node, *pair) for pair in pairs]
    return texts


def _by_word(node: MultinomialCPD, words: NDArray[Any], counts: NDArray[Any]) -> dict[Label, int]:
    return dict(zip(map(node.words.__getitem__, words.tolist()), counts.tolist(), strict=True))


def _as_frame(net: "BayesianNetwork", columns: Columns, rows: int) -> "pd.DataFrame":
    pd = library("pandas")
    types: dict[str, Any] = {}  # By the states' repr, since True equals 1.
    for node in net.nodes:
        if isinstance(node, DiscreteNode):
            if (key := repr(node.states)) not in types:
                types[key] = pd.CategoricalDtype(list(node.states))
            codes = columns[node.variable]
            columns[node.variable] = pd.Categorical.from_codes(
                codes, dtype=types[key], validate=False
            )
    return pd.DataFrame(columns, pd.RangeIndex(rows), copy=False)
