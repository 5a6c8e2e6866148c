"""The steps of variable elimination for a query, in names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bnet.budget import format_bytes
from bnet.engine.model import Evidence, source_scope
from bnet.engine.plan.describe import Description
from bnet.errors import ModelError
from bnet.labels import Name
from bnet.model.inference.encoding import Encoding
from bnet.model.inference.working import Working
from bnet.model.results.distribution import Factor
from bnet.printing import TextTable

_SHOWN = 8  # tables in one line


@dataclass(frozen=True)
class Step:
    """Multiply some `tables` and sum out the `eliminated` variables, for a `result` of `size`."""

    eliminated: tuple[Name, ...]
    tables: tuple[str, ...]
    result: str
    size: int
    _work_out: Callable[[], Factor] | None = field(default=None, compare=False, repr=False)

    @property
    def table(self) -> Factor:
        """The numbers of the result. The last step's, divided by their sum, are the posterior."""
        if self._work_out is None:
            raise ModelError(
                "A step has no numbers if its plan has Gaussian nodes, conditions on variables "
                "or comes from a pickle. Ask a discrete network for plan(..., order=[...])."
            )
        return self._work_out()

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, (self.eliminated, self.tables, self.result, self.size)


@dataclass(frozen=True, repr=False)
class QueryPlan:
    """The steps of a query, its multiply-adds, and its peak memory in bytes.

    To stay inside the memory limit, the steps may be repeated for each combination of some
    `conditioned` variables. The `width` of a discrete plan is the most variables in any one
    product, less one. The network's `titles` are for its picture.
    """

    steps: tuple[Step, ...]
    operations: float
    memory: float
    conditioned: tuple[Name, ...]
    width: int | None = None
    titles: Mapping[Name, str] | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        if self.operations == float("inf"):
            return "No order of elimination was found whose tables have under 2^60 entries."
        rows = [
            [number, _joined(step.eliminated) or "-", _product(step.tables), step.result, step.size]
            for number, step in enumerate(self.steps[: TextTable.MOST_ROWS], 1)
        ]
        header = ["step", "sum out", "multiply", "result", "size"]
        lines = [str(TextTable(header, rows, len(self.steps)))]
        if self.conditioned:
            lines.append(f"repeated for each combination of {_joined(self.conditioned)}")
        lines.append(f"{self.operations:,.0f} operations, peak memory {format_bytes(self.memory)}")
        return "\n".join(lines)


def name_plan(encoding: Encoding, evidence: Evidence, outline: Description) -> QueryPlan:
    """Put names to the engine's outline of a plan."""
    model = encoding.engine.model
    variables = len(encoding.engine.variables)
    helpers = range(1, variables - len(encoding.names) + 1)
    names = [*encoding.names, *(f"(helper {number})" for number in helpers)]
    shown = list(map(str, names))
    for finding in evidence.findings:
        variable = model.owner[finding]
        shown[variable] += f"={encoding.states[variable][finding - model.first_state[variable]]}"

    def source_name(source: int) -> str:
        scope = [shown[variable] for variable in source_scope(model, evidence.likelihoods, source)]
        if source >= variables:
            return f"L({_joined(scope)})"
        return f"P({scope[-1]} | {_joined(scope[:-1])})" if scope[1:] else f"P({scope[0]})"

    working = Working(encoding, evidence, outline, names)
    steps: list[Step] = []
    for line in outline.lines:
        tables = (*map(source_name, line.sources), *(steps[each].result for each in line.earlier))
        result = f"f{len(steps) + 1}({_joined([names[each] for each in line.scope])})"
        eliminated = tuple(names[each] for each in line.eliminated)
        work_out = None if outline.sliced else partial(working.factor, len(steps))
        steps.append(Step(eliminated, tables, result, line.size, work_out))
    conditioned = tuple(names[each] for each in outline.sliced)
    widths = [len(line.eliminated) + len(line.scope) - 1 for line in outline.lines]
    operations, entries = outline.cost
    return QueryPlan(tuple(steps), operations, 8 * entries, conditioned, max(widths, default=None))


def _joined(names: Sequence[Name]) -> str:
    return ", ".join(map(str, names))


def _product(tables: Sequence[str]) -> str:
    hidden = len(tables) - _SHOWN
    return " ".join(tables[:_SHOWN]) + (f" and {hidden:,} more" if hidden > 0 else "")
