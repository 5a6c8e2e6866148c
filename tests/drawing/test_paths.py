"""The colours of an explanation come from all paths, however few are listed."""

import re
from itertools import pairwise

import pytest

import bnet
from bnet import DAG
from bnet.drawing import style
from tests.graph.reference import all_blocked, all_paths, ladder, random_dag, random_questions


def coloured(why):
    """For each edge that is drawn open or blocked, whether it is open."""
    source = bnet.draw(why).source
    names = dict(re.findall(r"(?m)^\t(n\d+) \[label=<(?:<[^>]*>)*([^<]+)<", source))
    edges = re.findall(r"(?m)^\t(n\d+) -> (n\d+) \[(.*)\]$", source)
    return {
        (names[tail], names[head]): style.BLUE in look
        for tail, head, look in edges
        if style.BLUE in look or style.ORANGE in look
    }


@pytest.mark.parametrize("seed", range(40))
def test_colours_against_enumeration_of_paths(seed):
    dag = random_dag(seed, size=6 + seed % 3)
    graph = dag.to_networkx()
    for x, y, given in random_questions(dag, seed, count=8):
        expected = {}
        for path in all_paths(graph, x, y):
            is_open = not all_blocked(graph, [path], given)
            for step in pairwise(path):
                edge = step if graph.has_edge(*step) else step[::-1]
                expected[edge] = expected.get(edge, False) or is_open
        assert coloured(dag.explain(x, y, given, most_paths=1)) == expected


def test_an_unlisted_open_path_through_a_hidden_cause_is_drawn():
    dag = DAG("x -> m -> y; x <-> m; x -> y")
    assert coloured(dag.explain("x", "y", most_paths=1))["U(m,x)", "m"]


def test_exponentially_many_paths_are_coloured():
    colours = coloured(ladder(20).explain("a0", "a19"))
    # Only a path with a collider can reach the other node of the first or the last rung.
    assert colours == {edge: {"b0", "b19"}.isdisjoint(edge) for edge in ladder(20).edges}


def test_the_warm_up_study(data_folder):
    dag = DAG((data_folder / "corpus/dagitty/Shrier_2008.txt").read_text("utf-8"))
    colours = coloured(dag.explain("WarmUpExercises", "Injury", ["PreviousInjury"]))
    path = ["Genetics", "ConnectiveTissueDisorder", "TissueWeakness", "Injury"]
    assert all(colours[edge] for edge in pairwise(path))
