"""`fit` and `update`: a structure and a frame in, a network out."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

from bnet.data.dataset import Kinds, as_dataset
from bnet.data.kinds import Domain
from bnet.data.pairing import Columns
from bnet.data.schema import Missing, Schema
from bnet.data.spelling import Spellings
from bnet.errors import ModelError, TooLargeError, UnknownNameError, checked_count, listing
from bnet.graph.dag import DAG
from bnet.labels import Name, as_names, checked_states, plain
from bnet.learn.fitted import FittedNetwork, LearnedDAG
from bnet.learn.parameters.em import Effort, solve
from bnet.learn.parameters.estimators import check_estimator
from bnet.learn.parameters.families import Family, family_of, refuse_selection
from bnet.learn.parameters.measuring import measured
from bnet.learn.parameters.priors import Alpha, checked_amount, imagined_rows, pseudo_counts
from bnet.learn.parameters.problem import Problem, Source
from bnet.learn.parameters.rows import Reading, read
from bnet.model.described import Network
from bnet.model.inference.rows.partitions import is_partitioned
from bnet.model.inference.sampling import Seed, generator
from bnet.model.network import BayesianNetwork, checked_network, refuse_kinds

if TYPE_CHECKING:
    from bnet.temporal.network import TemporalNetwork

Names = Name | Iterable[Name]

_MOST_HIDDEN_STATES = _MOST_RESTARTS = 100_000


def fit(
    model: "DAG | BayesianNetwork | TemporalNetwork | str",
    frame: Any,
    alpha: Alpha = None,
    *,
    equivalent_sample_size: float | None = None,
    weights: Name | Iterable[float] | None = None,
    hidden: Names | Mapping[Name, Any] = (),
    fixed: Names = (),
    kinds: Kinds = None,
    columns: Columns = None,
    unknown: str = "error",
    missing: Missing = None,
    max_iterations: int = 1000,
    tolerance: float = 1e-9,
    restarts: int = 5,
    seed: Seed = 0,
    by: Name | None = None,
    time: Name | None = None,
    every: Any = None,
    constant: Names | None = None,
) -> FittedNetwork | Any:
    """Estimate every node from data: by counting and least squares, or by EM if cells are missing.

    Parameters
    ----------
    model
        A `DAG`, or what makes one. Or a network, whose kinds and states are kept.
    frame
        A pandas, Polars, Arrow or Dask frame, or a `Dataset`.
    alpha
        Added to every count: 1 is Laplace smoothing, 0 maximum likelihood. A mapping sets it for
        some variables, and the others get 1. With None, a table's rows lean towards what each
        parent does on its own, by as much as the data supports. Unless it is 0, a Gaussian node is
        kept from a spike where rows are too few or too alike to give a variance.
    equivalent_sample_size
        The BDeu prior instead: this many rows, spread evenly over each table.
    weights
        A column's name, or a number for each row.
    hidden
        The variables that are never observed. With a DAG they have two states, unless this is a
        mapping from each to a number of states, a list of them, or "gaussian". A network's own
        `hidden` variables stay so unless the frame has their columns.
    fixed
        The variables of a network whose nodes stay as they are.
    kinds
        With a DAG: as in `Dataset`. A mapping may also name "multinomial" columns, whose cells map
        words to counts. Other columns are read as `learn_structure` read them, if it made the DAG.
        Else numbers are Gaussian, or binned if they cause a category or no Gaussian describes them.
    columns, unknown, missing
        How to read the frame, as for `BayesianNetwork.predict_proba`.
    max_iterations, tolerance
        EM stops when its objective gains no more than `tolerance` for each row.
    restarts, seed
        With hidden variables, the best of so many starts is kept. A network's own is the first.
    by, time, every, constant
        For a `TemporalNetwork`, or a DAG with `Previous` parents, whose fit is a temporal network:
        see `TemporalNetwork.filter`. `constant` names a DAG's variables that do not change. By
        default they are found as `learn_temporal_structure` finds them.

    Returns
    -------
    FittedNetwork
        A network with `log_likelihoods`, `objectives`, `iterations`, `converged` and `kinds`.

    Examples
    --------
    >>> import bnet
    >>> rows = {"soil": ["dry", "dry", "dry", "wet"], "crop": ["bad", "bad", "good", "good"]}
    >>> print(bnet.fit("soil -> crop", rows, alpha=1)["crop"])
    soil  crop=bad  crop=good  n
    dry        0.6        0.4  3
    wet   0.333333   0.666667  1
    """
    effort = _effort(max_iterations, tolerance, restarts, seed)
    hidden, fixed = hidden if isinstance(hidden, Mapping) else as_names(hidden), as_names(fixed)
    if hasattr(type(model), "decisions"):
        raise ModelError(
            "A DecisionNetwork cannot be fitted. Fit a network of its chance variables, and add "
            "the decisions and utilities with DecisionNetwork.from_network(net, nodes)."
        )
    if not isinstance(model, Network):
        model = model if isinstance(model, DAG) else DAG(model)
    elif not isinstance(hidden, Mapping):
        hidden = (*hidden, *_without_column(model.hidden, frame, columns))
    clock, constant = (by, time, every), None if constant is None else as_names(constant)
    if constant or clock != (None, None, None) or _is_over_time(model, frame, columns, hidden):
        from bnet.temporal.fitting import fit_over_time

        if weights is not None:
            raise ModelError("The rows of a sequence take no weights=. Repeat whole sequences.")
        roles = {"hidden": hidden, "fixed": fixed, "constant": constant, "kinds": kinds}
        options: Any = {**roles, "columns": columns, "unknown": unknown, "missing": missing}
        return fit_over_time(
            model, frame, effort, (alpha, equivalent_sample_size), clock, **options
        )
    given = model if isinstance(model, BayesianNetwork) else None
    structure = cast(BayesianNetwork | DAG, model)
    if isinstance(structure, BayesianNetwork):
        refuse_kinds(kinds)
        if isinstance(hidden, Mapping):
            raise ModelError(
                "A network declares its own states, so it takes only names in hidden=. To choose "
                "them anew, fit its .dag."
            )
        declared = _declared_by_network(structure, fixed)
    elif fixed:
        raise ModelError("A DAG has no nodes to keep. To use fixed=, fit a network.")
    else:
        declared, kinds = declared_beside_dag(structure, hidden, kinds)
    dag = structure if isinstance(structure, DAG) else None
    schema = Schema(declared, columns=columns, unknown=unknown, missing=missing)
    reading = Reading(schema, known_names(hidden, declared), weights, kinds, dag)
    source, domains = _source(frame, reading)
    domains = measured(frame, reading, domains, as_names(fixed))
    families = _families(structure, domains, fixed)
    prior = pseudo_counts(families, list(domains), alpha, equivalent_sample_size)
    left_out = dag.left_out if isinstance(dag, LearnedDAG) else ()
    return solve(Problem(source, domains, families, reading.hidden, prior, given, left_out), effort)


def update(
    net: BayesianNetwork,
    frame: Any,
    prior_rows: float = 100,
    *,
    weights: Name | Iterable[float] | None = None,
    hidden: Names = (),
    fixed: Names = (),
    columns: Columns = None,
    unknown: str = "error",
    missing: Missing = None,
    max_iterations: int = 1000,
    tolerance: float = 1e-9,
) -> FittedNetwork:
    """Add new rows to a network, which counts as `prior_rows` rows drawn from it.

    Those rows fall on the parents' combinations as the network expects, so a rare combination
    gives way to new data sooner than a common one. The other arguments are those of `fit`.

    Examples
    --------
    >>> import bnet
    >>> coin = bnet.BayesianNetwork([bnet.CPT("coin", ["h", "t"], [0.5, 0.5])])
    >>> bnet.update(coin, {"coin": ["h", "h"]}, prior_rows=8)["coin"].table.tolist()
    [0.6, 0.4]
    """
    net, fixed = checked_network(net), as_names(fixed)
    hidden = (*as_names(hidden), *_without_column(net.hidden, frame, columns))
    effort = _effort(max_iterations, tolerance, 1, 0)
    schema = Schema(
        _declared_by_network(net, fixed), columns=columns, unknown=unknown, missing=missing
    )
    reading = Reading(schema, known_names(hidden, schema.domains), weights, None)
    source, domains = _source(frame, reading)
    domains = measured(
        frame, reading, domains, fixed, (net, checked_amount(prior_rows, "prior_rows"))
    )
    families = _families(net, domains, fixed)
    prior = imagined_rows(families, domains, net, prior_rows)
    return solve(Problem(source, domains, families, reading.hidden, prior, net), effort)


def _is_over_time(model: Any, frame: Any, columns: Columns, hidden: Collection[Name]) -> bool:
    """A name such as "x[t-1]" is a `Previous`, unless it is that of a column or is hidden."""
    if not isinstance(model, DAG):
        return hasattr(model, "unroll")
    if any(hasattr(name, "lag") for name in model.nodes) or getattr(model, "constant", None):
        return True
    lagged = [name for name in model.nodes if "[t-" in str(name) and name not in hidden]
    return bool(_without_column(lagged, frame, columns))


def _without_column(variables: Collection[Name], frame: Any, columns: Columns) -> list[Name]:
    if not variables:
        return []
    names: Any = (frame if is_partitioned(frame) else as_dataset(frame)).columns
    if isinstance(columns, Mapping):
        names = [name for each in names if (name := columns.get(each, each)) is not None]
    elif columns is not None:
        names = as_names(columns)
    spellings = Spellings(list(names))
    return [variable for variable in variables if not spellings.matches(variable)]


def _effort(max_iterations: int, tolerance: float, restarts: int, seed: Seed) -> Effort:
    if checked_count(restarts, "restarts", 1) > _MOST_RESTARTS:
        raise ModelError(f"restarts may be at most {_MOST_RESTARTS:,}, not {restarts!r}.")
    return Effort(
        checked_count(max_iterations, "max_iterations", 1),
        checked_amount(tolerance, "tolerance"),
        int(restarts),
        generator(seed),
    )


def _declared_by_network(net: BayesianNetwork, fixed: Names) -> dict[Name, Domain | None]:
    kept = set(as_names(fixed))
    for node in net.nodes:
        if node.variable not in kept:
            check_estimator(node)
    return {node.variable: node.domain for node in net.nodes}


def declared_beside_dag(
    dag: DAG, hidden: Names | Mapping[Name, Any], kinds: Kinds
) -> tuple[dict[Name, Domain | None], Kinds]:
    """The domains of the hidden variables and the texts, and the kinds of the other columns."""
    domains: dict[Name, Domain | None] = dict.fromkeys(dag.nodes)
    hidden = hidden if isinstance(hidden, Mapping) else dict.fromkeys(as_names(hidden), 2)
    names = known_names(hidden, domains)
    refuse_selection(dag)
    if latent := [name for name in dag.nodes if name in dag.unobserved - names]:
        raise ModelError(
            f"The DAG marks {listing(latent)} as unobserved. Name such variables in hidden=, which "
            "also sets their states, or remove the mark to learn from their columns."
        )
    domains |= {name: _hidden_domain(name, plain(hidden[name])) for name in names}
    if isinstance(kinds, Mapping):
        texts = known_names(
            [name for name, kind in kinds.items() if kind == "multinomial"], domains
        )
        domains |= dict.fromkeys(texts, Domain("multinomial"))
        kinds = {name: kind for name, kind in kinds.items() if name not in texts}
    return domains, kinds


def _hidden_domain(name: Name, wanted: Any) -> Domain:
    if isinstance(wanted, str) and wanted == "gaussian":
        return Domain("gaussian")
    states = range(wanted) if type(wanted) is int else wanted
    if isinstance(states, range) and states[_MOST_HIDDEN_STATES:]:
        raise TooLargeError(
            f"A hidden variable may have {_MOST_HIDDEN_STATES:,} states, and {name!r} has more. "
            'For a quantity, use "gaussian".'
        )
    return Domain.of(checked_states(name, states))


def known_names(names: Names, variables: Mapping[Name, Any]) -> frozenset[Name]:
    """Some names, each of which must be one of the variables."""
    listed = as_names(names)
    for name in listed:
        if name not in variables:
            raise UnknownNameError.among(name, variables, "a variable of the model")
    return frozenset(listed)


def _source(frame: Any, reading: Reading) -> tuple[Source, dict[Name, Domain]]:
    if reading.schema.domains.keys() <= reading.hidden:
        raise ModelError("The model has no variable that is observed, so there is nothing to fit.")
    if is_partitioned(frame):
        from bnet.learn.parameters.partitioned import read_partitions

        parts, schema = read_partitions(frame, reading)
        return parts, schema.domains
    rows, schema = read(frame, reading)
    return rows, schema.domains


def _families(
    model: DAG | BayesianNetwork, domains: dict[Name, Domain], fixed: Names
) -> list[Family]:
    kept = known_names(fixed, domains)
    parents = model.parents if isinstance(model, DAG) else lambda name: model[name].parents
    return [family_of(name, parents(name), domains) for name in domains if name not in kept]
