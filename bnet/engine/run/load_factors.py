"""Filling a plan's leaves: the live entries of each source, in the plan's order of axes."""

from bnet.arrays import Floats, Ints
from bnet.engine.model import Model, Tables, source_scope, source_values
from bnet.engine.plan.memory import LOG_SCALE
from bnet.engine.plan.places import Gather, find_places
from bnet.engine.plan.prune import PrunedModel
from bnet.engine.plan.steps import LEAVES, ONE, Steps, step_axes, table_in
from bnet.engine.run.semirings import LOGARITHMS, PROBABILITIES, converted
from bnet.engine.vectors import take


def load_factors(
    model: Model,
    findings: Ints,
    likelihoods: Tables,
    pruned: PrunedModel,
    gather: Gather,
    steps: Steps,
    memory: Floats,
    semiring: int,
    has_constants: bool,
) -> None:
    """Fill the leaves for these findings, except constant ones that the memory already holds."""
    memory[ONE] = 0.0 if semiring == LOGARITHMS else 1.0
    memory[LOG_SCALE] = 0.0
    for finding in findings:
        first = model.first_state[model.owner[finding]]
        pruned.live[first] = finding - first
    for leaf in range(ONE + 1, steps.counts[LEAVES]):
        if has_constants and steps.is_constant[leaf]:
            continue
        source, entries = steps.left[leaf], table_in(memory, steps, leaf)
        scope = source_scope(model, likelihoods, source)
        find_places(model, scope, step_axes(steps, leaf), pruned, gather)
        take(len(entries), entries, source_values(model, likelihoods, source), gather.places)

        given = PROBABILITIES if source < len(pruned.role) else LOGARITHMS
        if semiring != given:
            for entry in range(len(entries)):
                entries[entry] = converted(entries[entry], given, semiring)
