"""Frames with gaps for any network, and the two ways of running them."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd

from bnet.engine.batch.block_plan import plan_blocks
from bnet.engine.batch.engine import ROW_BY_ROW, Method, RowEngine
from bnet.model.discrete import DiscreteNode


def messy_frame(net, rows, seed, absent=0.2):
    """Random cells, so some rows may be impossible. Columns are absent, whole or full of gaps."""
    rng = np.random.default_rng(seed)
    columns = {}
    for node in net.nodes:
        if isinstance(node, DiscreteNode):
            cells = pd.Series(pd.Categorical(rng.choice(node.states, rows), node.states))
        else:
            cells = pd.Series(rng.normal(0, 2, rows))
        if rng.random() >= absent:
            columns[node.variable] = cells.mask(rng.random(rows) < rng.choice([0, 0.4]))
    return pd.DataFrame(columns, range(rows))


def findings(frame, without=None):
    """Each row as evidence."""
    rows = (frame.iloc[row].to_dict() for row in range(len(frame)))
    return [{k: v for k, v in row.items() if not pd.isna(v) and k != without} for row in rows]


@contextmanager
def forced_method(way):
    """Run rows in "blocks" or "singly", whichever would be cheaper."""

    def choose(self, question, codes, rows):
        blocks = plan_blocks(self.model, question, min(rows, 16), np.inf)
        return Method(blocks, 3e5) if way == "blocks" else ROW_BY_ROW

    with (
        patch.object(RowEngine, "choose_method", choose),
        patch("bnet.model.inference.rows.batches.FEW_ROWS", 0),
    ):
        yield
