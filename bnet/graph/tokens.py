"""The words of a graph's text, taken one at a time, and errors that give their line and column."""

import re
from typing import NamedTuple

from bnet.errors import FormatError

_TOKEN = r"""(?xs)
    (?P<gap> [\s;,\ufeff]+ )
  | (?P<arrow> <-> | -> | <- | [↔→←] )
  | (?P<undirected> [<@]?--+[>@]? | @-[>@]? | <?-@ )
  | (?P<name> [\w.]+ (?:\[t-[1-9][0-9]*\])? | "(?:\\"|[^"])*+" )
  | (?P<mark> . )
"""
_NUMBER = r"[-+]?[\w.]+(?:[-+]\d+)?"


class Token(NamedTuple):
    """A name, an arrow or a mark, and where it starts."""

    kind: str
    text: str
    start: int
    gap: str  # The spaces, new lines, semicolons and commas before it.


class Tokens:
    """A text, and the token that comes `next` in it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._match = re.compile(_TOKEN).match
        self.look_at(0)

    def value(self) -> str:
        """Take an ``=`` and the number or name after it."""
        self.take()
        if bare := re.compile(_NUMBER).match(self._text, self.next.start):
            self.look_at(bare.end())
            return bare[0]
        return self.name("a value")

    def name(self, what: str) -> str:
        """Take a name, without its quotes. An error calls it `what`."""
        if self.next.kind != "name":
            raise self.expected(what)
        text = self.take().text
        if not text.startswith('"'):
            return text
        return re.sub(r"\\[\r\n]+", "", text[1:-1]).replace('\\"', '"')  # A line may be continued.

    def take(self) -> Token:
        """Move past the next token."""
        token = self.next
        self.look_at(token.start + len(token.text))
        return token

    def look_at(self, start: int) -> None:
        """Move to a place in the text."""
        found, gap = self._match(self._text, start), ""
        if found and found.lastgroup == "gap":
            gap = found[0]
            found = self._match(self._text, found.end())
        if found:
            self.next = Token(str(found.lastgroup), found[0], found.start(), gap)
        else:
            self.next = Token("end", "", len(self._text), gap)

    def expected(self, what: str) -> FormatError:
        """The error for finding something other than `what` next."""
        kind, text, *_ = self.next
        if kind == "undirected":
            return self.error(f"A DAG has no {text!r} edge; use '->', '<-' or '<->'")
        if text == '"':
            return self.error("This quote is never closed")
        if kind == "end":
            return self.error(f"Expected {what}, but the text ends")
        odd = kind != "arrow" and text not in "{}[]="
        hint = ". A name with spaces or punctuation goes in double quotes" if odd else ""
        return self.error(f"Expected {what}, not {text!r}{hint}")

    def error(self, message: str, token: Token | None = None) -> FormatError:
        """The error for a fault at a token, by default the next."""
        start = (token or self.next).start
        line, column = (
            self._text.count("\n", 0, start) + 1,
            start - self._text.rfind("\n", 0, start),
        )
        return FormatError(f"Graph text, line {line}, column {column}: {message.rstrip('.')}.")
