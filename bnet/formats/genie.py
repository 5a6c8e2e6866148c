"""What GeNIe adds to an XDSL file for the eye: titles, comments and a box for each node."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bnet.formats import writing
from bnet.formats.draft import Draft, Network
from bnet.formats.xml_tree import Element, escaped
from bnet.labels import Name

_HALF_BOX = (45, 20)  # half the width and height of a node that we place
_GRID = (130, 90)


def read(draft: Draft, genie: Element) -> None:
    """Take note of every node in <genie>, however deep in submodels."""
    for node in genie.descendants():
        if node.tag == "node" and (variable := node.attributes.get("id", "")) in draft.states:
            texts = {child.tag: child.text for child in node.children}
            draft.place(variable, texts.get("position", "").split())
            draft.describe(variable, texts.get("name", ""), texts.get("comment", ""))


def write(network: Network) -> Iterator[str]:
    """The lines of <extensions>."""
    titles, comments, positions = network.titles, network.comments, network.positions
    if (titles.keys() | comments.keys()) - positions.keys():  # Only a box can hold text.
        positions = _in_layers(network) | positions
    yield "<extensions>"
    yield f'  <genie version="1.0" app="bnet" name="{escaped(writing.title(network))}">'
    for variable, position in positions.items():
        yield f'    <node id="{variable}">'
        yield f"      <name>{_text(titles.get(variable, str(variable)))}</name>"
        yield '      <interior color="e5f6f7" />'
        yield '      <outline color="000080" />'
        yield '      <font color="000000" name="Arial" size="8" />'
        yield f"      <position>{_box(position)}</position>"
        if variable in comments:
            yield f"      <comment>{_text(comments[variable])}</comment>"
        yield "    </node>"
    yield "  </genie>"
    yield "</extensions>"


def _text(text: str) -> str:
    return escaped(writing.printable(text))


def _in_layers(network: Network) -> dict[Name, tuple[float, float]]:
    """A place for each variable that has none: below its parents, and below all that have one."""
    placed, dag = network.positions, network.dag
    top = max((y for _, y in placed.values()), default=0)
    depths: dict[Name, int] = {}
    widths: Counter[int] = Counter()
    places: dict[Name, tuple[float, float]] = {}
    for variable in dag.topological_order:
        if variable not in placed:
            above = (depths.get(parent, 0) for parent in dag.parents(variable))
            depths[variable] = depth = 1 + max(above, default=0)
            widths[depth] += 1
            places[variable] = (widths[depth] * _GRID[0], top + depth * _GRID[1])
    return places


def _box(centre: Sequence[float]) -> str:
    """Left, top, right and bottom in whole pixels, which place a centre to half a pixel."""
    corner = [round(middle - half) for middle, half in zip(centre, _HALF_BOX, strict=True)]
    opposite = [round(2 * middle) - side for middle, side in zip(centre, corner, strict=True)]
    return " ".join(map(str, corner + opposite))
