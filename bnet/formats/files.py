"""Loading and saving: the choice of format. Each format's module is imported when first needed."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from math import isfinite
from types import ModuleType
from typing import Any

from bnet.collector import collector_paused
from bnet.errors import FormatError, ModelError, listing
from bnet.formats.draft import MOST_PARTS, Network
from bnet.formats.output import File
from bnet.formats.streams import joined, name_of, read_text, save_text
from bnet.model.network import BayesianNetwork, checked_network

_MODULES = {
    "bif": "bif",
    **dict.fromkeys(["xmlbif", "xml", "bifxml", "xbif"], "xmlbif"),
    **dict.fromkeys(["net", "hugin", "oobn"], "hugin"),
    "xdsl": "xdsl",
    **dict.fromkeys(["dne", "dnet"], "netica"),
    "dsc": "dsc",
    "uai": "uai",
    "json": "native",
}
# What a reader builds an object for, the characters that start one, and how many there may be.
_TAGS = ("elements and attributes", "<=", MOST_PARTS)
_BLOCKS = ("blocks and attributes", "{=", MOST_PARTS)
_PARTS = {
    "bif": ("blocks", "{", MOST_PARTS),
    "dsc": ("blocks", "{", MOST_PARTS),
    "hugin": _BLOCKS,
    "native": ("lists and objects", "[{", 20_000_000),
    "netica": _BLOCKS,
    "xdsl": _TAGS,
    "xmlbif": _TAGS,
}


def load(
    file: File, format: str | None = None, *, encoding: str | None = None
) -> BayesianNetwork | Any:
    """Read a network from BIF, XMLBIF, Hugin NET, GeNIe XDSL, Netica DNE, DSC, UAI or bnet's JSON.

    A file with decisions or utilities gives a `DecisionNetwork`, and one with slices a
    `TemporalNetwork`.

    Parameters
    ----------
    file
        A path or an open file. It may be gzipped.
    format
        ``"bif"``, ``"xmlbif"``, ``"net"``, ``"xdsl"``, ``"dne"``, ``"dsc"``, ``"uai"`` or
        ``"json"``. By default the file's extension says.
    encoding
        By default what an XML file declares, and otherwise UTF-8.

    Raises
    ------
    FormatError
        With the cause and the line, if the file is damaged or holds another kind of model.

    Examples
    --------
    >>> from io import StringIO
    >>> coin = "variable coin { type discrete [2] {h, t}; } probability (coin) { table .5 .5; }"
    >>> load(StringIO(coin), "bif").states("coin")
    ('h', 't')
    """
    with _naming(file):
        format = _format(file, format)
        text = read_text(file, encoding)
        _check_parts(format, text)
        return collector_paused(_module(format).read)(text)


def save(
    net: Network,
    file: File,
    format: str | None = None,
    *,
    rename: bool = False,
    numbered: bool = False,
) -> None:
    """Write a network as BIF, XMLBIF, Hugin NET, GeNIe XDSL, UAI or bnet's JSON.

    A failure leaves an existing file as it was.

    Parameters
    ----------
    file
        A path, gzipped if it ends in ``.gz``, or an open file.
    format
        As for `load`. By default the file's extension says.
    rename
        Change the names that the format cannot hold, or that other tools refuse in it, to distinct
        ones that will do. NET and XDSL keep a variable's old name as its title, if it has none.
    numbered
        Give up the names, and call variables and states "0", "1", ... in order, as UAI does.

    Raises
    ------
    FormatError
        If the format cannot hold one of the network's names or nodes. JSON holds them all.

    Examples
    --------
    >>> import bnet, io
    >>> save(bnet.example("cancer_test"), text := io.StringIO(), "bif")
    >>> text.getvalue().splitlines()[-3]
    '  (yes) 0.98, 0.02;'
    """
    is_temporal = hasattr(type(net), "unroll")
    if not (is_temporal or hasattr(type(net), "decisions")):
        checked_network(net)
    with _naming(file):
        format = _format(file, format)
        module = _module(format)
        if not hasattr(module, "write") or format == "oobn":
            raise FormatError("This format is read, but not written. Save as .net or as JSON.")
        if is_temporal and (numbered or format not in ("json", "xdsl")):
            raise FormatError(
                "A temporal network is saved as JSON or XDSL, with names. For anything else, "
                "save model.unroll(slices)."
            )
        for variable, (x, y) in net.positions.items():
            if not isfinite(2 * x) or not isfinite(2 * y):
                raise FormatError(f"The position of {variable!r} is not a place: {(x, y)}.")
        if numbered or (rename and format == "uai"):
            net = import_module("bnet.formats.uai").numbered(net)
        if rename and hasattr(module, "NAMING"):
            net = import_module("bnet.formats.renaming").renamed(net, module.NAMING)
        text = joined(module.write(net))
        _check_parts(format, text)
        save_text(file, text)


def load_evidence(file: File, *, encoding: str | None = None) -> dict[str, str]:
    """Read a UAI evidence file, as evidence for the network that `load` reads from UAI.

    Examples
    --------
    >>> from io import StringIO
    >>> load_evidence(StringIO("2  6 0  3 1"))
    {'6': '0', '3': '1'}
    """
    from bnet.formats import uai

    with _naming(file):
        return uai.read_evidence(read_text(file, encoding))


def save_evidence(evidence: Mapping[str, str], file: File) -> None:
    """Write a UAI evidence file, from findings named as in a network read from UAI.

    Examples
    --------
    >>> import sys
    >>> save_evidence({"6": "0", "3": "1"}, sys.stdout)
    2 6 0 3 1
    """
    from bnet.formats import uai

    with _naming(file):
        save_text(file, joined(uai.write_evidence(evidence)))


def _format(file: File, format: str | None) -> str:
    """The known format that is asked for, or else the one of the file's extension."""
    asked = format or os.path.splitext(name_of(file).lower().removesuffix(".gz"))[1]
    format = str(asked).lower().removeprefix(".")
    if format == "neta":
        raise FormatError("Netica's binary format is not read. Save it from Netica as .dne.")
    if format not in _MODULES:
        cause = f"{asked!r} is not a known format" if asked else "No extension tells the format"
        raise FormatError(f"{cause}. Pass format= as one of {listing(_MODULES)}.")
    return format


def _module(format: str) -> ModuleType:
    return import_module(f"bnet.formats.{_MODULES[format]}")


def _check_parts(format: str, text: str) -> None:
    """Refuse a text whose tree would be far larger than itself, before any of it is built."""
    what, starts, most = _PARTS.get(_MODULES[format], ("", "", 0))
    if starts and len(text) > most:
        count = sum(map(text.count, starts)) - ("<" in starts) * text.count("</")
        if count > most:
            raise FormatError(f"A file may have {most:,} {what}, and this one has {count:,}.")


@contextmanager
def _naming(file: File) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    if not (isinstance(file, str | os.PathLike) or hasattr(file, "read") or hasattr(file, "write")):
        raise FormatError(f"A file is a path or an open file, not a {type(file).__name__}.")
    try:
        yield
    except (FormatError, ModelError) as error:
        raise FormatError(f"{name_of(file)}: {error}") from None
