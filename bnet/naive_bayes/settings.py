"""What an estimator's arguments mean: the kind of each feature, the smoothing and the prior."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.data.dataset import MOST_WEIGHT
from bnet.data.schema import Missing, Schema
from bnet.data.spelling import Spellings, as_label, is_number
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Name, States, state_index

KINDS = ("categorical", "gaussian", "bernoulli", "multinomial")
"""Of the stacks of features. Those that are binned, ordinal or counts are among the categorical."""

_GIVEN_KINDS = (*KINDS, "binned", "ordinal", "count")
_LEAST_ALPHA = 1e-10  # scikit-learn's, without force_alpha
_MOST_CATEGORIES = 1e6


class Settings(NamedTuple):
    """The arguments of `NaiveBayes`, into which each of its forms translates its own."""

    kinds: Any = None
    alpha: Any = 1.0
    force_alpha: bool = True
    class_alpha: float = 0.0
    priors: Any = None
    var_smoothing: float = 0.0
    binarize: float | None = 0.0
    min_categories: Any = None
    loss: Any = None
    missing: Missing = None
    doubts_few_rows: bool = False
    """As in `Smoothing`. Not in `GaussianNB`, whose variances are scikit-learn's."""

    def checked(self, names: Sequence[Name]) -> "Settings":
        """The same, with any `min_categories` as one number for each feature."""
        if self.missing is not None:
            Schema(dict.fromkeys(names), missing=self.missing)  # It refuses a bad choice.
        if not (self.binarize is None or (is_number(self.binarize) and abs(self.binarize) < 1e308)):
            raise ModelError(f"binarize must be a number or None, not {self.binarize!r}.")
        least, width = self.min_categories, len(names)
        if least is not None:
            least = np.full(width, _amounts("min_categories", least, (width,), _MOST_CATEGORIES))
        return self._replace(
            alpha=None if self.alpha is None else self._checked_alpha(width),
            class_alpha=float(_amounts("class_alpha", self.class_alpha, ())),
            var_smoothing=float(_amounts("var_smoothing", self.var_smoothing, ())),
            min_categories=least,
        )

    def _checked_alpha(self, width: int) -> Floats:
        alpha = _amounts("alpha", self.alpha, (width,))
        if ((alpha > 0) & (alpha < 1e-300)).any():  # The odds of a flag would overflow.
            raise ModelError(f"alpha must be 0 or at least 1e-300, not {self.alpha!r}.")
        return alpha if self.force_alpha else np.maximum(alpha, _LEAST_ALPHA)

    def declared_kinds(self, names: Sequence[Name]) -> tuple[Any, dict[int, Any]]:
        """The kind or bins of all features, if given, and those of some by their positions."""
        if not isinstance(self.kinds, Mapping):
            return None if self.kinds is None else _kind(self.kinds), {}
        spellings, kinds = Spellings(names), {}
        for key, kind in self.kinds.items():
            for name in key if isinstance(key, tuple | range) else [key]:
                if len(found := spellings.matches(name)) != 1:
                    raise UnknownNameError.among(name, names, "a column of X")
                kinds[found[0]] = _kind(kind)
        return None, kinds

    def fixed_prior(self, target: Name, states: States) -> Floats:
        """The probability of each class that `priors` gives."""
        priors = self.priors
        if hasattr(priors, "items"):
            row = [0.0] * len(states)
            for label, probability in priors.items():
                row[state_index(target, states, as_label(label))] = probability
            priors = row
        if np.shape(priors) != (len(states),):
            raise ModelError(
                f"The priors must have a probability for each class ({listing(states)}), or be "
                f'"uniform", not {priors!r}.'
            )
        return _amounts("The priors", priors, (len(states),))

    def labelled_loss(self) -> Any:
        """The `loss`, in which a class such as 1.0 is named by its state."""
        if not isinstance(self.loss, Mapping):
            return self.loss
        return {
            action: {as_label(c): row[c] for c in row} if isinstance(row, Mapping) else row
            for action, row in self.loss.items()
        }


def _kind(kind: object) -> str | Bins:
    if isinstance(kind, Bins):
        return kind
    if not isinstance(kind, str) or kind.casefold() not in _GIVEN_KINDS:
        raise UnknownNameError.among(kind, _GIVEN_KINDS, "a kind of feature")
    return kind.casefold()


def _amounts(name: str, given: Any, shape: tuple[int, ...], most: float = MOST_WEIGHT) -> Floats:
    if type(given) is float and 0 <= given <= most:
        return np.array(given)
    numbers = np.asarray(given)
    if numbers.dtype.kind not in "iuf":
        raise ModelError(f"{name} must be a number{' or a list of them' * len(shape)}: {given!r}.")
    if not ((numbers >= 0) & (numbers <= np.float64(most))).all():
        raise ModelError(f"{name} must be finite and not negative, up to {most:g}, not {given!r}.")
    if numbers.shape not in ((), shape):
        each = f", or one for each of the {shape[0]:,} features" if shape else ""
        raise ModelError(f"{name} must be one number{each}, but has the shape {numbers.shape}.")
    return numbers.astype(np.float64)
