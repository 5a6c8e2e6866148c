"""One style for every picture: its colours, and the pieces of Graphviz's HTML-like labels.

The page shows through, so all text sits on a fill of its own and lines are of middle lightness.
Blue and orange stay apart for colour-blind readers, and no meaning rests on hue alone.
Users' words enter a picture only through `text`, which is what keeps them from being markup.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape
from itertools import chain
from math import floor, isfinite, log10
from textwrap import wrap
from unicodedata import east_asian_width

import numpy as np

from bnet.arrays import Floats

PAPER = "#ffffff"
INK = "#1d2733"
MUTED = "#5a6573"
LINE = "#838d99"
TINT = "#edf0f4"
SLATE = "#434e5c"
BLUE = "#2b7bba"
PALE_BLUE = "#cde2f4"
ORANGE = "#eb9a32"
PALE_ORANGE = "#fdf1de"

FONT = "Arial"
NAME_SIZE, TEXT_SIZE, NOTE_SIZE = 12, 10, 9

_LINE_LENGTH = 32
_MOST_LINES = 6
_KEY_COLUMNS = 5
_LEAST_SPELLED = 1e-4  # percent; a smaller risk has an exponent
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# Graphviz reads \N and its like even in these labels, and takes a lone ] for no text at all.
_QUIRKS = str.maketrans({"\\": "\\\\", "]": "&#93;"})


def text(
    words: object,
    size: int = TEXT_SIZE,
    colour: str = INK,
    *,
    bold: bool = False,
    width: int = _LINE_LENGTH,
) -> str:
    """Markup that shows `words` letter for letter, on several lines if longer than `width`."""
    shown = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(words))
    markup = "<br/>".join(escape(line).translate(_QUIRKS) for line in lines_of(shown, width)) or " "
    markup = f"<b>{markup}</b>" if bold else markup
    return f'<font point-size="{size}" color="{colour}">{markup}</font>'


def name_width(name: object) -> float:
    """About how wide a node's name is, in points."""
    return max(
        sum(12 if _is_wide(letter) else 9 if letter.isupper() else 6.4 for letter in line)
        for line in lines_of(str(name))
    )


def note(words: object, colour: str = MUTED) -> str:
    """Markup for a small remark."""
    return text(words, NOTE_SIZE, colour, width=2 * _LINE_LENGTH)


def cell(markup: str = "", **attributes: object) -> str:
    """A table's cell."""
    return f"<td{_attributes(attributes)}>{markup}</td>"


def left(markup: str, **attributes: object) -> str:
    """A cell whose lines start at its left edge."""
    return cell(markup, align="left", balign="left", **attributes)


def right(markup: str, **attributes: object) -> str:
    """A cell whose lines end at its right edge."""
    return cell(markup, align="right", balign="right", **attributes)


def table(rows: Iterable[Iterable[str]], **attributes: object) -> str:
    """A table of cells, with no lines or gaps unless asked."""
    plain = {"border": 0, "cellborder": 0, "cellspacing": 0, "cellpadding": 0}
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    return f"<table{_attributes(plain | attributes)}>{body}</table>"


def strip(pieces: Iterable[tuple[int, str]], height: int, **attributes: object) -> str:
    """Coloured pieces side by side, each with its width in points."""
    shown = [(width, colour) for width, colour in pieces if width > 0]
    cells = [cell(width=width, height=height, bgcolor=colour) for width, colour in shown]
    total = sum(width for width, _ in shown)
    return table([cells], fixedsize="true", width=total, height=height, **attributes)


def sample(colour: str, height: int = 8, width: int = 14) -> str:
    """A bar, for a key."""
    return strip([(width, colour)], height, align="right")


def line(colour: str, height: int, is_dashed: bool = False) -> str:
    """A piece of an edge, for a key."""
    gap = PAPER if is_dashed else colour
    return strip([(5, colour), (3, gap)] * 2 + [(5, colour)], height, align="right")


def key(entries: Iterable[tuple[str, str]]) -> str:
    """Rows of samples, each with its meaning."""
    pairs = [(cell(shown, cellpadding=3), left(note(f"{words}   "))) for shown, words in entries]
    starts = range(0, len(pairs), _KEY_COLUMNS)
    return table(chain.from_iterable(pairs[at : at + _KEY_COLUMNS]) for at in starts)


def tag(words: object) -> dict[str, str]:
    """The attributes that label an edge."""
    filled = table([[cell(note(words), cellpadding=1)]], bgcolor=PAPER)
    return {"label": f"<{table([[cell(filled, cellpadding=2)]])}>", "fontname": FONT}


def enlarged(markup: str, zoom: float) -> str:
    """The same markup with larger letters."""
    return re.sub(r'(?<=point-size=")\d+', lambda size: str(round(int(size[0]) * zoom)), markup)


def paler(colour: str) -> str:
    """A tint on which text can be read."""
    return "#" + bytes(round(255 - 0.4 * (255 - c)) for c in bytes.fromhex(colour[1:])).hex()


def unrounded(beliefs: Floats) -> Floats:
    """Rows of probabilities, with a 1 just where all else is impossible. Rounding blurs that."""
    is_certain = np.count_nonzero(beliefs, axis=-1, keepdims=True) == 1
    return np.where(is_certain, beliefs > 0, np.minimum(beliefs, np.nextafter(1, 0)))


def percentage(probability: float) -> str:
    """To a tenth of a percent, or to two digits of any small risk. Only certainty is 0% or 100%."""
    if 0.01 <= probability <= 0.99:
        return f"{probability:.1%}"
    if probability in (0, 1):
        return f"{probability:.0%}"
    risk = 100 * min(probability, 1 - probability)
    if risk < _LEAST_SPELLED:
        tiny = f"{risk:.1e}%".replace("e-0", "e-")
        return _typeset(tiny) if probability < 0.5 else f">{100 - _LEAST_SPELLED}%"
    written = f"{100 * probability:.{1 - floor(log10(risk))}f}".rstrip("0")
    return f"{written}{'0' * written.endswith('.')}%"


def number(value: float, digits: int = 3) -> str:
    """A number to a few digits, with a real minus sign."""
    written = f"{value + 0.0:.{digits}g}"
    if 10**digits <= abs(float(written)) < 1e15:
        written = f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.0f}"  # Years have no comma.
    if written == "1" and value < 1:  # A probability of 0.9999 is no certainty.
        written = f"{value:.{min(1 - floor(log10(1 - value)), 15)}g}"
    return _typeset(written)


def column(values: Sequence[float], scale: float | None = None, sign: str = "") -> list[str]:
    """Numbers with the same decimals: three digits of `scale`, by default of the largest."""
    scale = scale or max((abs(value) for value in values if isfinite(value)), default=0) or 1
    decimals = max(2 - floor(log10(scale)), 0)
    if decimals > 6 or scale >= 1e9:
        return [number(value) for value in values]
    return [_typeset(f"{value:{sign if value else ''}z,.{decimals}f}") for value in values]


def lines_of(words: str, width: int = _LINE_LENGTH) -> list[str]:
    """Lines of about `width` letters, where a Chinese character counts as two."""
    length = len(words) + sum(map(_is_wide, words))
    if length <= width:
        return [words]
    return wrap(words, width * len(words) // length, max_lines=_MOST_LINES, placeholder="…") or [""]


def _is_wide(letter: str) -> bool:
    return east_asian_width(letter) in "WF"


def _typeset(written: str) -> str:
    return written.replace("-", "\N{MINUS SIGN}").replace("inf", "\N{INFINITY}")


def _attributes(attributes: dict[str, object]) -> str:
    return "".join(f' {name}="{value}"' for name, value in attributes.items())
