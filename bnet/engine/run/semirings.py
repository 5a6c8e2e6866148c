"""What the numbers in a run's memory stand for, and so how they are multiplied and added."""

import math

import numpy as np

PROBABILITIES = 0
LOGARITHMS = 1  # slower, but nothing underflows
POSSIBILITIES = 2  # 1 for any positive number: enough to tell impossible from improbable


def converted(value: float, given: int, semiring: int) -> float:
    """A probability or a logarithm, as `given` says, in another semiring."""
    if semiring == POSSIBILITIES:
        return 1.0 if value > (0.0 if given == PROBABILITIES else -np.inf) else 0.0
    return math.exp(value) if given == LOGARITHMS else logarithm(value)


def logarithm(value: float) -> float:
    """The natural logarithm, which for zero is minus infinity in both tiers."""
    return math.log(value) if value > 0 else -np.inf
