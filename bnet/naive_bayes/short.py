"""A short table of one kind of feature is scored in less time than the network takes to plan.

The class is then the only unobserved parent, so all that is needed is the sum of the leaves' log
likelihoods. Those come from the same code as in the network's scorer.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from bnet.arrays import Floats, Ints
from bnet.data.dataset import Dataset
from bnet.engine.batch.words import WordLogs
from bnet.model.multinomial import MultinomialCPD
from bnet.naive_bayes.features import Features

SHORT = 2**16
"""The most rows. Longer tables gain from the scorer's threads."""

_MOST_CODES = 2**22  # in all features together
_BLOCK_CELLS = 2**16

Likelihood = Callable[[Dataset, Sequence[int]], Floats | None]
"""From a table and the features' places in it to classes x rows of logarithms, each row up to a
constant. None if the table has to be read column by column."""


def short_likelihood(features: Features, leaves: list[Any]) -> Likelihood | None:
    """That of the leaves, if the features are all Gaussian, all words or all categorical codes."""
    width, of_kind = len(features.names), features.of_kind
    if len(of_kind["multinomial"]) == width:
        return partial(_of_counts, leaves[0])
    if len(of_kind["categorical"]) == len(leaves) == width:
        codes = list(chain.from_iterable(leaf.states for leaf in leaves))
        if set(map(type, codes)) == {int} and 0 <= min(codes) <= max(codes) < _MOST_CODES / width:
            return _Codes(leaves, np.array(codes)).of
    return None


def _of_counts(text: MultinomialCPD, table: Dataset, places: Sequence[int]) -> Floats:
    return np.ascontiguousarray(text.log_table(table.counts(places), slice(0, len(table))))


class _Codes:
    """Categories 0, 1, and so on. A row is scored as a text with one word from each feature."""

    def __init__(self, leaves: list[Any], codes: Ints) -> None:
        # A last word, of probability 1, stands for a gap and for what training never saw.
        tables = [leaf.rows for leaf in leaves]
        self._logs = WordLogs(np.hstack([*tables, np.ones((len(tables[0]), 1))]))
        self._vocabulary = len(codes) + 1
        self._other = int(codes.max()) + 1
        self._words = np.full((len(leaves), self._other + 1), len(codes))
        features = np.arange(len(leaves)).repeat([table.shape[1] for table in tables])
        self._words[features, codes] = np.arange(len(codes))
        self._firsts = np.arange(len(leaves)) * (self._other + 1)

    def of(self, table: Dataset, places: Sequence[int]) -> Floats | None:
        if table.frame.is_sparse or (own := table.frame.matrix_type()) is None or own.kind == "b":
            return None
        values, step = table.numbers(places), 1 + _BLOCK_CELLS // len(places)
        starts = range(0, len(table), step)
        return np.hstack([self._of_block(values[start : start + step]) for start in starts])

    def _of_block(self, values: Any) -> Any:
        with np.errstate(invalid="ignore"):
            codes = values.astype(np.int64, order="C")
        codes[(codes != values) | (codes.view(np.uint64) > self._other)] = self._other
        words = self._words.take(codes + self._firsts).ravel()
        starts = np.arange(0, words.size + 1, values.shape[1])
        texts = sparse.csr_array(
            (np.ones(words.size, np.uint8), words, starts), (len(values), self._vocabulary)
        )
        return self._logs.of(texts, np.arange(len(values)))
