"""Graphs as text: chains such as ``a -> c <- b``, dagitty's ``dag { }`` and Graphviz's ``digraph``.

    statement  := name "=" value  |  ("graph" | "node" | "edge") attributes
               |  term (arrow term)* attributes
    term       := name  |  ["subgraph" [name]] "{" statement* "}"
    attributes := ("[" (name ["=" value])* "]")*

``a <-> b`` becomes an unobserved node named ``U(a,b)`` with an edge to each, so no other code
needs to know of a second kind of edge. Such a node is written back as ``a <-> b``.
"""

import re
from collections.abc import Mapping
from itertools import product
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from bnet.errors import FormatError, ModelError
from bnet.graph import marks
from bnet.graph.marks import PLAIN_WORDS, ROLE_OF, ROLES, Description, Roles
from bnet.graph.structure import Structure
from bnet.graph.tokens import Token, Tokens
from bnet.labels import Name

_BARE = r"[A-Za-z0-9_.]+"
_HEADER = r"""(?xi) [\s\ufeff]*+ (?:strict\s++)? (dag|digraph|pdag|mag|pag|graph)
    (?:[ \t]++ (?:[\w.]++|"[^"]*+"))? \s*+ (?=\{)"""
_SUBGRAPH = re.compile(r'(?i)subgraph\b\s*+([\w.]++|"[^"]*+")?\s*+(?=\{)')
_ASSIGNS = re.compile(r"\s*+=")
_ARROWS = {"→": "->", "←": "<-", "↔": "<->"}
_DEEPEST = 50
_MOST_FROM_GROUPS = 1_000_000  # edges


class _Attribute(NamedTuple):
    token: Token
    key: str
    value: str | None


class _Scope(NamedTuple):
    """A pair of braces, and what ``node [...]`` and ``edge [...]`` have said in it so far."""

    depth: int
    node: dict[str, Any]
    edge: dict[str, str]


class _Reader(Tokens):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._found = Description()
        self._marks: dict[str, dict[str, Any]] = {}  # True or False for a role, and "pos"
        self._bidirected: dict[tuple[str, str], Token] = {}
        self._subgraphs: set[str] = set()
        self._from_groups = 0
        self._kind = ""

    def read(self) -> Description:
        if opening := re.match(_HEADER, self._text):
            self._kind = opening[1].lower()
            if self._kind not in ("dag", "digraph"):
                raise self.error(f"This is a {self._kind}; only a dag can be read")
            self.look_at(opening.end())
            self._term(_Scope(0, {}, {}))
        else:
            self._statements(_Scope(0, {}, {}))
        if self.next.kind != "end":
            raise self.expected("the end of the text")
        found = self._found
        for node, said in self._marks.items():
            found.roles[node] = [role for role in ROLES if said.get(role)]
            if "pos" in said:
                found.positions[node] = said["pos"]
        for (a, b), arrow in self._bidirected.items():
            try:
                found.add_hidden_cause(a, b)
            except ModelError as error:
                raise self.error(str(error), arrow) from None
        return found

    def _statements(self, scope: _Scope) -> list[str]:
        """Read up to a closing brace or the end, and return the nodes named."""
        named: list[str] = []
        before = ""
        while self.next.kind != "end" and self.next.text != "}":
            first = self.next
            # Outside braces, `wet grass -> slip` would silently make a node of `wet`.
            if named and not scope.depth and not first.gap.strip(" \t\xa0"):
                raise self.expected("an arrow, a semicolon or a new line")
            if self._setting(scope):
                continue
            nodes, form = self._statement(scope)
            if named and "," in first.gap and form != before and (before, form) != ("marked", ""):
                hint = "write {a b} for a group, or use a semicolon"
                raise self.error(f"The comma before this is ambiguous: {hint}", first)
            named += nodes
            before = form
        return list(dict.fromkeys(named))

    def _setting(self, scope: _Scope) -> bool:
        """Read a statement about the graph, or about the nodes or edges to come, if one is next."""
        first = self.next
        word = first.text.lower() if self._kind == "digraph" else first.text
        assigns = first.kind == "name" and _ASSIGNS.match(self._text, first.start + len(first.text))
        if self._kind and assigns:
            key = self.name("a setting").lower()
            self._of_no_node([_Attribute(first, key, self.value())], "A graph")
            return True
        if word not in ("graph", "node", "edge"):
            return False
        self.take()
        if attributes := self._attributes():
            if word == "graph" and self._kind:
                self._of_no_node(attributes, "A graph")
                return True
            if self._kind == "digraph":
                if word == "node":
                    scope.node.update(self._of_nodes(attributes))
                else:
                    scope.edge.update(self._of_no_node(attributes, "An edge"))
                return True
            is_plain = all(key in ROLE_OF or key == "pos" for _, key, _ in attributes)
            if word == "node" or (word == "edge" and not is_plain):
                hint = f'Only a digraph has defaults, and a node of this name is written "{word}"'
                raise self.error(f"{word} [...] is ambiguous here. {hint}", first)
        self.look_at(first.start)
        return False

    def _statement(self, scope: _Scope) -> tuple[list[str], str]:
        """The nodes that the next statement names, and its form: "edges", "marked" or ""."""
        terms, arrows = [self._term(scope)], []
        while self.next.kind == "arrow":
            arrows.append(self.take())
            terms.append(self._term(scope))
        attributes = self._attributes()
        if not arrows:
            said = self._of_nodes(attributes)
            for node in terms[0] if said else ():
                self._marks.setdefault(node, {}).update(said)
            return terms[0], "marked" if said.keys() - {"pos"} else ""
        look = scope.edge | self._of_no_node(attributes, "An edge") if attributes else scope.edge
        for left, arrow, right in zip(terms, arrows, terms[1:], strict=False):
            self._join(left, arrow, right, look)
        return [node for term in terms for node in term], "edges"

    def _term(self, scope: _Scope) -> list[str]:
        if subgraph := _SUBGRAPH.match(self._text, self.next.start):
            if subgraph[1] and (title := subgraph[1].strip('"')):
                if title in self._subgraphs:
                    raise self.error(f"The subgraph {title!r} is opened twice; join its parts")
                self._subgraphs.add(title)
            self.look_at(subgraph.end())
        if self.next.text != "{":
            name = self.name("a node's name")
            if scope.node and name not in self._found.nodes:
                self._marks[name] = dict(scope.node)
            self._found.nodes[name] = None
            return [name]
        if scope.depth == _DEEPEST:
            raise self.error(f"Braces may be nested at most {_DEEPEST} deep")
        self.take()
        named = self._statements(_Scope(scope.depth + 1, dict(scope.node), dict(scope.edge)))
        if self.next.text != "}":
            raise self.expected("'}'")
        self.take()
        return named

    def _join(self, left: list[str], arrow: Token, right: list[str], look: dict[str, str]) -> None:
        written = _ARROWS.get(arrow.text, arrow.text)
        try:
            drawn = marks.arrow(look) if look else "->"
        except ModelError as error:
            raise self.error(str(error), arrow) from None
        if written != "->" and drawn not in ("->", written):
            raise self.error(f"This {written!r} has attributes that make it {drawn!r}", arrow)
        if (count := len(left) * len(right)) > 1:
            self._from_groups += count
            if self._from_groups > _MOST_FROM_GROUPS:
                raise self.error(f"Groups may make at most {_MOST_FROM_GROUPS:,} edges", arrow)
        meant = drawn if written == "->" else written
        for a, b in product(left, right):
            if meant == "<->":
                self._bidirected[min(a, b), max(a, b)] = arrow
            else:
                self._found.edges.append((a, b) if meant == "->" else (b, a))

    def _attributes(self) -> list[_Attribute]:
        attributes = []
        while self.next.text == "[":
            self.take()
            while (token := self.next).text != "]":
                key = self.name("an attribute or ']'").lower()
                value = self.value() if self.next.text == "=" else None
                if value is None and key not in ROLE_OF:
                    raise self.error(f"{key!r} is not one of the roles {', '.join(ROLES)}", token)
                attributes.append(_Attribute(token, key, value))
            self.take()
        return attributes

    def _of_nodes(self, attributes: list[_Attribute]) -> dict[str, Any]:
        """The roles and the position that attributes give to nodes."""
        said: dict[str, Any] = {}
        for token, key, value in attributes:
            if key == "pos":
                said["pos"] = self._position(str(value), token)
            elif key in ROLE_OF:
                gives = marks.gives_role(key, value is None or value)
                if gives is None and key == "target" and self._kind == "digraph":
                    continue  # To Graphviz, it is the window in which a link opens.
                # dagitty gives the role whatever the value, even 0.
                if gives is None or not (gives or key == "observed" or self._kind == "digraph"):
                    hint = f"Write [{ROLE_OF[key]}] for that role, or leave it out"
                    raise self.error(f"{key}={value} is ambiguous. {hint}", token)
                said[ROLE_OF[key]] = gives
        return said

    def _of_no_node(self, attributes: list[_Attribute], what: str) -> dict[str, str]:
        """The attributes that decide an arrow, among those of an edge or a graph."""
        for token, key, value in attributes:
            if key in PLAIN_WORDS or value is None or (key, value) in (("u", "1"), ("l", "1")):
                message = f"{what} cannot be {ROLE_OF[key]}; mark the node on its own"
                raise self.error(message, token)
        return {key: str(value) for _, key, value in attributes if key in marks.ARROW_KEYS}

    def _position(self, value: str, token: Token) -> tuple[float, float]:
        try:
            x, y = map(float, value.split(","))
        except ValueError:
            raise self.error(f"A position is two numbers, not {value!r}", token) from None
        return x, y


def read(text: str) -> Description:
    """The graph that a text describes."""
    return _Reader(text).read()


def write(graph: Structure, roles: Roles, positions: Mapping[Name, tuple[float, float]]) -> str:
    """Text that dagitty and `read` take for the same graph."""
    causes = marks.hidden_causes(graph, roles)
    names = {node: _quoted(node) for node in graph.nodes if node not in causes}
    lines = []
    for node, name in names.items():
        attributes = list(roles.get(node, ()))
        if node in positions:
            attributes.append(f'pos="{_decimals(node, positions[node])}"')
        lines.append(name + (f" [{','.join(attributes)}]" if attributes else ""))
    lines += [f"{names[a]} -> {names[b]}" for a, b in graph.edges if a not in causes]
    lines += [f"{names[a]} <-> {names[b]}" for a, b in causes.values()]
    return "\n".join(["dag {", *lines, "}"])


def _decimals(node: Name, position: tuple[float, float]) -> str:
    """A position without exponents, which dagitty misreads."""
    if not all(map(isfinite, position)):
        raise FormatError(f"The position of {node!r} is not a place: {position}.")
    return ",".join(np.format_float_positional(float(number), trim="0") for number in position)


def _quoted(node: Name) -> str:
    if not isinstance(node, str):
        raise FormatError(
            f"dagitty text cannot hold the integer name {node!r}, which would be read back as a "
            "string. Name the nodes with strings, or use to_networkx()."
        )
    if node in ("graph", "node") or re.search(r"[\x00-\x1f\x7f]|\\\Z", node):
        raise FormatError(
            f"dagitty text cannot hold {node!r}. It reads no name that ends in a backslash, has a "
            "control character, or is 'graph' or 'node'. Rename the node, or use to_networkx()."
        )
    return node if re.fullmatch(_BARE, node) else '"' + node.replace('"', '\\"') + '"'
