"""XDSL, the format of GeNIe and SMILE: tables, noisy-MAX and Gaussian nodes, decisions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.errors import FormatError
from bnet.formats import equations, genie, writing
from bnet.formats.draft import OF_DECISIONS, Draft, Network, filled_in
from bnet.formats.xml_tree import DECLARATION, Element, parse
from bnet.model.node import Node
from bnet.model.noisy_max import NoisyMax

_LETTER = rf"(?:[A-Za-z]|[^\x00-\x9f\s{writing.UNPRINTABLE}])"  # To SMILE, "≥" is one too.
_NAMES = writing.NameRule(
    re.compile(rf"{_LETTER}(?:{_LETTER}|[0-9_])*+").fullmatch,
    "are letters, digits and _, with a letter first",
)
NAMING = writing.Naming(
    _NAMES, _NAMES, lambda node: () if _bounds(node) else writing.states_of(node)
)
_KINDS = ("cpt", "deterministic", "noisymax", "equation", *OF_DECISIONS)
_TAGS = {"gaussian": "equation", "decision": "decision", "utility": "utility"}
_HOMES = dict.fromkeys([*_KINDS, "mau"], ("nodes", "dynamic"))
_BOUND = re.compile(r"-?(?:inf|[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)")
_AGRUM = re.compile(r"aGrUM (\d{1,9})\.(\d{1,9})\.(\d{1,9})")
_LAST_KNOWN_AGRUM = (3, 3, 1)
_USUAL_SLICES = 10


def read(text: str) -> Any:
    """The network in an XDSL text. Variables and states are named by their identifiers."""
    root, draft = parse(text, "smile", _HOMES), Draft()
    nodes = root.one("nodes").children
    weights = _weights(draft, nodes)
    nodes = [element for element in nodes if element.tag != "mau"]
    for element in nodes:
        _read_variable(draft, element)
    extras = root.one("extensions", required=False).one("genie", required=False)
    for element in nodes:
        parents = _parents(draft, element, extras.attributes.get("app", ""))
        _read_definition(draft, element, parents, weights.get(element.attributes["id"], 1))
    draft.name = extras.attributes.get("name", root.attributes.get("id", ""))
    genie.read(draft, extras)
    if root.all("dynamic") or any("dynamic" in element.attributes for element in nodes):
        from bnet.formats import plates

        return plates.read(root, draft, partial(_read_definition, draft))
    network = draft.network()
    equations.check_bounds(draft, network, nodes)
    return network


def _weights(draft: Draft, nodes: list[Element]) -> dict[str, float]:
    """What multiplies each utility that is a parent of <mau> nodes, which are weighted sums."""
    weights: dict[str, float] = {}
    earlier = {node.attributes.get("id") for node in nodes if node.tag in ("utility", "mau")}
    for node in reversed(nodes):  # SMILE lists parents first.
        if node.tag != "mau":
            continue
        name, parents = node.attributes.get("id", ""), node.words("parents")
        earlier.discard(name)
        if node.all("expression", "expressions") or not earlier.issuperset(parents):
            raise draft.error(
                node.line,
                f"The MAU node {name!r} is read only as a weighted sum of utilities that come "
                "before it. In GeNIe, make it one, or replace it by an ordinary utility.",
            )
        shares = draft.numbers(node.line, name, node.words("weights"), len(parents)).tolist()
        for parent, share in zip(parents, shares, strict=True):
            weights[parent] = weights.get(parent, 0) + share * weights.get(name, 1)
    return weights


def _read_variable(draft: Draft, element: Element) -> None:
    if not (variable := element.attributes.get("id")):
        raise draft.error(element.line, f"<{element.tag}> has no id.")
    if element.tag in ("noisyadder", "demorgan"):
        raise draft.error(
            element.line,
            f"{variable!r} is a {element.tag} node, which is not read. "
            "In GeNIe, change its type to a general chance node.",
        )
    if element.tag not in _KINDS:
        raise draft.unsupported(element.line, variable, element.tag)
    if element.tag in ("utility", "equation"):
        kind = "continuous" if element.tag == "equation" else "utility"
        draft.declare_stateless(element.line, variable, kind)
        return
    states = [state.attributes.get("id", "") for state in element.all("state")]
    edges = element.words("intervals")
    if "" in states:
        values = _interval_names(edges) or element.words("pointvalues")
        states = filled_in(states, values)
    draft.declare(element.line, variable, states, edges)


def _parents(draft: Draft, element: Element, app: str) -> list[str]:
    """A node's parents, in the order of its table as the application `app` wrote it."""
    parents = element.words("parents")
    if len(parents) > 1 and (agrum := _AGRUM.match(app)):
        if tuple(map(int, agrum.groups())) > _LAST_KNOWN_AGRUM:
            raise draft.error(
                element.line, f"The order of {app}'s tables is not known. Save from it as BIF."
            )
        parents.reverse()  # Unlike GeNIe, aGrUM has the first parent change fastest.
    return parents


def _read_definition(draft: Draft, element: Element, parents: list[str], weight: float = 1) -> None:
    variable = element.attributes["id"]
    if element.tag == "equation":
        equations.read(draft, element, variable, parents)
        return
    if element.tag == "noisymax":
        _read_noisy_max(draft, element, variable, parents)
        return
    if element.tag == "decision":
        draft.add_decision(element.line, variable, parents)
        return
    count, width = draft.reserve(element.line, variable, parents)
    if element.tag == "cpt":
        table = element.one("probabilities")
        rows = draft.numbers(table.line, variable, table.text.split(), count * width)
    elif element.tag == "utility":
        table = element.one("utilities")
        with np.errstate(all="ignore"):
            rows = weight * draft.numbers(table.line, variable, table.text.split(), count)
    else:
        table = element.one("resultingstates")
        rows = draft.certain_rows(table.line, variable, table.text.split(), count)
    draft.add_table(table.line, variable, parents, rows.reshape(count, width))


def _read_noisy_max(draft: Draft, element: Element, variable: str, parents: list[str]) -> None:
    known = draft.states_of(element.line, parents)
    width, total = len(draft.states[variable]), sum(map(len, known.values()))
    table = element.one("parameters")
    numbers = draft.numbers(table.line, variable, table.text.split(), (total + 1) * width)
    rows = numbers.reshape(-1, width)
    strengths = element.words("strengths")
    if len(strengths) != total:
        message = f"{variable!r} needs {total} strengths, not {len(strengths)}."
        raise draft.error(element.line, message)
    effects, start = {}, 0
    for parent, states in known.items():
        own = slice(start, start + len(states))
        place = f"The strengths of {parent!r} in {variable!r}, {' '.join(strengths[own])},"
        if set(strengths[own]) != set(map(str, range(len(states)))):
            raise draft.error(element.line, f"{place} must list each of its states once.")
        order = list(map(int, strengths[own]))
        effects[parent], start = rows[own][order], own.stop
    noisy_max = partial(NoisyMax, absent=draft.states[variable][-1])
    draft.add_node(table.line, noisy_max, variable, effects, rows[-1], known)


def write(network: Any) -> Iterator[str]:
    """The lines of an XDSL file."""
    marks: dict[Any, str] = {}
    later: list[tuple[Node, int, list[Any]]] = []
    slices = getattr(network, "slices", None) or _USUAL_SLICES
    if hasattr(network, "unroll"):
        from bnet.formats import plates

        network, marks, later = plates.laid_out(network)
    nodes = _parents_first(network, writing.nodes_of(network, NAMING))
    for node in filter(writing.has_one_state, nodes):
        raise FormatError(
            f"GeNIe refuses {node.variable!r}, which has one state. Pass rename=True to give it a "
            f"second, of probability 0. {writing.USE_JSON}"
        )
    tables = [*nodes, *(node for node, _, _ in later)]
    writing.check_size(node for node in tables if not _is_noisy(node))
    yield f'{DECLARATION}\n<smile version="1.0" id="Network" numsamples="10000">\n  <nodes>'
    for node in nodes:
        mark = f' dynamic="{marks[node.variable]}"' if node.variable in marks else ""
        yield from _element(node, mark, _states(node), node.parents)
    yield "  </nodes>"
    if marks:
        yield f'  <dynamic numslices="{slices}">'
        for node, order, parents in later:
            yield from _element(node, f' order="{order}"', (), parents)
        yield "  </dynamic>"
    yield from (f"  {line}" for line in genie.write(network))
    yield "</smile>"


def _parents_first(network: Network, nodes: list[Any]) -> list[Any]:
    """The nodes in an order that SMILE accepts: their own, if it will do."""
    rank = {variable: index for index, variable in enumerate(network.variables)}
    if all(rank[parent] < rank[child] for parent, child in network.dag.edges):
        return nodes
    return [nodes[rank[variable]] for variable in network.dag.topological_order]


def _element(
    node: Node, attributes: str, states: Iterable[str], parents: Sequence[Any]
) -> Iterator[str]:
    tag = "noisymax" if _is_noisy(node) else _TAGS.get(node.stored_kind, "cpt")
    listed = [f"<parents>{' '.join(parents)}</parents>"] if parents else []
    yield f'    <{tag} id="{node.variable}"{attributes}>'
    yield from (f"      {line}" for line in chain(states, listed, _parameters(node, tag)))
    yield f"    </{tag}>"


def _states(node: Node) -> Iterator[str]:
    bounds = _bounds(node)
    yield from (f'<state id="{"" if bounds else state}" />' for state in writing.states_of(node))
    if bounds := bounds or writing.edges(node):
        yield f"<intervals>{' '.join(bounds)}</intervals>"


def _parameters(node: Any, tag: str) -> Iterator[str]:
    if tag == "noisymax":
        orders = list(map(_strengths, node.effects))
        if orders:
            yield f"<strengths>{' '.join(str(i) for order in orders for i in order)}</strengths>"
        effects = [effect[order] for effect, order in zip(node.effects, orders, strict=True)]
        numbers = " ".join(writing.spelled(np.vstack([*effects, node.leak])))
        yield f"<parameters>{numbers}</parameters>"
    elif tag == "equation":
        yield equations.definition(node)
    elif tag == "utility":
        yield f"<utilities>{' '.join(writing.spelled(node.values[None]))}</utilities>"
    elif tag == "cpt":
        yield f"<probabilities>{' '.join(writing.spelled(node.rows))}</probabilities>"


def _interval_names(bounds: Sequence[str]) -> list[str]:
    """Names such as ``0 to 30``, or ``0`` for an interval of one value."""
    return [low if low == high else f"{low} to {high}" for low, high in pairwise(bounds)]


def _bounds(node: Node) -> list[str]:
    """The bounds that the states are named after, as `read` names them, if they are."""
    states = writing.states_of(node)
    ends = [str(state).split(" to ") for state in states]
    bounds = [each[0] for each in ends[:1]] + [each[-1] for each in ends]
    if tuple(_interval_names(bounds)) != states or not all(map(_BOUND.fullmatch, bounds)):
        return []
    if isinstance(states, Bins):  # Its intervals hold their lower ends, and are as they are named.
        is_same = np.allclose(list(map(float, bounds)), states.edges, 1e-11, 0)
        return bounds if is_same and states.closed == "left" else []
    return bounds if len(set(bounds)) > 1 else []


def _is_noisy(node: Node) -> bool:
    """Whether SMILE can hold the node as a noisy-MAX.

    The absent state must be the last, and each parent needs a state of no effect.
    """
    return (
        isinstance(node, NoisyMax)
        and node.absent == node.states[-1]
        and all(map(_strengths, node.effects))
    )


def _strengths(effect: Floats) -> list[int]:
    """The one swap that puts a state of no effect last. A swap is its own inverse."""
    idle = np.flatnonzero(~effect[:, :-1].any(axis=1))
    if not idle.size:
        return []
    order = list(range(len(effect)))
    order[idle[-1]], order[-1] = order[-1], order[idle[-1]]
    return order
