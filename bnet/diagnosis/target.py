"""The variable that a diagnosis is about, and evidence that supposes something of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.engine.model import NO_TABLES, Evidence, Tables
from bnet.errors import ModelError
from bnet.labels import Name, States
from bnet.model.inference.queries import Inference
from bnet.model.network import BayesianNetwork, checked_network
from bnet.model.results.distribution import Distribution


class Target(NamedTuple):
    """A discrete variable, with its number in the engine that answers for its network."""

    name: Name
    states: States
    number: int
    inference: Inference

    @classmethod
    def of(cls, net: BayesianNetwork, name: Name) -> "Target":
        """A network's variable, checked."""
        inference = checked_network(net)._inference
        if isinstance(name, list | tuple | set | dict):
            raise ModelError(f"The target is the name of one variable, not {name!r}.")
        number = inference.encoding.number(name)
        return cls(name, inference.encoding.states[number], number, inference)

    def distribution(self, table: Floats) -> Distribution:
        """Probabilities of its states, with their labels."""
        return Distribution({self.name: self.states}, table)

    def in_state(self, evidence: Evidence, state: int) -> Evidence:
        """The evidence, and that the target is in a state."""
        return self.among(evidence, [state])

    def among(self, evidence: Evidence, states: Sequence[int]) -> Evidence:
        """The evidence, and that the target is in one of some states."""
        model = self.inference.engine.model
        if len(states) == 1 and self.number not in model.owner[evidence.findings].tolist():
            finding = model.first_state[self.number] + states[0]
            findings = np.concatenate((evidence.findings, [finding]))
            return Evidence(findings, evidence.likelihoods, evidence.log_scale)
        logs = np.full(len(self.states), -np.inf)
        logs[list(states)] = 0
        table = Tables(np.array([0, 1]), np.array([self.number]), np.array([0, len(logs)]), logs)
        return with_tables(evidence, table)


def with_tables(evidence: Evidence, more: Tables) -> Evidence:
    """The evidence with more likelihoods, after those that it has."""
    if (likelihoods := evidence.likelihoods) is not NO_TABLES:
        more = Tables(
            np.concatenate(
                (likelihoods.scope_start, more.scope_start[1:] + len(likelihoods.scope))
            ),
            np.concatenate((likelihoods.scope, more.scope)),
            np.concatenate(
                (likelihoods.value_start, more.value_start[1:] + len(likelihoods.values))
            ),
            np.concatenate((likelihoods.values, more.values)),
        )
    return Evidence(evidence.findings, more, evidence.log_scale)
