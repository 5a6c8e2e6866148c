"""BIF, the Bayesian Interchange Format, as bnlearn, JavaBayes, aGrUM and pgmpy write it."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.errors import UnknownNameError
from bnet.formats import writing
from bnet.formats.draft import SECOND_NETWORK, Draft, Network
from bnet.formats.scanner import CLOSE, SLASH_COMMENT, Scanner, pattern, without_comments
from bnet.model.network import BayesianNetwork
from bnet.model.row_order import describe_row

_STRING = r'"[^"\n]*+"'
_HEADING = pattern(rf'(network|variable|probability)\b((?:[^{{}};"]++|{_STRING})*+)\{{')
_TYPE = pattern(
    rf'type\s++discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+\{{((?:[^{{}}"]++|{_STRING})*+)\}}\s*+;?'
)
# A property that lacks its semicolon ends where a line starts another statement.
_PROPERTY = pattern(
    r'property\b((?:[^;{}"\n]++|"[^"\n]*+"|"|\{[^{}]*+\}'
    r"|\n\s*+(?!\(|(?:property|type|table|default)\b))*+);?"
)
_ROW = pattern(rf'(table|default|\((?:[^;)"]++|{_STRING}|\)(?=[^;)]*+\)))*+\))([^;{{}}]*+);')
_BODY = pattern(rf'((?:[^{{}}"]++|{_STRING})*+)\}}')
_BAR = re.compile(rf'((?:[^|"]++|{_STRING})*+)\|')
_WORD = re.compile(rf'{_STRING}|[^\s,"]++')
# pgmpy quotes nothing, so a name may hold spaces, or be an interval such as (0, 5].
_PHRASE = re.compile(rf'{_STRING}|[(\[][^,()\[\]]*+,[^,()\[\]]*+[)\]\[]|[^\s,"][^,"]*+')

_UNTITLED = "unknown"
_KEYWORDS = "network variable probability property type discrete default table"
_NAMES = writing.NameRule(
    re.compile(rf'[^"{writing.UNPRINTABLE}]*').fullmatch,
    "have no quotes or control characters",
    writing.identifiers(_KEYWORDS),
)
NAMING = writing.Naming(
    _NAMES, _NAMES._replace(suits_others=writing.identifiers(_KEYWORDS, "0|[1-9][0-9]{0,8}"))
)
_BARE = re.compile(r'(?:[^\s,|;(){}"/]|/(?![/*]))+')


class _Block(NamedTuple):
    """A probability block, kept until every variable is known."""

    at: int
    heading: str
    body_at: int
    body: str


def read(text: str) -> Network:
    """The network in a BIF text."""
    if "/" in text:
        text = without_comments(text, _STRING, SLASH_COMMENT)
    scanner, blocks = Scanner(text), []
    in_network = has_network = False
    while in_network or not scanner.at_end():
        if in_network and scanner.take(_PROPERTY):
            continue
        if in_network and scanner.take(CLOSE):
            in_network = False
            continue
        at = scanner.at
        keyword, heading = scanner.need(_HEADING, "a network, variable or probability").groups()
        if keyword == "probability":
            body = scanner.need(_BODY, f"a table for {heading.strip()} that ends with '}}'")
            blocks.append(_Block(at, heading, body.start(), body[1]))
        elif keyword == "variable":
            _read_variable(scanner, at, _unquoted(heading))
        elif has_network:
            raise scanner.draft.error(at, SECOND_NETWORK)
        else:
            scanner.draft.name = "" if heading.strip() == _UNTITLED else _unquoted(heading)
            in_network = has_network = True
    for block in blocks:
        _read_table(scanner, block)
    return scanner.draft.network()


def _unquoted(word: str) -> str:
    return word.strip().strip('"')


def _names(text: str, fits: Callable[[list[str]], bool]) -> list[str]:
    """A list of names. Spaces separate them, unless the list `fits` only if commas alone do."""
    if '"' in text:
        words = list(map(_unquoted, _WORD.findall(text)))
    else:
        words = text.replace(",", " ").split()
    if not fits(words) and fits(phrases := list(map(_unquoted, _PHRASE.findall(text)))):
        return phrases
    return words


def _read_variable(scanner: Scanner, at: int, variable: str) -> None:
    _read_properties(scanner, variable)
    declared = scanner.need(_TYPE, f"'type discrete [ n ] {{ states }};' for {variable!r}")
    count = int(declared[1])
    states = _names(declared[2], lambda names: len(names) == count)
    if len(states) != count:
        message = f"{variable!r} is said to have {count} states, but lists {len(states)}."
        raise scanner.draft.error(declared.start(), message)
    scanner.draft.declare(at, variable, states)
    _read_properties(scanner, variable)
    scanner.need(CLOSE, f"a property of {variable!r} or '}}'")


def _read_properties(scanner: Scanner, variable: str) -> None:
    while found := scanner.take(_PROPERTY):
        scanner.draft.note_property(variable, found[1])


def _read_table(scanner: Scanner, block: _Block) -> None:
    draft, heading = scanner.draft, block.heading.strip()
    listed = heading[1:-1]
    if before_bar := _BAR.match(listed):
        listed = f"{before_bar[1]},{listed[before_bar.end() :]}"
    family = _names(listed, lambda names: all(map(draft.states.__contains__, names)))
    if not family or heading[0] + heading[-1] != "()":
        raise draft.error(block.at, f"Expected '( variable | parents )', but found {heading!r}.")
    variable, *parents = family
    shape = draft.reserve(block.at, variable, parents)
    rows = _regular_rows(block.body, [draft.states[parent] for parent in parents], shape)
    if rows is None:
        rows = _any_rows(scanner, block, variable, parents, shape)
    draft.add_table(block.at, variable, parents, rows)


def _regular_rows(
    body: str, parent_states: Sequence[Sequence[str]], shape: tuple[int, int]
) -> Floats | None:
    """The usual table, with every row once under bare labels, read by columns. Else None."""
    count, width = shape
    spaced = body.replace(",", " ").replace("(", " ( ").replace(")", " ) ").replace(";", " ; ")
    words = spaced.split()
    labels = len(parent_states)
    if not labels and words[:1] == ["table"]:
        words[:1] = "(", ")"  # It is the one row, under no labels.
    stride = labels + width + 3
    if len(words) != count * stride:
        return None
    if not words[::stride].count("(") == words[labels + 1 :: stride].count(")") == count:
        return None
    if words[stride - 1 :: stride].count(";") != count:
        return None
    try:
        order = [0] * count
        for column, states in enumerate(parent_states, 1):
            size, index = len(states), {state: i for i, state in enumerate(states)}
            order = [
                row * size + index[word]
                for row, word in zip(order, words[column::stride], strict=True)
            ]
        columns = [words[column::stride] for column in range(labels + 2, stride - 1)]
        rows = np.empty(shape)
        rows[order] = np.array(columns, np.float64).T
    except (KeyError, ValueError):
        return None
    return rows if len(set(order)) == count else None


def _any_rows(
    scanner: Scanner, block: _Block, variable: str, parents: list[str], shape: tuple[int, int]
) -> Floats:
    """A table of any mix of statements, read one by one so that a fault is given its line."""
    draft, (count, width) = scanner.draft, shape
    indexes = {name: {state: i for i, state in enumerate(draft.states[name])} for name in parents}
    rows, given, has_default = np.empty(shape), np.zeros(count, bool), False
    scanner.at = block.body_at
    while not scanner.take(CLOSE):
        if scanner.take(_PROPERTY):
            continue
        at = scanner.at
        key, entries = scanner.need(_ROW, f"a row of {variable!r} that ends with ';'").groups()
        words = entries.replace(",", " ").split()
        if key == "default":
            if has_default:
                raise draft.error(at, f"The table of {variable!r} has two default rows.")
            rows[~given], has_default = draft.numbers(at, variable, words, width), True
            continue
        if key == "table":  # Here the variable's own states change slowest.
            chosen = slice(count)
            numbers = draft.numbers(at, variable, words, count * width).reshape(width, count).T
        else:
            row = _labelled_row(draft, at, key, indexes)
            chosen, numbers = slice(row, row + 1), draft.numbers(at, variable, words, width)
        if given[chosen].any() and (rows[chosen] != numbers)[given[chosen]].any():
            raise draft.error(at, f"{variable!r} has {key} twice, with different numbers.")
        rows[chosen], given[chosen] = numbers, True
    is_noisy = "function max" in block.body  # Its missing rows follow from the others.
    if (is_noisy or not has_default) and not given.all():
        missing = describe_row(draft.states_of(block.at, parents), int(given.argmin()))
        shorthand = " The noisy-max shorthand is not read." * is_noisy
        message = f"The table of {variable!r} has no row{missing and ' for '}{missing}.{shorthand}"
        raise draft.error(block.at, message)
    return rows


def _labelled_row(draft: Draft, at: int, key: str, indexes: dict[str, dict[str, int]]) -> int:
    labels = _names(key[1:-1], lambda names: len(names) == len(indexes))
    if len(labels) != len(indexes):
        raise draft.error(at, f"The row {key} must name one state for each parent.")
    row = 0
    for (parent, index), label in zip(indexes.items(), labels, strict=True):
        if label not in index:
            raise draft.error(at, UnknownNameError.among(label, index, f"a state of {parent!r}"))
        row = row * len(index) + index[label]
    return row


def write(network: BayesianNetwork) -> Iterator[str]:
    """The lines of a BIF file, in bnlearn's layout."""
    nodes, positions = writing.tables_of(network, NAMING), network.positions
    names = {node.variable: _quoted(node.variable) for node in nodes}
    states = {node.variable: list(map(_quoted, node.states)) for node in nodes}
    title = writing.title(network) or _UNTITLED
    yield "network {} {{\n}}".format(title if _NAMES.is_portable(title) else f'"{title}"')
    for variable, labels in states.items():
        yield f"variable {names[variable]} {{"
        yield f"  type discrete [ {len(labels)} ] {{ {', '.join(labels)} }};"
        if variable in positions:
            yield f"  property position = {writing.point(positions[variable])};"
        yield "}"
    for node in nodes:
        given = " | " * bool(node.parents) + ", ".join(names[parent] for parent in node.parents)
        yield f"probability ( {names[node.variable]}{given} ) {{"
        keys = product(*(states[parent] for parent in node.parents))
        for key, row in zip(keys, writing.spelled(node.rows, ", "), strict=True):
            yield f"  ({', '.join(key)}) {row};" if key else f"  table {row};"
        yield "}"


def _quoted(name: object) -> str:
    """A name, in quotes only if it needs them: not every tool reads quotes."""
    return str(name) if _BARE.fullmatch(str(name)) else f'"{name}"'
