"""The numbers of a plan's steps, worked out one by one, as a student would."""

from math import prod

import numpy as np

from bnet.arrays import Floats
from bnet.budget import check_memory
from bnet.engine.model import Evidence, source_scope, source_values
from bnet.engine.plan.describe import Description, Elimination
from bnet.labels import Name, States
from bnet.model.inference.encoding import Encoding
from bnet.model.results.distribution import Factor


class Working:
    """The table that each line of a plan makes. Nothing is rescaled, so a long plan underflows."""

    def __init__(
        self, encoding: Encoding, evidence: Evidence, outline: Description, names: list[Name]
    ) -> None:
        self._model, self._states = encoding.engine.model, encoding.states
        self._evidence, self._lines, self._names = evidence, outline.lines, names
        self._live = outline.live
        self._sizes = np.diff(self._model.first_state).tolist()
        self._tables: dict[int, Floats] = {}

    def factor(self, number: int) -> Factor:
        """The result of one line. Those that it rests on are worked out first, and kept."""
        needed = [number]
        for each in needed:
            needed += self._lines[each].earlier if each not in self._tables else []
        lines = [self._lines[each] for each in needed]
        entries = sum(prod(self._shape(line.eliminated + line.scope)) for line in lines)
        check_memory(8 * entries, "The working of this step", "Ask for its size instead")
        for each in sorted(set(needed) - self._tables.keys()):
            self._tables[each] = self._eliminate(self._lines[each])
        axes = {self._names[each]: self._labels(each) for each in lines[0].scope}
        return Factor(axes, self._tables[number].copy())

    def _eliminate(self, line: Elimination) -> Floats:
        factors = [self._source(source) for source in line.sources]
        factors += [(self._lines[each].scope, self._tables[each]) for each in line.earlier]
        axes = [*line.eliminated, *line.scope]
        product = np.ones(self._shape(axes))
        for scope, table in factors:
            fixed = [at for at, each in enumerate(scope) if each not in axes]  # one state each
            kept = [scope.index(each) for each in axes if each in scope]
            aligned = table.transpose(fixed + kept)[(0,) * len(fixed)]
            product *= np.expand_dims(aligned, [*(i for i, x in enumerate(axes) if x not in scope)])
        return np.asarray(product.sum(axis=tuple(range(len(line.eliminated)))))

    def _source(self, source: int) -> tuple[list[int], Floats]:
        """A node's table or a likelihood, cut down to the states that the evidence leaves."""
        model, likelihoods = self._model, self._evidence.likelihoods
        scope = source_scope(model, likelihoods, source).tolist()
        shape = [self._sizes[each] for each in scope]
        table = source_values(model, likelihoods, source).reshape(shape)
        table = np.exp(table) if source >= len(self._sizes) else table
        for axis, each in enumerate(scope):
            table = table.take(self._live[each], axis) if each in self._live else table
        return scope, table

    def _shape(self, variables: list[int]) -> list[int]:
        return [len(self._labels(each)) for each in variables]

    def _labels(self, variable: int) -> States:
        is_named = variable < len(self._states)
        states = self._states[variable] if is_named else tuple(range(self._sizes[variable]))
        return tuple(states[i] for i in self._live[variable]) if variable in self._live else states
