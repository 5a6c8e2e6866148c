"""Microsoft's DSC, as bnlearn writes it. It is only read."""

import re

import numpy as np

from bnet.formats.blocks import STRING, unquoted
from bnet.formats.draft import Draft, Network
from bnet.formats.scanner import CLOSE, SLASH_COMMENT, Scanner, pattern, without_comments
from bnet.model.row_order import describe_row

_START = pattern(rf"belief\s++network\s*+({STRING})?")
_NODE = pattern(r'node\s([^{};"]++)\{')
_TYPE = pattern(
    rf"type\s*+[:=]\s*+discrete\s*+\[\s*+([0-9]{{1,9}})\s*+\]\s*+=?\s*+"
    rf"\{{((?:[\s,]|{STRING})*+)\}}\s*+;?"
)
_ATTRIBUTE = pattern(rf'(?!type\b)(\w++)\s*+[:=]((?:[^:=;{{}}"]++|{STRING})*+);')
_TABLE = pattern(r"probability\s*+\(([^{}|]*+)(?:\|([^{}|]*+))?(?<=[)\s])\{")
_ROW = pattern(r"(?:(default|\([^()]*+\))\s*+[:=])?([^;{}():]*+);")


def read(text: str) -> Network:
    """The network in a DSC text."""
    scanner = Scanner(without_comments(text, f"{STRING}?", SLASH_COMMENT))
    name = unquoted(scanner.need(_START, "'belief network'")[1] or "unknown")
    scanner.draft.name = "" if name == "unknown" else name
    while not scanner.at_end():
        if node := scanner.take(_NODE):
            _read_node(scanner, node.start(), node[1].strip())
        else:
            table = scanner.need(_TABLE, "a node or a probability")
            listed = ",".join(filter(None, table.groups())).rstrip().removesuffix(")")
            _read_table(scanner, table.start(), *map(str.strip, listed.split(",")))
    return scanner.draft.network()


def _read_node(scanner: Scanner, at: int, variable: str) -> None:
    draft = scanner.draft
    while not scanner.take(CLOSE):
        if found := scanner.take(_ATTRIBUTE):
            if found[1] == "name":
                draft.describe(variable, unquoted(found[2].strip() or '""'))
            elif found[1] == "position":
                draft.place(variable, found[2].strip().strip("()").split(","))
            continue
        found = scanner.need(_TYPE, f"'type : discrete [ n ] = {{ states }};' for {variable!r}")
        states = list(map(unquoted, re.findall(STRING, found[2], re.DOTALL)))
        if len(states) != int(found[1]):
            message = f"{variable!r} is said to have {found[1]} states, but lists {len(states)}."
            raise draft.error(found.start(), message)
        draft.declare(at, variable, states)
    if variable not in draft.states:
        raise draft.error(at, f"The node {variable!r} has no type.")


def _read_table(scanner: Scanner, at: int, variable: str, *parents: str) -> None:
    draft = scanner.draft
    count, width = draft.reserve(at, variable, parents)
    rows, given, default = np.empty((count, width)), np.zeros(count, bool), None
    while not scanner.take(CLOSE):
        found = scanner.need(_ROW, f"a row of {variable!r} that ends with ';'")
        place, key = found.start(), found[1] or "()"
        numbers = draft.numbers(place, variable, found[2].replace(",", " ").split(), width)
        if key == "default" and default is None:
            default = numbers
            continue
        if key == "default" or given[row := _row(draft, place, key, parents)]:
            raise draft.error(
                place,
                f"{variable!r} has the row {key} twice. If GeNIe wrote this, save from it as XDSL.",
            )
        rows[row], given[row] = numbers, True
    if default is not None:
        rows[~given] = default
    elif not given.all():
        missing = describe_row(draft.states_of(at, parents), int(given.argmin()))
        raise draft.error(at, f"{variable!r} has no row{missing and ' for '}{missing}.")
    draft.add_table(at, variable, parents, rows)


def _row(draft: Draft, at: int, key: str, parents: tuple[str, ...]) -> int:
    """The row that a key such as ``(1, 0)`` stands for."""
    sizes = [len(draft.states[parent]) for parent in parents]
    try:
        indices = list(map(int, key[1:-1].replace(",", " ").split()))
        return int(np.ravel_multi_index(indices, sizes)) if indices or sizes else 0
    except (ValueError, TypeError):
        message = f"The row {key[:60]} must number a state of each parent, from 0."
        raise draft.error(at, message) from None
