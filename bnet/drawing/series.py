"""The chart of a belief over time."""

from typing import Any

import numpy as np

from bnet.data.dataset import as_dataset
from bnet.drawing import figure, style
from bnet.drawing.diagram import Diagram
from bnet.drawing.picture import Picture
from bnet.drawing.style import cell, left, note, right, table, text
from bnet.errors import ModelError, counted

_WIDTH, _HEIGHT, _MOST_BARS = 480, 40, 160  # points, and bars of a state


def chart(frame: Any, most_states: int, chosen: figure.Style) -> Picture:
    """A band of bars for each state. In a long series, a bar is the mean of several rows."""
    data = as_dataset(frame)
    columns: Any = list(map(data.frame.numbers, range(len(data.columns))))
    is_numeric = len(data) and columns and all(each is not None for each in columns)
    if not (is_numeric and np.min(columns) >= 0 and np.allclose(sum(columns), 1, atol=0.01)):
        raise ModelError(
            "bnet.draw takes a frame only if it is the report of check_dag, or if each row is a "
            "belief in a discrete variable, as filter, smooth and forecast give."
        )
    rows = len(data)
    starts = np.arange(0, rows, each := -(-rows // _MOST_BARS))
    means = np.add.reduceat(np.array(columns, float), starts, axis=1) / np.diff([*starts, rows])
    shown = np.sort(np.argsort(-means.max(axis=1), kind="stable")[:most_states])
    bands = [(data.columns[at], means[at]) for at in shown.tolist()]
    if rest := len(means) - len(shown):
        bands.append((f"{rest:,} more", np.delete(means, shown, axis=0).sum(axis=0)))
    width = min(_WIDTH // len(starts), 30)
    lines = [
        [right(text(name)), cell(table([[_bar(each, width) for each in band]]))]
        for name, band in bands
    ]
    index = getattr(frame, "index", range(rows))
    half = width * len(starts) // 2
    ends = table([[left(note(index[0]), width=half), right(note(index[-1]), width=half)]])
    lines.append([cell(), cell(ends)])
    meaning = "the probability" if each == 1 else f"the mean probability over {each:,} rows"
    lines.append([cell(), cell(note(f"A bar is {meaning}, from 0 to 1."))])
    figure.apply_to_words(chosen, words := Diagram({}, []))
    graph = words.page()
    graph.node("chart", f"<{table(lines, bgcolor=style.PAPER, cellpadding=3)}>", shape="plain")
    return Picture(graph, f"a belief over {counted(rows, 'row')}")


def _bar(probability: float, width: int) -> str:
    height = round(min(probability, 1) * _HEIGHT)
    pieces = [(_HEIGHT - height, style.TINT), (height, style.BLUE)]
    size = {"fixedsize": "true", "width": width}
    return cell(table([cell("", height=h, bgcolor=colour, **size)] for h, colour in pieces if h))
