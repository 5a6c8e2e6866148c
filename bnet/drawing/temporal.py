"""Pictures over time: slices side by side, and the chart of a belief."""

from itertools import pairwise, product
from typing import Any

import graphviz
import numpy as np

from bnet.data.dataset import as_dataset
from bnet.drawing import figure, style
from bnet.drawing.diagram import HIGHLIGHTED, PLAIN, Box, Diagram, check_size
from bnet.drawing.picture import Picture
from bnet.drawing.style import cell, left, note, right, table, text
from bnet.errors import ModelError, counted
from bnet.graph.structure import Names
from bnet.labels import as_names
from bnet.temporal.network import TemporalNetwork
from bnet.temporal.template import Lagged

_WIDTH, _HEIGHT, _MOST_BARS = 480, 40, 160  # points, and bars of a state


def picture(thing: Any, marked: Names, most_states: int, chosen: figure.Style) -> Picture:
    """The picture of a temporal network, or of a frame of its beliefs."""
    words = Diagram({}, [])
    figure.apply_to_words(chosen, words)
    if isinstance(thing, TemporalNetwork):
        return _slices(words.page(), thing, marked)
    return _belief(words.page(), thing, most_states)


def _slices(graph: graphviz.Digraph, model: TemporalNetwork, marked: Names) -> Picture:
    """The latest slice and those that it looks back to, with the edges between them in blue."""
    template, lit = model._template, {model[name].variable for name in as_names(marked)}
    lags = sorted({0, 1, *(lag for _, lag in template.parents.values())}, reverse=True)
    edges = [
        (template.parents[parent], Lagged(node.variable))
        for node in template.nodes.values()
        for parent in node.parents
    ]
    within = [(a, b) for a, b in edges if not a.lag and template.role[b.variable] == "step"]
    edges += [
        (a._replace(lag=lag * (template.role[a.variable] == "step")), b._replace(lag=lag))
        for a, b in within
        for lag in lags[:-1]
    ]
    check_size(len(model) * len(lags), len(edges))
    ids, groups = dict[Lagged, str](), list[list[str]]()
    graph.graph_attr.update(rankdir="LR", nodesep="0.3", ranksep="0.3")
    graph.node_attr.update(shape="box", margin="0.12,0.06", height="0.36")
    graph.edge_attr.update(color=style.LINE, arrowsize="0.7", penwidth="1.1")
    panels = [("step", lag, f"t - {lag}" if lag else "t") for lag in lags]
    for number, (role, lag, title) in enumerate(
        [("constant", 0, "constant"), *panels, ("last", 0, "last")]
    ):
        groups.append([])
        with graph.subgraph(name=f"cluster{number}") as panel:
            panel.attr(
                label=f"<{note(title)}>",
                style="rounded,filled",
                color=style.LINE,
                fillcolor=style.PAPER,
            )
            for name in (name for name in model if template.role[name] == role):
                own = ids[Lagged(name, lag)] = f"n{len(ids)}"
                groups[-1].append(own)
                panel.node(own, **Box(name, HIGHLIGHTED if name in lit else PLAIN).attributes(32))
    for tail, head in edges:
        across = {"color": style.BLUE} if tail.lag > head.lag else {}
        graph.edge(ids[tail], ids[head], **across)
    for number, pair in enumerate(pairwise(filter(None, groups))):  # Each lies left of the next.
        graph.node(gap := f"gap{number}", shape="point", style="invis")
        for ends in (*product(pair[0], [gap]), *product([gap], pair[1])):
            graph.edge(*ends, style="invis")
    return Picture(graph, f"{counted(len(ids), 'node')} and {counted(len(edges), 'edge')}")


def _belief(graph: graphviz.Digraph, frame: Any, most_states: int) -> Picture:
    """A band of bars for each state. In a long series, a bar is the mean of several rows."""
    data = as_dataset(frame)
    columns: Any = list(map(data.frame.numbers, range(len(data.columns))))
    is_numeric = len(data) and columns and all(each is not None for each in columns)
    if not (is_numeric and np.min(columns) >= 0 and np.allclose(sum(columns), 1, atol=0.01)):
        raise ModelError(
            "bnet.draw takes a frame only if it is the report of check_dag, or if each row is a "
            "belief, as filter, smooth and forecast give."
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
    graph.node("chart", f"<{table(lines, bgcolor=style.PAPER, cellpadding=3)}>", shape="plain")
    return Picture(graph, f"a belief over {counted(rows, 'slice')}")


def _bar(probability: float, width: int) -> str:
    height = round(min(probability, 1) * _HEIGHT)
    pieces = [(_HEIGHT - height, style.TINT), (height, style.BLUE)]
    size = {"fixedsize": "true", "width": width}
    return cell(table([cell("", height=h, bgcolor=colour, **size)] for h, colour in pieces if h))
