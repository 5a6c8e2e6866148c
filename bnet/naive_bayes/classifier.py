"""`NaiveBayes`: scikit-learn's estimator protocol in front of a star-shaped network."""

from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np

from bnet.arrays import Floats
from bnet.data.schema import Missing
from bnet.diagnosis.decision import Loss
from bnet.naive_bayes.base import Classifier, training_rows
from bnet.naive_bayes.classes import Classes
from bnet.naive_bayes.contributions import Contributions, contributions
from bnet.naive_bayes.features import Features, continued, features_of
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.star import Star
from bnet.naive_bayes.table import one_row
from bnet.naive_bayes.tally import Tally


class NaiveBayes(Classifier):
    """A classifier that mixes categorical, Gaussian, Bernoulli and multinomial features.

    X is a frame, an array or a sparse matrix. A missing cell is left out, and so is a category
    that training never saw. Features that repeat each other are counted twice, which makes the
    probabilities too extreme; `NetworkClassifier` allows for that.

    Parameters
    ----------
    kinds
        A kind that `Dataset` takes, "bernoulli" or "multinomial": for all columns, or as a mapping
        from a column, or a tuple or range of columns. Multinomial columns of numbers are the words
        of one text; one whose cells are mappings from word to count is a text of its own. Other
        columns of a sparse matrix are multinomial, and those of any other X are read as by `fit`.
    alpha
        Added to each count of a feature's state or of a word: one number, or one for each column.
        Above 0 it also keeps a Gaussian feature from a spike in a class that has few values of it.
        None gives categories and bins the default prior of `fit`.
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
    classes_, kinds_, left_out_
        The sorted classes, the kind of each feature, and the identifiers that are no features.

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
        before = self._star.tally if "_fitted" in vars(self) else None
        return self._learn(before, X, y, sample_weight, classes, feature_names)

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

    def _learn(
        self, before: Tally | None, X: Any, y: Any, weights: Any, classes: Any, names: Any
    ) -> Self:
        """Add a batch to the tally, which stays as it was if the batch is refused."""
        settings, owner = self._settings(), type(self).__name__
        table, labels = training_rows(X, y, weights, classes, before.classes if before else None)
        if not len(table):
            return self
        if before is None:
            # Whoever passes kinds= vouches for the rows of the columns that it names.
            if vars(self).get("kinds") is None and not table.frame.is_sparse:
                table.refuse_totals()
            features = features_of(table, settings, names, getattr(y, "name", None), labels.codes)
            places: Sequence[int] = range(len(features.names))
        else:
            places = before.features.places(table, owner)
            features = continued(before.features, before.states(), table, places, settings)
        settings = settings.checked(features.names)
        earlier = Tally(features, labels.classes, before.statistics if before else {})
        return self._adopt(Star(earlier.plus(table, places, labels, settings), settings, owner))

    @property
    def _star(self) -> Star:
        return cast(Star, self._model)

    def _restored(
        self, features: Features, classes: Classes, settings: Settings, stored: dict[str, Any]
    ) -> Star:
        tally = Tally.restored(features, classes, stored["statistics"])
        return Star(tally, settings, type(self).__name__)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
