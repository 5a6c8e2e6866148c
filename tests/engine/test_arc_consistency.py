"""The states that arc consistency leaves, against the definition applied to whole tables."""

from math import prod

import numpy as np
import pytest

from bnet.engine.model import TOTAL, pack_evidence, pack_model
from bnet.engine.plan.plan import IMPOSSIBLE
from bnet.engine.plan.planner import Planner


def by_definition(live, tables):
    """Drop a state that has no possible entry in some table, until none is left to drop."""
    while True:
        before = sum(map(len, live))
        for scope, is_possible in tables:
            entries = is_possible[np.ix_(*(live[variable] for variable in scope))].nonzero()
            for variable, positions in zip(scope, entries, strict=True):
                live[variable] = live[variable][np.unique(positions)]
        if sum(map(len, live)) == before:
            return [each.tolist() for each in live]


@pytest.mark.parametrize("seed", range(30))
def test_random_tables_with_few_and_many_states(seed, tier):
    random = np.random.default_rng(seed)
    sizes = random.choice([1, 2, 3, 5, 62, 63, 70], 7, p=[0.05, 0.15, 0.2, 0.3, 0.1, 0.1, 0.1])
    parents = [random.permutation(child)[: random.integers(3)].tolist() for child in range(7)]
    rows, tables = [], []
    for child, size in enumerate(sizes):
        count = prod(sizes[parents[child]].tolist())
        is_possible = random.random((count, size)) < 1 / size
        is_possible[np.arange(count), random.integers(size, size=count)] = True
        rows.append(is_possible / is_possible.sum(axis=1, keepdims=True))
        scope = [*parents[child], child]
        tables.append((scope, is_possible.reshape(sizes[scope])))
    allowed = random.random(sizes[[4, 2]]) < 0.7
    model, state = pack_model(parents, rows), int(rows[6].sum(axis=0).argmax())
    evidence = pack_evidence(model, {6: state}, [([4, 2], np.where(allowed, 0, -np.inf))])

    planner = Planner(model, 1, allowed.size)
    plan = planner.plan(evidence, TOTAL, np.arange(7))
    is_impossible = planner.drop_impossible_states(1) == IMPOSSIBLE
    live = [*map(np.arange, sizes[:6]), np.array([state])]
    expected = by_definition(live, [*tables, ([4, 2], allowed)])
    assert is_impossible == ([] in expected)
    assert is_impossible or [plan.live(each).tolist() for each in range(7)] == expected
