"""The score of each family, a child with its parents, computed once.

With missing cells, each family is fitted to the rows in which it is complete. Plain totals would
then favour the families that lose the most rows. So the parents' gain in log-likelihood is taken
per row and scaled to the whole frame: Balov's node-average likelihood. Scaled averages over
different rows differ by chance by the order of sqrt(rows), which BIC's log(rows) cannot outweigh.
So a family that loses rows also pays a margin of the order of sqrt(rows log(rows)). This is
consistent if cells are missing completely at random, and changes nothing if none is missing. Where
gaps depend on other columns, a family's rows are first weighted as `Gaps` says.
"""

from collections.abc import Sequence
from functools import cached_property
from math import fsum, inf, log, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.arrays import Floats
from bnet.data.column import Column, is_complete
from bnet.errors import DataError, listing
from bnet.learn.structure.criteria import Criterion, Fit
from bnet.learn.structure.discrete import DiscreteFamilies
from bnet.learn.structure.gaps import Gaps
from bnet.learn.structure.gaussian import GaussianFamilies

Parents = tuple[int, ...]
"""Numbers of columns, in rising order."""

Graph = list[Parents]
"""The parents of each node."""

ROWS_PER_SLOPE = 5
_FEW_STATES = 20


class Scorer:
    """Scores of families among some columns, which are known by their positions.

    A rough search may do without the weights of `Gaps`, which cost a pass over the rows each.
    """

    def __init__(
        self, columns: Sequence[Column], criterion: Criterion, is_weighted: bool = True
    ) -> None:
        self.columns = columns
        self.criterion = criterion
        # Scores that are equal in theory differ by less than this in rounding.
        self.tolerance = 1e-8 + 1e-10 * criterion.rows
        gaussian = [column.name for column in columns if not column.is_discrete]
        if gaussian and criterion.is_bayesian:
            raise DataError(
                f"The score {criterion.method!r} is for categorical columns, but these are "
                f'Gaussian: {listing(gaussian)}. Use "bic", or if their values are labels, '
                f'kinds={{{gaussian[0]!r}: "categorical"}}.'
            )
        self._discrete = DiscreteFamilies(columns, criterion.prior)
        self._gaussian = GaussianFamilies(columns)
        self.gaps = Gaps(columns if is_weighted else ())
        self._sizes = [len(column.states) or 1 for column in columns]
        self._is_gaussian = np.array([not column.is_discrete for column in columns])
        self._most_cells = 10 * criterion.rows + 10_000
        self._fits: dict[tuple[int, Parents], Fit] = {}
        self._gains: dict[tuple[int, Parents, int], float] = {}
        self._scores: dict[tuple[int, Parents], float] = {}

    def score(self, child: int, parents: Parents) -> float:
        """A family's share of the score. Minus infinity if no row shows the family whole."""
        if (child, parents) not in self._scores:
            fit = self.fit(child, parents)
            self._scores[child, parents] = float(self._scored(child, len(parents), fit))
        return self._scores[child, parents]

    def total(self, graph: Graph) -> float:
        """The score of a whole graph."""
        cost = self.criterion.edges_cost(sum(map(len, graph)), len(graph))
        return fsum(self.score(*family) for family in enumerate(graph)) - cost

    def log_likelihood(self, child: int, parents: Parents) -> float:
        """A family's share of the fit alone, with no penalty and no margin."""
        return float(
            self._scored(child, len(parents), self.fit(child, parents), is_penalised=False)
        )

    def fit(self, child: int, parents: Parents) -> Fit:
        """A family's fit to the rows in which it is complete."""
        if (child, parents) not in self._fits:
            family = (*parents, child)
            weights = self.gaps.weights(family) if self.gaps.are_biased(family) else None
            self._fits[child, parents] = self._families(child).fit(child, parents, weights)
        return self._fits[child, parents]

    def parameters(self, child: int, parents: Parents) -> int:
        """The number of free parameters of a family, without a look at the rows."""
        slopes = sum(not self.columns[node].is_discrete for node in parents)
        own = self._sizes[child] - 1 if self.columns[child].is_discrete else slopes + 2
        return prod((self._sizes[node] for node in parents), start=own)

    def check(self, child: int, parents: Parents) -> None:
        """Refuse a family of which the data says nothing."""
        if self.score(child, parents) == -inf:
            raise DataError(
                f"No row has both {self.columns[child].name!r} and all its parents, "
                f"{listing(self.columns[node].name for node in parents)}, so they cannot be scored."
            )

    def has_rows_for(self, child: int, parents: Parents) -> bool:
        """Whether a search could have built this family."""
        rows = is_complete([self.columns[node] for node in (*parents, child)]).sum()
        cells = prod(self._growth.item(node) for node in (*parents, child))
        slopes = self._is_gaussian[list(parents)].sum()
        return bool(cells <= self._most_cells and rows >= max(ROWS_PER_SLOPE * slopes, 1))

    def toggled_scores(self, child: int, parents: Parents, is_allowed: NDArray[np.bool_]) -> Floats:
        """The score with each parent removed, and with each other allowed column added.

        The child's own place has the score of the family as it is. The rest are minus infinity,
        as are additions that the rows could not support.
        """
        cells = prod([self._sizes[node] for node in parents], start=self._growth.item(child))
        is_wanted = is_allowed & (self._growth <= self._most_cells / cells)
        for node in (*parents, child):
            is_wanted[node] = True
        families = self._families(child)
        fits, sizes = families.toggled_fits(child, parents, is_wanted), None
        if fits.alone is not None:
            sizes = np.full(len(is_wanted), len(parents) + 1)
            sizes[list(parents)], sizes[child] = len(parents) - 1, len(parents)
        scores: Floats = self._scored(child, sizes, fits)
        if self.gaps.causes:
            is_biased = np.full(len(scores), self.gaps.are_biased((*parents, child)))
            is_biased[list(self.gaps.causes)] = True
            fits.value[is_biased & is_wanted] = np.nan  # Only `score` weights the rows.
        for node in np.isnan(fits.value).nonzero()[0].tolist():
            changed = parents if node == child else toggled(parents, node)
            if len(changed) > len(parents) and self._cannot_gain(child, parents, node):
                scores[node] = -inf
            else:
                scores[node] = self.score(child, changed)
                fits.rows[node] = self.fit(child, changed).rows
        if families is self._gaussian:
            scores[self._is_short_of_rows(child, parents, fits.rows)] = -inf
        return scores

    def correlations(self) -> Floats:
        """Of columns that are all Gaussian and have no gaps. A constant's are 0."""
        return self._gaussian.correlations()

    def parent_gain(self, child: int, parents: Parents, parent: int) -> float:
        """What a parent adds to the score on the family's complete rows. Infinite without any."""
        if (child, parents, parent) not in self._gains:
            weights, fit = self.gaps.weights((*parents, child)), self._families(child).fit
            whole, cut = (fit(child, own, weights) for own in (parents, toggled(parents, parent)))
            price = Criterion(self.criterion.method, max(whole.rows, 1)).parameter_price
            gain = whole.value - cut.value - price * (whole.parameters - cut.parameters)
            self._gains[child, parents, parent] = gain if whole.rows >= 1 else inf
        return self._gains[child, parents, parent]

    def _families(self, child: int) -> DiscreteFamilies | GaussianFamilies:
        return self._discrete if self.columns[child].is_discrete else self._gaussian

    @cached_property
    def _growth(self) -> Floats:
        """By how much each column multiplies a table. Infinite for an uninformative one."""
        return np.where([_is_uninformative(column) for column in self.columns], inf, self._sizes)

    def _is_short_of_rows(self, child: int, parents: Parents, rows: Floats) -> NDArray[np.bool_]:
        """Additions that leave a regression so few rows that it would fit noise too well."""
        slopes = self._is_gaussian[list(parents)].sum() + self._is_gaussian
        is_short: NDArray[np.bool_] = rows < ROWS_PER_SLOPE * np.maximum(slopes, 1)
        is_short[[*parents, child]] = False
        return is_short

    def _cannot_gain(self, child: int, parents: Parents, node: int) -> bool:
        """Whether, with this parent added, the penalty alone would outweigh even a perfect fit."""
        if not self.columns[child].is_discrete:
            return False
        parameters = self.parameters(child, parents) * len(self.columns[node].states)
        return bool(-self.criterion.parameter_price * parameters < self.score(child, parents))

    def _scored(self, child: int, parents: Any, fit: Fit, is_penalised: bool = True) -> Any:
        """The score of one fit or of many, each with this number of `parents`."""
        is_penalised = is_penalised and self.criterion.method != "log_likelihood"
        penalty, rows = self.criterion.parameter_price * is_penalised, self.criterion.rows
        if fit.alone is None:
            return fit.value - penalty * fit.parameters
        root = self.fit(child, ())
        used = np.maximum(fit.rows, 1)
        gain = (fit.value - fit.alone - penalty * (fit.parameters - root.parameters)) / used
        if is_penalised:
            # The gain in one row has a variance of about twice its mean, up to 1.
            variance = np.clip(2 * gain, 0, 1) * np.maximum(1 / used - 1 / root.rows, 0)
            gain = gain - np.sqrt(parents * log(rows) * variance) / 2
        score = rows * ((root.value - penalty * root.parameters) / root.rows + gain)
        return np.where(fit.rows > 0, score, -inf)


def _is_uninformative(column: Column) -> bool:
    """Whether a column is a constant or an identifier.

    Edges from the first would cost nothing, and from the second would seem to explain everything.
    """
    if not column.is_discrete:
        return False
    present = column.values[column.observed()] if column.has_gaps else column.values
    if len(column.states) <= _FEW_STATES:
        return bool(present.min() == present.max())
    used = len(np.unique(present))
    return used == 1 or used > max(len(present) / 2, _FEW_STATES)


def toggled(parents: Parents, node: int) -> Parents:
    """The parents with a node added if it is not among them, and without it if it is."""
    return tuple(sorted({*parents} ^ {node}))


def check_columns(columns: Sequence[Column]) -> None:
    """Refuse columns from which nothing can be learned."""
    if not columns:
        raise DataError("There are no columns to score or to learn a structure from.")
    if not len(columns[0]):
        raise DataError("The frame has no rows, so it cannot tell structures apart.")
    if empty := [c.name for c in columns if c.has_gaps and not c.observed().any()]:
        raise DataError(f"There are no values in {listing(empty)}. Leave such columns out.")
