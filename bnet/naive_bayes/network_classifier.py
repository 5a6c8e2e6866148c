"""`NetworkClassifier`: the network that predicts the class best, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np

from bnet.data.column import Column
from bnet.data.dataset import Dataset
from bnet.data.schema import Missing
from bnet.diagnosis.decision import Loss
from bnet.errors import DataError, check_option
from bnet.naive_bayes.base import Classifier, training_rows
from bnet.naive_bayes.classes import Classes
from bnet.naive_bayes.features import Features, features_of
from bnet.naive_bayes.folds import Cases
from bnet.naive_bayes.model import Model
from bnet.naive_bayes.selection import STRUCTURES, candidates
from bnet.naive_bayes.settings import Settings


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
        As for `NaiveBayes`, but not "bernoulli" or "multinomial".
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, feature_names: Any = None) -> Self:
        """Learn from rows and their classes. A row of weight 2 counts as two rows.

        Weights whose mean is below 1 are taken as shares, and scaled to a mean of 1.
        `feature_names` names the columns of an array.
        """
        if self.structure is not None:
            check_option(self.structure, STRUCTURES, "a structure")
        structures = STRUCTURES if self.structure is None else [self.structure]
        table, labels = training_rows(X, y, sample_weight)
        if table.frame.is_sparse:
            raise DataError("This classifier takes no sparse data. Use NaiveBayes, or X.toarray().")
        if table.weights is not None and table.weights.mean() < 1:
            table = table.weighted(table.weights / table.weights.mean())
        used, codes = np.unique(labels.codes, return_inverse=True)
        classes, settings = Classes(labels.classes.values[used]), self._settings()
        features = features_of(table, settings, feature_names, getattr(y, "name", None), codes)
        settings = settings.checked(features.names)
        target = Column(features.target, codes.astype(labels.codes.dtype), classes.states)
        tried = [
            (candidate, reading)
            for reading in _readings(features, table, settings)
            for candidate in candidates(_cases(reading, table, target, settings), structures)
        ]
        best, features = min(tried, key=lambda pair: pair[0].loss)
        self._adopt(Model(best.fit(), features, classes, settings, type(self).__name__))
        self.structure_ = best.structure
        self.log_losses_ = {
            name: min(each.loss for each, _ in tried if each.structure == name)
            for name in structures
        }
        return self


def _readings(features: Features, table: Dataset, settings: Settings) -> list[Features]:
    """The features as they are, and with bins for all numbers of which `kinds` says nothing."""
    if features.texts or features.of_kind["bernoulli"] or features.of_kind["multinomial"]:
        raise DataError("For Bernoulli and multinomial features, use NaiveBayes.")
    common, declared = settings.declared_kinds(features.names)
    numbers = [at for at in features.of_kind["gaussian"] if not common and at not in declared]
    return [features, features.with_bins(table, numbers)] if numbers else [features]


def _cases(features: Features, table: Dataset, target: Column, settings: Settings) -> Cases:
    """The class and the features that have any value, coded."""
    table = features.declared_in(table, range(len(features.names)), settings)
    gaussian, columns = set(features.of_kind["gaussian"]), {target.name: target}
    for at in sorted([*features.of_kind["categorical"], *gaussian]):
        name = features.names[at]
        own = table.at(at, "gaussian") if at in gaussian else features.column(table, at, at)
        if own.observed().any():
            states = table.marked(at, own.states) if own.kind == "categorical" else own.states
            columns[name] = Column(name, own.values, states)
    weights = np.ones(len(table)) if table.weights is None else table.weights
    return Cases(columns, target.name, weights)
