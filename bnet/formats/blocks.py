"""The syntax that Hugin NET and Netica DNE share: nested ``heading { name = value; }`` blocks."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from bnet.errors import FormatError
from bnet.formats.draft import MOST_DEPTH, Draft
from bnet.formats.scanner import CLOSE, Scanner, pattern, without_comments

STRING = r'"(?:[^"\\]++|\\.)*+"'
_ATTRIBUTE = pattern(rf'([^\s=;{{}}"]++)\s*+=((?:[^=;{{}}"]++|{STRING})*+);')
# Only a formula holds "=". Anywhere else it shows that a semicolon is missing.
_FORMULA = pattern(rf'(model_data)\s*+=((?:[^;{{}}"]++|{STRING})*+);')
_HEADING = pattern(r'([^;{}"]*+)\{')
_KIND = re.compile(r"(\w*+)(.*)", re.DOTALL)
_ITEM = re.compile(rf'{STRING}|[^\s,()"]++', re.DOTALL)
_ITEM_OR_COMMA = re.compile(f"{_ITEM.pattern}|,", re.DOTALL)
_ESCAPE = re.compile(r'\\(\n\s*+|["\\nt])')
_ESCAPE_OR_BYTES = re.compile(rf"{_ESCAPE.pattern}|(?:\\[0-9A-Fa-f]{{2}}(?:\\\n\s*+)?)++")
_ESCAPED = {'"': '"', "\\": "\\", "n": "\n", "t": "\t"}

_ONCE = {"states", "statetitles", "levels", "numstates", "parents", "data", "probs", "functable"}
_ONCE |= {"kind", "chance", "discrete", "delays", "subtype", "state_values"}


class Value(NamedTuple):
    """The text of an attribute, and its place."""

    at: int
    text: str


@dataclass
class Block:
    """A heading, such as ``node rain``, and what stands in the braces after it."""

    at: int
    kind: str
    name: str
    has_bytes: bool = False  # whether its strings may spell bytes in hexadecimal
    values: dict[str, Value] = field(default_factory=dict)
    blocks: list["Block"] = field(default_factory=list)

    def items(self, attribute: str) -> list[str]:
        """The words and strings of an attribute, however nested. Empty if it is absent."""
        text = self.values[attribute].text if attribute in self.values else ""
        if '"' not in text:
            return text.replace(",", " ").replace("(", " ").replace(")", " ").split()
        return [unquoted(item, self.has_bytes) for item in _ITEM.findall(text)]

    def slots(self, attribute: str) -> list[str]:
        """The strings of a flat list with commas, in which one that is left out is blank."""
        text = self.values[attribute].text if attribute in self.values else ""
        slots = [""]
        for item in _ITEM_OR_COMMA.findall(text):
            if item == ",":
                slots.append("")
            else:
                slots[-1] += unquoted(item, self.has_bytes)
        return slots if slots != [""] else []

    def item(self, attribute: str, default: str = "") -> str:
        """The one word or string of an attribute."""
        return " ".join(self.items(attribute)) or default


def parse(text: str, comment: str, has_bytes: bool = False) -> tuple[list[Block], Draft]:
    """The outermost blocks of a text, and a draft that knows their lines."""
    # The closing quote is optional, so that an unclosed string is passed over only once.
    scanner = Scanner(without_comments(text, f"{STRING}?", comment))
    nest = [Block(0, "", "")]
    while len(nest) > 1 or not scanner.at_end():
        at, block = scanner.at, nest[-1]
        if len(nest) > 1 and (found := scanner.take(_ATTRIBUTE) or scanner.take(_FORMULA)):
            name, value = found.groups()
            if name in _ONCE and name in block.values:
                raise scanner.draft.error(at, f"{block.name!r} has its {name} twice.")
            block.values[name] = Value(at, value)
        elif len(nest) > 1 and scanner.take(CLOSE):
            nest.pop()
        else:
            inside = f"'name = value;' or '}}' in {block.name or block.kind!r}"
            heading = scanner.need(_HEADING, inside if len(nest) > 1 else "a block")[1]
            kind, name = _KIND.findall(heading)[0]
            nest.append(Block(at, kind, name.strip(), has_bytes))
            block.blocks.append(nest[-1])
            if len(nest) > MOST_DEPTH:
                raise scanner.draft.error(at, f"Blocks are nested more than {MOST_DEPTH} deep.")
    return nest[0].blocks, scanner.draft


def misplaced(draft: Draft, inner: Block, outer: Block) -> FormatError:
    """The error for a part of the model that stands where no reader looks for it."""
    inside = outer.name or outer.kind
    return draft.error(inner.at, f"This {inner.kind} is inside {inside!r}. Is a '}}' misplaced?")


def unquoted(item: str, has_bytes: bool = False) -> str:
    """A word as it is, or what a string stands for."""
    if item[0] != '"':
        return item
    return (_ESCAPE_OR_BYTES if has_bytes else _ESCAPE).sub(_unescaped, item[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1]:
        return _ESCAPED.get(escape[1], "")
    try:
        return bytes.fromhex(escape[0].replace("\\", " ")).decode()
    except ValueError:
        return escape[0]
