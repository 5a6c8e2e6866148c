"""The few most probable explanations of the evidence."""

from collections.abc import Iterable, Sequence

from bnet.diagnosis.report import Report
from bnet.errors import checked_count, counted
from bnet.labels import Name
from bnet.model.inference.evidence import Findings
from bnet.model.inference.interface import best_assignments
from bnet.model.network import BayesianNetwork, checked_network
from bnet.model.results.answers import Assignment
from bnet.printing import TextTable

_MOST_COLUMNS = 10


class Explanations(list[Assignment], Report):
    """A list of assignments, the most probable first."""

    __repr__ = Report.__repr__

    @property
    def probability(self) -> float:
        """The posterior probability that one of them is true."""
        return min(sum(each.probability for each in self), 1.0)

    def _sentences(self) -> list[str]:
        sentences = [f"Together these have probability {self.probability:.4g}."]
        if hidden := len(self._variables()) - len(self._shown()):
            sentences.append(f"to_pandas() has {counted(hidden, 'more variable')}.")
        return sentences

    def _header(self) -> Sequence[object]:
        return ["probability", *self._variables()]

    def _cells(self) -> Iterable[Sequence[object]]:
        return ([each.probability, *each.values()] for each in self)

    def _text_table(self) -> TextTable:
        names = self._shown()
        rows = ([each.probability, *(each[name] for name in names)] for each in self)
        return TextTable(["probability", *names], rows, len(self))

    def _variables(self) -> list[Name]:
        return list(self[0]) if self else []

    def _shown(self) -> list[Name]:
        """All the variables, or if there are many, the first on which the explanations differ."""
        names = self._variables()
        if len(names) > _MOST_COLUMNS:
            first = self[: TextTable.MOST_ROWS]
            names = [name for name in names if len({each[name] for each in first}) > 1] or names
        return names[:_MOST_COLUMNS]


def top_explanations(
    net: BayesianNetwork,
    evidence: Findings | None = None,
    k: int = 5,
    *,
    variables: Name | Iterable[Name] | None = None,
) -> Explanations:
    """The `k` most probable assignments, as a list of what `map_query` returns.

    Impossible ones are left out, so there may be fewer. No joint table is built.

    Parameters
    ----------
    variables
        The discrete variables to assign, with the others summed out. By default all those that
        are unobserved.

    Examples
    --------
    >>> import bnet
    >>> asia = bnet.example("asia")
    >>> top_explanations(asia, {"xray": "yes"}, k=3, variables=["lung", "tub"])
    Together these have probability 0.9949.
    probability  lung  tub
       0.483629  yes   no
        0.42396  no    no
      0.0873283  no    yes
    """
    k = checked_count(k, "k", 1)
    return Explanations(best_assignments(checked_network(net), variables, evidence, k))
