"""What the classifiers share: scikit-learn's protocol in front of a network's posteriors."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from bnet.arrays import Floats
from bnet.data.dataset import Dataset
from bnet.data.spelling import as_label
from bnet.diagnosis.decision import LossTable
from bnet.errors import DataError, FormatError
from bnet.labels import Name
from bnet.model.inference.interface import log_joints
from bnet.model.inference.rows.scorer import most_probable
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.classes import Classes, Labelled, labels_of
from bnet.naive_bayes.features import Features
from bnet.naive_bayes.model import Model
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.table import as_table

_PICKLE_VERSION = 1


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Every prediction derives from the posteriors of a `Model`."""

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's most probable class or, with a `loss`, its action of least expected loss."""
        posteriors = self.predict_proba(X)
        if self._losses is None:
            return self.classes_[most_probable(posteriors)]
        return self._actions[self._losses.best(posteriors)]

    def predict_proba(self, X: Any) -> Floats:
        """Each row's posterior, with a column for each of `classes_`."""
        return self._model.posteriors(as_table(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of the posteriors, which never underflow."""
        return self._model.posteriors(as_table(X), log=True)

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """ln P(class, row). As in scikit-learn, a text's words are taken in one order."""
        return log_joints(self.network_, self._model.read(as_table(X)), self.target_)

    @property
    def network_(self) -> BayesianNetwork:
        """The class, and a node for each feature. Multinomial ones share a node."""
        return self._model.network

    @property
    def target_(self) -> Name:
        """The name of the class variable: that of y if it has one, or else "class"."""
        return self._model.features.target

    @property
    def kinds_(self) -> dict[Name, str]:
        """The kind of each column."""
        return self._model.features.kinds()

    @property
    def left_out_(self) -> tuple[Name, ...]:
        """The columns that are no features, because they hold identifiers, free text or times."""
        features = self._model.features
        return tuple(features.names[at] for at in features.left_out)

    @property
    def _model(self) -> Model:
        if "_fitted" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    def _settings(self) -> Settings:
        own = {name: getattr(self, name) for name in Settings._fields if name in vars(self)}
        return Settings(**own, doubts_few_rows=True)

    def _restored(
        self, features: Features, classes: Classes, settings: Settings, stored: dict[str, Any]
    ) -> Model:
        return Model(stored["network"], features, classes, settings, type(self).__name__)

    def _adopt(self, model: Model) -> Self:
        losses, names = None, model.features.names
        if (loss := model.settings.labelled_loss()) is not None:
            losses = LossTable.checked(model.features.target, model.classes.states, loss)
        self._fitted, self._losses = model, losses
        self._actions = (
            model.classes.values if losses is None else _as_array(losses.actions, model.classes)
        )
        self.classes_, self.n_features_in_ = model.classes.values, len(names)
        if not isinstance(names, range) and set(map(type, names)) == {str}:
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def __getstate__(self) -> dict[str, Any]:
        """The parameters, and the fit as plain values, from which the model is made again."""
        state = {
            key: value for key, value in vars(self).items() if key not in ("_losses", "_actions")
        }
        if model := state.get("_fitted"):
            state["_fitted"] = {
                "version": _PICKLE_VERSION,
                "settings": model.settings._asdict(),
                "features": model.features._asdict(),
                "classes": model.classes._asdict(),
                **model.stored(),
            }
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if stored := state.get("_fitted"):
            if stored["version"] != _PICKLE_VERSION:
                raise FormatError(
                    "This classifier was pickled by a later bnet. Upgrade to open it."
                )
            features, classes = Features(**stored["features"]), Classes(**stored["classes"])
            self._adopt(self._restored(features, classes, Settings(**stored["settings"]), stored))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def training_rows(
    X: Any, y: Any, weights: Any, listed: Any = None, known: Classes | None = None
) -> tuple[Dataset, Labelled]:
    """The rows that have weight, and their classes: among those `listed`, `known` or in y."""
    table = as_table(X)
    rows = len(table)
    if weights is not None:
        weights = np.full(rows, weights) if np.isscalar(weights) else np.asarray(weights)
        table = table.weighted(weights)
    labels = labels_of(y, rows, table.kept, listed, known)
    if not len(table) and known is None:
        raise DataError("There is nothing to learn from: no rows, or every weight is zero.")
    return table, labels


def _as_array(actions: tuple[Any, ...], classes: Classes) -> NDArray[Any]:
    """Actions that are all classes have the type of the classes."""
    labels, states = list(map(as_label, actions)), classes.states
    if set(labels) <= set(states):
        return classes.values[[states.index(label) for label in labels]]
    return np.fromiter(actions, object)
