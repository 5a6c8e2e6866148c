"""From the arguments of `fit` or `partial_fit` to a new star."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Ints
from bnet.errors import DataError, listing
from bnet.naive_bayes.classes import Labelled, joined, labelled, states_of
from bnet.naive_bayes.features import continued, features_of
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.star import Star
from bnet.naive_bayes.table import as_table
from bnet.naive_bayes.tally import Batch, Tally, tallied


class Lesson(NamedTuple):
    """One batch, as the user gave it."""

    X: Any
    y: Any
    weights: Any
    classes: Any
    names: Any
    has_kinds: bool = False
    """Whether the user passed kinds=, which vouches for the rows of the columns it names."""


def trained(before: Star | None, lesson: Lesson, settings: Settings, owner: str) -> Star:
    """The star of a batch and of all that came `before`, which is left as it was."""
    table = as_table(lesson.X)
    rows = len(table)
    if (weights := lesson.weights) is not None:
        table = table.weighted(
            np.full(rows, weights) if np.isscalar(weights) else np.asarray(weights)
        )
    try:
        labels, has_all_classes = _labels(before, lesson, rows, None)
        labels = labels if table.kept is None else labels._replace(codes=labels.codes[table.kept])
    except DataError:
        if table.kept is None:
            raise
        # A row of weight zero may name a class, as in scikit-learn, but is never at fault.
        labels, has_all_classes = _labels(before, lesson, rows, table.kept)
    if not len(table):
        if before is None:
            raise DataError("There is nothing to learn from: no rows, or every weight is zero.")
        return before

    places: Sequence[int]
    if before is None:
        if not lesson.has_kinds and not table.frame.is_sparse:
            table.refuse_totals()
        target = getattr(lesson.y, "name", None)
        features = features_of(table, settings, lesson.names, target)
        tally, places = Tally(features, labels.classes, {}, {}), range(len(features.names))
    else:
        places = before.features.places(table, owner)
        features = continued(before.features, before.tally.nodes, table, places, settings)
        tally = before.tally._replace(features=features)
    settings = settings.checked(tally.features.names)
    tally = tallied(tally, Batch(table, places, labels), settings)
    return Star(tally, settings, has_all_classes, owner)


def _labels(
    before: Star | None, lesson: Lesson, rows: int, kept: Ints | None
) -> tuple[Labelled, bool]:
    """The rows' classes among all that are known, and whether those were listed in full."""
    labels = labelled(lesson.y, rows, kept)
    if lesson.classes is not None:
        is_set = isinstance(lesson.classes, Set)
        listed = labelled(list(lesson.classes) if is_set else lesson.classes).classes
        if before is not None and states_of(listed) != before.states:
            raise DataError(
                f"classes={listing(states_of(listed))} is not the same as on the last call to "
                f"partial_fit: {listing(before.states)}."
            )
        return labels.among(listed), True
    if before is None:
        return labels, False
    known = before.tally.classes
    if before.has_all_classes:
        return labels.among(known), True
    return labels.among(joined(known, labels.classes)), False
