"""Families of designs for tests of independence. Each design is drawn at random from its family.

A design is a function from a random generator and a number of rows to a frame, whose first two
columns are tested given the others.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

CURVES = [
    lambda z: z,
    lambda z: z * z / 1.4,
    lambda z: 1.3 * np.tanh(2 * z),
    lambda z: 1.4 * np.sin(2 * z),
    lambda z: np.exp(z / 1.5),
    lambda z: 1.7 * np.abs(z),
]
NOISES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "uniform": lambda rng, size: rng.uniform(-1.7, 1.7, size),
    "skewed": lambda rng, size: rng.exponential(size=size) - 1,
    "heavy": lambda rng, size: rng.standard_t(2, size) / 1.5,
}
RATINGS = [-1.3, -0.4, 0.4, 1.3]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def frame_of(pair, given):
    return dict(enumerate([*pair, *given]))


def rating(values):
    return pd.Categorical.from_codes(np.digitize(values, RATINGS), range(5), ordered=True)


def causes(rng, count):
    """A function that draws so many correlated standard normal columns."""
    shared = rng.uniform(0, 0.4)
    return lambda rng, rows: (
        shared**0.5 * rng.normal(size=rows) + (1 - shared) ** 0.5 * rng.normal(size=(count, rows))
    )


def null_design(rng, family):
    """The number of columns given, and a design in which x and y are independent given them.

    Both follow the same function of those columns, or nearly, so whatever a test misses of it looks
    like dependence.
    """
    least = 2 if family in (*INTERACTIONS, "ratings", "strata") else 1
    count = 10 if family == "ten given" else int(rng.integers(least, 5))
    draw_given, noise = causes(rng, count), NOISES[pick(rng, list(NOISES))]
    curves = [pick(rng, CURVES) for _ in range(count)]
    slopes = rng.uniform(0.5, 1.2, count) * rng.choice([-1, 1], count) / count**0.5
    scales, link = rng.uniform(0.5, 1.2, (2, 1)), pick(rng, CURVES[1:])
    levels, effects = int(rng.integers(2, 13)), rng.normal(size=(3, 12))

    def design(rng, rows):
        z, errors = draw_given(rng, rows), scales * noise(rng, (2, rows))
        line, given = slopes @ z, list(z)
        bent = slopes @ [curve(own) for curve, own in zip(curves, z, strict=True)]
        match family:
            case "linear":
                pair = line + errors
            case "nearly exact":
                pair = line + errors / 100
            case "curved" | "ten given":
                pair = bent + errors
            case "ridge":
                pair = link(line) + errors
            case "two ridges":
                pair = np.array([link(line), link((slopes * np.exp(effects[0, :count] / 3)) @ z)])
                pair += errors
            case "threshold":
                pair = 1.5 * (line > effects[0, 0] / 2) + errors
            case "product":
                pair = z[0] * z[1] + errors / 2
            case "surface":
                pair = curves[0](z[0]) * link(z[1]) + errors
            case "step":
                pair = 1.5 * (z[0] > effects[0, 0] / 2) + errors
            case "log-normal":
                pair, given = np.exp(line + errors.clip(-9, 9)), np.exp(z)
            case "skewed causes":
                pair, given = slopes @ np.exp(z) + errors, np.exp(z)
            case "spread":
                pair = line + np.exp(line / 2) * errors
            case "outliers":
                pair = bent + errors * np.where(rng.random((2, rows)) < 0.03, 50, 1)
            case "zeros and counts":
                pair = np.maximum(bent + errors[0], 0), rng.poisson(12 * expit(bent)) + 0.5
            case "binary and numeric":
                pair = rng.random(rows) < expit(2 * bent), bent + errors[1]
            case "two binary":
                pair = rng.random((2, rows)) < expit(2 * bent - 2 * scales)
            case "two nominal":
                logits = effects[0, :4, None] * bent + effects[1, :4, None] / 2
                pair = [pd.Categorical(rng.gumbel(logits).argmax(axis=0)) for _ in "xy"]
            case "ratings":
                given = [rating(own) for own in z]
                mean = slopes @ [own.codes - 2 for own in given]
                pair = [rating(own) for own in mean + errors]
            case "strata":
                group = rng.integers(levels, size=rows)
                offset, slope, spread = effects[:, group]
                pair = offset + slope * z[1] + np.exp(spread / 2) * errors
                given[0] = pd.Categorical(group)
        return frame_of(pair, given)

    return count, design


INTERACTIONS = ["ridge", "two ridges", "threshold", "product", "surface"]
NULL_FAMILIES = [
    *("linear", "nearly exact", "curved", "ten given", *INTERACTIONS, "step"),
    *("log-normal", "skewed causes", "spread", "outliers", "zeros and counts"),
    *("binary and numeric", "two binary", "two nominal", "ratings", "strata"),
]

# How y follows the part of x that is its own, at a strength near 1.
SHAPES = {
    "linear": lambda a, b, z, strength: b + strength * a,
    "saturating": lambda a, b, z, strength: b + strength * 1.3 * np.tanh(2 * a),
    "U-shaped": lambda a, b, z, strength: b + strength * a * a,
    "V-shaped": lambda a, b, z, strength: b + strength * 2.2 * np.abs(a),
    "periodic": lambda a, b, z, strength: b + strength * 2.2 * np.sin(3 * a + 1),
    "in spread": lambda a, b, z, strength: b * np.exp(strength * a),
    "changing with z": lambda a, b, z, strength: b + strength * 1.4 * a * z,
}


def dependent_design(rng, family):
    """The same for x and y that are dependent, so weakly that the best tests sometimes miss it."""
    count = int(rng.integers(family == "changing with z", 5))
    draw_given, signal = causes(rng, count), rng.uniform(2.5, 4)
    slopes = rng.uniform(-1, 1, (2, count)) / max(count, 1) ** 0.5

    def design(rng, rows):
        z, (a, b) = draw_given(rng, rows), rng.normal(size=(2, rows))
        own = SHAPES[family](a, b, z[0] if count else 0, signal / rows**0.5)
        return frame_of(slopes @ z + [a, own], z)

    return count, design
