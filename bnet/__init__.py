"""Exact, fast inference in Bayesian networks. Each name is imported when it is first used."""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

# pandas is loaded late and needs this module, which cannot be loaded after the main thread ends.
with suppress(RuntimeError):
    import_module("concurrent.futures.thread")

__version__: str

if not TYPE_CHECKING:

    def _exports() -> dict[str, str]:
        """Each public name with its module, read from the imports that end this file."""
        found, module = {}, None
        for name in __spec__.loader.get_code(__name__).co_names:  # in the order written
            if name.startswith("bnet."):
                module = name
            elif module:
                found[name] = module
        return found

    _MODULE_OF = _exports()
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'bnet' has no attribute {name!r}")
        from bnet.collector import collector_paused
        from bnet.imports import library

        globals()[name] = getattr(collector_paused(library)(_MODULE_OF[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


# The one list of public names. Type checkers follow it and `_exports` reads it, so it comes last.
if TYPE_CHECKING:
    from bnet.between import Between as Between
    from bnet.bins import Bins as Bins
    from bnet.budget import Limits as Limits
    from bnet.budget import limits as limits
    from bnet.causal.effect import effect as effect
    from bnet.causal.results import Effect as Effect
    from bnet.causal.results import Interval as Interval
    from bnet.data.dataset import Dataset as Dataset
    from bnet.decisions.network import DecisionNetwork as DecisionNetwork
    from bnet.decisions.nodes import Decision as Decision
    from bnet.decisions.nodes import Utility as Utility
    from bnet.decisions.policy import Options as Options
    from bnet.decisions.policy import Policy as Policy
    from bnet.decisions.solution import Solution as Solution
    from bnet.decisions.totals import UtilityDistribution as UtilityDistribution
    from bnet.diagnosis.decision import Choice as Choice
    from bnet.diagnosis.decision import decide as decide
    from bnet.diagnosis.explanations import Explanations as Explanations
    from bnet.diagnosis.explanations import top_explanations as top_explanations
    from bnet.diagnosis.influence import Influence as Influence
    from bnet.diagnosis.influence import influence as influence
    from bnet.diagnosis.information import InformationValues as InformationValues
    from bnet.diagnosis.information import value_of_information as value_of_information
    from bnet.diagnosis.sensitivity import Change as Change
    from bnet.diagnosis.sensitivity import Sensitivity as Sensitivity
    from bnet.diagnosis.sensitivity import sensitivity as sensitivity
    from bnet.drawing.draw import draw as draw
    from bnet.drawing.figure import Style as Style
    from bnet.drawing.picture import GraphvizNotFoundError as GraphvizNotFoundError
    from bnet.drawing.picture import Picture as Picture
    from bnet.errors import BnetError as BnetError
    from bnet.errors import DataError as DataError
    from bnet.errors import FormatError as FormatError
    from bnet.errors import ImpossibleEvidenceError as ImpossibleEvidenceError
    from bnet.errors import ModelError as ModelError
    from bnet.errors import TooLargeError as TooLargeError
    from bnet.errors import UnknownNameError as UnknownNameError
    from bnet.errors import UnprovedError as UnprovedError
    from bnet.exploring.explore import explore as explore
    from bnet.formats.examples import example as example
    from bnet.formats.files import load as load
    from bnet.formats.files import load_evidence as load_evidence
    from bnet.formats.files import save as save
    from bnet.formats.files import save_evidence as save_evidence
    from bnet.graph.adjustment import AdjustmentCheck as AdjustmentCheck
    from bnet.graph.adjustment import Instrument as Instrument
    from bnet.graph.dag import DAG as DAG
    from bnet.graph.explanation import Explanation as Explanation
    from bnet.graph.identification import Identification as Identification
    from bnet.graph.pdag import PDAG as PDAG
    from bnet.graph.separators import Independence as Independence
    from bnet.independence.check import check_dag as check_dag
    from bnet.independence.information import mutual_information as mutual_information
    from bnet.independence.result import IndependenceResult as IndependenceResult
    from bnet.independence.testing import independence_test as independence_test
    from bnet.labels import Counts as Counts
    from bnet.learn.fitted import FittedNetwork as FittedNetwork
    from bnet.learn.fitted import LearnedDAG as LearnedDAG
    from bnet.learn.parameters.fitting import fit as fit
    from bnet.learn.parameters.fitting import update as update
    from bnet.learn.structure.learning import learn_structure as learn_structure
    from bnet.learn.structure.scores import DescriptionLength as DescriptionLength
    from bnet.learn.structure.scores import description_length as description_length
    from bnet.learn.structure.scores import score as score
    from bnet.learn.structure.strength import EdgeStrength as EdgeStrength
    from bnet.learn.structure.strength import edge_strength as edge_strength
    from bnet.model.approximation import approximate as approximate
    from bnet.model.approximation import approximate_log_probability as approximate_log_probability
    from bnet.model.cpt import CPT as CPT
    from bnet.model.gaussian import GaussianCPD as GaussianCPD
    from bnet.model.inference.query_plan import QueryPlan as QueryPlan
    from bnet.model.multinomial import MultinomialCPD as MultinomialCPD
    from bnet.model.network import BayesianNetwork as BayesianNetwork
    from bnet.model.noisy_max import NoisyMax as NoisyMax
    from bnet.model.results.answers import Assignment as Assignment
    from bnet.model.results.answers import Marginals as Marginals
    from bnet.model.results.distribution import Distribution as Distribution
    from bnet.model.results.distribution import Factor as Factor
    from bnet.model.results.estimates import Estimate as Estimate
    from bnet.model.results.estimates import JointMixtureEstimate as JointMixtureEstimate
    from bnet.model.results.estimates import LogProbabilityEstimate as LogProbabilityEstimate
    from bnet.model.results.estimates import MixtureEstimate as MixtureEstimate
    from bnet.model.results.joint_mixture import JointMixture as JointMixture
    from bnet.model.results.mixture import Mixture as Mixture
    from bnet.model.soft_evidence import Likelihood as Likelihood
    from bnet.model.soft_evidence import NoneOf as NoneOf
    from bnet.model.soft_evidence import OneOf as OneOf
    from bnet.naive_bayes.classifier import NaiveBayes as NaiveBayes
    from bnet.naive_bayes.contributions import Contributions as Contributions
    from bnet.naive_bayes.forms import BernoulliNB as BernoulliNB
    from bnet.naive_bayes.forms import CategoricalNB as CategoricalNB
    from bnet.naive_bayes.forms import GaussianNB as GaussianNB
    from bnet.naive_bayes.forms import MultinomialNB as MultinomialNB
    from bnet.naive_bayes.network_classifier import NetworkClassifier as NetworkClassifier
    from bnet.temporal.fitting import FittedTemporalNetwork as FittedTemporalNetwork
    from bnet.temporal.network import TemporalNetwork as TemporalNetwork
    from bnet.temporal.structure import learn_temporal_structure as learn_temporal_structure
    from bnet.temporal.template import Previous as Previous
    from bnet.temporal.tracker import Tracker as Tracker
    from bnet.warming import warmup as warmup
