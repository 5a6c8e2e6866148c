"""Exact, fast inference in Bayesian networks. Each name is imported when it is first used."""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bnet.budget import limits as limits
    from bnet.data.dataset import Dataset as Dataset
    from bnet.diagnosis.decision import decide as decide
    from bnet.diagnosis.explanations import top_explanations as top_explanations
    from bnet.diagnosis.influence import influence as influence
    from bnet.diagnosis.information import value_of_information as value_of_information
    from bnet.diagnosis.sensitivity import sensitivity as sensitivity
    from bnet.drawing.draw import draw as draw
    from bnet.errors import BnetError as BnetError
    from bnet.errors import DataError as DataError
    from bnet.errors import FormatError as FormatError
    from bnet.errors import ImpossibleEvidenceError as ImpossibleEvidenceError
    from bnet.errors import ModelError as ModelError
    from bnet.errors import TooLargeError as TooLargeError
    from bnet.errors import UnknownNameError as UnknownNameError
    from bnet.formats.examples import example as example
    from bnet.formats.files import load as load
    from bnet.formats.files import load_evidence as load_evidence
    from bnet.formats.files import save as save
    from bnet.formats.files import save_evidence as save_evidence
    from bnet.graph.dag import DAG as DAG
    from bnet.graph.equivalence import PDAG as PDAG
    from bnet.independence.check import check_dag as check_dag
    from bnet.independence.information import mutual_information as mutual_information
    from bnet.independence.testing import independence_test as independence_test
    from bnet.learn.parameters.fitting import fit as fit
    from bnet.learn.parameters.fitting import update as update
    from bnet.learn.structure.learning import learn_structure as learn_structure
    from bnet.learn.structure.scores import description_length as description_length
    from bnet.learn.structure.scores import score as score
    from bnet.model.approximation import approximate as approximate
    from bnet.model.cpt import CPT as CPT
    from bnet.model.gaussian import GaussianCPD as GaussianCPD
    from bnet.model.inference.evidence import Likelihood as Likelihood
    from bnet.model.inference.evidence import NoneOf as NoneOf
    from bnet.model.inference.evidence import OneOf as OneOf
    from bnet.model.multinomial import MultinomialCPD as MultinomialCPD
    from bnet.model.network import BayesianNetwork as BayesianNetwork
    from bnet.model.noisy_max import NoisyMax as NoisyMax
    from bnet.model.results.distribution import Distribution as Distribution
    from bnet.naive_bayes.classifier import NaiveBayes as NaiveBayes
    from bnet.naive_bayes.forms import BernoulliNB as BernoulliNB
    from bnet.naive_bayes.forms import CategoricalNB as CategoricalNB
    from bnet.naive_bayes.forms import GaussianNB as GaussianNB
    from bnet.naive_bayes.forms import MultinomialNB as MultinomialNB
    from bnet.warming import warmup as warmup

# pandas is loaded late and needs this module, which cannot be loaded after the main thread ends.
with suppress(RuntimeError):
    import_module("concurrent.futures.thread")

_EXPORTS = {
    "budget": ["limits"],
    "data.dataset": ["Dataset"],
    "diagnosis.decision": ["decide"],
    "diagnosis.explanations": ["top_explanations"],
    "diagnosis.influence": ["influence"],
    "diagnosis.information": ["value_of_information"],
    "diagnosis.sensitivity": ["sensitivity"],
    "drawing.draw": ["draw"],
    "errors": [
        "BnetError",
        "DataError",
        "FormatError",
        "ImpossibleEvidenceError",
        "ModelError",
        "TooLargeError",
        "UnknownNameError",
    ],
    "formats.examples": ["example"],
    "formats.files": ["load", "load_evidence", "save", "save_evidence"],
    "graph.dag": ["DAG"],
    "graph.equivalence": ["PDAG"],
    "independence.check": ["check_dag"],
    "independence.information": ["mutual_information"],
    "independence.testing": ["independence_test"],
    "learn.parameters.fitting": ["fit", "update"],
    "learn.structure.scores": ["description_length", "score"],
    "learn.structure.learning": ["learn_structure"],
    "model.approximation": ["approximate"],
    "model.cpt": ["CPT"],
    "model.results.distribution": ["Distribution"],
    "model.inference.evidence": ["Likelihood", "NoneOf", "OneOf"],
    "model.gaussian": ["GaussianCPD"],
    "model.multinomial": ["MultinomialCPD"],
    "model.network": ["BayesianNetwork"],
    "model.noisy_max": ["NoisyMax"],
    "naive_bayes.classifier": ["NaiveBayes"],
    "naive_bayes.forms": ["BernoulliNB", "CategoricalNB", "GaussianNB", "MultinomialNB"],
    "warming": ["warmup"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'bnet' has no attribute {name!r}")
        from bnet.imports import library

        globals()[name] = getattr(library(f"bnet.{_MODULE_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
