"""bnet's own JSON, which holds every kind of node and label. docs/files.md describes it.

A version's meaning never changes. Anything new takes a new version, and old ones stay readable.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.data.kinds import as_counts
from bnet.decisions.nodes import Decision, Utility
from bnet.errors import BnetError, FormatError, listing
from bnet.formats.draft import ENCODING_HINT, OF_DECISIONS, UNDECODED, Network, network_of
from bnet.labels import Counts, checked_states
from bnet.model.cpt import CPT
from bnet.model.gaussian import GaussianCPD
from bnet.model.multinomial import MultinomialCPD
from bnet.model.node import Node, Numbers
from bnet.model.noisy_max import NoisyMax

_KINDS: dict[str, type[Node]] = {
    kind.stored_kind: kind
    for kind in (CPT, NoisyMax, GaussianCPD, MultinomialCPD, Decision, Utility)
}
_NEW_IN_VERSION_2 = {"absent", "bins", "comment", "count", "hidden", "n", "role", "title"}
_ROLES = ("constant", "first", "step", "last")  # of the nodes of a temporal network
_OF_ANY_NODE = {"parents": list, "position": list, "n": list, "hidden": bool}
_OF_ANY_NODE |= dict.fromkeys(["title", "comment", "role"], str)
_OF_BINS = {"closed": str, "outside": str, "whole": bool, "labelled": bool}
_OF_BINS |= dict.fromkeys(["means", "stds", "ranges"], list)
_NEEDS_ESCAPE = re.compile("[\ud800-\udfff\ufffd]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=np.ndarray.tolist)


def read(text: str) -> Any:
    """The network in a JSON text."""
    document = _document(text)
    entries, nodes, positions = document["nodes"], [], {}
    for number, entry in enumerate(entries, 1):
        try:
            nodes.append(_node(entry))
            if "position" in entry:
                positions[entry["variable"]] = _position(entry["position"])
        except BnetError as error:
            raise FormatError(f"node {number}: {error}") from None
    details: dict[str, Any] = {
        "name": document.get("name", ""),
        "positions": positions,
        "titles": {each["variable"]: each["title"] for each in entries if "title" in each},
        "comments": {each["variable"]: each["comment"] for each in entries if "comment" in each},
        "hidden": [each["variable"] for each in entries if each.get("hidden")],
    }
    if "slices" not in document and not any("role" in entry for entry in entries):
        return network_of(nodes, **details)
    from bnet.temporal.network import TemporalNetwork

    for entry, node in zip(entries, nodes, strict=True):
        if entry.get("role") not in _ROLES:
            raise FormatError(f'Over time, each node needs a "role" among {listing(_ROLES)}.')
        details.setdefault(entry["role"], []).append(node)
    try:
        return TemporalNetwork(**{"step": (), **details}, slices=document.get("slices"))
    except BnetError as error:
        raise FormatError(str(error)) from None


def _document(text: str) -> dict[str, Any]:
    if UNDECODED in text:
        line = text.count("\n", 0, text.index(UNDECODED)) + 1
        raise FormatError(f"line {line}: The text cannot be decoded. {ENCODING_HINT}")
    try:
        document = json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise FormatError(f"line {error.lineno}: This is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise FormatError("The JSON is nested too deep.") from None
    except ValueError as error:
        raise FormatError(str(error)) from None
    if not isinstance(document, dict) or document.get("format") != "bnet":
        raise FormatError('This JSON is not a network of bnet\'s: it lacks "format": "bnet".')
    if (version := document.get("version")) not in (1, 2):
        raise FormatError(f"The file has version {version!r}, and this bnet reads 1 and 2.")
    _check_fields(
        document, {"format": str, "version": int, "nodes": list}, {"name": str, "slices": int}
    )
    return document


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise FormatError(f"An object has a key twice: {listing(key for key, _ in pairs)}.")
    return fields


def _check_fields(
    entry: dict[str, Any], required: dict[str, Any], optional: dict[str, Any]
) -> None:
    if missing := [name for name in required if name not in entry]:
        raise FormatError(f"The key {missing[0]!r} is missing.")
    kinds = required | optional
    for name, value in entry.items():
        if name not in kinds:
            raise FormatError(f"The key {name!r} is not one of {listing(kinds)}.")
        if not isinstance(value, kinds[name]):
            raise FormatError(f"The value of {name!r} cannot be a {type(value).__name__}.")


def _node(entry: Any) -> Node:
    kind = entry.get("kind") if isinstance(entry, dict) else None
    if not isinstance(kind, str) or kind not in _KINDS:
        raise FormatError(f'A node is an object whose "kind" is one of {listing(_KINDS)}.')
    own = _KINDS[kind].stored_fields
    arrays = {name: each for name, each in own.items() if isinstance(each, Numbers)}
    required = {"variable": str | int, "kind": str, **own, **dict.fromkeys(arrays, list)}
    optional = {name: required.pop(name) for name in own if name in _NEW_IN_VERSION_2}
    if "states" in own:
        optional |= {"bins": dict, "count": bool}
    _check_fields(entry, required, _OF_ANY_NODE | optional)
    fields = {"parents": [], **entry}
    for name, (axes, is_ragged) in arrays.items():
        given = entry[name]
        fields[name] = [_numbers(a, axes) for a in given] if is_ragged else _numbers(given, axes)
    if "bins" in entry:
        fields["states"] = _bins(dict(entry["bins"]), entry["states"])
    elif entry.get("count"):
        fields["states"] = as_counts(checked_states(entry["variable"], entry["states"]), True)
    node = _KINDS[kind].from_stored(entry["variable"], fields)
    return node.with_counts(_counts(entry)) if "n" in entry else node


def _counts(entry: dict[str, Any]) -> Floats:
    counts = _numbers(entry["n"], 1)
    if len(counts) != len(entry.get("rows", ())) or not ((counts >= 0) & (counts < np.inf)).all():
        raise FormatError('"n" needs one number, from 0 up, for each of the "rows".')
    return counts


def _bins(fields: dict[str, Any], states: list[Any]) -> Bins:
    _check_fields(fields, {"edges": list}, _OF_BINS)
    edges = [float(edge) if edge in ("inf", "-inf") else edge for edge in fields.pop("edges")]
    is_labelled = fields.pop("labelled", False) or Bins(edges) != tuple(states)
    return Bins(edges, states if is_labelled else None, **fields)


def _numbers(value: Any, axes: int) -> Floats:
    try:
        array = np.array(value)
    except ValueError:
        raise FormatError("The rows of a table must all have the same length.") from None
    if array.ndim != axes or array.dtype.kind not in "if":
        raise FormatError(f"Expected a list of {'lists of ' * (axes - 1)}numbers.")
    return array.astype(np.float64, copy=False)


def _position(value: Any) -> tuple[float, float]:
    point = _numbers(value, 1)
    if len(point) != 2 or not np.isfinite(point).all():
        raise FormatError(f"A position is [x, y], not {listing(value)}.")
    return point[0], point[1]


def write(network: Network) -> Iterator[str]:
    """The lines of a JSON file, with one line for each row of a table."""
    entries = _entries(network)
    is_new = any(
        _NEW_IN_VERSION_2 & each.keys() or each["kind"] in OF_DECISIONS for each in entries
    )
    version = 2 if is_new else 1  # the oldest that will do
    yield f'{{\n  "format": "bnet",\n  "version": {version},\n  "name": {_json(network.name)},'
    if slices := getattr(network, "slices", None):
        yield f'  "slices": {slices},'
    yield '  "nodes": ['
    for count, fields in enumerate(entries, 1):
        yield "    {"
        for number, (name, value) in enumerate(fields.items(), 1):
            comma = "," * (number < len(fields))
            if _has_rows(value):
                yield f'      "{name}": ['
                for index, row in enumerate(value, 1):
                    yield f"        {row.tolist()}{',' * (index < len(value))}"
                yield f"      ]{comma}"
            else:
                yield f'      "{name}": {_json(value)}{comma}'
        yield "    }" + "," * (count < len(entries))
    yield "  ]\n}"


def _entries(network: Network) -> list[dict[str, Any]]:
    """Each node's own fields, and then what the network says about it."""
    entries = [_fields(node) for node in network.nodes]
    roles = [role for role in _ROLES for _ in getattr(network, role, ())]
    for fields, role in zip(entries, roles, strict=False):
        fields["role"] = role
    details: dict[str, dict[Any, Any]] = {
        "title": network.titles,
        "comment": network.comments,
        "hidden": dict.fromkeys(getattr(network, "hidden", ()), True),
        "position": network.positions,
    }
    for fields in entries:
        variable = fields["variable"]
        fields |= {key: own[variable] for key, own in details.items() if variable in own}
    return entries


def _fields(node: Node) -> dict[str, Any]:
    if node.stored_kind not in _KINDS:
        raise FormatError(
            f"No format holds {node.variable!r}, a {type(node).__name__}. Use pickle."
        )
    fields = {"variable": node.variable, "kind": node.stored_kind, **node.stored()}
    if isinstance(bins := fields.get("states"), Bins):
        fields["bins"] = {name: _finite(value) for name, value in bins.arguments().items()}
        if fields["bins"].pop("labels", None):
            fields["bins"]["labelled"] = True
    if isinstance(fields.get("states"), Counts):
        fields["count"] = True
    if node.counts is not None and "rows" in fields:
        fields["n"] = node.counts.ravel().tolist()
    return fields


def _finite(value: Any) -> Any:
    """Numbers as JSON can hold them: NaN as null, and the infinities as text."""
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, float) and not np.isfinite(value):
        return str(value) if value == value else None
    return value


def _has_rows(value: Any) -> bool:
    """Whether a field is a sequence of arrays, each of which gets a line."""
    if isinstance(value, np.ndarray):
        return value.ndim > 1
    return isinstance(value, tuple) and len(value) > 0 and isinstance(value[0], np.ndarray)


def _json(value: object) -> str:
    """JSON with letters left readable, and only what UTF-8 would lose escaped."""
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", _ENCODER.encode(value))
