"""Learning a structure from data: the front, which checks the options and picks the search."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bnet.data.column import Column
from bnet.data.dataset import Kinds, as_dataset
from bnet.errors import DataError, ModelError, check_option
from bnet.graph.dag import DAG
from bnet.graph.structure import Names
from bnet.imports import library
from bnet.labels import Name, as_names, checked_name
from bnet.learn.structure.climbing import search
from bnet.learn.structure.constraints import Constraints, Edges
from bnet.learn.structure.criteria import Criterion
from bnet.learn.structure.scorer import Parents, Scorer, check_columns

_OPTIONS = {
    "tabu": ("score", "penalty", "equivalent_sample_size"),
    "hill_climb": ("score", "penalty", "equivalent_sample_size"),
    "chow_liu": ("score", "penalty", "equivalent_sample_size", "root"),
    "tan": ("score", "penalty", "equivalent_sample_size", "root", "target"),
    "pc": ("alpha", "test"),
}


def learn_structure(
    frame: Any,
    method: str = "tabu",
    *,
    required: Edges = (),
    forbidden: Edges = (),
    tiers: Iterable[Names] = (),
    max_parents: int | None = None,
    score: str | None = None,
    penalty: float | None = None,
    equivalent_sample_size: float | None = None,
    target: Name | None = None,
    root: Name | None = None,
    alpha: float | None = None,
    test: str | None = None,
    kinds: Kinds = None,
    columns: Names | None = None,
) -> DAG:
    """A DAG over the frame's columns that suits the data, and that `fit` accepts.

    The data cannot decide every direction: ``dag.cpdag()`` shows which it leaves open. The result
    is the same in every process, whatever the order of the columns.

    Parameters
    ----------
    frame
        A frame or `Dataset`. Columns may be categorical or Gaussian, and cells may be missing.
    method
        "tabu" searches for the best score, and "hill_climb" is its quicker first half. "chow_liu"
        finds the best tree, and "tan" the best tree among the children of a class. "pc" goes by
        tests of independence.
    required, forbidden
        Edges, as (parent, child) pairs or as text such as ``"a -> b; c -> b"``.
    tiers
        Groups of columns in order of time. No edge leads from a group to an earlier one.
    max_parents
        The most parents of any node. For "pc", also the most columns given in a test.
    score, penalty, equivalent_sample_size
        As in `bnet.score`. The score is by default "mdl", which seeks the least
        `description_length`, and for the trees "log_likelihood".
    target, root
        The class, for "tan", and the column from which a tree's edges lead away.
    alpha, test
        For "pc": the level of each test, by default 0.01, and the `method` of `independence_test`.
    kinds
        As in `Dataset`.
    columns
        The only columns to use.

    Examples
    --------
    >>> rain, hose = ["yes", "no"] * 100, ["on", "on", "off", "off"] * 50
    >>> wet = [r == "yes" or h == "on" for r, h in zip(rain, hose)]
    >>> learn_structure({"rain": rain, "hose": hose, "wet": wet})
    <DAG: rain -> wet; hose -> wet>
    """
    _check_options(
        method,
        score=score,
        penalty=penalty,
        equivalent_sample_size=equivalent_sample_size,
        target=target,
        root=root,
        alpha=alpha,
        test=test,
    )
    data = as_dataset(frame, kinds)
    if test is not None:
        from bnet.independence.testing import kind_for

        data = as_dataset(data, kind_for(test))
    if isinstance(columns, Mapping):
        raise DataError("columns= lists the columns to use. To rename them, rename the frame's.")
    chosen = data.columns if columns is None else as_names(columns)
    coded = {checked_name(column.name): column for column in map(data.__getitem__, chosen)}
    # Ties go to the first node, so the nodes are numbered by name and not as the frame has them.
    ordered = [coded[name] for name in sorted(coded, key=repr)]
    check_columns(ordered)
    constraints = Constraints(ordered, required, forbidden, tiers, max_parents)

    if method == "pc":
        parents = _by_tests(ordered, constraints, test or "auto", 0.01 if alpha is None else alpha)
    else:
        is_tree = method in ("chow_liu", "tan")
        if score is None:
            score = "log_likelihood" if is_tree else "mdl"
        prior_rows = 10 if equivalent_sample_size is None else equivalent_sample_size
        scorer = Scorer(ordered, Criterion(score, len(data), prior_rows, penalty))
        if is_tree:
            parents = _as_tree(scorer, constraints, target, root)
        elif score == "log_likelihood" and max_parents is None:
            raise ModelError(
                'Every edge raises the log-likelihood. Use score="mdl", or set max_parents.'
            )
        else:
            parents = search(scorer, constraints, tabu=method == "tabu")

    names, place = constraints.names, {name: at for at, name in enumerate(coded)}
    edges = [(names[parent], names[child]) for child, own in enumerate(parents) for parent in own]
    return DAG(sorted(edges, key=lambda edge: (place[edge[1]], place[edge[0]])), list(coded))


def _check_options(method: str, **options: object) -> None:
    check_option(method, _OPTIONS, "a method of learning a structure")
    for option, value in options.items():
        if value is not None and option not in _OPTIONS[method]:
            users = " or ".join(repr(name) for name, own in _OPTIONS.items() if option in own)
            raise ModelError(f"{option}= is for the method {users}, not for {method!r}.")
    if method == "tan" and options["target"] is None:
        raise ModelError('The method "tan" needs the column of the class: pass target=.')
    if options["equivalent_sample_size"] is not None and options["score"] != "bdeu":
        raise ModelError('equivalent_sample_size= is for score="bdeu".')


def _by_tests(
    columns: Sequence[Column], constraints: Constraints, test: str, alpha: float
) -> list[Parents]:
    for name in "networkx", "scipy.special":
        library(name)
    from bnet.learn.structure.ci_tests import CITests
    from bnet.learn.structure.pc import pc

    return pc(CITests(columns, test, alpha), constraints)


def _as_tree(
    scorer: Scorer, constraints: Constraints, target: Name | None, root: Name | None
) -> list[Parents]:
    library("networkx")
    from bnet.learn.structure.trees import best_tree

    class_node, root_node = (None if n is None else constraints.node(n) for n in (target, root))
    if class_node is not None and not scorer.columns[class_node].is_discrete:
        raise DataError(
            f"The class {target!r} must be categorical. If its numbers are labels, pass "
            f'kinds={{{target!r}: "categorical"}}.'
        )
    if root_node is not None and root_node == class_node:
        raise ModelError(f"The root must be one of the features, not the class {target!r}.")
    return best_tree(scorer, constraints, class_node, root_node)
