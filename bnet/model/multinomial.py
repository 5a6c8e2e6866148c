"""The multinomial node: a bag of words, or any other vector of counts."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count
from math import lgamma
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnet.arrays import Floats
from bnet.data.kinds import Domain
from bnet.data.matrices import computable
from bnet.data.spelling import is_blank
from bnet.data.texts import MOST_COUNTED, Vocabulary, as_text
from bnet.engine.batch.words import Selection, WordSums
from bnet.errors import DataError, ModelError
from bnet.labels import Label, Name, States, checked_states, indexed, plain
from bnet.model.cpt import normalised
from bnet.model.editable import Editable
from bnet.model.node import Numbers, Parents, check_range
from bnet.model.numeric import LeafNode
from bnet.model.results.distribution import Distribution
from bnet.model.row_order import by_label
from bnet.printing import TextTable

_WORDS_SHOWN = 8


class MultinomialCPD(LeafNode, Editable):
    """Counts of words, each drawn on its own from a row that the discrete parents choose.

    It has no children. As evidence its value is a mapping from word to count, in which words
    left out count zero. The total is taken as given, so it says nothing about the parents.

    Parameters
    ----------
    variable
        The variable's name.
    words
        The vocabulary: strings or integers.
    table
        Each word's probability for each combination of the parents' states, as for `CPT`.
    parents
        The parents in order, or a mapping from each to its states.
    length
        The number of words in a sampled value.

    Examples
    --------
    >>> rows = {"spam": [0.7, 0.3], "ham": [0.1, 0.9]}
    >>> print(MultinomialCPD("text", ["free", "lunch"], rows, ["kind"]))
    kind  text: free  lunch
    spam         0.7    0.3
    ham          0.1    0.9
    """

    stored_kind = "multinomial"
    stored_fields: ClassVar = {"words": list, "length": int, "rows": Numbers(2)}
    cell_type = object

    def __init__(
        self,
        variable: Name,
        words: Iterable[Label],
        table: ArrayLike | Mapping[Any, Any],
        parents: Parents = (),
        *,
        length: int = 1,
    ) -> None:
        super().__init__(variable, parents)
        self._words = indexed(_checked_words(variable, words))
        self._length = plain(length)
        if type(self._length) is not int or length < 0:
            raise ModelError(f"The length of {variable!r} must be a whole number, not {length!r}.")
        table = by_label(table, self._parents)
        if isinstance(table, Mapping):
            table = self._rows_by_label(table, len(self._words), self._vocabulary.position)
        array = self._as_floats(table, "probabilities")
        if array.shape[-1:] != (len(self._words),) or not array.size:
            raise ModelError(
                f"The table of {variable!r} has the shape {array.shape}, but its rows need "
                f"{len(self._words):,} probabilities, one for each word."
            )
        self._given_shapes = frozenset([array.shape[:-1]])
        self._keep(array.reshape(-1, len(self._words)))  # Checks the shape, before rows are named.
        self._keep(normalised(variable, array.reshape(self._parameters.shape), self._parent_states))

    @property
    def words(self) -> States:
        """The vocabulary, in order."""
        return self._words

    @property
    def rows(self) -> Floats:
        """The words' probabilities, one row per parent combination, the last changing fastest."""
        return self._parameters

    @property
    def length(self) -> int:
        """The number of words in a sampled value."""
        return int(self._length)

    @property
    def positions(self) -> Mapping[Label, int]:
        """Each word's place in the vocabulary."""
        return self._vocabulary.positions

    @property
    def domain(self) -> Domain:
        return Domain("multinomial", self._words)

    @property
    def cell_bytes(self) -> int:
        if self._length > MOST_COUNTED:
            raise ModelError(
                f"The length of {self._variable!r} is too great to sample. The most is "
                f"{MOST_COUNTED:g}."
            )
        return 200 + 70 * min(self.length, len(self._words))

    def finding(self, value: Any) -> Any:
        return None if is_blank(value) else as_text(value)

    def log_likelihood(self, values: Any) -> Floats:
        """The log probability of many texts, as rows x combinations of the parents.

        `values` is an array or a SciPy sparse matrix of counts, with a column for each word. A text
        is taken in one order of its words, where `log_probability` counts them all.

        Examples
        --------
        >>> node = MultinomialCPD("text", ["a", "b"], [[0.5, 0.5], [1, 0]], ["kind"])
        >>> np.exp(node.log_likelihood([[2, 0], [1, 1]]))
        array([[0.25, 1.  ],
               [0.25, 0.  ]])
        """
        counts = values.tocsr() if hasattr(values, "tocsr") else np.array(values, float, ndmin=1)
        return self.log_table(computable(counts), slice(0, counts.shape[0])).T

    def log_table(self, values: Any, rows: Selection) -> Floats:
        if values.shape[1:] != (len(self._words),):
            raise DataError(
                f"The counts of {self._variable!r} need {len(self._words):,} columns, one for each "
                f"word, but have the shape {values.shape}."
            )
        try:
            return self._logs.of_counts(values, rows)
        except ValueError:
            message = f"The counts of {self._variable!r} must be finite, and zero or more."
            raise DataError(message) from None

    def log_probability(self, finding: Any) -> Floats:
        # Only the text's own words are looked at, however large the vocabulary.
        words, counts = self._vocabulary.coded(finding)
        logs = WordSums.of_logarithms(self._parameters[:, words])
        orderings = lgamma(counts.sum() + 1) - sum(map(lgamma, counts + 1))
        return logs.of_counts(counts[None], slice(0, 1))[:, 0] + orderings

    def marginal(self, weights: Floats) -> Distribution:
        """The distribution of one word."""
        return Distribution({self._variable: self._words}, weights @ self._parameters)

    def posterior(self, weights: Floats, finding: Any) -> Distribution:
        """The distribution of one more word."""
        return self.marginal(weights)

    def draws(
        self,
        combinations: NDArray[np.intp],
        parent_values: Sequence[Floats],
        random: "np.random.Generator",
    ) -> NDArray[Any]:
        """Mappings from word to count. The cost follows the shorter of text and vocabulary."""
        texts, length = np.empty(len(combinations), object), self._length
        for combination in np.unique(combinations).tolist():
            rows, chances = np.flatnonzero(combinations == combination), self.rows[combination]
            if length < len(chances):
                drawn = random.choice(len(chances), (len(rows), length), p=chances)
                pairs = (np.unique(text, return_counts=True) for text in drawn)
            else:
                counts = (random.multinomial(length, chances) for _ in rows)
                pairs = ((each.nonzero()[0], each[each > 0]) for each in counts)
            texts[rows] = [self._text(*pair) for pair in pairs]
        return texts

    def _text(self, words: NDArray[Any], counts: NDArray[Any]) -> dict[Label, Any]:
        """The mapping from word to count, for the words at some positions."""
        return dict(zip(map(self._words.__getitem__, words.tolist()), counts.tolist(), strict=True))

    def stored(self) -> dict[str, Any]:
        counts = {"words": self._words, "length": self._length}
        return {**counts, "parents": self._parents, "rows": self._parameters}

    @classmethod
    def from_stored(cls, variable: Name, fields: Mapping[str, Any]) -> Self:
        words, rows, parents = fields["words"], fields["rows"], fields["parents"]
        return cls(variable, words, rows, parents, length=fields["length"])

    def _arguments(self) -> dict[str, Any]:
        given = {"variable": self._variable, "words": self._words, "table": self._as_given()}
        return given | {"parents": self._parent_states or self._parents, "length": self._length}

    def _with_rows(self, parent_states: Mapping[Name, States], rows: Floats) -> "MultinomialCPD":
        return MultinomialCPD(self._variable, self._words, rows, parent_states, length=self._length)

    def _as_row(self, row: Any, old: Floats) -> Floats:
        return MultinomialCPD(self._variable, self._words, row).rows

    def _columns(self) -> States:
        return self._words

    @cached_property
    def _logs(self) -> WordSums:
        return WordSums.of_logarithms(self._parameters)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._variable, self._words, dict(zip(self._words, count())))

    def _labels(self) -> object:
        return super()._labels(), self._words, self._length

    def _text_table(self) -> TextTable:
        first, *others = self._words[:_WORDS_SHOWN]
        hidden = len(self._words) - _WORDS_SHOWN
        more = [f"and {hidden:,} more"] if hidden > 0 else []
        rows = ([*row[:_WORDS_SHOWN].tolist(), *["..."] * len(more)] for row in self._parameters)
        return self._by_combination([f"{self._variable}: {first}", *others, *more], rows)


def _checked_words(variable: Name, words: Iterable[Label]) -> States:
    """As `checked_states`, without a Python loop over a large vocabulary that is in order."""
    check_range(variable, words)
    if isinstance(words, range) and words:
        return tuple(words)
    listed = words.tolist() if isinstance(words, np.ndarray) else words
    if isinstance(listed, list | tuple) and set(map(type, listed)) <= {str, int}:  # noqa: SIM102
        if 0 < len(listed) == len(set(listed)):
            return tuple(listed)
    return checked_states(variable, listed)
