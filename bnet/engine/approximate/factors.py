"""What the findings leave of a network: tables over the free ancestors of the evidence.

Their product is the posterior of those ancestors, up to a constant. Every other variable depends
on the evidence only through its parents, and can be drawn forward.
"""

from math import fsum
from typing import NamedTuple

import numpy as np

from bnet.arrays import Codes, Ints, code_type
from bnet.engine.model import (
    DRAWS,
    JOINT,
    Evidence,
    Model,
    Tables,
    integers,
    pack_model,
    pack_tables,
)
from bnet.engine.plan.plan import IMPOSSIBLE
from bnet.engine.plan.planner import Planner
from bnet.engine.sampling import Drawn, Sampler


class Factors(NamedTuple):
    """Tables of logarithms over the live states of free variables, which are numbered afresh."""

    tables: Tables
    sizes: Ints  # by free variable: how many live states it has
    free: list[int]  # by free variable: its number in the model
    upward: list[int]  # the free variables, each before its parents
    live: dict[int, Codes]  # by the model's variable, free or fixed: its live states
    log_scale: float  # of what holds no free variable

    def in_model(self, own: Drawn, rows: int) -> Drawn:
        """Draws of the free variables in the model's numbers and states, and the fixed ones too."""
        drawn = {v: np.broadcast_to(live, rows) for v, live in self.live.items() if len(live) == 1}
        for number, variable in enumerate(self.free):
            live, states = self.live[variable], own.pop(number)
            drawn[variable] = live.take(states) if live[-1] >= len(live) else states
        return drawn

    def planner(self, sizes: Ints) -> Planner:
        """A planner for roots of these sizes, with priors of 1, and the tables as likelihoods."""
        roots = pack_model([[]] * len(sizes), [np.ones((1, size)) for size in sizes.tolist()])
        return Planner(roots, len(self.tables.value_start) - 1, len(self.tables.values))


def factors_left(model: Model, evidence: Evidence, asked: Ints | None) -> Factors | None:
    """The factors that bear on some variables, or all. None if the evidence proves impossible."""
    likelihoods, counts = evidence.likelihoods, np.diff(model.first_state)
    planner = Planner(model, len(likelihoods.value_start) - 1, len(likelihoods.values))
    relevant = None if asked is None else set(planner.plan(evidence, JOINT, asked).sources())
    plan = planner.plan(evidence, DRAWS, integers(0))
    if planner.drop_impossible_states(len(model.cpts.values)) == IMPOSSIBLE:
        return None

    live = {v: plan.live(v).astype(code_type(counts[v])) for v in plan.variables().tolist()}
    number: dict[int, int] = {}
    scopes, tables, constants = [], [], [evidence.log_scale]
    for source in plan.sources():
        if relevant is None or source in relevant:
            free, logs = plan.log_table(source)
            if free:
                scopes.append([number.setdefault(variable, len(number)) for variable in free])
                tables.append(logs)
            else:
                constants.append(logs.item())
    if -np.inf in constants:
        return None
    sizes = plan.pruned.size[list(number)]
    upward = [number[v] for v in reversed(Sampler(model, number).order) if v in number]
    return Factors(pack_tables(scopes, tables), sizes, list(number), upward, live, fsum(constants))
