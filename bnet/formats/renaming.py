"""``save(rename=True)``: names that a format holds, and that the tools which read it accept."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import Any

from bnet.errors import FormatError
from bnet.formats.draft import Network
from bnet.formats.writing import NameRule, Naming, has_one_state
from bnet.labels import Label
from bnet.model.cpt import CPT
from bnet.model.described import retitled
from bnet.model.network import BayesianNetwork

# Signs are often all that tells two states apart.
_SIGNS = {"<=": "le", "≤": "le", ">=": "ge", "≥": "ge", "<": "lt", ">": "gt", "+": "plus"}
_SIGNS |= {"-": "minus", "%": "percent"}
_SIGN = re.compile(r"[<>]=?|[≤≥+%]|(?<![^\s(\[,])-|-$")


def renamed(network: Network, naming: Naming) -> Network:
    """The network with portable names. A variable without a title gets its old name as one."""
    if naming.needs_two_states:
        network = _with_two_states(network)
    names = _changes(network.variables, naming.variables, "x")
    labels = {
        node.variable: changes
        for node in network.nodes
        if (changes := _changes(naming.named_states(node), naming.states, "s"))
    }
    result = network.rename(names, labels)
    old_names = {new: str(old) for old, new in names.items() if new != str(old)}
    titles, comments = (
        {variable: naming.text(text) for variable, text in texts.items()}
        for texts in (old_names | result.titles, result.comments)
    )
    return retitled(result, titles, comments)


def _with_two_states(network: Network) -> Network:
    """The network in which each variable with one state has a second, which never occurs."""
    for node in filter(has_one_state, network.nodes):
        if not isinstance(network, BayesianNetwork):
            raise FormatError(f"Give {node.variable!r} a second state: other tools need two.")
        [state] = network.states(node.variable)
        rows = [[1]] * prod(len(network.states(parent)) for parent in node.parents)
        plain = CPT(node.variable, [state], rows, node.parents)  # Bins take no further state.
        network = network.replace(plain).add_state(node.variable, f"not_{state}", like=state)
    return network


def _changes(names: Sequence[Label], rule: NameRule, prefix: str) -> dict[Any, str]:
    """A new and distinct name for each that needs one. Those that will do stay as they are."""
    unfit = {
        name: f"{prefix}{place}"
        for place, name in enumerate(names)
        if not (isinstance(name, str) and rule.is_portable(name))
    }
    taken = {str(name).casefold() for name in set(names).difference(unfit)}
    changes: dict[Any, str] = {}
    uses: Counter[str] = Counter()
    for name, by_place in unfit.items():
        new = stem = _portable(str(name), rule, prefix) or by_place
        while new.casefold() in taken:
            uses[stem] += 1
            new = f"{stem}_{uses[stem] + 1}"
        taken.add(new.casefold())
        changes[name] = new
    return changes


def _portable(name: str, rule: NameRule, prefix: str) -> str:
    """The first that will do of some ever plainer spellings, or else nothing."""
    spelt = _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", name)
    words = "_".join(re.findall(r"\w+", unicodedata.normalize("NFC", spelt)))
    bare = "".join(c for c in unicodedata.normalize("NFKD", words) if not unicodedata.combining(c))
    in_ascii = "_".join(re.findall("[A-Za-z0-9]+", bare))
    choices = name, words, in_ascii, in_ascii and f"{prefix}_{in_ascii}"
    return next((choice for choice in choices if choice and rule.is_portable(choice)), "")
