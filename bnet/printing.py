"""How answers print: as aligned text in a terminal, and as an HTML table in a notebook."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class TextTable:
    """A header and the first rows of `total`. Floats go right; all else is text, and goes left."""

    MOST_ROWS: ClassVar[int] = 60

    header: Sequence[object]
    rows: Sequence[Sequence[object]]
    total: int = 0

    def __str__(self) -> str:
        cells, numeric = self._cells(), self._numeric()
        widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(_padded, row, widths, numeric)).rstrip() for row in cells]
        return "\n".join(lines + self._footer())

    def html(self) -> str:
        """The table as HTML, with every cell escaped."""
        from html import escape

        sides = ["right" if numeric else "left" for numeric in self._numeric()]

        def line(tag: str, row: list[str]) -> str:
            cells = (
                f'<{tag} style="text-align:{side};white-space:pre">{escape(cell)}</{tag}>'
                for cell, side in zip(row, sides, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        header, *rows = self._cells()
        body = "".join(line("td", row) for row in rows)
        footer = "".join(f"<p>{text}</p>" for text in self._footer())
        # The classes keep MathJax from reading dollar signs in labels as formulas.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead>{line('th', header)}</thead><tbody>{body}</tbody></table>{footer}"
        )

    def _cells(self) -> list[list[str]]:
        return [
            [f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in row]
            for row in [self.header, *self.rows[: self.MOST_ROWS]]
        ]

    def _numeric(self) -> list[bool]:
        return [isinstance(cell, float) for cell in (self.rows[0] if self.rows else self.header)]

    def _footer(self) -> list[str]:
        hidden = max(self.total, len(self.rows)) - min(len(self.rows), self.MOST_ROWS)
        return [f"... and {hidden:,} more rows"] if hidden else []


def _width(text: str) -> int:
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def _padded(text: str, width: int, right: bool) -> str:
    gap = " " * (width - _width(text))
    return gap + text if right else text + gap
