"""One decision that cannot change the world: the action of least expected loss.

It is chosen by the same rule as each option of a policy in `bnet.decisions`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats, Ints
from bnet.diagnosis.report import Ranking, rank
from bnet.diagnosis.target import Target
from bnet.errors import ModelError, listing
from bnet.labels import Name, States, plain, state_index
from bnet.model.inference.evidence import Findings
from bnet.model.inference.interface import first_best
from bnet.model.network import BayesianNetwork
from bnet.model.results.distribution import Distribution

Loss = Mapping[Any, Any] | ArrayLike


@dataclass(frozen=True, eq=False)
class LossTable:
    """The loss of each action (a row) in each state of the target (a column).

    The methods take posteriors with the states on the last axis: one, or many rows at once.

    Examples
    --------
    >>> losses = LossTable.checked("rain", ("yes", "no"), {"go": [10, 0], "stay": [1, 1]})
    >>> losses.best(np.array([[0.05, 0.95], [0.5, 0.5]]))
    array([0, 1])
    """

    actions: tuple[Any, ...]
    table: Floats

    @classmethod
    def checked(cls, target: Name, states: States, loss: Any) -> Self:
        """The table of a `loss` in any of the forms that `decide` takes."""
        if hasattr(loss, "iterrows"):
            given = [(action, row.to_dict()) for action, row in loss.iterrows()]
        elif hasattr(loss, "columns"):
            raise ModelError(
                "A Polars or Arrow frame has no labels for its rows, so it cannot be a loss table. "
                "Pass a mapping, or a pandas frame indexed by the actions."
            )
        elif isinstance(loss, Mapping):
            given = list(loss.items())
        elif isinstance(loss, Iterable) and len(rows := list(loss)) == len(states):
            given = list(zip(states, rows, strict=True))
        else:
            raise ModelError(
                f"A loss table maps each action to its loss in each state of {target!r}, or is a "
                f"square array with a row for choosing each of {listing(states)}."
            )
        actions = tuple(plain(action) for action, _ in given)
        if not actions or len(set(actions)) < len(actions):
            raise ModelError(f"A loss table needs different actions, not {listing(actions)}.")
        return cls(actions, np.array([_row(target, states, *each) for each in given]))

    def expected(self, posteriors: Floats) -> Floats:
        """The expected loss of each action, on the last axis."""
        return posteriors @ self.table.T

    def best(self, posteriors: Floats) -> Ints:
        """The position of the action of least expected loss. Of several that tie, the first."""
        return first_best(-self.expected(posteriors), posteriors @ abs(self.table).T, axis=-1)


class Choice(Ranking[float]):
    """A mapping from each action to its expected loss, the best first."""

    def __init__(self, losses: Mapping[Any, float], posterior: Distribution) -> None:
        super().__init__(losses, "an action of the loss table")
        self._posterior = posterior

    @property
    def best(self) -> Any:
        """The action of least expected loss. Of several that tie, the first in the loss table."""
        return next(iter(self))

    @property
    def expected_loss(self) -> float:
        """The expected loss of the best action."""
        return self[self.best]

    @property
    def posterior(self) -> Distribution:
        """The target's posterior, over which the losses are averaged."""
        return self._posterior

    def __reduce__(self) -> tuple[Any, ...]:
        return Choice, (dict(self), self.posterior)

    def _sentences(self) -> list[str]:
        return [f"The best action is {self.best}."]

    def _header(self) -> Sequence[object]:
        return ["action", "expected_loss"]

    def _cells(self) -> Iterable[Sequence[object]]:
        return self.items()


def decide(
    net: BayesianNetwork, target: Name, loss: Loss, evidence: Findings | None = None
) -> Choice:
    """The expected loss of each action, and the best.

    Parameters
    ----------
    target
        The discrete variable on which the losses depend.
    loss
        A mapping from each action to its loss in every state: a mapping, or a list in the order
        of the states. Or a pandas frame with a row for each action. Or a square array, where
        ``loss[i][j]`` is the loss of choosing state i when j is true. Gains are negative losses.
    evidence
        Findings, as in `query`.

    Examples
    --------
    >>> import bnet
    >>> loss = {"treat": {"yes": 0, "no": 1}, "wait": {"yes": 10, "no": 0}}
    >>> decide(bnet.example("cancer_test"), "cancer", loss, {"test": "+"})
    The best action is treat.
    action  expected_loss
    treat        0.791489
    wait          2.08511
    """
    losses = LossTable.checked(target, Target.of(net, target).states, loss)
    posterior = cast(Distribution, net.query(target, evidence))
    expected, best = losses.expected(posterior.table).tolist(), losses.best(posterior.table)
    order = sorted(range(len(expected)), key=lambda at: (at != best, -rank(expected[at])))
    return Choice({losses.actions[at]: expected[at] for at in order}, posterior)


def _row(target: Name, states: States, action: object, losses: Any) -> Floats:
    if hasattr(losses, "items"):
        placed = {state_index(target, states, state): loss for state, loss in losses.items()}
        if missing := [state for at, state in enumerate(states) if at not in placed]:
            raise ModelError(
                f"The action {action!r} needs a loss in every state of {target!r}. "
                f"Add {listing(missing)}."
            )
        losses = [placed[at] for at in range(len(states))]
    try:
        row = np.array(losses, np.float64)
    except (TypeError, ValueError, OverflowError):
        row = np.empty(0)
    if row.shape != (len(states),) or not np.isfinite(row).all():
        raise ModelError(
            f"The action {action!r} needs a finite loss for each state of {target!r} "
            f"({listing(states)}), not {losses!r}."
        )
    return row
