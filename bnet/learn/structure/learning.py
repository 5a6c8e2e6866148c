"""Learning a structure from data: the front, which checks the options and picks the search."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from bnet.data.column import Column, sorted_rows
from bnet.data.dataset import Kinds, as_dataset
from bnet.errors import DataError, ModelError, check_option
from bnet.graph.pdag import PDAG
from bnet.graph.structure import Names
from bnet.imports import library
from bnet.labels import Name
from bnet.learn.fitted import LearnedDAG
from bnet.learn.structure.constraints import Constraints, Edges
from bnet.learn.structure.criteria import Criterion, check_score
from bnet.learn.structure.pruning import trimmed
from bnet.learn.structure.reading import Reading
from bnet.learn.structure.scorer import Graph, Scorer
from bnet.learn.structure.searching import best_graph
from bnet.learn.structure.tails import on_better_scale

_TREES = ("chow_liu", "tan")
_OF_SCORES = ("score", "penalty", "equivalent_sample_size")
_CONSTRAINTS = ("required", "forbidden", "allowed", "tiers", "max_parents")
_SHARED = (*_CONSTRAINTS, "kinds", "columns")
_OPTIONS = {
    "auto": (*_OF_SCORES, "start"),
    "tabu": (*_OF_SCORES, "start"),
    "hill_climb": (*_OF_SCORES, "start"),
    "chow_liu": (*_OF_SCORES, "root"),
    "tan": (*_OF_SCORES, "root", "target"),
    "pc": ("alpha", "test"),
}


def learn_structure(
    frame: Any,
    method: str = "auto",
    *,
    required: Edges = (),
    forbidden: Edges = (),
    allowed: Edges | None = None,
    tiers: Iterable[Names] = (),
    max_parents: int | None = None,
    start: Edges | None = None,
    score: str | None = None,
    penalty: float | None = None,
    equivalent_sample_size: float | None = None,
    target: Name | None = None,
    root: Name | None = None,
    alpha: float | None = None,
    test: str | None = None,
    kinds: Kinds = None,
    columns: Names | None = None,
) -> LearnedDAG:
    """A DAG over the frame's columns that suits the data, and that `fit` accepts.

    The data cannot decide every direction: ``dag.cpdag()`` shows which it leaves open. The result
    is the same in every process, whatever the order of the columns.

    Parameters
    ----------
    frame
        A frame or `Dataset`. Columns may be categorical or Gaussian, and cells may be missing.
    method
        "auto" searches for the best score: over orders of the columns if all are Gaussian, and
        otherwise as "tabu" does, over edges. "hill_climb" is the quicker first half of that.
        "chow_liu" finds the best tree, and "tan" the best tree among the children of a class.
        "pc" goes by tests of independence.
    required, forbidden, allowed
        Edges, as (parent, child) pairs or as text such as ``"a -> b; c -> b"``. With `allowed`,
        there are no others but the required ones.
    tiers
        Groups of columns in order of time. No edge leads from a group to an earlier one.
    max_parents
        The most parents of any node. For "pc", also the most columns given in a test.
    start
        The graph from which a search for the best score sets out, once made to obey the above.
    score, penalty, equivalent_sample_size
        As in `bnet.score`. The score is by default "mdl", which seeks the least
        `description_length`, and for the trees "log_likelihood".
    target, root
        The class, for "tan", and the column from which a tree's edges lead away.
    alpha, test
        For "pc": the level of each test, by default 0.01, and the `method` of `independence_test`.
    kinds
        As in `Dataset`. Other numbers are Gaussian, or binned if they must be the cause of a
        category or no Gaussian describes them. The DAG has its `kinds`, which `fit` follows, and
        the identifiers, free text and times that were `left_out`.
    columns
        The only columns to use.

    Examples
    --------
    >>> rain, hose = ["yes", "no"] * 100, ["on", "on", "off", "off"] * 50
    >>> wet = [r == "yes" or h == "on" for r, h in zip(rain, hose)]
    >>> learn_structure({"rain": rain, "hose": hose, "wet": wet})
    <DAG: rain -> wet; hose -> wet>
    """
    learner = Learner(**locals())
    return learner.reading.dag(learner.graph(learner.columns))


class Learner:
    """The arguments of `learn_structure`, checked, with the `columns` that it searches."""

    def __init__(self, frame: Any, method: str = "auto", **options: Any) -> None:
        self._method = method
        self._options = {name: value for name, value in options.items() if value is not None}
        _check_options(method, self._options)
        option = self._options.get
        data = as_dataset(frame, option("kinds"))
        if "test" in self._options:
            from bnet.independence.testing import kind_for

            data = as_dataset(data, kind_for(self._options["test"]))
        constrain = partial(
            Constraints, **{n: options[n] for n in self._options if n in _CONSTRAINTS}
        )
        self.reading = reading = Reading(data, option("columns"), constrain, method == "pc")
        self.columns, self.constraints = reading.columns, reading.constraints
        self._sources = {
            role: options[role] for role in ("target", "root") if role in self._options
        }
        for role, source in self._sources.items():
            name = self.constraints.names[self.constraints.node(source)]
            if name in reading.left_out:
                raise DataError(
                    f"The {role} {name!r} is left out, as an identifier, free text or a time. "
                    f'To keep it, pass kinds={{{name!r}: "categorical"}}.'
                )
        self._start = None if option("start") is None else self.constraints.graph(options["start"])
        is_default = option("score", "mdl") == "mdl" and option("test", "auto") == "auto"
        if is_default and reading.has_long_tails:
            self.columns = on_better_scale(self.columns, reading.undecided)
        self.columns = [*self.columns, *reading.binned]  # So that they are resampled together

    def graph(self, columns: Sequence[Column]) -> Graph:
        """What the method learns from the `columns`, or from a resample of them."""
        option, constraints, method = self._options.get, self.constraints, self._method
        score = option("score", "log_likelihood" if method in _TREES else "mdl")
        prior_rows = option("equivalent_sample_size", 10)
        if any(column.has_gaps for column in columns):
            columns = sorted_rows(columns)  # Gaps are filled by draws, or made up for by sampling.
        criterion = Criterion(score, len(columns[0]), prior_rows, option("penalty"))
        scorer = Scorer(columns[: len(constraints.names)], criterion)
        if method == "pc":
            graph = _by_tests(scorer, constraints, option("test", "auto"), option("alpha", 0.01))
            if self.reading.binned:  # A number is scored as a category's cause only in its bins.
                scorer = Scorer(list({own.name: own for own in columns}.values()), criterion)
            return trimmed(scorer, constraints, graph)
        if method in _TREES:
            library("networkx")
            from bnet.learn.structure.trees import best_tree

            return best_tree(scorer, constraints, option("target"), option("root"))
        return best_graph(scorer, constraints, method, self._start)

    def directed(self, graph: Graph) -> PDAG:
        """A graph's CPDAG, with the directions that the constraints, a class or a root decide."""
        return self.constraints.leading_from(list(self._sources.values())).directing(graph)


def _check_options(method: str, options: Mapping[str, object]) -> None:
    check_option(method, _OPTIONS, "a method of learning a structure")
    for option in options:
        check_option(option, sorted({*_SHARED}.union(*_OPTIONS.values())), "an option")
        if option not in (*_SHARED, *_OPTIONS[method]):
            users = " or ".join(repr(name) for name, own in _OPTIONS.items() if option in own)
            raise ModelError(f"{option}= is for the method {users}, not for {method!r}.")
    check_score(options.get("score", "mdl"))
    if method == "tan" and "target" not in options:
        raise ModelError('The method "tan" needs the column of the class: pass target=.')
    if "equivalent_sample_size" in options and options.get("score") != "bdeu":
        raise ModelError('equivalent_sample_size= is for score="bdeu".')
    is_bounded = method in _TREES or "max_parents" in options
    if options.get("score") == "log_likelihood" and not is_bounded:
        raise ModelError(
            'Every edge raises the log-likelihood. Use score="mdl", or set max_parents.'
        )


def _by_tests(scorer: Scorer, constraints: Constraints, test: str, alpha: float) -> Graph:
    for name in "networkx", "scipy.special":
        library(name)
    from bnet.learn.structure.ci_tests import CITests, on_fair_rows
    from bnet.learn.structure.pc import pc

    tests = partial(CITests, method=test, alpha=alpha)
    ci_test = on_fair_rows(tests, scorer) if scorer.gaps.causes else tests(scorer.columns)
    return pc(ci_test, constraints)
