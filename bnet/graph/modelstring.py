"""bnlearn's model strings: ``[A][B|A][C|A:B]`` lists each node with its parents."""

import re
from typing import TYPE_CHECKING

from bnet.errors import FormatError, UnknownNameError, listing
from bnet.graph.marks import Description

if TYPE_CHECKING:
    from bnet.graph.dag import DAG

_NAME = r"[^\[\]|:\s](?:\s*+[^\[\]|:\s])*+"
_FAMILY = re.compile(rf"\[\s*+({_NAME})\s*+(?:\|(\s*+{_NAME}\s*+(?::\s*+{_NAME}\s*+)*+))?\]\s*+")


def read(text: str) -> Description:
    """The nodes and edges of a model string."""
    text, at = text.strip(), 0
    families: dict[str, list[str]] = {}
    while at < len(text):
        if not (found := _FAMILY.match(text, at)):
            ahead = text[at : at + 40]
            raise FormatError(f"Expected '[node]' or '[node|parent:parent]', but found {ahead!r}.")
        if found[1] in families:
            raise FormatError(f"The model string lists {found[1]!r} twice.")
        families[found[1]] = list(map(str.strip, found[2].split(":"))) if found[2] else []
        at = found.end()
    edges = [(parent, node) for node, parents in families.items() for parent in parents]
    for parent, _ in edges:
        if parent not in families:
            unknown = UnknownNameError.among(parent, families, "a node with brackets of its own")
            raise FormatError(str(unknown))
    return Description(edges, list(families))


def write(dag: "DAG") -> str:
    """The model string, with parents before their children."""
    if marked := [node for node, roles in dag.roles.items() if {*roles} - {"exposure", "outcome"}]:
        raise FormatError(
            f"A model string cannot mark {listing(marked)} as unobserved, adjusted or selected. "
            "Use to_dagitty(), or drop the marks with DAG(dag.edges, dag.nodes)."
        )
    for node in dag.nodes:
        if not isinstance(node, str) or not re.fullmatch(_NAME, node):
            raise FormatError(
                f"A model string cannot hold {node!r}: its names are strings without [, ], |, : "
                "or outer spaces."
            )
    families = ((node, ":".join(map(str, dag.parents(node)))) for node in dag.topological_order)
    return "".join(f"[{node}|{parents}]" if parents else f"[{node}]" for node, parents in families)
