"""XMLBIF 0.3, as Weka, JavaBayes, AIspace, SamIam and aGrUM write it. Version 0.2 is read too."""

import re
from collections.abc import Iterator

from bnet.formats import writing
from bnet.formats.draft import OF_DECISIONS, Draft, Network
from bnet.formats.xml_tree import DECLARATION, Element, escaped, parse

_NAMES = writing.NameRule(
    re.compile(rf"(?!\s)[^{writing.UNPRINTABLE}]+(?<!\s)").fullmatch,
    "are not empty, and have no outer spaces or control characters",
)
NAMING = writing.Naming(_NAMES, _NAMES, needs_two_states=False)
_HOMES = {
    **dict.fromkeys(["variable", "definition", "probability"], ("network",)),
    **dict.fromkeys(["given", "table"], ("definition", "probability")),
    "outcome": ("variable",),
}


def read(text: str) -> Network:
    """The network in an XMLBIF text."""
    root, draft = parse(text, "bif", _HOMES), Draft()
    network = root.one("network")
    draft.name = network.one("name", required=False).text
    for element in network.all("variable"):
        _read_variable(draft, element)
    for element in network.all("definition", "probability"):
        version = root.attributes.get("version", "0.2" if element.tag == "probability" else "0.3")
        _read_table(draft, element, child_slowest=version in ("0.1", "0.2"))
    return draft.network()


def _read_variable(draft: Draft, element: Element) -> None:
    variable = element.one("name").text
    for kind in element.attributes.get("type", ""), element.one("type", required=False).text:
        if kind.lower() in OF_DECISIONS:
            draft.kinds[variable] = kind.lower()
        elif kind.lower() not in ("", "nature", "chance", "discrete"):
            raise draft.unsupported(element.line, variable, kind)
    if draft.kinds.get(variable) == "utility":
        draft.declare_stateless(element.line, variable, "utility")
    else:
        draft.declare(element.line, variable, [s.text for s in element.all("outcome", "value")])
    for note in element.all("property"):
        draft.note_property(variable, note.text)


def _read_table(draft: Draft, element: Element, child_slowest: bool) -> None:
    variable, parents = element.one("for").text, [parent.text for parent in element.all("given")]
    for child in element.children:
        if child.tag not in ("for", "given", "table", "property"):
            raise draft.error(
                child.line, f"<{child.tag}> in the table of {variable!r} is not read."
            )
    if draft.kinds.get(variable) == "decision":
        draft.add_decision(element.line, variable, parents)
        return
    count, width = draft.reserve(element.line, variable, parents)
    table = element.one("table")
    words = table.text.replace(",", " ").split()
    numbers = draft.numbers(table.line, variable, words, count * width)
    rows = numbers.reshape(width, count).T if child_slowest else numbers.reshape(count, width)
    draft.add_table(table.line, variable, parents, rows)


def write(network: Network) -> Iterator[str]:
    """The lines of an XMLBIF 0.3 file."""
    nodes, positions = writing.tables_of(network, NAMING), network.positions
    yield DECLARATION
    yield f'<BIF VERSION="0.3">\n<NETWORK>\n<NAME>{escaped(writing.title(network))}</NAME>'
    for node in nodes:
        yield f'<VARIABLE TYPE="nature">\n  <NAME>{escaped(node.variable)}</NAME>'
        yield from (f"  <OUTCOME>{escaped(state)}</OUTCOME>" for state in node.states)
        if node.variable in positions:
            yield f"  <PROPERTY>position = {writing.point(positions[node.variable])}</PROPERTY>"
        yield "</VARIABLE>"
    for node in nodes:
        yield f"<DEFINITION>\n  <FOR>{escaped(node.variable)}</FOR>"
        yield from (f"  <GIVEN>{escaped(parent)}</GIVEN>" for parent in node.parents)
        yield "  <TABLE>"
        yield from (f"    {row}" for row in writing.spelled(node.rows))
        yield "  </TABLE>\n</DEFINITION>"
    yield "</NETWORK>\n</BIF>"
