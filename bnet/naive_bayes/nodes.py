"""The star's nodes, from a tally, by the estimators of `bnet.learn`."""

from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.learn.parameters.estimation import estimate, gaussian_nodes, smoothed, variance_floors
from bnet.learn.parameters.moments import FamilyMoments
from bnet.model.cpt import CPT
from bnet.model.gaussian import GaussianCPD
from bnet.model.node import Node
from bnet.naive_bayes.flags import FlagTables
from bnet.naive_bayes.settings import Settings
from bnet.naive_bayes.tally import Tally

_ROUNDING = 1e-12


def prior(tally: Tally, settings: Settings, has_all_classes: bool) -> Any:
    """The `CPT` of the class."""
    target = tally.features.target
    counts = tally.nodes[target]
    # A class that only rows of weight zero have named stays impossible.
    is_real, states = (counts.table[0] > 0) | has_all_classes, counts.family.states
    if settings.priors is None:
        return estimate(counts, np.where(is_real, settings.class_alpha, 0.0))
    if isinstance(settings.priors, str) and settings.priors == "uniform":
        return CPT(target, states, is_real / is_real.sum())
    return CPT(target, states, settings.fixed_prior(target, states))


def leaves(tally: Tally, settings: Settings) -> list[Any]:
    """The nodes of all but the Bernoulli features, in order. The shared text comes last."""
    features, statistics = tally.features, tally.nodes
    nodes: dict[int, Node] = {}
    if "gaussian" in tally.blocks:
        fitted = _gaussians(tally.blocks["gaussian"], settings.var_smoothing)
        nodes |= zip(features.of_kind["gaussian"], fitted, strict=True)
    for at in (*features.of_kind["categorical"], *features.texts):
        # A feature that has had no value has no states to make a node of.
        if (counts := statistics[features.names[at]]).family.states:
            nodes[at] = estimate(counts, settings.alpha[at])
    found = [nodes[at] for at in sorted(nodes)]
    if features.of_kind["multinomial"]:
        found.append(estimate(statistics[features.text], _alphas(tally, settings, "multinomial")))
    return found


def flag_tables(tally: Tally, settings: Settings) -> FlagTables:
    """The tables of the Bernoulli features."""
    on, totals = tally.blocks["on"].table, tally.nodes[tally.features.target].table.T
    counts = np.stack([on, on], axis=1)
    off = np.subtract(totals, on, out=counts[:, 0])
    if "gaps" in tally.blocks:
        off -= tally.blocks["gaps"].table
    off[off < _ROUNDING * totals] = 0
    tables = smoothed(counts, _alphas(tally, settings, "bernoulli"))
    return FlagTables(tables[:, 0], tables[:, 1])


def _gaussians(moments: FamilyMoments, var_smoothing: float) -> list[GaussianCPD]:
    """Maximum likelihood, except in a class that has shown only one value of a feature.

    Its density would be a spike, which outvotes all other features. It gets the variance that one
    more row would bring, at the feature's usual distance.
    """
    weights = moments.weights.reshape(len(moments.variables), -1)
    is_spike, floors = (moments.spreads().reshape(weights.shape) == 0) & (weights > 0), None
    if is_spike.any():
        pooled = moments.pooled()
        usual = variance_floors(pooled, moments.least_squares())
        floors = np.maximum(is_spike * pooled.spreads()[:, None] / (weights + 1), usual[:, None])
    return gaussian_nodes(moments, var_smoothing, floors)


def _alphas(tally: Tally, settings: Settings, kind: str) -> Floats:
    alphas: Floats = settings.alpha
    positions = tally.features.of_kind[kind]
    return alphas if len(positions) == len(alphas) else alphas[positions]
