"""Bring a pickle of version 0.1.0 up to date: ``python -m bnet.migrate OLD NEW``.

A pickle names the module of each class and holds its private state. This reads one with the moved
classes looked up in their new modules and stand-ins for the others, and writes it anew. Files of
`joblib.dump` stay such files, and compressed ones stay compressed. OLD is never changed.
Opening a pickle runs the code in it, so migrate only files that you trust.
"""

import argparse
import bz2
import gzip
import io
import lzma
import pickle
import sys
import zlib
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch

import joblib
import numpy as np
from joblib.numpy_pickle import NumpyUnpickler

import bnet
from bnet.data.dataset import Dataset
from bnet.diagnosis.decision import Choice
from bnet.diagnosis.influence import Effect
from bnet.diagnosis.parameters import parameters_of
from bnet.diagnosis.sensitivity import Sensitivity
from bnet.formats.output import write_bytes
from bnet.learn.parameters.words import off_and_on
from bnet.model.inference.interface import SensitivityFunctions
from bnet.naive_bayes.features import picked
from bnet.stats.moments import Moments

_COMPRESSIONS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip,
    b"BZh": bz2,
    b"\xfd7zXZ": lzma,
    b"\x5d\x00": lzma,
    b"\x78": zlib,
}
"""By the first bytes of a file."""

_MOVED = {"bnet.model.query_plan": "bnet.model.inference.query_plan"}
"""For the classes that `bnet` does not export. The others are found there, wherever they are."""
_INTERNAL = (
    *("bnet.diagnosis.lines.", "bnet.diagnosis.parameters."),
    *("bnet.engine.", "bnet.model.encoding.", "bnet.data."),
    *("bnet.learn.families.", "bnet.learn.moments.", "bnet.learn.statistics."),
    *(f"bnet.naive_bayes.{name}." for name in ("features", "flags", "settings", "star", "tally")),
)
"""Classes that occur only inside the objects that `_REBUILT` makes anew."""

# The fields of two named tuples, in the order that they had.
_FEATURES = ("names", "target", "text", "of_kind", "texts", "booleans")
_SETTINGS = (
    *("kinds", "alpha", "force_alpha", "class_alpha", "priors", "var_smoothing", "binarize"),
    *("min_categories", "loss", "missing"),
)


def migrated(data: bytes) -> bytes:
    """The new content of a file that holds one pickle, or several in a row."""
    for start, compression in _COMPRESSIONS.items():
        if data.startswith(start):
            return bytes(compression.compress(migrated(compression.decompress(data))))
    modules = set()

    def find_class(unpickler: Any, module: str, name: str) -> Any:
        modules.add(module)
        path = f"{module}.{name}"
        if module == __name__ == "__main__":
            raise ImportError(f"{name} was defined in the script that wrote it")
        if path in _REBUILT or path.startswith(_INTERNAL):
            return _REBUILT.get(path, _Record)
        is_exported = module.startswith("bnet.") and name in dir(bnet)
        module = "bnet" if is_exported else _MOVED.get(module, module)
        return super(NumpyUnpickler, unpickler).find_class(module, name)

    old, new = io.BufferedReader(io.BytesIO(data)), io.BytesIO()
    # joblib reads plain pickles too, but takes no unpickler of ours.
    with patch.object(NumpyUnpickler, "find_class", find_class):
        while not new.tell() or old.peek(1):
            found = joblib.load(old)
            (joblib if "joblib.numpy_pickle" in modules else pickle).dump(found, new)
    return new.getvalue()


class _Record:
    """Stands in for an internal object: its attributes, or the `fields` of a named tuple."""

    fields: tuple[Any, ...]

    def __new__(cls, *fields: Any) -> Self:
        record = super().__new__(cls)
        record.fields = fields
        return record

    def __reduce__(self) -> Any:
        raise pickle.PicklingError("it holds one of bnet's internal objects on its own")


class _Dataset(Dataset):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = Dataset  # type: ignore[assignment]
        if "_kinds" in state:
            frame = state["frame"]
            state = {"frame": frame.native, "kinds": state["_kinds"]}
        Dataset.__setstate__(self, state)


class _Sensitivity(Sensitivity):
    """It held the whole engine. Only the pickles of later versions call `__init__`."""

    def __init__(self, *question: Any) -> None:
        self.__class__ = Sensitivity  # type: ignore[assignment]
        Sensitivity.__init__(self, *question)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = Sensitivity  # type: ignore[assignment]
        functions = state.pop("_lines", None) or state["_functions"]
        state["_functions"] = SensitivityFunctions(*functions.fields)
        vars(self).update(state, _parameters=parameters_of(state["_net"]))


class _Star(dict[str, Any]):
    """Becomes the plain state that `NaiveBayes` unpickles from. See `Tally.stored`."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        features, classes, nodes, blocks = state["tally"].fields
        names, target, text, of_kind, texts, booleans = features.fields
        parents = {target: state["states"]}

        def stored(kind: str, variables: Any, states: Any, **arrays: Any) -> dict[str, Any]:
            own = {} if target in variables[:1] else parents
            family = {"variables": variables, "kind": kind, "states": states, "parent_states": own}
            return {"family": family, **arrays}

        def of_text(name: Any) -> dict[str, Any]:
            counts = nodes[name]
            words = [counts.family.fields[2]]
            return stored("multinomial", [name], words, table=counts.table, texts=counts.texts)

        totals = nodes[target].table
        named = {kind: picked(names, positions) for kind, positions in of_kind.items()}
        found: dict[Any, Any] = {
            "class": stored("categorical", [target], [parents[target]], table=totals)
        }
        if seen := [name for name in named["categorical"] if nodes[name].table.size]:
            table = np.hstack([nodes[name].table for name in seen])
            states = [nodes[name].family.fields[2] for name in seen]
            found["categorical"] = stored("categorical", seen, states, table=table)
        if old := blocks.get("gaussian"):
            moments = Moments(old.weights, old.means, old.roots).reshape(-1, totals.size)
            found["gaussian"] = stored("gaussian", named["gaussian"], (), **vars(moments))
        if old := blocks.get("on"):
            table = off_and_on(totals[0], old.table, getattr(blocks.get("gaps"), "table", None))
            found["bernoulli"] = stored("bernoulli", named["bernoulli"], (), table=table)
        found |= {at: of_text(names[at]) for at in texts}
        if named["multinomial"]:
            found["multinomial"] = of_text(text)
        among = {place for place, at in enumerate(of_kind["bernoulli"]) if at in booleans}
        self.update(
            version=1,
            settings=dict(zip(_SETTINGS, state["settings"].fields, strict=True)),
            features=dict(
                zip(_FEATURES, (names, target, text, of_kind, texts, among), strict=True)
            ),
            classes={"values": classes, "are_all": state["has_all_classes"]},
            statistics=found,
        )


_REBUILT = {
    "bnet.diagnosis.decision.Decision": Choice,
    "bnet.diagnosis.influence.Effect": Effect,  # `bnet.Effect` is another class.
    "bnet.data.dataset.Dataset": _Dataset,
    "bnet.diagnosis.sensitivity.Sensitivity": _Sensitivity,
    "bnet.naive_bayes.star.Star": _Star,
}


def main(arguments: list[str] | None = None) -> None:
    """Run the command."""
    parser = argparse.ArgumentParser("python -m bnet.migrate", description=__doc__)
    parser.add_argument(
        "old", metavar="OLD", type=Path, help="a file of pickle.dump or joblib.dump"
    )
    parser.add_argument("new", metavar="NEW", type=Path, help="the file to write; must not exist")
    old, new = vars(parser.parse_args(arguments)).values()
    if new.exists():
        sys.exit(f"{new} exists already. Name a new file, so that nothing is lost.")
    try:
        write_bytes(new, migrated(old.read_bytes()))
    except (OSError, pickle.PicklingError) as error:
        sys.exit(f"{old} was not migrated: {error}")
    except (ImportError, AttributeError) as error:
        sys.exit(
            f"{old} needs code that cannot be found: {error}. Run this where the program that "
            "wrote it can be imported, or call bnet.migrate.migrated(data) from that program."
        )
    except Exception as error:  # A damaged pickle can raise anything.
        sys.exit(
            f"{old} is not a whole file of pickle.dump or joblib.dump ({error!r}). JSON and other "
            "network files need no migration: bnet.load opens them."
        )


if __name__ == "__main__":
    main()
