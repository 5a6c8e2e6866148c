"""The picture of an adjustment tells causal paths from biasing ones."""

import re

import bnet
from bnet.drawing import style


def colours(check):
    edges = re.findall(r"(\w+) -> (\w+) \[([^\]]*)\]", bnet.draw(check).source)
    return sorted(re.search(r'color="([^"]+)"', attributes)[1] for *_, attributes in edges)


def test_biasing_paths_are_open_until_they_are_adjusted_for():
    dag = bnet.DAG("x <- z -> m; x -> m -> y")
    both = f"{style.BLUE}:{style.ORANGE}"
    assert colours(dag.explain_adjustment("x", "y")) == sorted(
        [style.BLUE, both, *[style.ORANGE] * 2]
    )
    assert colours(dag.explain_adjustment("x", "y", "z")) == sorted([style.BLUE, style.SLATE] * 2)
    assert "on or below a causal path" in bnet.draw(dag.explain_adjustment("x", "y", "m")).source


def test_a_hidden_common_cause_biases():
    beside = bnet.DAG("dag { x -> y; x <-> y }").explain_adjustment("x", "y")
    assert colours(beside) == sorted([style.BLUE, *[style.ORANGE] * 2])
    further = bnet.DAG("dag { x -> y; x <-> z; z -> y }").explain_adjustment("x", "y")
    assert colours(further) == sorted([style.BLUE, *[style.ORANGE] * 3])
