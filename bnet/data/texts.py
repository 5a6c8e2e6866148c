"""Texts: values that are mappings from word to count."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.spelling import is_blank
from bnet.errors import BnetError, DataError, ModelError, UnknownNameError
from bnet.imports import library
from bnet.labels import Label, Name, States, checked_states, plain

if TYPE_CHECKING:
    from bnet.data.frame import Frame

MOST_COUNTED = 1e15
_WORDS_COMPARED = 10_000


class Vocabulary(NamedTuple):
    """The words of a variable, and the position of each among them."""

    variable: Name
    words: States
    positions: Mapping[Label, int]

    def position(self, word: object) -> int:
        """The position of a word, which must be spelt as declared."""
        word = plain(word)
        position = self.positions.get(word) if isinstance(word, str | int) else None
        if position is None or isinstance(word, bool) != isinstance(self.words[position], bool):
            what = f"a word of {self.variable!r}"
            if len(self.words) <= _WORDS_COMPARED:
                raise UnknownNameError.among(word, self.words, what)
            # Looking for near misses among millions of words would take minutes.
            raise UnknownNameError(f"{word!r} is not {what}. Keep only those in its .positions.")
        return position

    def coded(self, counts: object) -> tuple[Ints, Floats]:
        """The positions and the counts of the words in one text."""
        if not isinstance(counts, Mapping):
            raise ModelError(
                f"A value of {self.variable!r} is a mapping from word to count, such as "
                f"collections.Counter(words), not a {type(counts).__name__}."
            )
        for word, count in counts.items():
            if not (isinstance(plain(count), int | float) and 0 <= count <= MOST_COUNTED):
                raise ModelError(
                    f"The count of {word!r} in {self.variable!r} must be a number from 0 to "
                    f"{MOST_COUNTED:g}, not {count!r}."
                )
        positions = np.array([self.position(word) for word in counts], np.int64)
        return positions, np.array(list(counts.values()), np.float64)

    def matrix(self, frame: "Frame", position: int, skips_unknown: bool) -> Any:
        """The CSR matrix, rows by words, of a column of texts. A missing text has no words."""
        csr_array = library("scipy.sparse").csr_array
        words, counts, starts = [np.empty(0, np.int64)], [np.empty(0)], [0]
        for row, text in enumerate(_texts(frame, position)):
            if skips_unknown and isinstance(text, Mapping):
                text = {word: count for word, count in text.items() if word in self.positions}
            try:
                own_words, own_counts = self.coded(text)
            except BnetError as error:
                where = f"In the column {frame.names[position]!r}, {frame.row_name(row)}"
                raise DataError(f"{where}: {error}") from None
            words.append(own_words)
            counts.append(own_counts)
            starts.append(starts[-1] + len(own_words))
        shape = (frame.rows, len(self.words))
        return csr_array((np.concatenate(counts), np.concatenate(words), starts), shape)


def as_text(value: Any) -> Any:
    """Polars and Arrow give every cell all the words of its column, with None for the absent."""
    if isinstance(value, Mapping):
        return {word: count for word, count in value.items() if count is not None}
    return {} if is_blank(value) else value


def found_words(frame: "Frame", position: int, known: States = ()) -> States:
    """The sorted words of a column of texts, together with some that are `known` already."""
    name, texts = frame.names[position], _texts(frame, position)
    words = {*known, *(word for text in texts if isinstance(text, Mapping) for word in text)}
    if not words:
        raise DataError(
            f"The column {name!r} has no words. Each cell must be a mapping from word to count, "
            "such as collections.Counter(words)."
        )
    checked = checked_states(name, list(words))
    return tuple(sorted(checked, key=lambda word: (isinstance(word, str), word)))


def _texts(frame: "Frame", position: int) -> list[Any]:
    return list(map(as_text, frame.as_lists([position])[0]))
