"""The one way by which the packages above `bnet.model` use the engine.

`encoding_of` numbers a network's discrete variables. A `Case` is the network with findings entered,
and answers in those numbers and in arrays. The functions that take `CodedRows` answer for many
rows, and `ExpectedSums` is the engine's share of an E-step. What the network's public methods give
is not repeated here.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.engine.analysis import retraction, sensitivity
from bnet.engine.analysis.policies import Induction
from bnet.engine.analysis.policies import Oversized as Oversized
from bnet.engine.analysis.policies import counted_utilities as counted_utilities
from bnet.engine.analysis.policies import first_best as first_best
from bnet.engine.analysis.retraction import Retracted as Retracted
from bnet.engine.analysis.sensitivity import SensitivityFunctions as SensitivityFunctions
from bnet.engine.analysis.supposing import log_posterior, supposing
from bnet.engine.model import TIE as TIE
from bnet.engine.model import Evidence
from bnet.errors import TooLargeError
from bnet.labels import Name
from bnet.model.inference.encoding import Encoding as Encoding
from bnet.model.inference.evidence import Findings
from bnet.model.inference.queries import Inference, LogTable
from bnet.model.inference.rows.expected import ExpectedSums as ExpectedSums
from bnet.model.results.answers import Assignment

if TYPE_CHECKING:
    from bnet.data.coded import CodedRows
    from bnet.model.network import BayesianNetwork

_Tables = Mapping[Name, LogTable]

_FEW = 16  # findings, for which comparing two plans costs more than it saves


def encoding_of(net: "BayesianNetwork") -> Encoding:
    """The numbers of a network's discrete variables: the same object while the network lives."""
    return net._inference.encoding


def table_entries(net: "BayesianNetwork") -> tuple[Floats, Ints]:
    """The entries of all discrete tables, end to end, and where each variable's table starts."""
    cpts = net._inference.engine.model.cpts
    return cpts.values, cpts.value_start


def best_assignments(
    net: "BayesianNetwork",
    variables: Name | Iterable[Name] | None,
    findings: Findings | None,
    most: int,
) -> list[Assignment]:
    """The `most` probable assignments, best first, or fewer if no more are possible."""
    return net._inference.best_assignments(variables, findings, most)


def log_evidence(net: "BayesianNetwork", findings: Findings) -> float:
    """What normalises a posterior: `log_probability`, but with an empty range as its bin."""
    return net._inference.log_probability(findings)


def log_likelihoods(net: "BayesianNetwork", rows: "CodedRows") -> Floats:
    """The logarithm of each row's probability, which is -inf for an impossible row."""
    return net._scorer.log_likelihoods(rows)


def posteriors(
    net: "BayesianNetwork", rows: "CodedRows", target: Name, *, log: bool = False
) -> Floats:
    """A discrete variable's posterior given each row, or its logarithm."""
    return net._scorer.posteriors(rows, target, log=log)


def log_joints(net: "BayesianNetwork", rows: "CodedRows", target: Name) -> Floats:
    """ln P(state, row) for a discrete variable, with each text taken in one order."""
    return net._scorer.log_joints(rows, target)


class Case(NamedTuple):
    """A network with findings of any kind entered. Variables and states go by number.

    A posterior of impossible findings raises `ImpossibleEvidenceError`.
    """

    inference: Inference
    findings: Findings
    evidence: Evidence

    @classmethod
    def of(cls, net: "BayesianNetwork", findings: Findings | None) -> Self:
        """Check some findings and enter them."""
        inference = net._inference
        return cls(inference, {} if findings is None else findings, inference.evidence(findings))

    def supposing(self, variable: int, states: Sequence[int]) -> "Case":
        """This case, in which a variable is also known to be in one of some states."""
        evidence = supposing(self.inference.engine.model, self.evidence, variable, states)
        return Case(self.inference, self.findings, evidence)

    def is_possible(self) -> bool:
        """Whether the case has a probability above zero."""
        return self.inference.engine.log_probability(self.evidence) > -inf

    def check_possible(self) -> None:
        """Raise the error that names the findings in conflict, if there are any."""
        self.inference.possible(self.is_possible() or None, self.findings)

    def observed(self) -> Ints:
        """The variables whose state is given."""
        return self.inference.engine.model.owner[self.evidence.findings]

    def posterior(self, variable: int) -> Floats:
        """The probability of each state of a variable."""
        found = self.inference.engine.marginal(self.evidence, variable)
        return self.inference.possible(found, self.findings)

    def joint(self, variables: Ints) -> Floats:
        """The posterior of some distinct variables, with an axis for each."""
        found = self.inference.engine.joint(self.evidence, variables)
        return self.inference.possible(found, self.findings)

    def induction(self, known: Mapping[int, int], decisions: Sequence[int]) -> Induction:
        """The search for the best policies of some uniform roots. See `Induction`."""
        return Induction(self.inference.engine, self.evidence, known, decisions)

    def log_posterior(self, variable: int, ruled_out: Sequence[int] = ()) -> Floats:
        """Its logarithm, exact however small. Naming states known to be impossible saves work."""
        found = log_posterior(self.inference.engine, self.evidence, variable, ruled_out)
        return self.inference.possible(found, self.findings)

    def marginals(self, variables: Ints) -> Floats:
        """The posteriors of some variables, from one pass, at the places that `states_of` gives."""
        found = self.inference.engine.marginals(self.evidence, variables)
        return self.inference.possible(found, self.findings)

    def states_of(self, variables: Ints) -> tuple[Ints, Ints]:
        """The places of some variables' states among all states, and where each one's begin."""
        first = self.inference.engine.model.first_state
        sizes = first[variables + 1] - first[variables]
        starts = np.concatenate(([0], sizes.cumsum()))
        return np.repeat(first[variables] - starts[:-1], sizes) + np.arange(starts[-1]), starts

    def sensitivity_functions(self, variable: int, state: int) -> SensitivityFunctions:
        """The posterior of a state, as a function of each of `table_entries`."""
        engine = self.inference.engine
        found = sensitivity.sensitivity_functions(engine, self.evidence, variable, state)
        return self.inference.possible(found, self.findings)

    def retracted(
        self, names: Sequence[Name], variable: int, log_posterior: Floats
    ) -> dict[Name, Retracted]:
        """A variable's posterior without each of these findings, where that beats a query each.

        None of them may rule out a state of the variable, whose `log_posterior` is given.
        """
        if len(names) <= _FEW:
            return {}
        inference, findings = self.inference, self.findings
        own, found = inference.own_tables(findings), dict[Name, Retracted]()

        def retract(rest: Evidence | None, tables: _Tables, alone: _Tables | None = None) -> None:
            order, logs = list(tables), list(tables.values())
            lone = logs if alone is None else list(alone.values())
            each = retraction.retract(
                inference.engine, self.evidence, rest, logs, lone, variable, log_posterior
            )
            found.update({order[at]: retracted for at, retracted in each.items()})

        # Findings together can tie more discrete parents of Gaussian nodes than any one query does.
        with suppress(TooLargeError):
            if len(tables := {name: own[name] for name in names if name in own}) > _FEW:
                rest = {name: findings[name] for name in findings if name not in tables}
                retract(inference.evidence(rest), tables)
        with suppress(TooLargeError):
            linked = [name for name in names if name not in own]
            if len(linked) > _FEW and (pairs := inference.linked_tables(findings, linked)):
                retract(None, *({name: pairs[name][at] for name in pairs} for at in (0, 1)))
        return found
