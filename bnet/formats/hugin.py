"""Hugin's NET language, which SamIam, UnBBayes, GeNIe and bnlearn write too."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from operator import mul

import numpy as np

from bnet.arrays import Floats
from bnet.formats import blocks, writing
from bnet.formats.blocks import Block
from bnet.formats.draft import SECOND_NETWORK, Draft, filled_in, interval_names
from bnet.formats.kinds import OF_DECISIONS, Network
from bnet.labels import Name

_VARIABLES = writing.NameRule(str.isidentifier, "are letters, digits and _, with no digit first")
_STATES = writing.NameRule(
    re.compile(rf'[^"\\{writing.UNPRINTABLE}]*').fullmatch,
    "have no quotes, backslashes or control characters",
)


def read(text: str) -> Network:
    """The network in a NET text."""
    found, draft = blocks.parse(text, comment=r"%[^\n]*+")
    if len(found) == 1 and found[0].kind == "class":  # Without instances, a class is a network.
        draft.name, found = found[0].name, found[0].blocks
    if second := [block for block in found if block.kind == "net"][1:]:
        raise draft.error(second[0].at, SECOND_NETWORK)
    for block in found:
        if block.blocks and block.kind != "class":
            raise blocks.misplaced(draft, block.blocks[0], block)
        if block.kind == "net":
            draft.name = block.item("name")
        elif block.kind != "potential":
            _read_node(draft, block)
    for block in found:
        if block.kind == "potential":
            _read_potential(draft, block)
    draft.positions = _mirrored(draft.positions)
    return draft.network()


def _read_node(draft: Draft, block: Block) -> None:
    words = block.name.split()
    if not words:
        raise draft.error(block.at, f"Expected a node or a potential, but found {block.kind!r}.")
    kind, variable = " ".join([block.kind, *words[:-1]]), words[-1]
    draft.place(variable, block.items("position"))
    if kind == "utility":
        draft.declare_utility(block.at, variable)
        return
    if kind in ("decision", "discrete decision"):
        draft.kinds[variable] = "decision"
    elif kind not in ("node", "discrete node"):
        raise draft.unsupported(block.at, variable, kind[:60])
    states = block.items("states")
    if states.count("") > 1:  # Numeric and boolean states need no labels.
        values = block.items("state_values")
        by_subtype = {"interval": interval_names(values), "boolean": ["false", "true"]}
        states = filled_in(states, by_subtype.get(block.item("subtype"), values))
    edges = block.items("state_values") if block.item("subtype") == "interval" else []
    draft.declare(block.at, variable, states, edges)


def _read_potential(draft: Draft, block: Block) -> None:
    head, _, tail = block.name[1:-1].partition("|")
    if len(head.split()) != 1 or block.name[0] + block.name[-1] != "()":
        raise draft.error(block.at, f"Expected '(variable | parents)', but found {block.name!r}.")
    variable, parents = head.strip(), tail.split()
    if draft.kinds.get(variable) == "decision":
        draft.add_decision(block.at, variable, parents)
        return
    count, width = draft.reserve(block.at, variable, parents)
    if "data" not in block.values:
        raise draft.error(
            block.at, f"The potential of {variable!r} has no data. Expressions are not evaluated."
        )
    at = block.values["data"].at
    rows = draft.numbers(at, variable, block.items("data"), count * width).reshape(count, width)
    draft.add_table(at, variable, parents, rows if variable in draft.kinds else _scaled(rows))


def _scaled(weights: Floats) -> Floats:
    """Rows of weights as probabilities. Exact rows keep their bits, and bad ones their fault."""
    with np.errstate(all="ignore"):
        sums = weights.sum(axis=1, keepdims=True)
        scalable = (sums > 0) & (sums < np.inf) & (abs(sums - 1) > 1e-12)
        return np.where(scalable, weights / sums, weights)


def _mirrored(positions: Mapping[Name, tuple[float, float]]) -> dict[Name, tuple[float, float]]:
    """The layout turned over within its own bounds, because Hugin's y runs upwards."""
    heights = [y for _, y in positions.values()]
    middle = min(heights, default=0) / 2 + max(heights, default=0) / 2
    return {variable: (x, middle - (y - middle)) for variable, (x, y) in positions.items()}


def write(network: Network) -> Iterator[str]:
    """The lines of a NET file."""
    nodes, positions = writing.nodes_with_decisions(network), _mirrored(network.positions)
    writing.check_names(nodes, _VARIABLES, _STATES)
    writing.check_size(nodes)
    yield "net\n{"
    if network.name:
        yield f'  name = "{writing.title(network)}";'
    yield "}"
    for node in nodes:
        kind = node.stored_kind if node.stored_kind in OF_DECISIONS else "node"
        yield f"\n{kind} {node.variable}\n{{"
        if kind != "utility":
            yield "  states = ({});".format(" ".join(f'"{state}"' for state in node.states))
        if node.variable in positions:
            x, y = positions[node.variable]
            yield f"  position = ({round(x)} {round(y)});"
        yield "}"
    for node in nodes:
        given = " | " * bool(node.parents) + " ".join(map(str, node.parents))
        yield f"\npotential ({node.variable}{given})\n{{"
        if node.stored_kind == "utility":
            sizes = list(map(len, node.parent_states.values()))
            yield from _data(node.values.reshape(-1, sizes.pop() if sizes else 1), sizes)
        elif node.stored_kind != "decision":
            yield from _data(node.rows, list(map(len, node.parent_states.values())))
        yield "}"


def _data(rows: Floats, sizes: list[int]) -> Iterator[str]:
    """A table, in one pair of parentheses for each of its `sizes` and one for the row."""
    spans = [1, *accumulate(reversed(sizes), mul)]
    for index, row in enumerate(writing.spelled(rows)):
        opened = "(" * sum(index % span == 0 for span in spans)
        closed = ")" * sum((index + 1) % span == 0 for span in spans)
        start, end = "" if index else "data =", ";" * (index + 1 == len(rows))
        yield f"  {start:6} {opened:>{len(spans)}}{row}{closed}{end}"
