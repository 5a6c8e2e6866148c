"""The one rule by which values, in frames and in evidence, become labels and find declared ones.

A trip through a CSV file turns "TRUE" into a boolean, 1 into 1.0 and "01" into 1. So what has no
exact match may take the one label that it matches ignoring case, outer spaces and type. Names of
columns find their variables in the same way.
"""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from numbers import Number
from typing import Any
from unicodedata import normalize

import numpy as np

from bnet.between import as_between
from bnet.bins import Bins, bins_of_intervals
from bnet.data.column import MISSING
from bnet.errors import DataError, UnknownNameError, listing
from bnet.labels import Counts, Label, Name, States, plain

EXACT_FLOATS = 2**53
"""From here on, several integers round to the same float."""

_COUNT_REACH = 7  # times the greatest count seen. In real tables, new ones reach four times it.
_NO_MEASUREMENTS = (bool, complex, np.complexfloating, np.timedelta64)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,4})?")
_WHOLE = re.compile(r"[+-]?(0|[1-9]\d*)(\.0*)?")  # With a leading zero it is a code.
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+([eE][+-]?\d+)?")

READ_AS_MISSING = {"None", "NA", "N/A", "n/a", "<NA>", "NULL", "null", "#N/A", "#NA", "#N/A N/A"}
"""The text that `pandas.read_csv` takes for a missing value."""
READ_AS_MISSING |= {sign + nan for sign in ("", "-") for nan in ("NaN", "nan", "1.#IND", "1.#QNAN")}
_WRITTEN_IN_GAPS = READ_AS_MISSING | {"", "?", "-", "--", "."}
_NUMBERS_PER_STRAY = 25  # A spreadsheet's errors, which start with "#", do not count as strays.


def is_number(value: object) -> bool:
    """Whether a cell holds a number. A boolean is not one, nor is a duration."""
    return isinstance(value, Number) and not isinstance(value, _NO_MEASUREMENTS)


def is_blank(value: Any) -> bool:
    """Whether a value is unobserved: None, NaN, pandas' NA or NaT, or text with nothing in it."""
    if isinstance(value, str | bytes):
        return not value.strip()
    if isinstance(value, float | np.generic | datetime | Number):
        return bool(value != value)
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def as_number(value: Any) -> float | None:
    """The measurement that a value is or spells. NaN if it is blank, and None if it is neither."""
    if isinstance(value, np.timedelta64 | np.datetime64 | np.complexfloating):
        return None
    try:
        return np.nan if is_blank(value) else float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def as_label(value: Any) -> Label:
    """The label for a cell: whole numbers become integers, and fractions, dates and so on text."""
    if isinstance(value, timedelta | np.timedelta64):
        from pandas import Timedelta

        return str(Timedelta(value))
    if isinstance(value, str | int | np.integer | np.bool_):
        label: Label = plain(value)
        return label
    if is_number(value) and abs(value) < np.inf and value == int(value):
        return int(value)
    if isinstance(value, datetime | np.datetime64):
        from pandas import Timestamp

        # One spelling for each kind of frame, and for a date that has been through a CSV file.
        return str(Timestamp(value)).removesuffix(" 00:00:00")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def spoiler(values: Sequence[Any], most_states: int) -> str | None:
    """If some distinct values look like measurements that were read as text, one that shows it.

    They do with more than `most_states` fractions, or with as many whole numbers and otherwise
    only marks of gaps, such as "?", or with a stray text among dozens of whole numbers. Whole
    numbers beside a few labels, as for chromosomes, do not.
    """
    if len(values) <= most_states:
        return None
    texts = {str(as_label(value)).strip() for value in values if value is not None}
    whole = set(filter(_WHOLE.fullmatch, texts))
    fractions = set(filter(_FRACTION.fullmatch, texts - whole))
    others, numbers = texts - whole - fractions, len(whole) + len(fractions)
    if len(fractions) > most_states and 4 * numbers > len(texts):
        return min(others or fractions)
    strays = [text for text in others if text not in _WRITTEN_IN_GAPS and text[0] != "#"]
    is_spoilt = numbers > max(most_states, _NUMBERS_PER_STRAY * len(strays))
    return min(others) if is_spoilt and others else None


def found_states(name: Name, values: Sequence[Any], ordered: bool) -> tuple[States, list[int]]:
    """The states that a column's distinct `values` show, and the position of each value in them.

    Values that differ only in type, outer spaces or Unicode form, such as 1 and "1", are one state.
    Text loses those spaces, unless it is the level of a categorical type, which is `ordered`.
    """
    if not ordered and _are_distinct_integers(values):
        order = np.argsort(values)
        return tuple(np.take(values, order).tolist()), order.argsort().tolist()
    present = [value for value in values if not is_blank(value)]
    if not ordered:
        present.sort(key=lambda value: (0, value) if is_number(value) else (1, _bare(value)))
    elif len(present) == len(values) and (bins := bins_of_intervals(present)):
        return bins, list(range(len(bins)))
    label_of: dict[str, Label] = {}
    for label in map(as_label, present):
        text = _bare(label)
        kept = label.strip() if isinstance(label, str) and not ordered else label
        label_of[text] = kept if label_of.get(text, kept) == kept else text
    if len(set(label_of.values())) < len(label_of):  # True beside 1
        label_of = {text: text for text in label_of}
    _warn_of_case(name, label_of)
    position = {text: index for index, text in enumerate(label_of)}
    lookup = [MISSING if is_blank(v) else position[_bare(as_label(v))] for v in values]
    return tuple(label_of.values()), lookup


def joined_states(
    name: Name, old: States, new: States, spare: States, ordered: bool
) -> tuple[States, list[int]]:
    """`found_states` of the states of two batches of rows, and of some that neither need have."""
    return found_states(name, [*_respelt(old, new), *_respelt(new, old), *spare], ordered)


def _respelt(states: States, others: States) -> States:
    """Numbers and booleans as the text that they are in other batches: 1234 may be "01234".

    A chunk of a CSV file has such a column as text only if one of its cells is no number.
    """
    texts = Spellings([other for other in others if isinstance(other, str)])
    if not texts.labels or any(isinstance(state, str) for state in states):
        return states
    found = zip(states, map(texts.matches, states), strict=True)
    return tuple(texts.labels[at[0]] if len(at) == 1 else state for state, at in found)


def _are_distinct_integers(values: Sequence[Any]) -> bool:
    """Such values need no tidying, which would take most of the time where there are many."""
    types = set(map(type, values))
    is_numpy = len(types) == 1 and issubclass(types.pop(), np.integer)
    return is_numpy and is_number(values[0]) and len(set(values)) == len(values)


def _warn_of_case(name: Name, texts: Iterable[str]) -> None:
    spellings: dict[str, list[str]] = {}
    for text in texts:
        spellings.setdefault(normalize("NFKC", text).casefold(), []).append(text)
    if alike := [text for group in spellings.values() if len(group) > 1 for text in group]:
        warnings.warn(
            f"The column {name!r} has values that differ only in case or in the shape of their "
            f"letters, which are kept as separate states: {listing(alike)}.",
            stacklevel=2,
        )


def places_of(variable: Name, states: States, values: Iterable[Any]) -> Iterator[int]:
    """`Spellings.state` of each value. Those that are spelt as declared need no look-up tables."""
    spellings = None
    for value in values:
        is_label = type(value) in (str, int, bool) and value in states
        if is_label and type(states[place := states.index(value)]) is type(value):
            yield place
        else:
            spellings = spellings or Spellings(states)
            yield spellings.state(variable, value)


class Spellings:
    """Finds values among a list of labels. Among `Bins`, a number finds the bin that holds it."""

    def __init__(self, labels: Sequence[Any]) -> None:
        self.labels = labels
        self._exact: dict[tuple[bool, Any], list[int]] = {}
        for position, label in enumerate(labels):
            self._exact.setdefault((isinstance(label, bool), label), []).append(position)

    def exact(self, value: Any) -> list[int]:
        """The positions of the labels equal to the value. True is not 1."""
        return self._exact.get((isinstance(value, bool), value), [])

    def matches(self, value: Any) -> list[int]:
        """The positions of the closest matches: more than one if the value is ambiguous."""
        if isinstance(self.labels, Bins) and (number := self._measurement(value)) is not None:
            code = self.labels.code(number) if type(number) is float else self.labels.codes(number)
            return [] if code < 0 else [int(code)]
        label = as_label(value)
        if isinstance(self.labels, Counts) and not isinstance(value, bool | np.bool_):
            number = label if type(label) is int else as_number(value)
            # Surveys write a missing answer as -9, 77, 99 or the like, which no such count reaches.
            counts = list(map(int, self.labels))
            most = min(_COUNT_REACH * max(10, *map(abs, counts)), EXACT_FLOATS - 1)
            least = 0 if min(counts) >= 0 else -most
            if number is not None and number % 1 == 0 and least <= number <= most:
                return [self.labels.nearest(int(number))]
        is_float = isinstance(value, float | np.floating)
        if is_float and isinstance(label, int) and abs(label) >= EXACT_FLOATS:
            return self._rounded.get(float(value), [])
        if found := self.exact(label):
            return found
        # The number 1 may have been "1" or "01", but the text " 1" was not "01".
        keys = _loose_keys(label)
        for key in keys[-1:] if is_number(value) else keys:
            if key in self._loose:
                return self._loose[key]
        if len(self.labels) == 2 and set(self.labels) == {False, True} and label in self.labels:
            return [self.labels.index(label)]
        # In a row beside other numbers, a float32 such as 0.1 has become 0.10000000149011612.
        is_fraction = isinstance(value, float) and abs(value) < EXACT_FLOATS
        if is_fraction and float(narrow := np.float32(value)) == value:
            return self.matches(narrow)
        return []

    def state(self, variable: Name, value: Any) -> int:
        """The position of the one state of a variable that a value stands for."""
        found = self.matches(value)
        if not found and isinstance(self.labels, Bins) and self._measurement(value) is not None:
            raise DataError(f"{as_label(value)} {self.labels.why_outside(variable)}")
        if not found and isinstance(self.labels, Bins) and (between := as_between(value)):
            between.weights(variable, self.labels)  # It may be outside the bins.
            raise DataError(
                f"Here {variable!r} takes a number or a label, not the range {between}."
            )
        if not found:
            what = "a finite number or " * isinstance(self.labels, Bins)
            what += f"a state of {variable!r}"
            raise UnknownNameError.among(as_label(value), self.labels, what)
        if len(found) > 1:
            raise DataError(
                f"{as_label(value)!r} could be any of the states "
                f"{listing(self.labels[at] for at in found)} of {variable!r}. Spell it as "
                "declared, and read a file with dtype=str."
            )
        return found[0]

    def _measurement(self, value: Any) -> Any:
        """The number that a value is or spells, unless it is a label or a boolean."""
        if isinstance(value, bool | np.bool_) or (isinstance(value, str) and self.exact(value)):
            return None
        return value if isinstance(value, np.float32) else as_number(value)

    @cached_property
    def _rounded(self) -> dict[float | None, list[int]]:
        found: dict[float | None, list[int]] = {}
        for position, label in enumerate(self.labels):
            found.setdefault(as_number(label), []).append(position)
        return found

    @cached_property
    def _loose(self) -> dict[object, list[int]]:
        found: dict[object, list[int]] = {}
        for position, label in enumerate(self.labels):
            for key in _loose_keys(label):
                found.setdefault(key, []).append(position)
        return found


def _bare(value: object) -> str:
    """Text without outer spaces, and with one form for each accented letter."""
    return normalize("NFC", str(value).strip())


def _loose_keys(label: object) -> list[object]:
    """What a label may share with another spelling of it, the closest first."""
    from decimal import Decimal

    text = _bare(str(label).removeprefix("\N{BYTE ORDER MARK}"))
    folded = text.casefold()
    keys: list[object] = [("text", text), folded]
    # The boolean True may have been "True" or "TRUE".
    keys = keys[1:] if isinstance(label, bool) else keys
    if _DATE.match(text):  # Polars writes 2020-01-31 as 2020-01-31T00:00:00.000000.
        with suppress(ValueError):
            keys.append(datetime.fromisoformat(text))
    return [*keys, Decimal(folded)] if _NUMBER.fullmatch(folded) else keys
