"""Nodes that show their tables."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from bnet.drawing import style
from bnet.drawing.diagram import Diagram
from bnet.drawing.style import cell, left, note, number, table, text
from bnet.errors import counted
from bnet.labels import Name
from bnet.printing import TextTable

_MOST_TABLE_ROWS = 12


def add_tables(diagram: Diagram, net: Any, names: Sequence[Name], most_states: int) -> None:
    """Put some nodes' tables, as they print, in their boxes."""
    for name in names:
        box = diagram.boxes[name]
        if net[name].stored_kind == "decision":
            continue
        grid = _grid(name, net[name]._text_table(), most_states)
        box.body = table([[cell(box.body)], [cell(height=5)], [cell(grid)]]) if box.body else grid
        box.small_body = ""


def _grid(variable: Name, printed: TextTable, most_states: int) -> str:
    """The first rows and columns of a printed table."""
    labels = sum(not isinstance(value, float) for value in printed.rows[0])
    width = labels + most_states

    def line(values: Sequence[object], colour: str, fill: str) -> list[str]:
        # Set to the left, probabilities line up on their points.
        words = [number(each, 4) if isinstance(each, float) else each for each in values[:width]]
        cells = [left(text(each, colour=colour), bgcolor=fill, cellpadding=1) for each in words]
        gaps = [
            cell(width=2 if at == 0 else 14 if at == labels else 8, bgcolor=fill)
            for at in range(len(cells))
        ]
        return [*chain.from_iterable(zip(gaps, cells, strict=True)), cell(width=2, bgcolor=fill)]

    own = [
        str(title).removeprefix(f"{variable}=").removeprefix(f"{variable}: ")
        for title in printed.header[labels:width]
    ]
    rows = [line([*printed.header[:labels], *own], style.MUTED, style.PAPER)]
    for count, row in enumerate(printed.rows[:_MOST_TABLE_ROWS]):
        rows.append(line(row, style.INK, style.PAPER if count % 2 else style.TINT))
    hidden = {
        "row": printed.total - _MOST_TABLE_ROWS,
        "column": len(printed.header) - width,
    }
    if more := [counted(n, f"more {kind}") for kind, n in hidden.items() if n > 0]:
        rows.append([cell(note(" and ".join(more)), colspan=len(rows[0]), cellpadding=1)])
    return table(rows)
