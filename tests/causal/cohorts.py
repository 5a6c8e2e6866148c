"""Simulated cohorts whose true effects are known, by integration or from a million cases."""

import numpy as np
import pandas as pd
from scipy.special import expit

DAG = "x <- age -> y <- x; x <- sex -> y; x <- group -> y"


def rare_outcome(random, rows):
    """Categories alone, and a risk of about 2%."""
    age, sex, group = (random.integers(levels, size=rows) for levels in (5, 2, 4))
    chance, risk = 0.1 + 0.1 * age + 0.1 * sex, 0.005 + 0.004 * age + 0.002 * group
    return (age, sex, group), chance, lambda x: risk * (1 + x)


def curved_confounder(random, rows):
    """A measurement that acts along curves, on a common outcome."""
    age, sex, group = random.normal(size=rows), *random.integers(2, size=(2, rows))
    chance = expit(-0.8 + 0.7 * age + 0.3 * age**2 + 0.4 * sex)
    return (age, sex, group), chance, lambda x: expit(-1.5 + np.sin(age) + age**2 / 3 + 0.6 * x)


def rare_and_curved(random, rows):
    covariates, chance, risk = curved_confounder(random, rows)
    return covariates, chance, lambda x: risk(x) / 12


def varying_mean(random, rows):
    """A skewed confounder, and an effect on a mean that grows with it."""
    age, sex, group = random.lognormal(0, 0.5, rows), *random.integers(2, size=(2, rows))
    chance = expit(np.log(age) + 0.5 * sex - 0.5)
    return (age, sex, group), chance, lambda x: 5 + 2 * np.sqrt(age) + x * age + group


DESIGNS = {
    each.__name__: each for each in (rare_outcome, curved_confounder, rare_and_curved, varying_mean)
}


def truth(design):
    """The mean outcome with everyone treated, and with nobody."""
    *_, mean = DESIGNS[design](np.random.default_rng(0), 10**6)
    return mean(1).mean(), mean(0).mean()


def cohort(design, random, rows):
    (age, sex, group), chance, mean = DESIGNS[design](random, rows)
    x = (random.random(rows) < chance).astype(int)
    is_mean = design == "varying_mean"
    y = mean(x) + random.standard_t(5, rows) if is_mean else 1 * (random.random(rows) < mean(x))
    return pd.DataFrame({"age": age, "sex": sex, "group": group, "x": x, "y": y})
