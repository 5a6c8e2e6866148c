"""What is observed of a template's variables, slice by slice."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats, Ints
from bnet.data.coded import CodedRows
from bnet.errors import ModelError
from bnet.labels import Name
from bnet.temporal.sequences import Sequences, is_seen
from bnet.temporal.template import Template


class Readings(NamedTuple):
    """The findings in some slices, whose `time` counts from 0 in each sequence."""

    template: Template
    time: Ints
    codes: NDArray[np.int32]
    """Slices x discrete variables, with -1 in gaps."""
    numbers: dict[Name, Floats]
    """Of the Gaussian variables that have a column, with NaN in gaps."""
    soft: dict[Name, Floats]
    """Slices x states, of likelihoods."""

    def cells(self, name: Name, lag: int = 0) -> NDArray[Any]:
        """A variable's codes or numbers so many slices back. They mean nothing before that time."""
        cells: NDArray[Any]
        if name in self.template.lines:
            cells = self.codes[:, self.template.lines[name]]
        else:
            cells = self.numbers.get(name, np.broadcast_to(np.nan, len(self.time)))
        return np.roll(cells, lag) if lag else cells

    def of_parent(self, parent: Name) -> NDArray[Any]:
        """The `cells` of a parent, which may be `Previous`."""
        return self.cells(*self.template.parents[parent])

    def relevant(self, *asked: Name) -> set[Name]:
        """The variables that are asked for or have a finding, and their ancestors."""
        seen = (name for name in self.template.reach if is_seen(self.cells(name)).any())
        return self.template.ancestors([*asked, *seen, *self.soft])


def readings_of(template: Template, sequences: Sequences, rows: CodedRows) -> Readings:
    """Coded rows by slice. A constant's value holds for its whole sequence."""
    codes = np.full((sequences.slices, len(template.lines)), -1, np.int32)
    found = Readings(template, sequences.time, codes, {}, {})
    for name, column in rows.columns.items():
        if template.role[name] == "last":
            raise ModelError(
                f"{name!r} is in last=, so it belongs to no slice. Leave its column out, or ask "
                "model.unroll(slices)."
            )
        values = sequences.spread(column.values)
        if template.role[name] == "constant":
            values = sequences.held(name, values)
        if name in template.lines:
            codes[:, template.lines[name]] = values
        else:
            found.numbers[name] = values
    places = sequences.gathered(np.arange(sequences.slices)) if rows.ranges else []
    for row, ranges in rows.ranges.items():
        for name, between in ranges.items():
            states, at = template.nodes[name].domain.states, places[row]
            if name not in found.soft:
                found.soft[name] = np.ones((sequences.slices, len(states)))
            at -= sequences.time[at] if template.role[name] == "constant" else 0
            found.soft[name][at] = between.weights(name, states)
    return found
