"""Hugin's NET language, which SamIam, UnBBayes, GeNIe and bnlearn write too."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from math import prod
from operator import mul

import numpy as np

from bnet.arrays import Floats
from bnet.formats import blocks, linear, writing
from bnet.formats.blocks import Block
from bnet.formats.draft import SECOND_NETWORK, Draft, Network, filled_in, interval_names
from bnet.labels import Name

_KEYWORDS = """net node potential data experience states class instance discrete continuous
    decision utility function temporal normal infinity"""
_VARIABLES = writing.NameRule(
    str.isidentifier,
    "are letters, digits and _, with no digit first",
    writing.identifiers(_KEYWORDS),
)
_STATES = writing.NameRule(
    re.compile(rf'[^"\\{writing.UNPRINTABLE}]*').fullmatch,
    "have no quotes, backslashes or control characters",
    str.isascii,
)
NAMING = writing.Naming(_VARIABLES, _STATES, text=lambda text: text.replace('"', "'"))
_NORMAL = re.compile(r"(?i:normal)\s*+\(([^(),]*+),([^(),]*+)\)")
_INFINITY = "1e+308"  # aGrUM cannot read Hugin's own -infinity.
_ENDS = {_INFINITY: "inf", f"-{_INFINITY}": "-inf"}
_MOST_WORDS = 12
_HEADINGS = {"decision": "decision", "utility": "utility", "gaussian": "continuous node"}
_ESCAPES = str.maketrans({'"': '\\"', "\\": "\\\\", "\n": "\\n"})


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
    lengths = {len(variable.split()) for variable in draft.states}
    for block in found:
        if block.kind == "potential":
            _read_potential(draft, block, lengths)
    draft.positions = _mirrored(draft.positions)
    return draft.network()


def _read_node(draft: Draft, block: Block) -> None:
    words = block.name.split()
    if not words:
        raise draft.error(block.at, f"Expected a node or a potential, but found {block.kind!r}.")
    kind, variable = " ".join([block.kind, *words[:-1]]), words[-1]
    if block.kind == "node" and len(words) <= _MOST_WORDS:  # bnlearn leaves spaces in names.
        kind, variable = "node", " ".join(words)
    draft.place(variable, block.items("position"))
    draft.describe(variable, block.item("label"), block.item("HR_Desc"))
    if kind in ("continuous node", "utility"):
        draft.declare_stateless(block.at, variable, block.kind)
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
    draft.declare(block.at, variable, states, [_ENDS.get(edge, edge) for edge in edges])


def _read_potential(draft: Draft, block: Block, lengths: set[int]) -> None:
    head, _, tail = block.name[1:-1].partition("|")
    variable = " ".join(head.split())
    if (
        not variable
        or (" " in variable and variable not in draft.states)
        or block.name[0] + block.name[-1] != "()"
    ):
        raise draft.error(block.at, f"Expected '(variable | parents)', but found {block.name!r}.")
    parents = tail.split() if lengths <= {1} else _names(draft, block.at, tail.split(), lengths)
    if draft.kinds.get(variable) == "decision":
        draft.add_decision(block.at, variable, parents)
        return
    numeric = list(filter(draft.is_continuous, parents)) if draft.is_continuous(variable) else None
    count, width = draft.reserve(block.at, variable, parents, 1 + len(numeric or ()))
    if "data" not in block.values:
        raise draft.error(
            block.at, f"The potential of {variable!r} has no data. Expressions are not evaluated."
        )
    at, text = block.values["data"]
    if numeric is not None:
        draft.add_gaussian(
            at, variable, parents, _normals(draft, at, variable, text, numeric, count)
        )
        return
    rows = draft.numbers(at, variable, block.items("data"), count * width).reshape(count, width)
    draft.add_table(at, variable, parents, rows if variable in draft.kinds else _scaled(rows))


def _names(draft: Draft, at: int, words: list[str], lengths: set[int]) -> list[str]:
    """The one way to read some words as declared names, which have these numbers of words."""
    ways, last = [1] + [0] * len(words), {}
    for end in range(1, len(words) + 1):
        for start in (end - length for length in lengths if length <= end):
            if ways[start] and " ".join(words[start:end]) in draft.states:
                ways[end], last[end] = min(ways[end] + ways[start], 2), start
    if ways[-1] != 1:
        how = "in two ways" if ways[-1] else "in no way"
        raise draft.error(
            at, f"Some names hold spaces, and {' '.join(words)!r} splits into names {how}."
        )
    names, end = [], len(words)
    while end:
        names.append(" ".join(words[last[end] : end]))
        end = last[end]
    return names[::-1]


def _normals(
    draft: Draft, at: int, variable: str, text: str, parents: list[str], count: int
) -> Floats:
    """A row of Gaussian parameters from each ``normal (mean, variance)``."""
    found = _NORMAL.findall(text)
    if len(found) != count or _NORMAL.sub("", text).strip("() \t\n"):
        raise draft.error(at, f"{variable!r} needs {count:,} of 'normal (mean, variance)' here.")
    try:
        rows = np.array([linear.parameters(mean, parents) for mean, _ in found])
    except ValueError as cause:
        raise draft.not_linear(at, variable, cause) from None
    variances = draft.numbers(at, variable, [variance for _, variance in found], count)
    if (variances < 0).any():
        raise draft.error(at, f"A variance of {variable!r} is negative: {variances.min():g}.")
    rows[:, 1] = np.sqrt(variances)
    return rows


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
    nodes, positions = writing.nodes_of(network, NAMING), _mirrored(network.positions)
    writing.check_size(nodes)
    yield "net\n{"
    if network.name:
        yield f'  name = "{writing.title(network)}";'
    yield "}"
    texts = {"label": network.titles, "HR_Desc": network.comments}
    for node in nodes:
        yield f"\n{_HEADINGS.get(node.stored_kind, 'node')} {node.variable}\n{{"
        if hasattr(node, "states"):
            yield "  states = ({});".format(" ".join(f'"{state}"' for state in node.states))
        if edges := writing.edges(node):
            yield "  subtype = interval;"
            yield f"  state_values = ({' '.join(edges).replace('inf', _INFINITY)});"
        for attribute, own in texts.items():
            if node.variable in own:
                text = writing.printable(own[node.variable]).translate(_ESCAPES)
                yield f'  {attribute} = "{text}";'
        if node.variable in positions:
            x, y = positions[node.variable]
            yield f"  position = ({round(x)} {round(y)});"
        yield "}"
    for node in nodes:
        given = " | " * bool(node.parents) + " ".join(map(str, node.parents))
        yield f"\npotential ({node.variable}{given})\n{{"
        sizes = list(map(len, node.parent_states.values()))
        if node.stored_kind == "utility":
            rows = node.values.reshape(-1, sizes.pop() if sizes else 1)
            yield from _data(writing.spelled(rows), [*sizes, 1])
        elif node.stored_kind == "gaussian":
            normals = (
                f"normal ({linear.mean(intercept, slopes, node.continuous_parents)}, {std * std!r})"
                for intercept, std, *slopes in node.parameters.tolist()
            )
            yield from _data(normals, sizes)
        elif node.stored_kind != "decision":
            yield from _data(writing.spelled(node.rows), [*sizes, 1])
        yield "}"


def _data(rows: Iterable[str], sizes: list[int]) -> Iterator[str]:
    """A table, in one pair of parentheses for each of its `sizes`."""
    spans, count = list(accumulate(reversed(sizes), mul)), prod(sizes)
    for index, row in enumerate(rows):
        opened = "(" * sum(index % span == 0 for span in spans)
        closed = ")" * sum((index + 1) % span == 0 for span in spans)
        start, end = "" if index else "data =", ";" * (index + 1 == count)
        yield f"  {start:6} {opened.rjust(len(spans))}{row}{closed}{end}"
