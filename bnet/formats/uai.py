"""The format of the UAI inference competitions, and its evidence files.

A file is a stream of numbers. Nothing is named, so variables and states are called "0", "1", ...
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate, chain

from bnet.errors import FormatError
from bnet.formats import writing
from bnet.formats.draft import Draft, Network
from bnet.model.cpt import CPT
from bnet.model.network import BayesianNetwork

_AGRUM_SCOPE = re.compile(r"^\d++(?: \d++)++   # \S", re.MULTILINE)
_NUMBERS = writing.NameRule(
    re.compile("0|[1-9][0-9]{0,17}").fullmatch,
    'are strings: "0", "1", ...',
    way_out="Name the findings as in a network that is read from UAI.",
)


class _Words:
    """The words of a text, taken in order. A place is a word's index."""

    def __init__(self, text: str) -> None:
        self._text = re.sub(r"#[^\n]*", "", text)
        if "c" in self._text:
            self._text = re.sub(r"(?m)^[ \t]*+c(?!\S).*", "", self._text)
        self._words = self._text.split()
        self.draft = Draft(self._line_of)
        self.at = 0

    def left(self) -> int:
        return len(self._words) - self.at

    def take(self, count: int, what: str) -> list[str]:
        if count > self.left():
            raise self.draft.error(len(self._words) - 1, f"The file ends before {what}.")
        self.at += count
        return self._words[self.at - count : self.at]

    def integer(self, what: str) -> int:
        [word] = self.take(1, what)
        if not word.isdecimal() or len(word) > 18:
            raise self.draft.error(self.at - 1, f"Expected {what}, but found {word[:40]!r}.")
        return int(word)

    def _line_of(self, at: int) -> int:
        ends = list(accumulate(len(line.split()) for line in self._text.split("\n")))
        return bisect_right(ends, at) + 1


def read(text: str) -> Network:
    """The network in a UAI text."""
    words = _Words(text)
    draft = words.draft
    [kind] = words.take(1, "the word BAYES")
    if kind.upper() != "BAYES":
        raise draft.error(0, f"Only BAYES files hold a Bayesian network, not {kind[:40]!r} files.")
    entries = 0
    for variable in range(words.integer("the number of variables")):
        size = words.integer("a number of states")
        entries += size
        if entries > words.left():
            raise draft.error(words.at - 1, "The file ends before the tables of so many states.")
        draft.check_states(words.at - 1, size)
        draft.declare(words.at - 1, str(variable), list(map(str, range(size))))
    scopes = _scopes(words)
    like_agrum = "#" in text and len(_AGRUM_SCOPE.findall(text)) == len(scopes)
    for *parents, child in scopes:
        at, table = words.at, f"the table of {child!r}"
        if like_agrum and len(parents) > 1:
            raise draft.error(
                at,
                f"The comments look like those of aGrUM, which would write {table} in the wrong "
                "order. Save from aGrUM as BIF. If another tool wrote this, remove the comments.",
            )
        count, width = draft.reserve(at, child, parents)
        entered = words.take(words.integer(f"the length of {table}"), f"the end of {table}")
        rows = draft.numbers(at, child, entered, count * width).reshape(count, width)
        draft.add_table(at, child, parents, rows)
    while words.left():  # Some solvers append their evidence and query, as integers.
        words.integer("the end of the file")
    return draft.network()


def _scopes(words: _Words) -> list[list[str]]:
    scopes: dict[str, list[str]] = {}
    for _ in range(words.integer("the number of tables")):
        at = words.at
        scope = [str(words.integer("a variable")) for _ in range(words.integer("a scope's size"))]
        if not scope:
            raise words.draft.error(at, "A table needs at least one variable.")
        if scope[-1] in scopes:
            message = f"Two tables end with the variable {scope[-1]}. The child must come last."
            raise words.draft.error(at, message)
        scopes[scope[-1]] = scope
    return list(scopes.values())


def read_evidence(text: str) -> dict[str, str]:
    """The findings in an evidence file, with or without a count of samples in front."""
    words = _Words(text)
    total = words.left()
    if total % 2 == 0 and words.integer("a count") != 1:
        raise FormatError("Expected one sample: a count, then that many variables with states.")
    count = words.integer("the number of findings")
    if 2 * count != words.left():
        message = f"{count} findings need {2 * count} numbers, not {words.left()}."
        raise words.draft.error(words.at - 1, f"{message} A file may hold only one sample.")
    evidence: dict[str, str] = {}
    for _ in range(count):
        variable, state = str(words.integer("a variable")), str(words.integer("a state"))
        if evidence.setdefault(variable, state) != state:
            raise words.draft.error(words.at - 1, f"The variable {variable} is given two states.")
    return evidence


def write(network: BayesianNetwork) -> Iterator[str]:
    """The lines of a UAI file, for a network that is already named as one would be read."""
    nodes = writing.tables_of(network)
    numbers = set(map(str, range(len(nodes))))
    for node in nodes:
        if node.variable not in numbers or node.states != tuple(map(str, range(len(node.states)))):
            raise FormatError(
                f"UAI cannot hold the names of {node.variable!r} and its states: it calls them "
                f'"0", "1", ... Pass numbered=True to give up the names. {writing.USE_JSON}'
            )
    nodes.sort(key=lambda node: int(node.variable))
    yield f"BAYES\n{len(nodes)}"
    yield " ".join(str(len(node.states)) for node in nodes)
    yield str(len(nodes))
    for node in nodes:
        yield " ".join(map(str, [len(node.parents) + 1, *node.parents, node.variable]))
    for node in nodes:
        rows = node.rows
        yield f"\n{rows.size}"
        yield from writing.spelled(rows)


def numbered(network: BayesianNetwork) -> BayesianNetwork:
    """The same tables, with each variable and state named by its position."""
    nodes = writing.tables_of(network)
    names = {variable: str(index) for index, variable in enumerate(network.variables)}
    return BayesianNetwork(
        CPT(
            names[node.variable],
            map(str, range(len(node.states))),
            node.rows,
            [names[parent] for parent in node.parents],
        )
        for node in nodes
    )


def write_evidence(evidence: Mapping[str, str]) -> Iterator[str]:
    """The one line of an evidence file."""
    for variable, state in evidence.items():
        _NUMBERS.check(variable)
        _NUMBERS.check(state, variable)
    yield " ".join([str(len(evidence)), *chain(*evidence.items())])
