"""A cursor over the text of a brace format: BIF, DSC, Hugin NET or Netica DNE.

It takes a whole statement or list with one regular expression, not a token at a time. Patterns
use possessive repeats and never search ahead, so that reading is linear in the file's size.
"""

import re

from bnet.errors import FormatError
from bnet.formats.draft import ENCODING_HINT, Draft

_SPACE = re.compile(r"\s*+")


def pattern(expression: str) -> re.Pattern[str]:
    """An expression for `Scanner.take`: it also takes the space that follows."""
    return re.compile(rf"(?:{expression})\s*+", re.DOTALL)


def without_comments(text: str, string: str, comment: str) -> str:
    """The text with each `comment` outside a `string` blanked, and its lines numbered as before."""

    def blanked(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else " " + "\n" * found[0].count("\n")

    return re.sub(f"{string}|{comment}", blanked, text, flags=re.DOTALL)


CLOSE = pattern(r"\}\s*+;?")
SLASH_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"


class Scanner:
    """A position, `at`, in a text without comments, and the `draft` of the network read so far."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.draft = Draft(lambda at: text.count("\n", 0, at) + 1)
        self.at = 0
        self.take(_SPACE)

    def at_end(self) -> bool:
        """Whether all the text has been taken."""
        return self.at == len(self.text)

    def take(self, expression: re.Pattern[str]) -> re.Match[str] | None:
        """Move past the expression, if it comes next."""
        found = expression.match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def need(self, expression: re.Pattern[str], what: str) -> re.Match[str]:
        """Move past the expression, which must come next."""
        found = expression.match(self.text, self.at)
        if not found:
            raise self.expected(what)
        self.at = found.end()
        return found

    def expected(self, what: str) -> FormatError:
        """The error for finding something other than `what` here."""
        ahead = self.text[self.at : self.at + 40].partition("\n")[0]
        found = repr(ahead) if ahead else "the end of the file"
        hint = f" {ENCODING_HINT}" if "\0" in ahead else ""
        return self.draft.error(self.at, f"Expected {what}, but found {found}.{hint}")
