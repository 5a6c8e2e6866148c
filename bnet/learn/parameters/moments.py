"""The sufficient statistics of a Gaussian family: `Moments`, with what they are the moments of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnet.errors import DataError
from bnet.labels import Name, States
from bnet.learn.parameters.families import Family
from bnet.stats.moments import Moments

_WHICH: Any = None  # The parent of a `stacked_family` that says which variable. No name is None.


@dataclass(frozen=True)
class FamilyMoments(Moments):
    """The groups are the combinations of discrete parents, and the predictors the other parents."""

    family: Family

    @classmethod
    def of(cls, family: Family, moments: Moments) -> "FamilyMoments":
        """A stack of moments takes a `stacked_family`."""
        flat = moments.reshape(-1)
        return cls(flat.weights, flat.means, flat.roots, family)

    @property
    def variables(self) -> Sequence[Name]:
        """The variable, or all those of a `stacked_family`."""
        return self.family.parent_states.get(_WHICH, (self.family.variable,))

    @property
    def parent_states(self) -> dict[Name, States]:
        """The discrete parents of each of the `variables`."""
        return {p: states for p, states in self.family.parent_states.items() if p is not _WHICH}

    def over(self, family: Family) -> "FamilyMoments":
        """The same moments, laid out for parents with other states. New states have no rows."""
        return self.of(family, self.regrouped(family.rows_in(self.family)))

    def pooled(self) -> Moments:
        """The moments of all combinations together: a group for each of the `variables`."""
        pooled = self.reshape(len(self.variables), -1).pooled().reshape(-1)
        if not (is_finite := np.isfinite(pooled.roots).all(axis=(1, 2))).all():
            raise DataError(
                f"The values of {self.variables[int(is_finite.argmin())]!r} or of its parents are "
                "too large to square. Change their units."
            )
        return pooled


def stacked_family(variables: Sequence[Name], parent_states: dict[Name, States]) -> Family:
    """One family for variables that have the same discrete parents and no others.

    Its combinations are those of each variable in turn, so thousands of variables are added up and
    estimated in a few array operations.
    """
    return Family(variables[0], "gaussian", (), {_WHICH: tuple(variables), **parent_states})
