"""The belief in a binned variable: a column for each bin, over the edges between them.

Columns are equally wide, so that a point, an open end and a long tail are all easy to read.
"""

from itertools import groupby
from math import ceil

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.drawing import style
from bnet.drawing.style import cell, note, number, strip, table

_WIDTH, _MOST_WIDTH, _HEIGHT = 150, 240, 32  # points
_MOST_COLUMNS = 30
_LETTER = 5.2  # points, the width of a digit in a note


def histogram(bins: Bins, posterior: Floats, prior: Floats | None, colour: str) -> str:
    """Columns as high as their probabilities. Where there are very many, neighbours share one."""
    beliefs, edges = np.array([posterior] if prior is None else [posterior, prior]), bins.edges
    if edges[0] > edges[-1]:
        beliefs, edges = beliefs[:, ::-1], edges[::-1]
    starts = range(0, len(bins), ceil(len(bins) / _MOST_COLUMNS))
    beliefs = style.unrounded(np.add.reduceat(beliefs, starts, axis=1))
    ticks = _ticks([*(edges[start] for start in starts), edges[-1]])
    room = ceil(_LETTER * max(map(len, ticks))) + 6
    width = min(_WIDTH // len(starts), 40)
    if room * len(starts) <= _MOST_WIDTH:  # Then every edge can be written.
        width = max(width, room)
    width += width % 2
    step = ceil(room / width)  # columns from one written edge to the next
    margin = cell(width=step * width // 2)

    heights = np.ceil(_HEIGHT * beliefs / beliefs.max()).astype(int).T.tolist()
    rows = [[margin, *(_column(each, colour, width) for each in heights), margin]]
    if width >= 24:
        shares = (cell(note(_percent(share)), width=width) for share in beliefs[0].tolist())
        rows.insert(0, [margin, *shares, margin])
    runs = groupby(ticks[::step])  # The two edges of a single value are one label, under it.
    axis = [cell(note(tick), width=len([*run]) * step * width) for tick, run in runs]
    axis += [cell(width=spare * width)] if (spare := len(starts) % step) else []
    size = {"fixedsize": "true", "width": (len(starts) + step) * width}
    plot = table(rows, height=_HEIGHT + 13 * (len(rows) - 1), **size)
    return table([[cell(plot)], [cell(height=2)], [cell(table([axis], height=13, **size))]])


def _column(heights: list[int], colour: str, width: int) -> str:
    """The posterior's bar, and the prior's thinner one beside it. Nothing at all is a pale line."""
    thin = max(width // 5, 1) * (len(heights) - 1)
    pieces = zip(heights, (width - 1 - thin, thin), (colour, style.ORANGE), strict=False)
    bars = [
        cell(
            strip([(wide, fill if high else style.TINT)], max(high, 1), valign="bottom"),
            height=_HEIGHT,
        )
        for high, wide, fill in pieces
    ]
    return cell(table([bars], fixedsize="true", width=width - 1, height=_HEIGHT), width=width)


def _ticks(edges: list[float]) -> list[str]:
    """Edges with enough digits to tell them apart."""
    spellings = ([number(edge, digits) for edge in edges] for digits in range(3, 18))
    return next(ticks for ticks in spellings if len(set(ticks)) == len(set(edges)))


def _percent(share: float) -> str:
    """Only what is certain reads 0% or 100%."""
    rounded = f"{share:.0%}"
    return rounded if share in (0, 1) else {"0%": "<1%", "100%": ">99%"}.get(rounded, rounded)
