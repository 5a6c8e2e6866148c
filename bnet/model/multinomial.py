"""The multinomial node: a bag of words, or any other vector of counts."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from math import inf, lgamma
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats, Ints
from bnet.data.texts import Vocabulary
from bnet.engine.batch.words import Selection, WordSums
from bnet.errors import DataError, ModelError
from bnet.labels import Label, Name, States, checked_states, indexed, plain
from bnet.model.cpt import normalised
from bnet.model.node import Parents, by_label, check_range
from bnet.model.row_node import RowNode
from bnet.printing import TextTable

_WORDS_SHOWN = 8


class MultinomialCPD(RowNode):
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
        self._discrete_parents = self._parents
        self._words = indexed(_checked_words(variable, words))
        self._positions: dict[Label, int] = {}
        self._length = plain(length)
        if type(self._length) is not int or length < 0:
            raise ModelError(f"The length of {variable!r} must be a whole number, not {length!r}.")
        table = by_label(table, self._parents)
        if isinstance(table, Mapping):
            table = self._rows_by_label(table, len(self._words), self._position)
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
        if not self._positions:
            self._positions = dict(zip(self._words, range(len(self._words)), strict=True))
        return self._positions

    def coded(self, counts: object) -> tuple[Ints, Floats]:
        """The positions and the counts of the words in a mapping from word to count."""
        return Vocabulary(self._variable, self._words, self.positions).coded(counts)

    def log_likelihood(self, counts: Any, positions: Ints | None = None) -> Floats:
        """The log probability of many texts, as rows x combinations of the parents.

        `counts` is an array or a SciPy sparse matrix with a column for each word, or for the words
        at `positions`. A text is taken in one order: `log_orderings` adds the others.

        Examples
        --------
        >>> node = MultinomialCPD("text", ["a", "b"], [[0.5, 0.5], [1, 0]], ["kind"])
        >>> np.exp(node.log_likelihood([[2, 0], [1, 1]]))
        array([[0.25, 1.  ],
               [0.25, 0.  ]])
        """
        is_sparse = hasattr(counts, "tocsr")
        counts = counts.tocsr() if is_sparse else np.asarray(counts, np.float64)
        entries = counts.data if is_sparse else counts
        width = len(self._words if positions is None else positions)
        if counts.ndim != 2 or counts.shape[1] != width:
            raise DataError(
                f"The counts of {self._variable!r} need {width:,} columns, one for each word, "
                f"but have the shape {counts.shape}."
            )
        if not _are_counts(entries):
            raise DataError(f"The counts of {self._variable!r} must be finite, and zero or more.")
        if is_sparse and positions is None and counts.nnz < width:
            # A short text must not pay for the whole vocabulary.
            positions, columns = counts.indices, np.arange(counts.nnz)
            counts = type(counts)((entries, columns, counts.indptr), (counts.shape[0], counts.nnz))
        by_word = self._parameters.T if positions is None else self._parameters.T[positions]
        if by_word.all():
            return np.asarray(counts @ np.log(by_word, order="C"))
        never = by_word == 0
        totals = np.asarray(counts @ np.log(by_word + never, order="C"))
        totals[counts @ never.astype(np.float64) > 0] = -inf
        return totals

    def log_table(self, counts: Any, rows: Selection) -> Floats:
        """`log_likelihood` for some rows, as combinations x rows."""
        if getattr(counts, "format", None) == "csr" and counts.shape[1] == len(self._words):
            with suppress(ValueError):
                return self._logs.of_counts(counts, rows)
        elif isinstance(counts, np.ndarray) and self._has_no_zeros:
            block = counts[rows]
            if block.shape[1] == len(self._words) and _are_counts(block):
                return self._logs.of_counts(block, slice(0, len(block)))
        return self.log_likelihood(counts[rows]).T

    @cached_property
    def _logs(self) -> WordSums:
        return WordSums.of_logarithms(self._parameters)

    @cached_property
    def _has_no_zeros(self) -> bool:
        return bool(self._parameters.all())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_logs"}

    def _position(self, word: object) -> int:
        return Vocabulary(self._variable, self._words, self.positions).position(word)

    def _check_kinds(self, states: Mapping[Name, States]) -> None:
        for parent in self._parents:
            if parent not in states:
                raise ModelError(
                    f"The count variable {self._variable!r} cannot have the parent {parent!r}, "
                    f"which is not discrete. Cut {parent!r} into bins."
                )

    def _labels(self) -> object:
        return super()._labels(), self._words, self._length

    def _text_table(self) -> TextTable:
        headings, combinations = self._row_labels()
        first, *others = self._words[:_WORDS_SHOWN]
        hidden = len(self._words) - _WORDS_SHOWN
        more = [f"and {hidden:,} more"] if hidden > 0 else []
        shown = zip(combinations, self._parameters[:, :_WORDS_SHOWN], strict=False)
        return TextTable(
            header=[*headings, f"{self._variable}: {first}", *others, *more],
            rows=[[*labels, *row.tolist(), *["..."] * len(more)] for labels, row in shown],
            total=len(self._parameters),
        )


def _are_counts(cells: Any) -> bool:
    return bool(
        cells.min(initial=0) >= 0 and (cells.dtype.kind != "f" or cells.max(initial=0) < inf)
    )


def log_orderings(counts: Iterable[float]) -> float:
    """The logarithm of the number of texts with these counts: the multinomial coefficient."""
    counts = list(counts)
    return lgamma(sum(counts) + 1) - sum(lgamma(count + 1) for count in counts)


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
