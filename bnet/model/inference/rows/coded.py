"""What a network asks of the reader of data, and the splitting of coded rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bnet.arrays import Ints
from bnet.data.column import Column, code_type
from bnet.data.counting import strata
from bnet.data.dataset import Kinds
from bnet.data.kinds import Domain
from bnet.errors import ModelError
from bnet.model.multinomial import MultinomialCPD
from bnet.model.node import DiscreteNode, Node


def domain_of(node: Node) -> Domain:
    """The domain that a node declares."""
    if isinstance(node, DiscreteNode):
        return Domain("categorical", node.states)
    if isinstance(node, MultinomialCPD):
        return Domain("multinomial", node.words)
    return Domain("gaussian")


def refuse_kinds(kinds: Kinds) -> None:
    """Refuse ``kinds=`` beside a network, where it could only be ignored."""
    if kinds is not None:
        raise ModelError(
            "A network declares its own kinds, so it takes no kinds=. To choose them anew, pass "
            "its .dag."
        )


def rows_alike(lines: Sequence[Any], kinds: Sequence[int]) -> list[Ints]:
    """Split the rows by their values in some lines, each of which counts from 0 up to its kinds."""
    columns = [
        Column(0, np.asarray(line, code_type(count)), tuple(range(count)))
        for line, count in zip(lines, kinds, strict=True)
    ]
    groups, _ = strata(columns)
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
