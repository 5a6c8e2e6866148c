"""Bring a pickle of version 0.1.0 up to date: ``python -m bnet.migrate OLD NEW``."""

import pickle
import sys
from typing import IO, Any

from bnet.formats.output import write_bytes

_MOVED = {
    "bnet.learn.families": "bnet.learn.parameters.families",
    "bnet.learn.moments": "bnet.learn.parameters.moments",
    "bnet.learn.statistics": "bnet.learn.parameters.statistics",
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("bnet.learn.moments", "Moments"):
            name = "FamilyMoments"
        if (module, name) == ("bnet.graph.equivalence", "PDAG"):
            module = "bnet.graph.dag"
        return super().find_class(_MOVED.get(module, module), name)


def load(file: IO[bytes]) -> Any:
    """What a pickle of version 0.1.0 holds. Like any pickle, it must be one that you trust."""
    return _Unpickler(file).load()


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as old:
        write_bytes(sys.argv[2], pickle.dumps(load(old)))
