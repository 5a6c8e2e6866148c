"""y: the classes as scikit-learn lists them, and as the states of a variable."""

from collections.abc import Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from bnet.arrays import Codes, Ints
from bnet.data.column import MISSING, recoded
from bnet.data.dataset import Dataset
from bnet.data.frame import SomeRows
from bnet.data.spelling import as_label, is_blank, is_number
from bnet.errors import DataError, listing
from bnet.labels import States


class Classes(NamedTuple):
    """The sorted `values`, of y's type, and whether ``classes=`` has said that these `are_all`."""

    values: NDArray[Any]
    are_all: bool = False

    @property
    def states(self) -> States:
        """The classes as labels: 1.0 becomes 1, and a NumPy string a string."""
        values = self.values
        return tuple(values.tolist() if values.dtype.kind in "biuU" else map(as_label, values))


class Labelled(NamedTuple):
    """Each row's position among the classes."""

    classes: Classes
    codes: Codes

    def among(self, classes: Classes) -> "Labelled":
        """The same rows, as positions in some classes that must include these."""
        places = {state: place for place, state in enumerate(classes.states)}
        own = self.classes.states
        if strangers := [state for state in own if state not in places]:
            raise DataError(
                f"y has {listing(strangers)}, but the classes were given as {listing(places)}."
            )
        lookup = [places[state] for state in own]
        return Labelled(classes, recoded(self.codes, [*lookup, MISSING], len(places)))


def labels_of(y: Any, rows: int, kept: Ints | None, listed: Any, known: Classes | None) -> Labelled:
    """The `kept` of so many rows, among the classes that are `listed` or else `known` or in y."""
    try:
        classes, codes = _among_all(_labelled(y, rows), listed, known)
    except DataError:
        if kept is None:
            raise
        # A row of weight zero may name a class, as in scikit-learn, but is never at fault.
        return _among_all(_labelled(y, rows, kept), listed, known)
    return Labelled(classes, codes if kept is None else codes[kept])


def _among_all(labels: Labelled, listed: Any, known: Classes | None) -> Labelled:
    if listed is not None:
        classes = _labelled(list(listed) if isinstance(listed, Set) else listed).classes
        if known is not None and classes.states != known.states:
            raise DataError(
                f"classes={listing(classes.states)} is not the same as on the last call to "
                f"partial_fit: {listing(known.states)}."
            )
        return labels.among(classes._replace(are_all=True))
    if known is None:
        return labels
    if not known.are_all and not set(labels.classes.states) <= set(known.states):
        old, new = known.values, labels.classes.values
        joined, _ = _sorted([*old.tolist(), *new.tolist()], object)
        known = Classes(joined.astype(np.result_type(old, new)))
    return labels.among(known)


def _labelled(y: Any, rows: int | None = None, kept: Ints | None = None) -> Labelled:
    """The classes in a list, an array or a series of so many `rows`, or in those `kept`."""
    if y is None:
        raise DataError("A classifier requires y to be passed, but the target y is None.")
    if hasattr(y, "to_frame") and hasattr(y, "head"):
        data, dtype = Dataset(y.to_frame()), np.asarray(y.head(1)).dtype
        dtype = np.dtype(dtype.kind) if dtype.kind in "US" else dtype  # Other rows may be longer.
    else:
        given, y = y, np.asarray(y)
        if y.dtype.kind == "U" and y is not given and (y == "nan").any():
            y = np.array(given, object)  # NumPy has made a text of any NaN.
        y = y if y.ndim == 1 else column_or_1d(y, warn=True)
        data, dtype = Dataset(y[:, None]), y.dtype
    if rows is not None and rows != len(data):
        raise DataError(f"X has {rows:,} rows, but y has {len(data):,} classes.")
    data = data if kept is None else Dataset(SomeRows(data.frame, kept))
    codes, values, is_declared = data.distinct(0)
    used = np.unique(codes[codes >= 0]).tolist() if is_declared else range(len(values))
    present = [at for at in used if not is_blank(values[at])]
    classes, places = _sorted([values[at] for at in present], dtype)
    lookup = np.full(len(values) + 1, MISSING)
    lookup[present] = places
    codes = recoded(codes, lookup.tolist(), len(classes))
    if codes.min(initial=0) < 0:
        raise DataError(
            f"y has no class in {data.frame.row_name(int(codes.argmin()))}. Drop such rows, or "
            "learn from them too with bnet.fit, which uses EM."
        )
    return Labelled(Classes(classes), codes)


def _sorted(values: list[Any], dtype: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct values in order, and the position of each value among them."""
    for value in () if np.dtype(dtype).kind in "biuU" else values:
        if isinstance(value, complex) or (is_number(value) and isinstance(as_label(value), str)):
            raise DataError(
                f"Unknown label type: y has the continuous value {value}, which is not a class. "
                "Cut y into bins, or pass its values as text."
            )
    try:
        return np.unique(np.array(values, dtype), return_inverse=True)
    except TypeError:
        raise DataError(f"The classes must be of one type, not {listing(values)}.") from None
