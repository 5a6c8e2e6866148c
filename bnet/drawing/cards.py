"""Nodes that show their beliefs: as bars, a histogram, a density or counts of words."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.between import range_of
from bnet.bins import Bins
from bnet.drawing import scenarios, style
from bnet.drawing.diagram import OBSERVED, PLAIN, Diagram
from bnet.drawing.histogram import histogram
from bnet.drawing.scenarios import SET, Scenario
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

_BAR = 64  # points
_CURVE_HEIGHT, _CURVE_COLUMNS = 24, 40
_HEADING_LENGTH = 18  # letters on a line
_FIXED = {OBSERVED: style.SLATE, SET: style.ORANGE}  # the colours of their bars


def add_beliefs(
    diagram: Diagram,
    net: BayesianNetwork,
    names: Sequence[Name],
    cases: Sequence[Scenario],
    before: BayesianNetwork | None,
    most_states: int,
) -> None:
    """Give some boxes their posterior in each scenario, and set the observed ones apart.

    Any priors are those of the network `before`.
    """
    asked = [name for name in names if not isinstance(net[name], MultinomialCPD)]
    answers = [
        _posteriors(net.do(case.interventions) if case.interventions else net, asked, case.evidence)
        for case in cases
    ]
    priors = {} if before is None else _posteriors(before, asked, {})
    is_named = len(cases) > 1 or bool(cases[0].name)
    # Columns are equally wide, so that bars which fill them can be compared.
    column = max(50, *(6 * min(len(case.name), _HEADING_LENGTH) + 4 for case in cases))
    for name in names:
        box, node, prior = diagram.boxes[name], net[name], priors.get(name)
        beliefs = [answer[name] for answer in answers] if name in asked else []
        colours = [_FIXED.get(case.look(name), case.colour) for case in cases]
        headings = [_heading(case, name, column) for case in cases if is_named]
        bins = node.states if isinstance(node, DiscreteNode) else None
        if isinstance(node, MultinomialCPD):
            parts = [_words(node, case.fixed.get(name), most_states) for case in cases]
        elif isinstance(node, GaussianCPD):
            ends = [end for belief in beliefs if belief.std for end in belief.interval(0.99)]
            span = min(ends, default=0), max(ends, default=0)
            parts = [_curve(b, prior, span, c) for b, c in zip(beliefs, colours, strict=True)]
        elif bins is None:
            raise ModelError(f"The belief in {name!r}, a {type(node).__name__}, cannot be drawn.")
        elif isinstance(bins, Bins):
            parts = [
                _binned(bins, belief, prior, case.fixed.get(name), colour, most_states)
                for belief, case, colour in zip(beliefs, cases, colours, strict=True)
            ]
        else:
            if diagram.width and prior is None:
                box.small_body = _small_bars(bins, beliefs, colours, most_states, headings)
            parts, headings = [_bars(bins, beliefs, prior, colours, most_states, headings)], []
        columns = [cell(part, cellpadding=2) for part in parts]
        box.body = table([map(cell, headings), columns]) if headings else parts[0]

    scenarios.mark(diagram, cases, net.titles)
    if before is not None:
        diagram.key.append((style.sample(style.BLUE), "posterior"))
        diagram.key.append((style.sample(style.ORANGE, 3), "(prior)"))


def _posteriors(net: BayesianNetwork, names: list[Name], evidence: Findings) -> Mapping[Name, Any]:
    # A small part can be within reach where all the marginals are not.
    if 0 < 4 * len(names) < len(net):
        return {name: net.query(name, evidence) for name in names}
    return net.marginals(evidence)


def _heading(case: Scenario, node: Name, width: int) -> str:
    """A scenario's name, filled to tell whether the node is observed or set in it."""
    look = case.look(node)
    fill, ink = (style.PAPER, case.colour) if look == PLAIN else (look.fill, look.ink)
    name = cell(
        text(case.name, style.NOTE_SIZE, ink, bold=True, width=_HEADING_LENGTH),
        bgcolor=fill,
        width=width,
    )
    return table([[name]], cellspacing=1, cellpadding=2)


def _folded(
    states: States, posteriors: Sequence[Distribution], prior: Distribution | None, most: int
) -> list[tuple[str, list[float]]]:
    """Each state's label and beliefs. Of too many, the improbable and impossible share a row."""
    beliefs = np.array([each.table for each in (*posteriors, prior) if each is not None])
    labels = [text(state) for state in states[:most]]
    if len(states) > most:
        ranked = np.lexsort([-beliefs[-1], -beliefs[: len(posteriors)].max(axis=0)])
        shown = min(most - 1, np.count_nonzero(beliefs.any(axis=0)))
        kept, rest = np.sort(ranked[:shown]), ranked[shown:]
        labels = [*(text(states[i]) for i in kept), note(f"{len(rest):,} others")]
        beliefs = np.column_stack([beliefs[:, kept], beliefs[:, rest].sum(axis=1)])
    return list(zip(labels, style.unrounded(beliefs).T.tolist(), strict=True))


def _small_bars(
    states: States,
    posteriors: Sequence[Distribution],
    colours: Sequence[str],
    most: int,
    headings: Sequence[str],
) -> str:
    """Bars that take no room of their own, since they lie behind the words."""
    rows = [[cell(), *map(cell, headings)]] if headings else []
    for label, shares in _folded(states, posteriors, None, most):
        bars = []
        for share, colour in zip(shares, colours, strict=True):
            figure = percentage(share)
            words = [left(label)] * (not headings) + [
                right(text(figure), width=6 * len(figure) + 3)
            ]
            fill = f"{style.paler(colour)};{min(max(share, 0.002), 0.998):.3f}:{style.PAPER}"
            bars.append(cell(table([words], bgcolor=fill)))
        rows.append([left(label, cellpadding=1), *bars] if headings else bars)
    return table(rows, cellspacing=1)


def _bars(
    states: States,
    posteriors: Sequence[Distribution],
    prior: Distribution | None,
    colours: Sequence[str],
    most: int,
    headings: Sequence[str] = (),
) -> str:
    """A row for each state, with a bar for each posterior."""
    count = len(posteriors)
    gap = [cell(width=8)] if headings else []  # A number must not seem to belong to the next bar.
    titles = chain.from_iterable([cell(each, colspan=2), *gap] for each in headings)
    rows = [[cell(), *titles]] if headings else []
    for label, shares in _folded(states, posteriors, prior, most):
        row, before = [left(label, cellpadding=1)], shares[count:]
        for now, colour in zip(shares, colours, strict=False):
            bars = [_bar(now, colour, 7 if before else 9)]
            bars += [_bar(share, style.ORANGE, 3) for share in before]
            row.append(cell(table([cell(bar)] for bar in bars), cellpadding=2, width=_BAR + 10))
            row += [right(text(percentage(now)), cellpadding=1, width=38), *gap]
        row += [right(note(f"({percentage(p)})"), cellpadding=1, width=42) for p in before]
        rows.append(row)
    return table(rows)


def _binned(
    bins: Bins,
    posterior: Distribution,
    prior: Distribution | None,
    finding: Any,
    colour: str,
    most: int,
) -> str:
    """A histogram, or bars where the bins have labels, and then the numbers."""
    if bins.is_labelled:
        plot = _bars(bins, [posterior], prior, [colour], most)
    else:
        plot = histogram(bins, posterior.table, None if prior is None else prior.table, colour)
    lines = _in_numbers(posterior, prior, finding)
    return table([[cell(plot)], *([cell(line, cellpadding=1)] for line in lines)])


def _bar(probability: float, colour: str, height: int) -> str:
    length = round(probability * _BAR)
    return strip([(length, colour), (_BAR - length, style.TINT)], height)


def outline(belief: Mixture, span: tuple[float, float] | None = None) -> Floats:
    """The heights of a density over a span, or its middle 99%, as shares of the highest."""
    edges = np.linspace(*(span or belief.interval(0.99)), _CURVE_COLUMNS + 1)
    masses: Floats = np.asarray(belief.probability(edges[:-1], edges[1:]))
    return masses / float(masses.max() or 1)


def _curve(
    posterior: Mixture, prior: Mixture | None, span: tuple[float, float], colour: str
) -> str:
    """The outline of the density over a span, then the mean and deviation."""
    if posterior.std == 0:
        rows = [[cell(text(f"= {number(posterior.mean, 6)}"), cellpadding=1)]]
    else:
        low, high = span
        heights = np.rint(1 + (_CURVE_HEIGHT - 1) * outline(posterior, span)).astype(int)
        columns = [cell(strip([(3, colour)], height, valign="bottom")) for height in heights]
        digits = _digits((low + high) / 2, (high - low) / 5)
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
    return f"mean {number(belief.mean, _digits(belief.mean, belief.std))}, sd {number(belief.std)}"


def _digits(mean: float, std: float) -> int:
    """Enough digits to tell the mean from its neighbours a deviation away."""
    return 3 + min(int(np.log10(1 + abs(mean) / (std or 1))), 12)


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
