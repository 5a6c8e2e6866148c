"""Which estimator fits which kind of node. A new kind adds its `Statistics` to `ESTIMATORS`."""

from collections.abc import Callable, Hashable, Sequence

from bnet.arrays import Floats
from bnet.errors import ModelError
from bnet.labels import Name
from bnet.learn.parameters.families import Family
from bnet.learn.parameters.gaussians import GaussianMoments
from bnet.learn.parameters.statistics import Cells, Statistics
from bnet.learn.parameters.tables import StateCounts
from bnet.learn.parameters.words import FlagCounts, WordCounts
from bnet.model.node import Node

ESTIMATORS: dict[str, type[Statistics]] = {
    "categorical": StateCounts,
    "gaussian": GaussianMoments,
    "multinomial": WordCounts,
    "bernoulli": FlagCounts,
}


def gather(
    families: Sequence[Family], columns: Cells, weights: Floats | None = None
) -> dict[Name, Statistics]:
    """The statistics of each family, by its first variable."""
    return {f.variable: ESTIMATORS[f.kind].of_columns(f, columns, weights) for f in families}


def check_estimator(node: Node) -> None:
    """Refuse a node that fitting would replace with one of another kind."""
    if not any(isinstance(node, estimator.fits) for estimator in ESTIMATORS.values()):
        raise ModelError(
            f"{node.variable!r} is a {type(node).__name__}, which cannot be fitted to data. Keep "
            "it as it is with fixed=."
        )


def with_siblings_joined(
    families: Sequence[Family], setting: Callable[[Name], Hashable]
) -> list[Family]:
    """The families, as one where many share their kind, their discrete parents and a setting."""
    alike: dict[Hashable, list[Family]] = {}
    for family in families:
        key = (family.kind, setting(family.variable), *family.parent_states)
        alike.setdefault(family.variable if family.continuous_parents else key, []).append(family)
    joined = []
    for siblings in alike.values():
        if len(siblings) >= ESTIMATORS[siblings[0].kind].least_siblings:
            variables, states = [f.variable for f in siblings], [f.states[0] for f in siblings]
            siblings = [siblings[0]._replace(variables=variables, states=states)]
        joined += siblings
    return joined
