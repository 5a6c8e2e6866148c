"""What the attributes of a node or an edge mean, in text and in networkx graphs alike."""

from collections.abc import Iterable, Mapping, Sequence

from bnet.errors import ModelError
from bnet.graph.structure import Edge, Structure
from bnet.labels import Name

Roles = Mapping[Name, Sequence[str]]

_SPELLINGS = {
    "exposure": ["e", "source"],
    "outcome": ["o", "target"],
    "latent": ["l", "u", "unobserved", "observed"],  # DoWhy writes observed="no".
    "adjusted": ["a"],
    "selected": ["s"],
}
ROLES = tuple(_SPELLINGS)
ROLE_OF = {word: role for role, words in _SPELLINGS.items() for word in (role, *words)}
PLAIN_WORDS = (*ROLES, "unobserved", "observed")
"""The spellings that can mean nothing else."""
ARROW_KEYS = ("dir", "arrowhead", "arrowtail", "style")
"""The attributes by which Graphviz changes what an arrow says."""

_TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_HEAD_AND_TAIL = {"forward": (1, 0), "back": (0, 1), "both": (1, 1), "none": (0, 0)}


class Description:
    """What a text or another library's graph says, before it is checked."""

    def __init__(self, edges: Iterable[Edge] = (), nodes: Iterable[Name] = ()) -> None:
        self.edges, self.nodes = list(edges), dict.fromkeys(nodes)
        self.roles: dict[Name, list[str]] = {}
        self.positions: dict[Name, tuple[float, float]] = {}

    def add_hidden_cause(self, a: Name, b: Name) -> None:
        """Add the unobserved node that stands for ``a <-> b``."""
        if a == b:
            raise ModelError(f"{a!r} cannot share a hidden cause with itself.")
        a, b = sorted((a, b), key=str)
        if (cause := _hidden_cause(a, b)) in self.nodes:
            raise ModelError(f"The name {cause!r} is taken; rename that node.")
        self.nodes[cause] = None
        self.roles[cause] = ["latent"]
        self.edges += [(cause, a), (cause, b)]


def hidden_causes(graph: Structure, roles: Roles) -> dict[Name, Edge]:
    """The nodes that stand for a ``<->`` edge, each with the ends of that edge."""
    causes: dict[Name, Edge] = {}
    for node, marks in roles.items():
        if tuple(marks) == ("latent",) and not graph.parents[node]:
            ends = sorted(graph.children[node], key=str)
            if len(ends) == 2 and node == _hidden_cause(*ends):
                causes[node] = (ends[0], ends[1])
    return causes


def _hidden_cause(a: Name, b: Name) -> str:
    return f"U({a},{b})"


def with_role(roles: Roles, role: str) -> list[Name]:
    """The nodes that are marked with a role."""
    return [node for node, marks in roles.items() if role in marks]


def gives_role(key: str, value: object) -> bool | None:
    """Whether ``key=value`` gives a node the role `ROLE_OF[key]`. None if it is not yes or no."""
    truth = _TRUTH.get(_word(value)) if isinstance(value, str) else bool(value)
    return None if truth is None else truth != (key == "observed")


def arrow(attributes: Mapping[str, object]) -> str:
    """What an edge ``a -> b`` with these attributes says: "->", "<-" or "<->"."""
    said = {key: _word(attributes[key]) for key in ARROW_KEYS if key in attributes}
    if not said:
        return "->"
    if "invis" in said.get("style", ""):
        raise ModelError("An invisible edge may only steer the layout. Remove it, or its style.")
    direction = said.get("dir") or "forward"
    if direction not in _HEAD_AND_TAIL:
        raise ModelError(f"dir={direction} is not one of {', '.join(_HEAD_AND_TAIL)}.")
    head, tail = (
        said.get(key, "normal") if is_drawn else "none"
        for key, is_drawn in zip(("arrowhead", "arrowtail"), _HEAD_AND_TAIL[direction], strict=True)
    )
    # A circle is how a partial ancestral graph shows an end that is not known.
    if head == tail == "none" or "odot" in (head, tail):
        spelled = ", ".join(f"{key}={value}" for key, value in said.items() if key != "style")
        raise ModelError(
            f"An edge with {spelled} has no direction, and a DAG needs one. Direct it, or build a "
            "CPDAG with bnet.PDAG(directed, undirected)."
        )
    return "<" * (tail != "none") + "-" + ">" * (head != "none")


def _word(value: object) -> str:
    return str(value).strip('" ').lower()  # pydot keeps a value's quotes.
