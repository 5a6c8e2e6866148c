"""The chart of a belief over time."""

from typing import Any

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.dataset import as_dataset
from bnet.drawing import figure, style
from bnet.drawing.diagram import Diagram
from bnet.drawing.picture import Picture
from bnet.drawing.style import cell, left, note, right, table, text
from bnet.errors import ModelError, counted

_WIDTH, _HEIGHT, _MOST_BARS = 480, 40, 160  # points, and bars of a state
_LEVEL_HEIGHT, _LINE = 150, 2  # points
_PLACES = "top", "middle", "bottom"  # of the marks on a scale

_Bar = list[tuple[int, str]]  # heights and colours, from the top down


def chart(frame: Any, most_states: int, chosen: figure.Style) -> Picture:
    """A bar for each row. In a long series, a bar stands for several rows."""
    data = as_dataset(frame)
    rows = len(data)
    # Without an index, a forecast of several sequences starts with their label and the step.
    first = 2 if data.columns[1:2] == ("step",) and not hasattr(frame, "index") else 0
    names, numbers = data.columns[first:], map(data.frame.numbers, range(first, len(data.columns)))
    columns = np.array([np.full(rows, np.nan) if each is None else each for each in numbers], float)
    is_gaussian = names == ("mean", "std") and (columns[1] >= 0).all()
    is_discrete = (columns >= 0).all() and np.allclose(columns.sum(axis=0), 1, atol=0.01)
    if not (rows and np.isfinite(columns).all() and (is_gaussian or is_discrete)):
        raise ModelError(
            "bnet.draw takes a frame only if it is the report of check_dag, or if each row is a "
            "belief as filter, smooth and forecast give: probabilities that sum to 1, or just the "
            'columns "mean" and "std".'
        )
    starts = np.arange(0, rows, each := -(-rows // _MOST_BARS))
    means = np.add.reduceat(columns, starts, axis=1) / np.diff([*starts, rows])
    over = f" over {each:,} rows" if each > 1 else ""
    if is_gaussian:
        bands = [_level(columns, means[0], starts)]
        meaning = f"The line is the mean{over}, and the band covers ±2 standard deviations."
    else:
        bands = _states(names, means, most_states)
        meaning = f"A bar is the {over and 'mean '}probability{over}, from 0 to 1."
    width = _WIDTH // len(starts)
    lines = [[right(label), cell(_band(bars, width))] for label, bars in bands]
    ends = [left(note(_row_label(frame, 0))), right(note(_row_label(frame, rows - 1)))]
    axis = f"The axis is {counted(rows, 'row')} in order, whatever their times or sequences."
    notes = [text(each, style.NOTE_SIZE, style.MUTED, width=96) for each in (axis, meaning)]
    lines += [[cell(), cell(markup)] for markup in (table([ends]), *notes)]
    figure.apply_to_words(chosen, words := Diagram({}, []))
    graph = words.page()
    graph.node("chart", f"<{table(lines, bgcolor=style.PAPER, cellpadding=3)}>", shape="plain")
    return Picture(graph, f"a belief over {counted(rows, 'row')}")


def _states(states: Any, means: Floats, most: int) -> list[tuple[str, list[_Bar]]]:
    """A name and bars for each state. The least probable share the last."""
    shown = np.sort(np.argsort(-means.max(axis=1), kind="stable")[:most])
    bands = [(states[at], means[at]) for at in shown.tolist()]
    if rest := len(means) - len(shown):
        bands.append((f"{rest:,} more", np.delete(means, shown, axis=0).sum(axis=0)))
    return [(text(name), list(map(_bar, band))) for name, band in bands]


def _bar(probability: float) -> _Bar:
    height = round(min(probability, 1) * _HEIGHT)
    return [(_HEIGHT - height, style.TINT), (height, style.BLUE)]


def _level(columns: Floats, means: Floats, starts: Ints) -> tuple[str, list[_Bar]]:
    """A scale, and bars that make a line in a band. A bar's band covers those of all its rows."""
    highs = np.maximum.reduceat(columns[0] + 2 * columns[1], starts)
    lows = np.minimum.reduceat(columns[0] - 2 * columns[1], starts)
    top, span = highs.max(), highs.max() - lows.min()
    if not span:
        top, span = top + 1, 2
    depths = np.rint((top - np.array([highs, means, lows])) / span * _LEVEL_HEIGHT).astype(int)
    band = style.paler(style.BLUE)
    colours = style.TINT, band, style.BLUE, band, style.TINT
    heights = [(a, b - a, _LINE, c - b, _LEVEL_HEIGHT - c) for a, b, c in depths.T.tolist()]
    marks = zip(style.column([top, top - span / 2, top - span], span), _PLACES, strict=True)
    scale = table([right(note(mark), valign=at, height=_LEVEL_HEIGHT // 3)] for mark, at in marks)
    return scale, [list(zip(each, colours, strict=True)) for each in heights]


def _band(bars: list[_Bar], width: int) -> str:
    size = {"fixedsize": "true", "width": width}
    stacks = (table([cell("", height=h, bgcolor=c, **size)] for h, c in bar if h) for bar in bars)
    return table([map(cell, stacks)])


def _row_label(frame: Any, row: int) -> str:
    """What the index calls a row: "row 7", "year 1871" or "id 2, step 1"."""
    if not hasattr(frame, "index"):
        return f"row {row}"
    labels = frame.index[row] if frame.index.nlevels > 1 else [frame.index[row]]
    pairs = zip(frame.index.names, labels, strict=True)
    return ", ".join(f"{name or 'row'} {label}" for name, label in pairs)
