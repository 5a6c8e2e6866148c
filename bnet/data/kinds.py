"""What a variable can be: its `Domain`, and the rule that finds a column's kind from its values.

A new kind of column is named in `Kind`, recognised in `found_kind`, and coded in `Schema`.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from bnet.bins import Bins
from bnet.data.column import Kind
from bnet.data.shapes import cases_in
from bnet.data.spelling import as_label, is_blank, is_number, spoiler
from bnet.errors import DataError, UnknownNameError
from bnet.labels import Counts, Name, States

if TYPE_CHECKING:
    from bnet.data.distinct import Distinct

NodeKind = Kind | Literal["multinomial"]
GivenKind = Kind | Literal["ordinal", "count"]
"""What a user may call a column. Ordinal ones and counts are coded as categorical, and marked."""

MOST_NUMBERED_STATES = 10
_KINDS: dict[str, GivenKind] = {
    kind: kind for part in get_args(GivenKind) for kind in get_args(part)
}
_LEAST_RATINGS = 5
_MANY_COUNTS = 8  # different whole numbers, which are then an amount however far apart
_FEW_LABELS = 20
_NAMES_ROWS = re.compile(r"(?i:(^|[^a-z])id|^index|^rownames|^unnamed: 0)$|[a-z]I[dD]$")
_GLANCE = 200  # Rows that are enough to show that most Gaussian columns are Gaussian.


class Domain(NamedTuple):
    """What values a variable takes: its kind, and its states or words, if those are known."""

    kind: NodeKind
    states: States = ()

    @classmethod
    def of(cls, states: States) -> "Domain":
        """The domain of a discrete variable with these states, which may be `Bins`."""
        return cls("binned" if isinstance(states, Bins) else "categorical", states)

    @property
    def is_discrete(self) -> bool:
        """Whether the variable has states, and its column is read as codes."""
        return self.kind in ("categorical", "binned")


def checked_kind(kind: object) -> GivenKind:
    """A kind of column as a user names it."""
    if isinstance(kind, Bins):
        return "binned"
    if not isinstance(kind, str) or kind.casefold() not in _KINDS:
        raise UnknownNameError.among(kind, _KINDS, "a kind of column")
    return _KINDS[kind.casefold()]


def is_rating(states: States) -> bool:
    """Whether they are those of a rating scale: 1 to 5, or to more. Encoders count from 0."""
    size = len(states)
    return _LEAST_RATINGS <= size <= MOST_NUMBERED_STATES and states == tuple(range(1, size + 1))


def check_order(name: Name, column: "Distinct") -> None:
    """Refuse text as an ordinal column, since the alphabet puts "high" before "low"."""
    texts = {value for value in column.values if isinstance(value, str) and not is_blank(value)}
    if len(texts) > 2 and not column.is_declared:
        raise DataError(
            f"The column {name!r} is to be ordinal, but text has no order. Give it one with "
            "pandas.Categorical(values, categories=[...], ordered=True), or use numbers."
        )


def as_counts(states: States, is_declared: bool = False) -> States:
    """States as `Counts` if they are whole numbers that are so declared, or look like a count.

    That is, three or more and close together, unlike codes such as 408, 415 and 510.
    """
    if not states or type(states[0]) is not int or set(map(type, states)) != {int}:
        return states
    numbers: tuple[Any, ...] = states
    is_close = max(numbers) - min(numbers) < 3 * len(states)
    is_count = is_declared or len(states) >= _MANY_COUNTS or (len(states) > 2 and is_close)
    return Counts(states) if is_count else states


def is_identifier(
    name: Name, numbers: NDArray[Any] | None, distinct: Callable[[], "Distinct"], weights: Any
) -> bool:
    """Whether a column names its rows, as identifiers, free text and times do.

    Its labels mostly occur once. Whole numbers must never repeat, and be called something like id.
    """
    if numbers is not None and not _NAMES_ROWS.search(str(name)):
        return False
    codes, values, _ = distinct()
    if len(values) <= _FEW_LABELS or (numbers is not None and (numbers % 1 > 0).any()):
        return False
    is_present = np.array([*(not is_blank(value) for value in values), False])[codes]
    cases = cases_in(int(is_present.sum()), None if weights is None else weights[is_present])
    used = len(np.unique(codes[is_present]))
    return used > _FEW_LABELS and (
        used > cases / 2 if numbers is None else used == is_present.sum()
    )


def found_kind(
    name: Name, numbers: NDArray[Any] | None, distinct: Callable[[], "Distinct"], cases: float
) -> Kind:
    """The kind of a column of so many `cases`, from its `numbers` if it is numeric."""
    if numbers is not None:
        glance = numbers[:_GLANCE]
        glance = np.unique(glance[glance == glance])
        if len(glance) > MOST_NUMBERED_STATES or (glance != glance.round()).any():
            return "gaussian"
    _, values, is_declared = distinct()
    present = [value for value in values if not is_blank(value)]
    if is_declared:
        return "categorical"
    if not all(map(is_number, present)):
        if (shown := spoiler(values, MOST_NUMBERED_STATES)) is None:
            return "categorical"
        what = f"text such as {shown!r}" if shown else "blank text for its gaps"
        raise DataError(
            f"The column {name!r} looks like numbers, but holds {what}. "
            "Convert it with pandas.to_numeric, or read the file with na_values=, decimal= or "
            f'thousands=. If its values are labels, pass kinds={{{name!r}: "categorical"}}.'
        )
    labels = set(map(as_label, present))
    is_few = len(labels) <= min(MOST_NUMBERED_STATES, cases / 2)
    return "categorical" if is_few and all(isinstance(n, int) for n in labels) else "gaussian"
