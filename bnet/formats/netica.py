"""Netica's text format, DNE or DNET, from its first files of 1995 on. It is only read."""

import re
from bisect import bisect_right
from difflib import get_close_matches
from itertools import pairwise

import numpy as np

from bnet.arrays import Floats
from bnet.errors import FormatError
from bnet.formats import blocks
from bnet.formats.blocks import Block
from bnet.formats.draft import Draft, Network, filled_in, interval_names
from bnet.formats.scanner import SLASH_COMMENT
from bnet.model.network import BayesianNetwork
from bnet.model.row_order import describe_row

_INNERMOST_LIST = re.compile(r"\([^()]*+\)")
_UNDEFINED = {"*", "@undef"}
_IMPOSSIBLE = "@imposs"
_MODEL_FIELDS = {"states", "parents", "probs", "functable"}
_SPARE_STATES = 1000  # how many states a deterministic node may have beyond its table's length


def read(text: str) -> Network:
    """The network in a DNE text. Saved findings, beliefs and counts are not part of it."""
    found, draft = blocks.parse(text, SLASH_COMMENT, has_bytes=True)
    if [block.kind for block in found] != ["bnet"]:
        raise FormatError("Expected exactly one block 'bnet name { ... }'.")
    draft.name = found[0].name
    for outer in found[0].blocks:
        for inner in outer.blocks:
            if inner.kind == "node" and _MODEL_FIELDS & inner.values.keys():
                raise blocks.misplaced(draft, inner, outer)
    members = [block for block in found[0].blocks if _is_node(block)]
    parents = {parent for block in members for parent in block.items("parents")}
    # A constant that nothing depends on is a note on the canvas.
    nodes = [
        b for b in members if b.name in parents or b.item("kind") not in ("CONSTANT", "ASSUME")
    ]
    for block in nodes:
        _read_node(draft, block)
    if nodes and not any(_table_of(block) in block.values for block in nodes):
        raise draft.error(nodes[0].at, f"{nodes[0].name!r} has no table, nor has any other node.")
    for block in nodes:
        _read_table(draft, block)
    network = draft.network()
    if _IMPOSSIBLE in text:
        others = [node for node in network.nodes if node.stored_kind != "utility"]
        chance = BayesianNetwork(getattr(node, "at_random", node) for node in others)
        for block in nodes:
            _check_impossible(draft, chance, block)
    return network


def _is_node(block: Block) -> bool:
    """Whether a block is part of the model, as layouts, node sets and users' fields are not."""
    if block.kind == "user":
        return False
    return block.kind in ("node", "param", "define") or bool(_MODEL_FIELDS & block.values.keys())


def _read_node(draft: Draft, block: Block) -> None:
    variable, kind = block.name, block.item("kind", "NATURE")
    if block.kind == "define" or not re.fullmatch(r"[^\s()]+", variable):
        raise draft.error(block.at, f"Expected a name, not {variable!r}. Inheritance is not read.")
    if kind not in ("NATURE", "DECISION", "UTILITY"):
        raise draft.unsupported(block.at, variable, kind)
    if any(delay.strip("0.") for delay in block.items("delays")):
        raise draft.error(block.at, f"{variable!r} has time delays: the network is temporal.")
    edges = block.items("levels") if block.item("discrete") == "FALSE" else []
    if kind == "UTILITY":
        draft.declare_stateless(block.at, variable, "utility")
    else:
        draft.declare(block.at, variable, _states(draft, block), edges)
    if kind == "DECISION":
        draft.kinds[variable] = "decision"
    draft.describe(variable, block.item("title"), block.item("comment"))
    for inner in reversed(block.blocks):
        if inner.kind == "visual":
            draft.place(variable, inner.items("center"))


def _states(draft: Draft, block: Block) -> list[str]:
    levels = block.items("levels")
    if block.item("discrete") == "FALSE":
        if not levels:
            raise draft.unsupported(block.at, block.name, "continuous")
        levels = interval_names(levels)
    if names := block.items("states"):
        return filled_in(names, levels)
    titles = block.slots("statetitles")
    for names in filled_in(titles, levels), levels:
        if 0 < len(names) == len(set(names)):
            return names
    count = block.item("numstates", str(len(titles or levels)))
    room = _SPARE_STATES + sum(len(value.text) for value in block.values.values())
    if not count.isdecimal() or len(count) > 9 or int(count) > room:
        raise draft.error(block.at, f"{block.name!r} has no table for {count[:40]} states.")
    draft.check_states(block.at, int(count))
    return filled_in([""] * int(count), [])


def _read_table(draft: Draft, block: Block) -> None:
    variable, parents = block.name, block.items("parents")
    if draft.kinds.get(variable) == "decision":
        draft.add_decision(block.at, variable, parents)
        return
    count, width = draft.reserve(block.at, variable, parents)
    if draft.kinds.get(variable) == "utility" and "functable" in block.values:
        at, words = block.values["functable"].at, _entries(draft, block, "functable", "0")
        draft.add_table(at, variable, parents, draft.numbers(at, variable, words, count))
    elif _table_of(block) == "functable":
        at = block.values["functable"].at
        results = _results(draft, block, _entries(draft, block, "functable", "#0"))
        draft.add_table(at, variable, parents, draft.certain_rows(at, variable, results, count))
    elif "probs" in block.values and variable not in draft.kinds:
        rows = _probabilities(draft, block, count, width)
        draft.add_table(block.values["probs"].at, variable, parents, rows)
    elif "equation" in block.values:
        raise draft.error(
            block.at, f"{variable!r} has an equation but no table. Build its table in Netica."
        )
    elif variable not in draft.kinds and block.item("chance") != "DETERMIN":
        _check_no_table(draft, block)
        draft.add_table(block.at, variable, parents, np.full((count, width), 1 / width))


def _table_of(block: Block) -> str:
    """The attribute that holds a node's table, if it has one."""
    is_function = "probs" not in block.values or block.item("chance") == "DETERMIN"
    return "functable" if is_function and "functable" in block.values else "probs"


def _check_no_table(draft: Draft, block: Block) -> None:
    """Netica takes a node without a table as uniform, but this one may have lost its table."""
    for name in block.values:
        if get_close_matches(name.lower(), ["probs", "functable"], cutoff=0.75):
            raise draft.error(block.at, f"{block.name!r} has no table. Is {name!r} misspelt?")


def _check_impossible(draft: Draft, chance: BayesianNetwork, block: Block) -> None:
    """Any row will do for a case that is marked as impossible, but only if it is."""
    table = block.values.get(_table_of(block))
    if not table or _IMPOSSIBLE not in table.text or draft.kinds.get(block.name) == "decision":
        return
    parents, width = block.items("parents"), len(draft.states[block.name])
    cases = np.ravel(chance.query(parents).table) if parents else np.ones(1)  # type: ignore[union-attr]
    marks = [
        word == _IMPOSSIBLE
        for word in block.items(_table_of(block))
        for _ in range(width if word.startswith("#") and _table_of(block) == "probs" else 1)
    ]
    is_wrong = np.reshape(marks, (len(cases), -1)).any(axis=1) & (cases > 0)
    if is_wrong.any():
        case = describe_row(draft.states_of(table.at, parents), int(is_wrong.argmax()))
        raise draft.error(
            table.at,
            f"The table of {block.name!r} holds {_IMPOSSIBLE!r} for a case that can occur"
            f"{case and ': '}{case}. Complete it in Netica.",
        )


def _entries(draft: Draft, block: Block, table: str, filler: str) -> list[str]:
    """The words of a table, with a `filler` in the cases that cannot occur."""
    words = block.items(table)
    if undefined := _UNDEFINED.intersection(words):
        message = f"The table of {block.name!r} holds {min(undefined)!r}. Complete it in Netica."
        raise draft.error(block.values[table].at, message)
    if _IMPOSSIBLE in block.values[table].text:
        return [filler if word == _IMPOSSIBLE else word for word in words]
    return words


def _results(draft: Draft, block: Block, words: list[str]) -> list[str]:
    """The states that a deterministic node takes. A continuous one may list values instead."""
    at, states = block.values["functable"].at, draft.states[block.name]
    named = {name: state for index, state in enumerate(states) for name in (state, f"#{index}")}
    values = [word for word in dict.fromkeys(words) if word not in named]
    if values and block.item("discrete") == "FALSE":
        levels = draft.numbers(at, block.name, block.items("levels"), len(states) + 1).tolist()
        if levels[0] > levels[-1]:
            levels, states = levels[::-1], states[::-1]
        # An interval holds its lower end. One of no width is a point, and the last holds both.
        points = {a: s for (a, b), s in zip(pairwise(levels), states, strict=True) if a == b}
        numbers = draft.numbers(at, block.name, values, len(values)).tolist()
        for word, value in zip(values, numbers, strict=True):
            if not levels[0] <= value <= levels[-1]:
                raise draft.error(at, f"The value {word} is outside the levels of {block.name!r}.")
            interval = bisect_right(levels, value, 1, len(states)) - 1
            named[word] = points.get(value, states[interval])
    return [named.get(word, word) for word in words]


def _probabilities(draft: Draft, block: Block, count: int, width: int) -> Floats:
    (at, text), words = block.values["probs"], _entries(draft, block, "probs", repr(1 / width))
    if "#" in text:  # A row that is certain of a state may just give its number.
        return _partly_certain(draft, block, words, count, width)
    # Early files leave out each row's last number. Their rows are always nested, which tells
    # them from a table that has lost some rows.
    if len(words) == count * (width - 1) and len(_INNERMOST_LIST.findall(text)) == count:
        rows = draft.numbers(at, block.name, words, len(words)).reshape(count, width - 1)
        with np.errstate(all="ignore"):
            return np.column_stack([rows, np.maximum(1 - rows.sum(axis=1), 0)])
    return draft.numbers(at, block.name, words, count * width).reshape(count, width)


def _partly_certain(draft: Draft, block: Block, words: list[str], count: int, width: int) -> Floats:
    at, rows, start = block.values["probs"].at, np.zeros((count, width)), 0
    columns = {f"#{column}": column for column in range(width)}
    for row in rows:
        if start < len(words) and words[start] in columns:
            row[columns[words[start]]] = 1
            start += 1
        else:
            row[:] = draft.numbers(at, block.name, words[start : start + width], width)
            start += width
    if start < len(words):
        raise draft.error(at, f"The table of {block.name!r} has too many rows.")
    return rows
