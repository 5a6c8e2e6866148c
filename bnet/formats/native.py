"""bnet's own JSON, which holds every kind of node and label. docs/files.md describes it.

A version's meaning never changes. Anything new takes a new version, and old ones stay readable.
"""

import json
import re
from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.data.kinds import as_counts
from bnet.decisions.nodes import Decision, Utility
from bnet.errors import BnetError, FormatError, listing
from bnet.formats.draft import ENCODING_HINT, UNDECODED
from bnet.formats.kinds import OF_DECISIONS, Network, network_of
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
# The version that brought each. All are optional.
_NEWER_FIELDS = {"absent": 2, "bins": 2, "count": 2, "hidden": 2, "title": 2, "comment": 2}
_NEWER_FIELDS["role"] = 2
_ROLES = ("constant", "first", "step", "last")  # of the nodes of a temporal network
_OF_ANY_NODE = {"parents": list, "position": list, "hidden": bool, "title": str, "comment": str}
_OF_ANY_NODE["role"] = str
_OF_BINS = {"closed": str, "outside": str, "whole": bool, "labelled": bool}
_OF_BINS |= dict.fromkeys(["means", "stds", "ranges"], list)
_NEEDS_ESCAPE = re.compile("[\ud800-\udfff\ufffd]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=np.ndarray.tolist)


def read(text: str) -> Any:
    """The network in a JSON text."""
    document = _document(text)
    nodes, positions, hidden = [], {}, []
    for number, entry in enumerate(document["nodes"], 1):
        try:
            nodes.append(_node(entry))
            if entry.get("hidden"):
                hidden.append(entry["variable"])
            if "position" in entry:
                positions[entry["variable"]] = _position(entry["position"])
        except BnetError as error:
            raise FormatError(f"node {number}: {error}") from None
    texts = {
        f"{key}s": {entry["variable"]: entry[key] for entry in document["nodes"] if key in entry}
        for key in ("title", "comment")
    }
    name = document.get("name", "")
    roles = [entry.get("role") for entry in document["nodes"]]
    if any(role is not None for role in roles) or "slices" in document:
        from bnet.temporal.network import TemporalNetwork

        if not set(roles) <= set(_ROLES):
            raise FormatError(f'Over time, each node needs a "role" among {listing(_ROLES)}.')
        own: Any = {r: list(compress(nodes, map(r.__eq__, roles))) for r in _ROLES} | texts
        slices = document.get("slices")
        return TemporalNetwork(name=name, positions=positions, hidden=hidden, slices=slices, **own)
    return network_of(nodes, name=name, positions=positions, hidden=hidden, **texts)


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
    optional = {name: required.pop(name) for name in _NEWER_FIELDS if name in own}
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
    return _KINDS[kind].from_stored(entry["variable"], fields)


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
    positions, entries = network.positions, [_fields(node) for node in network.nodes]
    roles = [role for role in _ROLES for _ in getattr(network, role, ())]
    for fields, role in zip(entries, roles, strict=False):
        fields["role"] = role
    texts = {"title": network.titles, "comment": network.comments}
    for fields in entries:
        variable = fields["variable"]
        fields |= {key: own[variable] for key, own in texts.items() if variable in own}
        if variable in getattr(network, "hidden", ()):
            fields["hidden"] = True
    # The oldest version that will do.
    version = max((_NEWER_FIELDS.get(name, 1) for fields in entries for name in fields), default=1)
    version = max(version, 2 * any(fields["kind"] in OF_DECISIONS for fields in entries))
    yield f'{{\n  "format": "bnet",\n  "version": {version},\n  "name": {_json(network.name)},'
    if slices := getattr(network, "slices", None):
        yield f'  "slices": {slices},'
    yield '  "nodes": ['
    for count, fields in enumerate(entries, 1):
        if fields["variable"] in positions:
            fields["position"] = positions[fields["variable"]]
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
