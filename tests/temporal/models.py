"""Temporal networks for the tests: the umbrella, hidden Markov models and random ones."""

from math import prod

import numpy as np
import pytest

from bnet import CPT, GaussianCPD, NoisyMax, Previous, TemporalNetwork

YES_NO = ["yes", "no"]


def umbrella():
    return TemporalNetwork(
        first=[CPT("rain", YES_NO, [0.5, 0.5])],
        step=[
            CPT("rain", YES_NO, [[0.7, 0.3], [0.3, 0.7]], [Previous("rain")]),
            CPT("umbrella", YES_NO, [[0.9, 0.1], [0.2, 0.8]], ["rain"]),
        ],
    )


def hidden_markov(states, seed, gaussian=False, symbols=8):
    """A model of "z" and "x", and the same in hmmlearn."""
    hmm = pytest.importorskip("hmmlearn.hmm")
    random = np.random.default_rng(seed)
    start, moves = random.dirichlet(np.ones(states)), random.dirichlet(np.ones(states), states)
    moves = (moves + np.eye(states)) / 2
    options = {"implementation": "scaling", "init_params": "", "tol": -np.inf}
    if gaussian:
        means, stds = np.arange(states, dtype=float), random.uniform(0.5, 1, states)
        reading = GaussianCPD("x", means, stds, ["z"])
        peer = hmm.GaussianHMM(states, covars_prior=0, **options)
        peer.means_, peer.covars_ = means[:, None], stds[:, None] ** 2
    else:
        reading = CPT("x", range(symbols), random.dirichlet(np.ones(symbols), states), ["z"])
        peer = hmm.CategoricalHMM(states, n_features=symbols, **options)
        peer.emissionprob_ = reading.rows.copy()
    peer.startprob_, peer.transmat_ = start, moves
    step = [CPT("z", range(states), moves, [Previous("z")]), reading]
    return TemporalNetwork(first=[CPT("z", range(states), start)], step=step), peer


def random_model(seed, gaussian=True):
    """With lags up to 3, constants, zeros, noisy-MAX nodes and Gaussian readings."""
    random = np.random.default_rng(seed)
    constants, names = ["k"][: random.integers(2)], list("abcd")[: random.integers(1, 5)]
    sizes = {name: int(random.integers(2, 4)) for name in constants + names}

    def node(name, parents):
        counts, labels = (
            [sizes[v] for v, _ in parents],
            [Previous(*p) if p[1] else p[0] for p in parents],
        )
        if name == "g":
            return GaussianCPD(name, *random.uniform(0.5, 2, (2, prod(counts))), labels)
        states, ones = [f"s{i}" for i in range(sizes[name])], np.ones(sizes[name])
        if parents and random.random() < 0.3:
            effects = {v: random.dirichlet(ones, n) for v, n in zip(labels, counts, strict=True)}
            return NoisyMax(name, states, effects, random.dirichlet(ones), absent=states[-1])
        rows = random.dirichlet(ones, prod(counts))
        if seed % 3 == 0 and parents:
            rows[0] = np.eye(len(ones))[0]
        return CPT(name, states, rows if parents else rows[0], labels)

    first, step = [], []
    for at, name in enumerate(names + ["g"] * (gaussian and seed % 2)):
        options = [(v, 0) for v in constants + names[:at]]
        options += [(v, lag) for v in names for lag in (1, 1 + random.integers(3))]
        options = list(dict.fromkeys((v, int(lag)) for v, lag in options))
        parents = [options[i] for i in random.permutation(len(options))[: random.integers(4)]]
        step.append(node(name, parents))
        for depth in sorted({0, *(lag for _, lag in parents)})[:-1]:
            if not depth or random.random() < 0.5:
                first.append(node(name, [each for each in parents if each[1] <= depth]))
    return TemporalNetwork(first=first, step=step, constant=[node(v, []) for v in constants])


def patchy(model, slices, seed):
    """A sample in which each column is whole, absent or has gaps."""
    random, frame = np.random.default_rng(seed), model.sample(slices, seed=seed)
    for name in list(frame):
        if (share := random.choice([0, 0.4, 1])) == 1 and len(frame.columns) > 1:
            del frame[name]
        else:
            frame[name] = frame[name].mask(
                random.random(1 if name == "k" else slices).repeat(slices if name == "k" else 1)
                < share
            )
    return frame
