"""`NaiveBayes` with one kind of feature, under scikit-learn's names for arguments and results."""

from typing import Any

import numpy as np

from bnet.arrays import Floats, Ints
from bnet.data.schema import Missing
from bnet.diagnosis.decision import Loss
from bnet.naive_bayes.classifier import NaiveBayes
from bnet.naive_bayes.settings import Settings


class GaussianNB(NaiveBayes):
    """Naive Bayes in which every feature is Gaussian. See `NaiveBayes` for the arguments.

    Examples
    --------
    >>> GaussianNB().fit([[1], [3], [5], [7]], ["a", "a", "b", "b"]).predict_proba([[3]]).round(3)
    array([[0.982, 0.018]])
    """

    def __init__(
        self, *, priors: Any = None, var_smoothing: float = 1e-9, loss: Loss | None = None
    ) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing
        self.loss = loss

    @property
    def theta_(self) -> Floats:
        """The means, classes by features."""
        return np.array(self._star.leaves["gaussian"].parameters[..., 0].T)

    @property
    def var_(self) -> Floats:
        """The variances, classes by features."""
        return np.array(self._star.leaves["gaussian"].parameters[..., 1].T ** 2)

    def _settings(self) -> Settings:
        return super()._settings()._replace(kinds="gaussian", doubts_few_rows=False)


class _Counting(NaiveBayes):
    """What the forms that count have in common."""

    _kind: str

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        loss: Loss | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.loss = loss

    def _settings(self) -> Settings:
        is_uniform = self.class_prior is None and not self.fit_prior
        priors = "uniform" if is_uniform else self.class_prior
        return super()._settings()._replace(kinds=self._kind, priors=priors)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on the real numbers that its checks use
        return tags


class MultinomialNB(_Counting):
    """Naive Bayes in which the columns are the words of one text.

    `class_prior` is `NaiveBayes`'s `priors`, and ``fit_prior=False`` makes them uniform.

    Examples
    --------
    >>> MultinomialNB().fit([[2, 0], [0, 2]], ["a", "b"]).predict_proba([[2, 0]])
    array([[0.9, 0.1]])
    """

    _kind = "multinomial"

    @property
    def feature_count_(self) -> Floats:
        """The count of each word, classes by words."""
        statistics = self._star.tally.statistics
        return np.hstack([statistics[key].table for key in self._star.leaves])

    @property
    def feature_log_prob_(self) -> Floats:
        """ln P(word | class), classes by words."""
        return _log(np.hstack([node.rows for node in self._star.leaves.values()]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


class BernoulliNB(_Counting):
    """Naive Bayes in which each feature is on or off. See `MultinomialNB` and `NaiveBayes`.

    Examples
    --------
    >>> BernoulliNB().fit([[2, 0], [0, 2]], ["a", "b"]).predict_proba([[1, 0]])
    array([[0.8, 0.2]])
    """

    _kind = "bernoulli"

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
        loss: Loss | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha,
            force_alpha=force_alpha,
            fit_prior=fit_prior,
            class_prior=class_prior,
            loss=loss,
        )
        self.binarize = binarize

    @property
    def feature_count_(self) -> Floats:
        """How often each feature was on, classes by features."""
        return np.array(self._star.tally.statistics["bernoulli"].table[:, 1])

    @property
    def feature_log_prob_(self) -> Floats:
        """ln P(on | class), classes by features."""
        return _log(self._star.leaves["bernoulli"].on)


class CategoricalNB(_Counting):
    """Naive Bayes in which every feature is categorical. See `MultinomialNB` and `NaiveBayes`.

    `min_categories` makes the codes 0, 1, ... below it categories even if they are not seen.

    Examples
    --------
    >>> CategoricalNB().fit([["red"], ["blue"]], ["a", "b"]).predict_proba([["red"]]).round(3)
    array([[0.667, 0.333]])
    """

    _kind = "categorical"

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        min_categories: Any = None,
        loss: Loss | None = None,
        missing: Missing = None,
    ) -> None:
        super().__init__(
            alpha=alpha,
            force_alpha=force_alpha,
            fit_prior=fit_prior,
            class_prior=class_prior,
            loss=loss,
        )
        self.min_categories = min_categories
        self.missing = missing

    @property
    def categories_(self) -> list[tuple[Any, ...]]:
        """The categories of each feature."""
        states = self._star.tally.states()
        return [states.get(name, ()) for name in self._star.features.names]

    @property
    def n_categories_(self) -> Ints:
        """How many categories each feature has."""
        return np.array(list(map(len, self.categories_)))

    @property
    def category_count_(self) -> list[Floats]:
        """For each feature its counts, classes by categories."""
        return self._by_feature(self._star.tally.statistics.get("categorical"))

    @property
    def feature_log_prob_(self) -> list[Floats]:
        """For each feature ln P(category | class), classes by categories."""
        return list(map(_log, self._by_feature(self._star.leaves.get("categorical"))))

    def _by_feature(self, stacked: Any) -> list[Floats]:
        table = np.array(stacked.table) if stacked else np.empty((len(self.classes_), 0))
        return np.split(table, self.n_categories_.cumsum()[:-1], axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags


def _log(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities)
