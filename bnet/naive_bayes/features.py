"""The features: their names, their kinds, and where a table has them."""

from bisect import bisect_left
from collections.abc import Collection, Container, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from bnet.arrays import Codes, Floats
from bnet.bins import Bins
from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.pairing import paired_by_name
from bnet.data.spelling import as_label
from bnet.errors import DataError, listing
from bnet.labels import Name, States
from bnet.naive_bayes.settings import KINDS, Settings


class Features(NamedTuple):
    """The columns of the first X. Without names of their own, the `names` are a range."""

    names: Sequence[Name]
    target: Name
    text: Name
    """The variable whose words are the multinomial features that hold numbers."""
    of_kind: dict[str, Sequence[int]]
    """The positions of the features of each kind."""
    texts: list[int]
    """The positions of the multinomial features that each hold whole texts. Not in `of_kind`."""
    booleans: Container[int]
    """The places among the Bernoulli features of those whose states are False and True."""
    bins: Mapping[int, Bins] = {}
    """Of the categorical features that are binned, by position."""
    left_out: Sequence[int] = ()
    """The positions of identifiers and the like, which are no features. Not in `of_kind`."""

    def named(self, kind: str) -> Any:
        """The names of the features of a kind."""
        return picked(self.names, self.of_kind[kind])

    def kinds(self) -> dict[Name, str]:
        """The kind of each feature."""
        kinds = {name: kind for kind in KINDS for name in self.named(kind)}
        kinds |= {self.names[at]: "binned" for at in self.bins}
        left_out = {self.names[at] for at in self.left_out}
        return {name: kinds.get(name, "multinomial") for name in self.names if name not in left_out}

    def places(self, table: Dataset, owner: str) -> Sequence[int]:
        """Each feature's position in a table, or -1. Columns go by name if both have names."""
        columns = table.frame.names
        is_by_name = not (isinstance(columns, range) or isinstance(self.names, range))
        if is_by_name and columns != self.names:
            unused = [self.names[at] for at in self.left_out]
            paired = paired_by_name(columns, self.names, self.target, unused)
            return [paired.get(name, -1) for name in self.names]
        if len(columns) != len(self.names):
            raise DataError(
                f"X has {len(columns)} features, but {owner} is expecting "
                f"{len(self.names)} features as input."
            )
        return range(len(self.names))

    def declared_in(self, table: Dataset, places: Sequence[int], settings: Settings) -> Dataset:
        """A table that knows the bins, and what `kinds` says of the other categorical features."""
        common, declared = settings.declared_kinds(self.names)
        given = {at: declared.get(at, common) for at in self.of_kind["categorical"]}
        return table.with_kinds({places[at]: k for at, k in {**given, **self.bins}.items() if k})

    def column(self, table: Dataset, position: int, place: int) -> Column:
        """A categorical feature's column, from a table that it was `declared_in`."""
        return table.at(place, "binned" if position in self.bins else "categorical")

    def with_bins(self, table: Dataset, positions: Collection[int]) -> "Features":
        """These features, with some cut into bins that know the statistics of their numbers."""
        bins = dict(self.bins)
        for at in positions:
            own, numbers = table.bins_at(at), table.frame.numbers(at)
            is_measured = numbers is None or not np.isnan(own.means).all()
            bins[at] = own if is_measured else own.measured(cast(Floats, numbers), table.weights)
        categorical = sorted({*self.of_kind["categorical"], *bins})
        gaussian = [at for at in self.of_kind["gaussian"] if at not in bins]
        of_kind = self.of_kind | {"categorical": categorical, "gaussian": gaussian}
        return self._replace(of_kind=of_kind, bins=bins)


def features_of(
    table: Dataset, settings: Settings, names: Any, target: object, classes: Codes
) -> Features:
    """The features of a first table, under its own names unless `names` has others."""
    width = len(table.frame.names)
    if not width:
        raise DataError(
            f"X has 0 feature(s) (shape=({len(table)}, 0)) while a minimum of 1 is required."
        )
    if names is None and isinstance(table.frame.names, range):
        names = table.frame.names
    else:
        names = _checked_names(table.frame.names if names is None else names, width)
    has_name = isinstance(target, str | int) and not isinstance(target, bool) and target != ""
    target = _unused(as_label(target) if has_name else "class", names)
    text = _unused("counts", () if isinstance(names, range) else names, target)
    of_kind, binned, left_out = _of_kind(table, settings, names, classes)
    if texts := _holding(table, of_kind["multinomial"], Mapping):
        of_kind["multinomial"] = sorted(set(of_kind["multinomial"]) - set(texts))
    flags = of_kind["bernoulli"]
    booleans = _holding(table, flags, bool | np.bool_)
    among = {bisect_left(flags, at) for at in booleans} if booleans != flags else range(len(flags))
    features = Features(names, target, text, of_kind, list(texts), among, left_out=left_out)
    return features.with_bins(table.with_kinds(binned), binned) if binned else features


def continued(
    features: Features,
    known: Mapping[Name, States],
    table: Dataset,
    places: Sequence[int],
    settings: Settings,
) -> Features:
    """The features of a later table. One that has no `known` states has yet to show its kind."""
    names, categorical = features.names, features.of_kind["categorical"]
    lacking = {at for at, place in enumerate(places) if place < 0} if -1 in places else set()
    if absent := [names[at] for at in sorted(lacking.difference(features.left_out))]:
        raise DataError(f"There is no column for {listing(absent)}.")
    if not categorical or table.frame.is_sparse:
        return features
    common, declared = settings.declared_kinds(names)
    gaussian = set(features.of_kind["gaussian"])
    for at in (at for at in categorical if not (common or at in declared or at in features.bins)):
        if states := known.get(names[at]):
            _refuse_fractions(names[at], states, table.frame.numbers(places[at]))
        elif table.kind_at(places[at]) == "gaussian":
            gaussian.add(at)
    categorical = [at for at in categorical if at not in gaussian]
    of_kind = features.of_kind | {"categorical": categorical, "gaussian": sorted(gaussian)}
    return features._replace(of_kind=of_kind)


def _refuse_fractions(name: Name, states: States, numbers: Any) -> None:
    """Each new measurement would become a category of its own, and the feature useless."""
    if numbers is not None and set(map(type, states)) == {int} and (numbers % 1 > 0).any():
        raise DataError(
            f"The first values of {name!r} ({listing(states)}) made it categorical, but this batch "
            f'has {numbers[numbers % 1 > 0][0]:g}. Start again with kinds={{{name!r}: "gaussian"}}.'
        )


def _holding(table: Dataset, positions: Sequence[int], cell_type: Any) -> Sequence[int]:
    """Those of some columns that have cells of a type that is no number."""
    frame = table.frame
    if positions and (dtype := frame.matrix_type()) is not None:
        return positions if issubclass(dtype.type, cell_type) else ()
    others = [at for at in positions if frame.numbers(at) is None]
    columns = zip(others, frame.as_lists(others) if others else (), strict=True)
    return [at for at, cells in columns if any(isinstance(cell, cell_type) for cell in cells)]


def picked(items: Sequence[Any], positions: Sequence[int]) -> Sequence[Any]:
    """The items at some rising positions. A whole vocabulary is not copied."""
    return items if len(positions) == len(items) else tuple(items[at] for at in positions)


def _of_kind(
    table: Dataset, settings: Settings, names: Sequence[Name], classes: Codes
) -> tuple[dict[str, Sequence[int]], dict[int, str | Bins], list[int]]:
    """The positions of each kind but the binned, the kinds of those, and the columns left out."""
    common, declared = settings.declared_kinds(names)
    common = common or ("multinomial" if table.frame.is_sparse else None)
    if common in KINDS and not declared:
        return {kind: range(len(names) if kind == common else 0) for kind in KINDS}, {}, []
    kinds = [declared.get(at) or common or _found(table, at, classes) for at in range(len(names))]
    kinds = ["categorical" if kind in ("ordinal", "count") else kind for kind in kinds]
    of_kind = {kind: [at for at, own in enumerate(kinds) if own == kind] for kind in KINDS}
    binned = {at: kind for at, kind in enumerate(kinds) if kind and kind not in KINDS}
    return {**of_kind}, binned, [at for at, kind in enumerate(kinds) if kind is None]


def _found(table: Dataset, position: int, classes: Codes) -> str | None:
    """The kind that a column shows, or None if it only names its rows."""
    kind = table.kind_at(position)
    if table.is_identifier(position):
        return None
    if table.is_undecided(position) and not table.sample(position).is_gaussian([classes]):
        return "binned"
    return kind


def _checked_names(given: Any, width: int) -> tuple[Name, ...]:
    names = tuple(given.tolist() if isinstance(given, np.ndarray) else given)
    if not set(map(type, names)) <= {str, int}:
        names = tuple(str(name) if isinstance(name, bool) else as_label(name) for name in names)
    if len(names) != width:
        raise DataError(f"X has {width:,} columns, but feature_names has {len(names):,} names.")
    if len(set(names)) < width:
        last = {name: at for at, name in enumerate(names)}
        twice = dict.fromkeys(name for at, name in enumerate(names) if last[name] != at)
        raise DataError(f"Several columns are named {listing(twice)}. Rename or drop some.")
    return names


def _unused(name: Name, names: Sequence[Name], *others: Name) -> Name:
    while name in others or (
        (isinstance(name, int) or not isinstance(names, range)) and name in names
    ):
        name = f"{name}_"
    return name
