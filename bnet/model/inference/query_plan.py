"""The steps of variable elimination for a query, in names."""

from collections.abc import Sequence
from dataclasses import dataclass

from bnet.budget import format_bytes
from bnet.engine.model import source_scope
from bnet.engine.plan.describe import describe
from bnet.engine.plan.plan import Plan
from bnet.labels import Name
from bnet.model.inference.encoding import Encoding
from bnet.printing import TextTable

_SHOWN = 8  # tables in one line


@dataclass(frozen=True)
class Step:
    """Multiply some `tables` and sum out the `eliminated` variables, for a `result` of `size`."""

    eliminated: tuple[Name, ...]
    tables: tuple[str, ...]
    result: str
    size: int


@dataclass(frozen=True, repr=False)
class QueryPlan:
    """The steps of a query, its multiply-adds, and its peak memory in bytes.

    To stay inside the memory limit, the steps may be repeated for each combination of some
    `conditioned` variables.
    """

    steps: tuple[Step, ...]
    operations: float
    memory: float
    conditioned: tuple[Name, ...]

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


def name_plan(encoding: Encoding, plan: Plan) -> QueryPlan:
    """Put names to the engine's outline of a plan."""
    evidence, outline = plan.evidence, describe(plan)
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

    steps: list[Step] = []
    for line in outline.lines:
        tables = (*map(source_name, line.sources), *(steps[each].result for each in line.earlier))
        result = f"f{len(steps) + 1}({_joined([names[each] for each in line.scope])})"
        steps.append(
            Step(tuple(names[each] for each in line.eliminated), tables, result, line.size)
        )
    conditioned = tuple(names[each] for each in outline.sliced)
    return QueryPlan(tuple(steps), outline.cost.operations, 8 * outline.cost.entries, conditioned)


def _joined(names: Sequence[Name]) -> str:
    return ", ".join(map(str, names))


def _product(tables: Sequence[str]) -> str:
    hidden = len(tables) - _SHOWN
    return " ".join(tables[:_SHOWN]) + (f" and {hidden:,} more" if hidden > 0 else "")
