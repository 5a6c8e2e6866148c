"""What a network's nodes show inside: belief bars, or their tables."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.between import range_of
from bnet.bins import Bins
from bnet.drawing import style
from bnet.drawing.diagram import OBSERVED, Diagram, swatch
from bnet.drawing.histogram import histogram
from bnet.drawing.style import cell, left, note, number, percentage, right, strip, table, text
from bnet.errors import ModelError, counted
from bnet.labels import Name, States
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.evidence import Findings
from bnet.model.multinomial import MultinomialCPD
from bnet.model.network import BayesianNetwork
from bnet.model.results.distribution import Distribution
from bnet.model.results.mixture import Mixture
from bnet.model.soft_evidence import SOFT
from bnet.printing import TextTable

_BAR = 64  # points
_CURVE_HEIGHT, _CURVE_COLUMNS = 24, 40
_MOST_TABLE_ROWS = 12
_PARTLY_OBSERVED = OBSERVED._replace(fill="#c3cad3", ink=style.INK)


def add_beliefs(
    diagram: Diagram, net: BayesianNetwork, evidence: Findings, with_prior: bool, most_states: int
) -> None:
    """Give each box its posterior, and set the observed ones apart."""
    names = [name for name in diagram.boxes if not isinstance(net[name], MultinomialCPD)]
    posteriors = _posteriors(net, names, evidence)
    priors = _posteriors(net, names, {}) if with_prior else {}
    for name, box in diagram.boxes.items():
        node, colour = net[name], style.BLUE
        if name in evidence and isinstance(evidence[name], SOFT):
            box.look = _PARTLY_OBSERVED
        elif name in evidence:
            box.look, colour = OBSERVED, style.SLATE
        if isinstance(node, DiscreteNode):
            prior = priors[name].table if with_prior else None
            if isinstance(node.states, Bins) and not node.states.is_labelled:
                box.body = histogram(node.states, posteriors[name].table, prior, colour)
            else:
                box.body = _bars(node.states, posteriors[name].table, prior, colour, most_states)
            if isinstance(node.states, Bins):
                lines = _in_numbers(posteriors[name], priors.get(name), evidence.get(name))
                box.body = table([[cell(box.body)], *([cell(x, cellpadding=1)] for x in lines)])
        elif isinstance(node, MultinomialCPD):
            box.body = _words(node, evidence.get(name), most_states)
        elif isinstance(node, GaussianCPD):
            box.body = _curve(posteriors[name], priors.get(name))
        else:
            raise ModelError(f"The belief in {name!r}, a {type(node).__name__}, cannot be drawn.")

    looks = {box.look for box in diagram.boxes.values()}
    meanings = {OBSERVED: "observed", _PARTLY_OBSERVED: "uncertain finding"}
    diagram.key += [(swatch(look), meaning) for look, meaning in meanings.items() if look in looks]
    if with_prior:
        diagram.key.append((style.sample([(14, style.BLUE)]), "posterior"))
        diagram.key.append((style.sample([(14, style.ORANGE)], 3), "(prior)"))
    if unseen := [name for name in evidence if name not in diagram.boxes]:
        diagram.caption.append(f"Given {counted(len(unseen), 'finding')} not shown")


def add_tables(diagram: Diagram, net: Any, most_states: int) -> None:
    """Put each node's table, as it prints, in its box."""
    for name, box in diagram.boxes.items():
        if net[name].stored_kind == "decision":
            continue
        grid = _grid(name, net[name]._text_table(), most_states)
        box.body = table([[cell(box.body)], [cell(height=5)], [cell(grid)]]) if box.body else grid


def _posteriors(net: BayesianNetwork, names: list[Name], evidence: Findings) -> Mapping[Name, Any]:
    # A small part can be within reach where all the marginals are not.
    if 0 < 4 * len(names) < len(net):
        return {name: net.query(name, evidence) for name in names}
    return net.marginals(evidence)


def _bars(states: States, posterior: Floats, prior: Floats | None, colour: str, most: int) -> str:
    """A row for each state, or for the most probable of the possible ones and one for the rest."""
    beliefs = np.array([posterior] if prior is None else [posterior, prior])
    labels = [text(state) for state in states[:most]]
    if len(states) > most:
        ranked = np.lexsort(-beliefs[::-1])
        shown = min(most - 1, np.count_nonzero(beliefs.any(axis=0)))
        kept, rest = np.sort(ranked[:shown]), ranked[shown:]
        labels = [*(text(states[i]) for i in kept), note(f"{len(rest):,} others")]
        beliefs = np.column_stack([beliefs[:, kept], beliefs[:, rest].sum(axis=1)])
    rows = []
    for label, (now, *before) in zip(labels, beliefs.T.tolist(), strict=True):
        bars = [_bar(now, colour, 7 if before else 9), *(_bar(p, style.ORANGE, 3) for p in before)]
        rows.append(
            [
                left(label, cellpadding=1),
                cell(table([cell(bar)] for bar in bars), cellpadding=2, width=_BAR + 10),
                right(text(percentage(now)), cellpadding=1, width=38),
                *(right(note(f"({percentage(p)})"), cellpadding=1, width=42) for p in before),
            ]
        )
    return table(rows)


def _bar(probability: float, colour: str, height: int) -> str:
    length = round(probability * _BAR)
    return strip([(length, colour), (_BAR - length, style.TINT)], height)


def outline(belief: Mixture) -> Floats:
    """The heights of a density over its middle 99%, as shares of the highest."""
    edges = np.linspace(*belief.interval(0.99), _CURVE_COLUMNS + 1)
    masses: Floats = np.asarray(belief.probability(edges[:-1], edges[1:]))
    return masses / float(masses.max() or 1)


def _curve(posterior: Mixture, prior: Mixture | None) -> str:
    """The outline of the density over its middle 99%, then the mean and deviation."""
    if posterior.std == 0:
        rows = [[cell(text(f"= {number(posterior.mean, 6)}"), cellpadding=1)]]
    else:
        low, high = posterior.interval(0.99)
        heights = np.rint(1 + (_CURVE_HEIGHT - 1) * outline(posterior)).astype(int)
        columns = [cell(strip([(3, style.BLUE)], height, valign="bottom")) for height in heights]
        digits = _digits(posterior)
        ends = [left(note(number(low, digits))), right(note(number(high, digits)))]
        plot = table([columns], fixedsize="true", width=3 * len(columns), height=_CURVE_HEIGHT)
        rows = [
            [cell(plot, cellpadding=1)],
            [cell(table([ends]))],
            [cell(text(moments(posterior)), cellpadding=1)],
        ]
    if prior is not None:
        rows.append([cell(note(f"({moments(prior)})"), cellpadding=1)])
    return table(rows)


def _in_numbers(posterior: Distribution, prior: Distribution | None, finding: Any) -> list[str]:
    """The lines under a binned variable: what was found, and the moments where they are known."""
    lines, found = [], range_of(finding)
    if found and found.low == found.high:
        lines.append(text(f"= {number(found.low, 6)}"))
    else:
        if found:
            lines.append(text(f"from {number(found.low, 6)} to {number(found.high, 6)}"))
        with suppress(ModelError):
            lines.append(text(moments(posterior)))
    if prior is not None:
        with suppress(ModelError):
            lines.append(note(f"({moments(prior)})"))
    return lines


def moments(belief: Mixture | Distribution) -> str:
    """Its mean and deviation, in words."""
    return f"mean {number(belief.mean, _digits(belief))}, sd {number(belief.std)}"


def _digits(belief: Mixture | Distribution) -> int:
    """Enough digits to tell the mean from its neighbours a deviation away."""
    return 3 + min(int(np.log10(1 + abs(belief.mean) / (belief.std or 1))), 12)


def _words(node: MultinomialCPD, counts: Mapping[Any, float] | None, most: int) -> str:
    """The most frequent words of an observed text, or else the size of the vocabulary."""
    if not counts:
        words = (
            "no words" if counts is not None else f"counts of {counted(len(node.words), 'word')}"
        )
        return table([[cell(note(words), cellpadding=1)]])
    ranked = sorted(counts, key=lambda word: -counts[word])
    shown = ranked if len(ranked) <= most else ranked[: most - 1]
    lines = [(text(word), counts[word]) for word in shown]
    if rest := ranked[len(shown) :]:
        lines.append((note(f"{len(rest):,} others"), sum(counts[word] for word in rest)))
    return table(
        [left(word, cellpadding=1), right(text(number(count)), cellpadding=1, width=30)]
        for word, count in lines
    )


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
