"""``save(rename=True)``: names that a format holds, and that the tools which read it accept."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bnet.formats.kinds import Network, network_of
from bnet.formats.writing import NameRule, Naming
from bnet.labels import Label
from bnet.model.described import description

# Signs are often all that tells two states apart.
_SIGNS = {"<=": "le", "≤": "le", ">=": "ge", "≥": "ge", "<": "lt", ">": "gt", "+": "plus"}
_SIGNS |= {"-": "minus", "%": "percent"}
_SIGN = re.compile(r"[<>]=?|[≤≥+%]|(?<![^\s(\[,])-|-$")


def renamed(network: Network, naming: Naming) -> Network:
    """The network with portable names. A variable without a title gets its old name as one."""
    names = _changes(network.variables, naming.variables, "x")
    labels = {
        node.variable: changes
        for node in network.nodes
        if (changes := _changes(naming.named_states(node), naming.states, "s"))
    }
    if not names and not labels:
        return network
    result = network.rename(names, labels)
    said = description(result)
    said["titles"] = {
        new: str(old) for old, new in names.items() if new != str(old)
    } | result.titles
    return network_of(result.nodes, **said)


def _changes(names: Sequence[Label], rule: NameRule, prefix: str) -> dict[Any, str]:
    """A new and distinct name for each that needs one. Those that will do stay as they are."""
    unfit = [name for name in names if not (isinstance(name, str) and rule.is_portable(name))]
    taken = {str(name).casefold() for name in set(names).difference(unfit)}
    changes: dict[Any, str] = {}
    uses: Counter[str] = Counter()
    for name in unfit:
        new = stem = _portable(str(name), rule, prefix)
        while new.casefold() in taken:
            uses[stem] += 1
            new = f"{stem}_{uses[stem] + 1}"
        taken.add(new.casefold())
        changes[name] = new
    return changes


def _portable(name: str, rule: NameRule, prefix: str) -> str:
    """The first that will do of some ever plainer spellings."""
    spelt = _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", name)
    words = "_".join(re.findall(r"\w+", unicodedata.normalize("NFC", spelt)))
    bare = "".join(c for c in unicodedata.normalize("NFKD", words) if not unicodedata.combining(c))
    in_ascii = "_".join(re.findall("[A-Za-z0-9]+", bare))
    choices = name, words, in_ascii, f"{prefix}_{in_ascii}".rstrip("_")
    return next(choice for choice in choices if choice and rule.is_portable(choice))
