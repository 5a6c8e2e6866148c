"""Studies drawn at random, with their true effects. None follows the model that `effect` fits.

One to four related confounders, which may be skewed, whole or mostly zero, act along random curves
and in a pair. The effect varies with one of them, and the noise may be skewed or uneven.
"""

from itertools import product

import numpy as np
from scipy.special import expit

EXPOSURES, RESPONSES, ROUTES = ("binary", "dose"), ("mean", "risk"), ("back", "survey", "front")
KINDS = list(product(ROUTES, EXPOSURES, RESPONSES))

SHAPES = [
    lambda z: z,
    lambda z: np.exp(z / 2) * 1.6 - 1.8,
    lambda z: np.tanh(z) * 1.6,
    lambda z: 2.0 * (z > 0.3) - 0.8,
    lambda z: np.digitize(z, [-0.8, 0, 0.9]) - 1.0,
    lambda z: np.maximum(z, 0) * 1.7,
]
CURVES = [
    lambda z: z,
    lambda z: np.tanh(z) * 1.5,
    lambda z: np.sin(1.3 * z),
    lambda z: np.sqrt(1 + z * z) * 2 - 2.7,
    lambda z: np.logaddexp(0, 2 * z) - 1,
]
NOISES = [
    lambda random, z: random.normal(size=len(z)),
    lambda random, z: random.standard_t(5, len(z)),
    lambda random, z: random.exponential(size=len(z)) - 1,
    lambda random, z: random.normal(size=len(z)) * (0.5 + expit(2 * z)),
]


class Study:
    """The route is a "back" door, the same in a "survey", or a "front" door."""

    def __init__(self, random, route, exposure, response):
        def some(choices, count):
            return [choices[at] for at in random.integers(len(choices), size=count)]

        self.random, self.route, self.exposure, self.response = random, route, exposure, response
        count = random.integers(1, 3 if route == "front" else 5)
        self.shapes, self.noises = some(SHAPES, count), some(NOISES, 3)
        self.curves = {node: some(CURVES, count) for node in "xy"}
        self.slopes = {node: random.normal(0, 0.8 / count**0.5, count) for node in "xy"}
        self.pair = {node: random.normal(0, 0.3) * random.integers(2) for node in "xy"}
        self.response_curve, self.size = *some(CURVES, 1), random.normal(0, 0.7)
        self.change, self.base = random.normal(0, 0.3), random.uniform(-2.5, 0)
        self.arms = (1, 0) if exposure == "binary" else random.uniform([0.2, -1], [1, -0.2])
        self.names = [f"z{at}" for at in range(count)]
        path = "x -> m -> y; x <-> y; z0 -> m" if route == "front" else "x -> y"
        self.dag = "; ".join([path, *(f"x <- {name} -> y" for name in self.names)])

    def _cases(self, rows, setting=None):
        random = self.random
        shared, hidden = random.normal(size=(2, rows))
        z = [shape(0.5 * shared + 0.87 * random.normal(size=rows)) for shape in self.shapes]
        push = {
            node: self.slopes[node] @ [f(v) for f, v in zip(self.curves[node], z, strict=True)]
            + self.pair[node] * z[0] * np.tanh(z[-1])
            + 0.7 * hidden * (self.route == "front")
            for node in "xy"
        }
        if setting is not None:
            x = np.full(rows, setting)
        elif self.exposure == "binary":
            x = 1 * (random.random(rows) < expit(push["x"] - 0.3))
        else:
            x = 0.7 * (push["x"] - push["x"].mean()) + self.noises[0](random, z[0]).clip(-9, 9)
        m = 0.8 * x + 0.3 * z[0] + self.noises[1](random, z[0]) if self.route == "front" else x
        mean = push["y"] + self.response_curve(m) * (self.size + self.change * z[0])
        if self.response == "risk":
            mean = expit(mean + self.base)
            y = 1 * (random.random(rows) < mean)
        else:
            y = mean + self.noises[2](random, z[0])
        return dict(zip(self.names, z, strict=True)) | {"x": x, "m": m, "y": y}, mean

    def truth(self):
        """The true difference, from the same 200,000 cases under each exposure."""
        state, means = self.random.bit_generator.state, []
        for arm in self.arms:
            self.random.bit_generator.state = state
            means.append(self._cases(200_000, arm)[1].mean())
        return means[0] - means[1]

    def sample(self, rows):
        """A frame, and the arguments of `effect` for it."""
        arguments = {"treated": self.arms[0], "control": self.arms[1]}
        if self.route != "survey":
            return self._cases(rows)[0], arguments
        frame, _ = self._cases(10 * rows)
        chance = 0.02 + 0.2 * expit(frame["z0"] + np.tanh(frame["y"]) - 1)
        is_asked = self.random.random(10 * rows) < chance
        frame = {name: values[is_asked] for name, values in frame.items()}
        return frame, arguments | {"weights": 1000 / chance[is_asked]}
