"""Small textbook networks, typed from their published figures."""

from collections.abc import Callable, Sequence
from typing import Any

from bnet.errors import UnknownNameError
from bnet.formats.draft import network_of
from bnet.model.cpt import CPT
from bnet.model.network import BayesianNetwork
from bnet.model.node import Node


def example(name: str) -> BayesianNetwork | Any:
    """A textbook network, by name.

    Parameters
    ----------
    name
        ``"asia"``: the chest clinic of Lauritzen and Spiegelhalter (1988).
        ``"sprinkler"``: the wet lawn, with the figures of Russell and Norvig.
        ``"burglary"``: Pearl's burglar alarm, with the figures of Russell and Norvig.
        ``"cancer_test"``: the laboratory test in Mitchell's *Machine Learning* (1997).
        ``"oil_wildcatter"``: a `DecisionNetwork`, from Raiffa's *Decision Analysis* (1968).

    Examples
    --------
    >>> example("sprinkler").variables
    ('cloudy', 'sprinkler', 'rain', 'wet_grass')
    """
    if name not in EXAMPLES:
        raise UnknownNameError.among(name, EXAMPLES, "an example network")
    return network_of(EXAMPLES[name](), name=name)


def _yes_no(variable: str, chances: Sequence[float], *parents: str) -> CPT:
    """A variable with these chances of "yes", the last parent changing fastest."""
    rows = [[chance, round(1 - chance, 12)] for chance in chances]
    return CPT(variable, ["yes", "no"], rows, parents)


def _asia() -> list[CPT]:
    return [
        _yes_no("asia", [0.01]),
        _yes_no("tub", [0.05, 0.01], "asia"),
        _yes_no("smoke", [0.5]),
        _yes_no("lung", [0.1, 0.01], "smoke"),
        _yes_no("bronc", [0.6, 0.3], "smoke"),
        _yes_no("either", [1, 1, 1, 0], "lung", "tub"),
        _yes_no("xray", [0.98, 0.05], "either"),
        _yes_no("dysp", [0.9, 0.8, 0.7, 0.1], "bronc", "either"),
    ]


def _sprinkler() -> list[CPT]:
    return [
        _yes_no("cloudy", [0.5]),
        _yes_no("sprinkler", [0.1, 0.5], "cloudy"),
        _yes_no("rain", [0.8, 0.2], "cloudy"),
        _yes_no("wet_grass", [0.99, 0.9, 0.9, 0], "sprinkler", "rain"),
    ]


def _burglary() -> list[CPT]:
    return [
        _yes_no("burglary", [0.001]),
        _yes_no("earthquake", [0.002]),
        _yes_no("alarm", [0.95, 0.94, 0.29, 0.001], "burglary", "earthquake"),
        _yes_no("john_calls", [0.9, 0.05], "alarm"),
        _yes_no("mary_calls", [0.7, 0.01], "alarm"),
    ]


def _cancer_test() -> list[CPT]:
    return [
        _yes_no("cancer", [0.008]),
        CPT("test", ["+", "-"], [[0.98, 0.02], [0.03, 0.97]], ["cancer"]),
    ]


def _oil_wildcatter() -> list[Node]:
    """Sums are in thousands of dollars. Without a test, the soundings tell nothing."""
    from bnet.decisions.nodes import Decision, Utility

    soundings = [[0.1, 0.3, 0.6, 0], [0.3, 0.4, 0.3, 0], [0.5, 0.4, 0.1, 0]]
    structures = ["closed", "open", "diffuse", "unknown"]
    return [
        Decision("test", ["yes", "no"]),
        CPT("oil", ["dry", "wet", "soaking"], [0.5, 0.3, 0.2]),
        CPT("seismic", structures, [*soundings, *[[0.0, 0, 0, 1]] * 3], ["test", "oil"]),
        Decision("drill", ["yes", "no"], ["test", "seismic"]),
        Utility("test_cost", [-10, 0], ["test"]),
        Utility("profit", [[-70, 50, 200], [0, 0, 0]], ["drill", "oil"]),
    ]


EXAMPLES: dict[str, Callable[[], Sequence[Node]]] = {
    "asia": _asia,
    "sprinkler": _sprinkler,
    "burglary": _burglary,
    "cancer_test": _cancer_test,
    "oil_wildcatter": _oil_wildcatter,
}
