"""XML as a tree whose elements know their lines, for XMLBIF and XDSL. No entity is expanded."""

import re
from collections.abc import Iterator, Mapping
from html import escape
from xml.parsers import expat

from bnet.errors import FormatError
from bnet.formats.draft import MOST_DEPTH

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'

# Not XML, but written by JavaBayes (<?XML ...?>) and by one version of aGrUM (<!- ... ->).
_NOT_XML = re.compile(r"\A\s*+<\?(?i:xml)\s[^<>]*+>|<!-(?!-)[^<>]*?(?<!-)->")


class Element:
    """An element. Its tag and its attributes' names are in lower case, without a prefix."""

    __slots__ = ("attributes", "children", "line", "pieces", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], line: int) -> None:
        self.tag = tag.rpartition(":")[2].lower()
        self.attributes = {name.lower(): value for name, value in attributes.items()}
        self.line = line
        self.children: list[Element] = []
        self.pieces: list[str] = []

    @property
    def text(self) -> str:
        """The element's own text, without the space around it."""
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["Element"]:
        """The children with any of these tags."""
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str, required: bool = True) -> "Element":
        """The only child with this tag. An empty one stands in if it is not `required`."""
        found = self.all(tag)
        if len(found) > 1 or (required and not found):
            raise FormatError(
                f"line {self.line}: <{self.tag}> needs one <{tag}>, but has {len(found)}."
            )
        return found[0] if found else Element(tag, {}, self.line)

    def words(self, tag: str) -> list[str]:
        """The words in the child with this tag, if there is one."""
        return self.one(tag, required=False).text.split()

    def descendants(self) -> Iterator["Element"]:
        """Every element inside this one, in no particular order."""
        waiting = list(self.children)
        while waiting:
            element = waiting.pop()
            yield element
            waiting += element.children


def parse(text: str, root: str, homes: Mapping[str, tuple[str, ...]]) -> Element:
    """The root element, which must have the tag `root`.

    `homes` has the tags that hold the model, each with those that it may stand in. Anywhere else,
    a reader would pass over it.
    """
    parser = expat.ParserCreate()
    nest = [Element("", {}, 1)]

    def is_ours() -> bool:
        return len(nest) > 1 and nest[1].tag == root

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, attributes, parser.CurrentLineNumber)
        if len(nest) > MOST_DEPTH:
            raise FormatError(f"line {element.line}: Elements are nested over {MOST_DEPTH} deep.")
        if element.tag in homes and nest[-1].tag not in homes[element.tag] and is_ours():
            home = homes[element.tag][0]
            raise FormatError(f"line {element.line}: <{element.tag}> belongs directly in <{home}>.")
        nest[-1].children.append(element)
        nest.append(element)

    def refuse_entity(name: str, *_: object) -> None:
        raise FormatError(f"line {parser.CurrentLineNumber}: The entity {name!r} is not expanded.")

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: nest.pop()
    parser.CharacterDataHandler = lambda piece: nest[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(_NOT_XML.sub(lambda found: "\n" * found[0].count("\n"), text), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise FormatError(f"line {error.lineno}: This is not valid XML: {cause}.") from None
    except UnicodeEncodeError as error:
        raise FormatError(f"The text holds an undecoded byte: {error}.") from None
    [element] = nest.pop().children  # The parser's handlers must not keep the tree alive.
    if element.tag != root:
        raise FormatError(
            f"line {element.line}: Expected <{root}>, but found <{element.tag}>. "
            "If this is another format, pass format=."
        )
    return element


def escaped(text: object) -> str:
    """Text that is safe between tags. Not every tool reads numeric references, so quotes stay."""
    return escape(str(text), quote=False)
