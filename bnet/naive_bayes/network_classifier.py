"""`NetworkClassifier`: the network that predicts the class best, as a scikit-learn estimator."""

from collections.abc import Callable
from typing import Any, Self

from bnet.data.coded import CodedRows
from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.kinds import as_counts
from bnet.data.schema import Missing, Schema
from bnet.diagnosis.decision import Loss
from bnet.errors import DataError, check_option
from bnet.labels import Name
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.base import Classifier, Model
from bnet.naive_bayes.classes import Classes, labels_of
from bnet.naive_bayes.features import Features, features_of, measured_bins
from bnet.naive_bayes.selection import STRUCTURES, candidates
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.table import as_table


class NetworkClassifier(Classifier):
    """A classifier whose network is a star, tree-augmented or searched: whichever predicts best.

    Each is judged by its log loss in five-fold cross-validation, with the numbers read as
    `NaiveBayes` reads them and with all of them binned. In the first two, the class's effect on
    each feature is also weighted by how much it helps, so features that repeat each other do not
    make it too sure. A missing cell, or a category that training never saw, is summed out.

    Parameters
    ----------
    structure
        "star", "tan" or "searched", to try no other.
    kinds
        "categorical", "count", "gaussian", "binned" or some `Bins`, given as to `NaiveBayes`.
    loss, missing
        As for `NaiveBayes`.

    Attributes
    ----------
    network_, target_
        The `BayesianNetwork`, whose MAP query is the classifier, and the name of its class.
    structure_, log_losses_
        The structure that was chosen, and the cross-validated log loss of each that was tried.
    classes_, kinds_, left_out_
        As for `NaiveBayes`.

    Examples
    --------
    >>> X = {"a": ["on", "on", "off", "off"] * 25, "b": ["on", "off"] * 50}
    >>> clf = NetworkClassifier().fit(X, ["same", "differ", "differ", "same"] * 25)
    >>> clf.predict({"a": ["on", "off"], "b": ["on", "on"]}).tolist()
    ['same', 'differ']
    >>> clf.network_.map_query([clf.target_], {"a": "on", "b": "on"})[clf.target_]
    'same'
    """

    def __init__(
        self,
        *,
        structure: str | None = None,
        kinds: Any = None,
        loss: Loss | None = None,
        missing: Missing = None,
    ) -> None:
        self.structure = structure
        self.kinds = kinds
        self.loss = loss
        self.missing = missing

    def fit(self, X: Any, y: Any, *, feature_names: Any = None) -> Self:
        """Learn from rows and their classes. `feature_names` names the columns of an array."""
        if self.structure is not None:
            check_option(self.structure, STRUCTURES, "a structure")
        table, settings = _dense(as_table(X)), self._settings()
        classes, codes = labels_of(y, len(table), None, None, None)
        if not len(table):
            raise DataError("There is nothing to learn from: no rows.")
        features = features_of(table, settings, feature_names, getattr(y, "name", None), codes)
        settings, target = settings.checked(features.names), features.target
        if features.texts or features.of_kind["bernoulli"] or features.of_kind["multinomial"]:
            raise DataError("For Bernoulli and multinomial features, use NaiveBayes.")
        common, declared = settings.declared_kinds(features.names)
        numbers = [at for at in features.of_kind["gaussian"] if not common and at not in declared]
        readings = [features, _all_binned(features, table, numbers)] if numbers else [features]
        structures = STRUCTURES if self.structure is None else [self.structure]
        own = {target: Column(target, codes, classes.states)}
        tried = [
            (candidate, each)
            for each in readings
            for candidate in candidates(own | _columns(each, table, settings), target, structures)
        ]
        best, features = min(tried, key=lambda pair: pair[0].loss)
        self._adopt(_Chosen(best.fit(), features, classes, settings))
        self.structure_ = best.structure
        self.log_losses_ = {
            name: min(each.loss for each, _ in tried if each.structure == name)
            for name in structures
        }
        return self

    def _restored(self, stored: dict[str, Any], settings: Settings) -> Model:
        features, classes = Features(**stored["features"]), Classes(**stored["classes"])
        return _Chosen(stored["network"], features, classes, settings)


class _Chosen(Model):
    def __init__(
        self, network: BayesianNetwork, features: Features, classes: Classes, settings: Settings
    ) -> None:
        self.network, self.features = network, features
        self.classes, self.settings = classes, settings
        self._last_schema: tuple[object, Any] = None, None

    def read(self, table: Dataset, counts: Callable[..., Any] = Dataset.counts) -> CodedRows:
        columns, schema = self._last_schema
        if columns != _dense(table).frame.names:
            net, places = self.network, self.features.places(table, "NetworkClassifier")
            pairs = zip(self.features.names, places, strict=True)
            positions = {name: at for name, at in pairs if at >= 0 and name in net}
            domains = {node.variable: node.domain for node in net.nodes}
            missing = self.settings.missing
            schema = Schema(domains, positions=positions, unknown="missing", missing=missing)
            self._last_schema = table.frame.names, schema
        rows: CodedRows = schema.read(table)
        return rows

    def stored(self) -> dict[str, Any]:
        features, classes = self.features._asdict(), self.classes._asdict()
        return {"network": self.network, "features": features, "classes": classes}


def _dense(table: Dataset) -> Dataset:
    if table.frame.is_sparse:
        raise DataError("NetworkClassifier takes no sparse data. Use NaiveBayes, or X.toarray().")
    return table


def _all_binned(features: Features, table: Dataset, numbers: list[int]) -> Features:
    cut, kinds = table.with_kinds(dict.fromkeys(numbers, "binned")), features.of_kind
    bins = {**features.bins, **{at: measured_bins(cut, at) for at in numbers}}
    categorical = sorted([*kinds["categorical"], *numbers])
    gaussian = [at for at in kinds["gaussian"] if at not in bins]
    return features._replace(
        of_kind=kinds | {"categorical": categorical, "gaussian": gaussian}, bins=bins
    )


def _columns(features: Features, table: Dataset, settings: Settings) -> dict[Name, Column]:
    """The features that have any value, coded."""
    common, declared = settings.declared_kinds(features.names)
    cut, gaussian, columns = table.with_kinds(features.bins), set(features.of_kind["gaussian"]), {}
    for at in sorted([*features.of_kind["categorical"], *gaussian]):
        name, given = features.names[at], declared.get(at) or common
        own = cut.at(
            at, "binned" if at in features.bins else "gaussian" if at in gaussian else "categorical"
        )
        states = own.states
        if own.kind == "categorical" and given != "categorical":
            states = as_counts(states, True) if given else table.marked(at, states)
        if own.observed().any():
            columns[name] = Column(name, own.values, states)
    return columns
