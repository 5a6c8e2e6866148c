"""Checking a DAG against data: test what it implies, and list what the data contradicts."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from bnet.arrays import Floats
from bnet.budget import progress
from bnet.data.column import MISSING, Column
from bnet.data.dataset import Dataset, Kinds
from bnet.data.kinds import Domain
from bnet.data.pairing import Columns
from bnet.data.schema import Missing, Schema
from bnet.errors import ModelError, check_option
from bnet.graph.dag import DAG
from bnet.independence.result import Outcome
from bnet.independence.testing import (
    Tester,
    checked_level,
    counted_rows,
    kind_for,
    kinds_of,
    permutations_to_reach,
)
from bnet.labels import Name
from bnet.model.network import BayesianNetwork, refuse_kinds
from bnet.model.node import Node
from bnet.model.numeric import LeafNode

_CORRECTIONS = ("holm", "fdr", "none")
_SHOWN = ["violated", "adjusted_p_value", "p_value", "edge_gain", "effect_size"]
_SHOWN += ["information", "statistic", "dof", "n", "method", "note"]


def check_dag(
    dag: DAG | BayesianNetwork | str,
    frame: Any,
    *,
    alpha: float = 0.05,
    correction: str = "holm",
    hidden: Name | Iterable[Name] = (),
    method: str = "auto",
    seed: int | None = 0,
    kinds: Kinds = None,
    weights: Name | Iterable[float] | None = None,
    columns: Columns = None,
    unknown: str = "error",
    missing: Missing = None,
) -> pd.DataFrame:
    """Test each independence that a DAG implies. Returns a pandas frame, the worst first.

    There is one row for each two variables that can be separated. The `violated` ones come first,
    by `edge_gain`, the bits per row that an edge between the two would add to the fit. The rest
    follow by p-value. `bnet.draw` shows the violations on the graph.

    Parameters
    ----------
    dag
        A `DAG`, whatever makes one, or a network, whose states and kinds then hold for the data.
    frame
        A frame or `Dataset` with a column for each observed node.
    alpha, correction
        With "holm", `alpha` bounds the chance that a true DAG shows any violation. With "fdr"
        (Benjamini and Hochberg) it bounds the expected share of false ones. With "none" it is the
        level of each test.
    hidden
        Nodes without a column, besides those that the DAG marks as unobserved.
    method, seed, kinds, weights
        As in `independence_test`.
    columns, unknown, missing
        As in `fit`.

    Examples
    --------
    >>> frame = {"a": list("yn" * 20), "b": list("yynn" * 10), "c": list("yn" * 20)}
    >>> check_dag("a -> b -> c", frame)[["x", "y", "given", "violated"]]
       x  y given  violated
    0  a  c  (b,)      True
    """
    check_option(correction, _CORRECTIONS, "a correction for multiple tests")
    alpha = checked_level(alpha)
    graph = DAG(dag.dag if isinstance(dag, BayesianNetwork) else dag, unobserved=hidden)
    kind = kind_for(method)
    variables: dict[Name, Domain | None] = dict.fromkeys(graph.nodes, kind and Domain(kind))
    if isinstance(dag, BayesianNetwork):
        refuse_kinds(kinds)
        if kind is None:
            variables |= {v: _testable(dag[v]).domain for v in dag if v not in graph.unobserved}
    schema = Schema(variables, columns=columns, unknown=unknown, missing=missing)
    data = counted_rows(frame, kinds, weights)
    coded = schema.for_fitting(data, graph.unobserved)
    for name, position in schema.positions(data, graph.unobserved).items():
        coded[name] = _with_order(coded[name], data, position)

    claims = graph.implied_independencies()
    permutations = permutations_to_reach(alpha / max(len(claims), 1), method)
    tester = Tester(coded, method, permutations, seed, data.weights)
    outcomes = []
    with progress("testing independencies", len(claims), "test") as bar:
        for claim in claims:
            outcomes.append(tester.test(*claim))
            bar.update()

    tests = pd.DataFrame(outcomes, columns=Outcome._fields)
    adjusted, is_testable = np.ones(len(tests)), tests["dof"].to_numpy(int) > 0
    adjusted[is_testable] = _adjusted(tests["p_value"].to_numpy(float)[is_testable], correction)
    is_violated = adjusted <= alpha
    gains = np.full(len(tests), np.nan)
    known = zip(claims, outcomes, strict=True) if method == "auto" else ()
    gain = _edge_gain(graph, coded, data.weights, known)
    for row in np.flatnonzero(is_violated):
        gains[row] = gain(claims[row].x, claims[row].y, outcomes[row].information)
    tests = tests.assign(adjusted_p_value=adjusted, violated=is_violated, edge_gain=gains)
    rank = np.where(is_violated, -1 - gains, tests["p_value"])
    report = pd.DataFrame(claims, columns=["x", "y", "given"]).join(tests[_SHOWN])
    report.attrs["kinds"] = kinds_of(coded)
    # For bnet.draw. Plain values, since pandas copies these and writes them to files.
    roles = list(graph.roles.items())
    report.attrs["graph"] = {"nodes": graph.nodes, "edges": graph.edges, "roles": roles}
    return report.iloc[np.argsort(rank, kind="stable")].reset_index(drop=True)


def _with_order(column: Column, data: Dataset, position: int) -> Column:
    """A variable's column, in the frame's order of states if the frame has it as ordinal."""
    if column.kind == "binned":
        return Column(column.name, column.values, column.states, is_ordinal=True)
    if not (column.is_discrete and (own := data.at(position, "categorical")).is_ordinal):
        return column
    # A cell that is no state of the variable stays a gap.
    return Column(column.name, np.where(column.observed(), own.values, MISSING), own.states, True)


def _edge_gain(
    graph: DAG,
    coded: Mapping[Name, Column],
    weights: Floats | None,
    known: Iterable[tuple[Any, Outcome]],
) -> Callable[[Name, Name, float], float]:
    """The function for the bits per row that an edge between two variables would add to the fit.

    One missing edge violates many independencies, some by more than its own, and their p-values
    underflow. But no other edge can gain as much as it does. Where hidden parents leave the gain
    unknown, the function returns its third argument. Tests that are `known` are not made again.
    """
    tester, descendants = Tester(coded, permutations=1, weights=weights), cache(graph.descendants)
    found = {(frozenset([x, y]), frozenset(given)): each for (x, y, given), each in known}

    def information(parent: Name, child: Name) -> float:
        given = graph.parents(child)
        outcome = found.get((frozenset([parent, child]), frozenset(given)))
        return (outcome or tester.test(parent, child, given)).information

    def gain(x: Name, y: Name, otherwise: float) -> float:
        gains = (
            information(parent, child)
            for parent, child in [(x, y), (y, x)]
            if parent not in descendants(child) and all(p in coded for p in graph.parents(child))
        )
        return max(gains, default=otherwise)

    return gain


def _testable(node: Node) -> Node:
    if isinstance(node, LeafNode):
        raise ModelError(
            f"Independence tests do not support {node.variable!r}, a {type(node).__name__}. "
            "Name it in hidden= to check the rest."
        )
    return node


def _adjusted(p_values: Floats, correction: str) -> Floats:
    if correction == "none":
        return p_values
    order, count = np.argsort(p_values), len(p_values)
    if correction == "holm":
        ordered = np.maximum.accumulate(p_values[order] * np.arange(count, 0, -1))
    else:
        ordered = p_values[order] * count / np.arange(1, count + 1)
        ordered = np.minimum.accumulate(ordered[::-1])[::-1]
    adjusted: Floats = np.minimum(ordered, 1)[np.argsort(order)]
    return adjusted
