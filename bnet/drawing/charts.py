"""The charts of a diagnosis: ranked bars, and the tornado of a sensitivity analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from math import isfinite
from typing import NamedTuple

from bnet.diagnosis.influence import Influence
from bnet.diagnosis.information import InformationValues
from bnet.diagnosis.sensitivity import Entry, Sensitivity
from bnet.drawing import figure, style
from bnet.drawing.diagram import Diagram
from bnet.drawing.picture import Picture, blank_graph
from bnet.drawing.structure import headings
from bnet.drawing.style import cell, column, left, note, number, right, strip, table, text
from bnet.errors import counted
from bnet.labels import Label, Name

Chartable = Influence | InformationValues | Sensitivity

_WIDTH, _BAR_HEIGHT, _ROW_HEIGHT = 220, 11, 19  # points
_LABEL_LENGTH = 60


class _Chart(NamedTuple):
    title: str
    labels: Sequence[str]
    reaches: Sequence[Sequence[tuple[float, str]]]  # how far from the axis, and in what colour
    columns: Mapping[str, Sequence[str]]
    key: Sequence[tuple[str, str]] = ()  # a colour and its meaning
    axis: str = "0"


def chart(result: Chartable, most: int, chosen: figure.Style) -> Picture:
    """The picture of a result's first rows."""
    titles = headings(result.titles, result.titles)

    def called(name: Name) -> str:
        return titles.get(name, str(name))

    if isinstance(result, Influence):
        drawn = _influence(result, most, called)
    elif isinstance(result, InformationValues):
        drawn = _information(result, most, called)
    else:
        drawn = _tornado(result, most, called)
    key = [(style.sample(colour, width=12), meaning) for colour, meaning in drawn.key]
    words = Diagram({}, [], list(result._sentences(called)), key)
    figure.apply_to_words(chosen, words)
    graph = blank_graph(chosen.width)
    markup = _page(drawn, words, len(result) - len(drawn.labels))
    graph.node("chart", f"<{markup}>", shape="plain")
    return Picture(graph, counted(len(drawn.labels), "bar"))


def _influence(result: Influence, most: int, called: Callable[[Name], str]) -> _Chart:
    effects = list(islice(result.values(), most))
    return _Chart(
        f"Weight of evidence for {called(result.target)} = {result.state}",
        [f"{called(each.variable)} = {each.shown}" for each in effects],
        [_by_sign(each.weight) for each in effects],
        {
            "bits": column([each.weight for each in effects], sign="+"),
            "P without": [style.percentage(each.without[result.state]) for each in effects],
        },
        [(style.ORANGE, "against"), (style.BLUE, "for")],
    )


def _information(result: InformationValues, most: int, called: Callable[[Name], str]) -> _Chart:
    candidates, is_entropy = list(islice(result.values(), most)), result.measure == "entropy"
    title = "Value of information"
    columns = {"bits" if is_entropy else "loss saved": column([each.value for each in candidates])}
    if result.has_costs:
        title = "Information per cost" if is_entropy else "Net value of information"
        columns["cost"] = [number(each.cost or 0) for each in candidates]
        columns["per cost" if is_entropy else "net"] = column([each.score for each in candidates])
    return _Chart(
        f"{title} on {called(result.target)}",
        [called(each.variable) for each in candidates],
        [_by_sign(each.score) for each in candidates],
        columns,
    )


def _tornado(result: Sensitivity, most: int, called: Callable[[Name], str]) -> _Chart:
    def titled(entry: Entry) -> Entry:
        given: dict[Name, Label] = {called(name): state for name, state in entry.given.items()}
        return entry._replace(variable=called(entry.variable), given=given)

    entries, now = list(map(titled, islice(result, most))), result.posterior
    widest = max((each.range[1] - each.range[0] for each in entries), default=0)
    return _Chart(
        f"Sensitivity of {called(result.target)} = {result.state}",
        [each.name for each in entries],
        [[(each.lowered - now, style.ORANGE), (each.raised - now, style.BLUE)] for each in entries],
        {
            "entry": [number(each.value) for each in entries],
            "least": column([each.range[0] for each in entries], widest),
            "most": column([each.range[1] for each in entries], widest),
        },
        [(style.ORANGE, "entry lowered"), (style.BLUE, "entry raised")],
        column([now], widest)[0],
    )


def _by_sign(reach: float) -> list[tuple[float, str]]:
    return [(reach, style.BLUE if reach > 0 else style.ORANGE)]


def _page(chart: _Chart, words: Diagram, hidden: int) -> str:
    parts = [
        left(text(words.title or chart.title, style.NAME_SIZE, bold=True, width=72), cellpadding=1),
        *(left(text(each, colour=style.MUTED, width=96), cellpadding=1) for each in words.caption),
        cell(height=6),
        cell(
            _bars(chart, words.key, hidden) if chart.labels else note("There is nothing to rank.")
        ),
    ]
    return table([[cell(table([part] for part in parts), cellpadding=8)]], bgcolor=style.PAPER)


def _bars(chart: _Chart, key: Sequence[tuple[str, str]], hidden: int) -> str:
    """A row for each label: the two sides of the axis, and then the figures."""
    reaches = [reach for bar in chart.reaches for reach, _ in bar]
    # An infinite bar runs a little beyond the longest finite one.
    beyond = 1.15 * max((abs(reach) for reach in reaches if isfinite(reach)), default=0) or 1
    low, high = max(min(0, *reaches), -beyond), min(max(0, *reaches), beyond)
    span = high - low or 1
    before = round(_WIDTH * (-low / span))

    def side(bar: Sequence[tuple[float, str]], sign: int) -> str:
        room = before if sign < 0 else _WIDTH - before
        reach, colour = max((sign * reach, colour) for reach, colour in bar)
        length = round(min(_WIDTH * (max(reach, 0) / span), room))
        pieces = [(length, colour), (room + 1 - length, style.PAPER)][::sign]
        drawn = strip(pieces, _BAR_HEIGHT, align="right" if sign < 0 else "left")
        return cell(drawn, height=_ROW_HEIGHT)

    def figures(markups: Iterable[str]) -> list[str]:
        return [part for each in markups for part in (cell(width=12), right(each))]

    rows = [[cell(), cell(width=8), cell(), cell(), cell(), *figures(map(note, chart.columns))]]
    for label, bar, *values in zip(
        chart.labels, chart.reaches, *chart.columns.values(), strict=True
    ):
        name = right(text(label, width=_LABEL_LENGTH), cellpadding=4)
        axis = cell(width=1, bgcolor=style.SLATE)
        rows.append([name, cell(), side(bar, -1), axis, side(bar, 1), *figures(map(text, values))])
    more = right(note(f"and {hidden:,} more" if hidden else ""), cellpadding=4)
    rows.append([more, cell(), cell(_axis_label(chart.axis, before), colspan=3)])
    if key:
        rows.append([cell(), cell(), cell(style.key(key), colspan=3)])
    return table(rows)


def _axis_label(label: str, before: int) -> str:
    """The axis's value, under it."""
    half = 3 * min(len(label), 20)
    start = min(max(before - half, 1), _WIDTH - 2 * half)
    gap, rest = cell(width=start), cell(width=_WIDTH + 3 - start - 2 * half)
    return table([[gap, cell(note(label), width=2 * half), rest]])
