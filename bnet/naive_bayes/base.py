"""What the classifiers share: scikit-learn's protocol in front of a network's posteriors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from math import isnan
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from bnet.arrays import Floats
from bnet.data.coded import CodedRows
from bnet.data.dataset import Dataset
from bnet.data.spelling import as_label
from bnet.diagnosis.decision import LossTable
from bnet.errors import DataError, FormatError, ImpossibleEvidenceError
from bnet.labels import Name
from bnet.model.inference.interface import log_joints, posteriors
from bnet.model.inference.rows.frames import impossible_row, naming_the_row
from bnet.model.inference.rows.scorer import most_probable
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.classes import Classes
from bnet.naive_bayes.features import Features
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.table import as_table

_PICKLE_VERSION = 1


class Model(ABC):
    """A fitted classifier: a network over the class and some features, and how it reads X."""

    network: BayesianNetwork
    features: Features
    classes: Classes
    settings: Settings

    @abstractmethod
    def read(self, table: Dataset, counts: Callable[..., Any] = Dataset.counts) -> CodedRows:
        """The evidence in a table. A category that was never seen is a gap."""

    @abstractmethod
    def stored(self) -> dict[str, Any]:
        """What a pickle needs besides the `settings`."""

    def posteriors(self, table: Dataset, *, log: bool = False) -> Floats:
        """Rows x classes. An impossible row is an error."""
        net, target = self.network, self.features.target
        answer = partial(posteriors, net, target=target, log=log)
        try:
            found = naming_the_row(answer, self.read(table, Dataset.numbers), table)
        except DataError:  # The scorer met a count that is a gap, or a bad one that `read` names.
            found = naming_the_row(answer, self.read(table), table)
        # An impossible row has NaN, and argmax stops at the first.
        if len(found) and isnan(found.item(row := int(found[:, 0].argmax()), 0)):
            raise ImpossibleEvidenceError(
                f"No class can produce {table.frame.row_name(row)}. "
                f"{impossible_row(net, self.read(table), row)} With alpha above 0, no "
                "table of a feature has zeros."
            )
        return found

    def log_joints(self, table: Dataset) -> Floats:
        """ln P(class, row) as rows x classes, with each text taken in one order."""
        return log_joints(self.network, self.read(table), self.features.target)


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
        return self._model.log_joints(as_table(X))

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
        """The columns that only name their rows, such as identifiers, and so are no features."""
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

    def _restored(self, stored: dict[str, Any], settings: Settings) -> Model:
        raise NotImplementedError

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
            self._adopt(self._restored(stored, Settings(**stored["settings"])))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _as_array(actions: tuple[Any, ...], classes: Classes) -> NDArray[Any]:
    """Actions that are all classes have the type of the classes."""
    labels, states = list(map(as_label, actions)), classes.states
    if set(labels) <= set(states):
        return classes.values[[states.index(label) for label in labels]]
    return np.fromiter(actions, object)
