"""`NaiveBayes`: scikit-learn's estimator protocol in front of a star-shaped network."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from bnet.arrays import Floats
from bnet.data.schema import Missing
from bnet.data.spelling import as_label
from bnet.diagnosis.decision import Loss, LossTable
from bnet.errors import DataError, FormatError
from bnet.labels import Name
from bnet.model.inference.rows.scorer import most_probable
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.classes import Classes, labels_of
from bnet.naive_bayes.contributions import Contributions, contributions
from bnet.naive_bayes.features import continued, features_of
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.star import Star
from bnet.naive_bayes.table import as_table, one_row
from bnet.naive_bayes.tally import Tally, tallied

_PICKLE_VERSION = 1


class NaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that mixes categorical, Gaussian, Bernoulli and multinomial features.

    X is a frame, an array or a sparse matrix. A missing cell is left out, and so is a category
    that training never saw.

    Parameters
    ----------
    kinds
        "categorical", "gaussian", "bernoulli" or "multinomial": for all columns, or as a mapping
        from a column, or a tuple or range of columns. Multinomial columns of numbers are the words
        of one text; one whose cells are mappings from word to count is a text of its own.
        Other columns of a sparse matrix are multinomial; those of any other X are
        categorical if they are not numeric, or hold at most 10 whole numbers in at least twice as
        many rows, and else Gaussian.
    alpha
        Added to each count of a feature's state or of a word: one number, or one for each column.
        Above 0 it also keeps a Gaussian feature from a spike in a class that has one value of it.
    class_alpha
        Added to each count of a class.
    priors
        The classes' probabilities, in the order of `classes_` or as a mapping; or "uniform".
    var_smoothing
        The share of a Gaussian feature's own overall variance that is added to each class's.
    binarize
        A Bernoulli feature is 1 above this. With None, it must be 0 or 1 already.
    loss
        A loss table as for `decide`. `predict` then gives the action of least expected loss.
    missing
        What gaps are at prediction in a column that never has its category "None", "NA" or the
        like, which pandas reads as missing: "unobserved" or "state".

    Attributes
    ----------
    network_, target_
        The star as a `BayesianNetwork`, and the name of its class variable.
    classes_, kinds_
        The sorted classes, and the kind of each column.

    Examples
    --------
    >>> X = {"sky": ["sun", "sun", "rain", "rain"], "wind": [3.0, 5.5, 7.5, None]}
    >>> clf = NaiveBayes().fit(X, ["walk", "walk", "walk", "stay"])
    >>> clf.kinds_
    {'sky': 'categorical', 'wind': 'gaussian'}
    >>> clf.predict_proba({"sky": ["sun"]}).round(3)
    array([[0.156, 0.844]])
    >>> clf.network_.map_query([clf.target_], {"sky": "sun"})[clf.target_]
    'walk'
    """

    def __init__(
        self,
        *,
        kinds: Any = None,
        alpha: Any = 1.0,
        class_alpha: float = 0.0,
        priors: Any = None,
        var_smoothing: float = 0.0,
        binarize: float | None = 0.0,
        loss: Loss | None = None,
        missing: Missing = None,
    ) -> None:
        self.kinds = kinds
        self.alpha = alpha
        self.class_alpha = class_alpha
        self.priors = priors
        self.var_smoothing = var_smoothing
        self.binarize = binarize
        self.loss = loss
        self.missing = missing

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, feature_names: Any = None) -> Self:
        """Learn from rows and their classes. A row of weight 2 counts as two rows.

        `feature_names` names the columns of an array or a sparse matrix, such as its words.
        """
        return self._learn(None, X, y, sample_weight, None, feature_names)

    def partial_fit(
        self,
        X: Any,
        y: Any,
        classes: Any = None,
        sample_weight: Any = None,
        *,
        feature_names: Any = None,
    ) -> Self:
        """Learn from one more batch, as `fit` would from all of them together.

        The first batch fixes the kinds. Later ones may bring new categories, and new classes
        unless `classes` has listed them all.
        """
        before = self._fitted.tally if "_fitted" in vars(self) else None
        return self._learn(before, X, y, sample_weight, classes, feature_names)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's most probable class or, with a `loss`, its action of least expected loss."""
        posteriors = self.predict_proba(X)
        if self._losses is None:
            return self.classes_[most_probable(posteriors)]
        return self._actions[self._losses.best(posteriors)]

    def predict_proba(self, X: Any) -> Floats:
        """Each row's posterior, with a column for each of `classes_`."""
        return self._star.posteriors(as_table(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of the posteriors, which never underflow."""
        return self._star.posteriors(as_table(X), log=True)

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """ln P(class, row). As in scikit-learn, a text's words are taken in one order."""
        return self._star.log_joints(as_table(X))

    def contributions(self, row: Any, of: Any = None, against: Any = None) -> Contributions:
        """Each feature's or word's weight of evidence for one class against another, in bits.

        Parameters
        ----------
        row
            A mapping from columns to values, a series, a list, or an X with one row.
        of, against
            The classes. By default, the most probable one against the next.

        Examples
        --------
        >>> clf = NaiveBayes().fit({"sky": ["sun", "sun", "rain", "rain"]}, [1, 1, 0, 0])
        >>> clf.contributions({"sky": "sun"})
        For 1 against 0: 1.585 bits, of which the prior gives 0.
        feature  value     bits
        sky      sun    1.58496
        """
        return contributions(self._star, one_row(row), of, against)

    @property
    def network_(self) -> BayesianNetwork:
        """The star: the class, and a child for each feature. Multinomial ones share a child."""
        return self._star.network

    @property
    def target_(self) -> Name:
        """The name of the class variable: that of y if it has one, or else "class"."""
        return self._star.features.target

    @property
    def kinds_(self) -> dict[Name, str]:
        """The kind of each column."""
        return self._star.features.kinds()

    @property
    def class_count_(self) -> Floats:
        """The rows of each class, or their weight."""
        return np.array(self._star.tally.statistics["class"].table[0])

    @property
    def class_prior_(self) -> Floats:
        """The probability of each class."""
        return np.array(self._star.prior.rows[0])

    @property
    def class_log_prior_(self) -> Floats:
        """The logarithm of the probability of each class."""
        with np.errstate(divide="ignore"):
            return np.log(self.class_prior_)

    @property
    def _star(self) -> Star:
        if "_fitted" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    def _settings(self) -> Settings:
        own = {name: getattr(self, name) for name in Settings._fields if name in vars(self)}
        return Settings(**own, doubts_few_rows=True)

    def _learn(
        self, before: Tally | None, X: Any, y: Any, weights: Any, classes: Any, names: Any
    ) -> Self:
        """Add a batch to the tally, which stays as it was if the batch is refused."""
        table, settings = as_table(X), self._settings()
        rows = len(table)
        if weights is not None:
            table = table.weighted(
                np.full(rows, weights) if np.isscalar(weights) else np.asarray(weights)
            )
        labels = labels_of(y, rows, table.kept, classes, before.classes if before else None)
        if not len(table):
            if before is None:
                raise DataError("There is nothing to learn from: no rows, or every weight is zero.")
            return self
        if before is None:
            # Whoever passes kinds= vouches for the rows of the columns that it names.
            if vars(self).get("kinds") is None and not table.frame.is_sparse:
                table.refuse_totals()
            features = features_of(table, settings, names, getattr(y, "name", None))
            places: Sequence[int] = range(len(features.names))
        else:
            places = before.features.places(table, type(self).__name__)
            features = continued(before.features, before.states(), table, places, settings)
        settings = settings.checked(features.names)
        earlier = Tally(features, labels.classes, before.statistics if before else {})
        return self._adopt(tallied(earlier, table, places, labels, settings), settings)

    def _adopt(self, tally: Tally, settings: Settings) -> Self:
        star, losses, names = Star(tally, settings, type(self).__name__), None, tally.features.names
        if (loss := settings.labelled_loss()) is not None:
            losses = LossTable.checked(tally.features.target, tally.classes.states, loss)
        self._fitted, self._losses = star, losses
        self._actions = (
            tally.classes.values if losses is None else _as_array(losses.actions, tally.classes)
        )
        self.classes_, self.n_features_in_ = tally.classes.values, len(names)
        if not isinstance(names, range) and set(map(type, names)) == {str}:
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def __getstate__(self) -> dict[str, Any]:
        """The parameters, and the fit as plain statistics, from which the network is made again."""
        state = {
            key: value for key, value in vars(self).items() if key not in ("_losses", "_actions")
        }
        if star := state.get("_fitted"):
            state["_fitted"] = {
                "version": _PICKLE_VERSION,
                "settings": star.settings._asdict(),
                **star.tally.stored(),
            }
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if stored := state.get("_fitted"):
            if stored["version"] != _PICKLE_VERSION:
                raise FormatError(
                    "This classifier was pickled by a later bnet. Upgrade to open it."
                )
            self._adopt(Tally.restored(stored), Settings(**stored["settings"]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


def _as_array(actions: tuple[Any, ...], classes: Classes) -> NDArray[Any]:
    """Actions that are all classes have the type of the classes."""
    labels, states = list(map(as_label, actions)), classes.states
    if set(labels) <= set(states):
        return classes.values[[states.index(label) for label in labels]]
    return np.fromiter(actions, object)
