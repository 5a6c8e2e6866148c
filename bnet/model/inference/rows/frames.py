"""The row-wise methods of a network, from a user's frame to answers in the same kind of frame."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.data.coded import CodedRows
from bnet.data.dataset import Dataset, as_dataset
from bnet.data.matrices import first_row
from bnet.data.pairing import Columns
from bnet.data.schema import Missing, Schema
from bnet.errors import FarEvidenceError, ImpossibleEvidenceError, ModelError, check_option
from bnet.labels import Name
from bnet.model.discrete import DiscreteNode
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.conflict import impossible
from bnet.model.inference.rows.coded import some_rows, unstacked
from bnet.model.inference.rows.partitions import is_partitioned, map_partitions
from bnet.model.inference.rows.scorer import most_probable
from bnet.model.node import Node
from bnet.model.numeric import LeafNode
from bnet.model.results.histogram import means_of

if TYPE_CHECKING:
    from bnet.model.network import BayesianNetwork


class Options(NamedTuple):
    """How to read a frame. See `BayesianNetwork.predict_proba`."""

    columns: Columns = None
    unknown: str = "error"
    missing: Missing = None
    impossible: str = "error"


def predict_proba(net: "BayesianNetwork", frame: Any, target: Name, options: Options) -> Any:
    """Each row's posterior."""
    if not isinstance(node := _target(net, target), DiscreteNode):
        raise ModelError(
            f"{target!r} is a {type(node).__name__}, which has no states. For the mean of a "
            "Gaussian variable use predict, and for one row's whole posterior use query."
        )
    if is_partitioned(frame):
        return map_partitions(predict_proba, net, frame, target, options)
    data = as_dataset(frame)
    posteriors = _answers(net, data, target, options, net._scorer.posteriors)
    return data.frame.table(posteriors, node.states)


def predict(
    net: "BayesianNetwork", frame: Any, target: Name, options: Options, numbers: bool | None
) -> Any:
    """Each row's most probable state, or posterior mean."""
    if isinstance(node := _target(net, target), LeafNode):
        raise ModelError(
            f"{target!r} is a {type(node).__name__}, which cannot be predicted. Predict its "
            "parents, or use query for one row's posterior."
        )
    if is_partitioned(frame):
        return map_partitions(predict, net, frame, target, options, numbers)
    data = as_dataset(frame)
    if isinstance(node, GaussianCPD):
        return data.frame.series(_answers(net, data, target, options, net._scorer.means), target)
    posteriors = _answers(net, data, target, options, net._scorer.posteriors)
    states = node.domain.states
    if isinstance(states, Bins) and (not states.is_labelled if numbers is None else numbers):
        return data.frame.series(means_of(target, states, posteriors), target)
    if numbers:
        raise ModelError(
            f"{target!r} has only labels. For numbers, declare its states as bnet.Bins."
        )
    return data.frame.labels(most_probable(posteriors), states, target)


def log_likelihood(net: "BayesianNetwork", frame: Any, options: Options) -> Any:
    """The logarithm of each row's probability."""
    if is_partitioned(frame):
        return map_partitions(log_likelihood, net, frame, options)
    data = as_dataset(frame)
    rows = _schema(net, options).read(data)
    logs = naming_the_row(net._scorer.log_likelihoods, rows, data)
    return data.frame.series(logs, "log_likelihood")


def naming_the_row(answer: Callable[[CodedRows], Floats], rows: CodedRows, data: Dataset) -> Floats:
    """The answers for some rows. If one's numbers are too far out, bisection finds which."""
    try:
        return answer(rows)
    except FarEvidenceError as error:
        start, end, cause = 0, rows.rows, error
    while end - start > 1:
        middle = (start + end) // 2
        try:
            answer(some_rows(rows, slice(start, middle)))
            start = middle
        except FarEvidenceError as error:
            end, cause = middle, error
    raise ModelError(f"In {data.frame.row_name(start)}: {cause}")


def impossible_row(net: "BayesianNetwork", rows: CodedRows, row: int) -> ImpossibleEvidenceError:
    """The error that `query` gives for an impossible row, which names the cells in conflict."""
    return impossible(_findings(net, rows, row), net.log_probability)


def _findings(net: "BayesianNetwork", rows: CodedRows, row: int) -> dict[Name, Any]:
    """One row as evidence."""
    ranges, rows = rows.ranges.get(row, {}), unstacked(some_rows(rows, slice(row, row + 1)))
    codes = zip(rows.discrete, rows.codes[:, 0].tolist(), strict=True)
    findings: dict[Name, Any] = {name: net.states(name)[code] for name, code in codes if code >= 0}
    values = zip(rows.continuous, rows.values[0].tolist(), strict=True)
    findings |= {name: value for name, value in values if not np.isnan(value)}
    for name, matrix in rows.counts.items():
        counts, words = first_row(matrix), net[name].domain.states
        findings[name] = {words[at]: counts.item(at) for at in np.flatnonzero(counts)}
    return {**findings, **ranges}


def _target(net: "BayesianNetwork", target: Name) -> Node:
    if isinstance(target, list | tuple | set):
        raise ModelError(f"The target is one variable, not {target!r}. Predict each in turn.")
    return net[target]


def _answers(
    net: "BayesianNetwork",
    data: Dataset,
    target: Name,
    options: Options,
    answer: Callable[[CodedRows, Name], Floats],
) -> Floats:
    check_option(options.impossible, ("error", "missing"), "a choice for impossible=")
    rows = _schema(net, options).read(data, (target,))
    found = naming_the_row(lambda some: answer(some, target), rows, data)
    gaps = np.isnan(found if found.ndim == 1 else found[:, 0])
    if options.impossible == "error" and (count := np.count_nonzero(gaps)):
        row = int(gaps.argmax())
        raise ImpossibleEvidenceError(
            f"In {data.frame.row_name(row)}: {impossible_row(net, rows, row)} "
            f'Pass impossible="missing" to get missing values for such rows: {count:,} in all.'
        )
    return found


def _schema(net: "BayesianNetwork", options: Options) -> Schema:
    """The reader for some options. That for the usual ones is kept."""
    is_plain = options.columns is None and options.missing is None
    kept: dict[Any, Any] = net._scorer.readers if is_plain else {}
    if (key := repr(options.unknown)) not in kept:
        domains = {node.variable: node.domain for node in net.nodes}
        columns, unknown, missing, _ = options
        kept[key] = Schema(
            domains, columns=columns, unknown=unknown, missing=missing, takes_ranges=True
        )
    schema: Schema = kept[key]
    return schema
