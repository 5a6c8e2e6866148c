"""How answers print: as aligned text in a terminal, and as an HTML table in a notebook."""

import unicodedata
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from itertools import islice

# These classes keep MathJax from reading dollar signs in labels as formulas.
_NO_FORMULAS = 'class="tex2jax_ignore mathjax_ignore"'


class Tabular:
    """The base of all that prints as a table, with any sentences above and below it."""

    __slots__ = ()

    @abstractmethod
    def _text_table(self) -> "TextTable": ...

    def _sentences(self) -> list[str]:
        return []

    def _footnotes(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        return "\n".join([*self._sentences(), str(self._text_table()), *self._footnotes()])

    def _repr_html_(self) -> str:
        table = self._text_table().html()
        return _paragraph(self._sentences()) + table + _paragraph(self._footnotes())


class TextTable:
    """A header and the first rows of `total`. Floats go right; all else is text, and goes left.

    No more than `MOST_ROWS` are taken from `rows`, which may be lazy if `total` is given.
    """

    MOST_ROWS = 60

    def __init__(
        self, header: Sequence[object], rows: Iterable[Sequence[object]], total: int = 0
    ) -> None:
        self.header, self.rows = header, list(islice(rows, self.MOST_ROWS))
        self.total = max(total, len(rows) if isinstance(rows, Sequence) else len(self.rows))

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
        return (
            f"<table {_NO_FORMULAS}><thead>{line('th', header)}</thead>"
            f"<tbody>{body}</tbody></table>{_paragraph(self._footer())}"
        )

    def _cells(self) -> list[list[str]]:
        return [
            [f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in row]
            for row in [self.header, *self.rows]
        ]

    def _numeric(self) -> list[bool]:
        return [isinstance(cell, float) for cell in (self.rows[0] if self.rows else self.header)]

    def _footer(self) -> list[str]:
        hidden = self.total - len(self.rows)
        return [f"... and {hidden:,} more rows"] if hidden else []


def _paragraph(lines: list[str]) -> str:
    from html import escape

    return f"<p {_NO_FORMULAS}>{'<br>'.join(map(escape, lines))}</p>" if lines else ""


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def _padded(text: str, width: int, right: bool) -> str:
    gap = " " * (width - _width(text))
    return gap + text if right else text + gap
