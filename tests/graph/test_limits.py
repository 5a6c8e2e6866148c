"""A short question with a vast answer is refused before the answer is built."""

import pytest

from bnet import DAG, FormatError, TooLargeError
from bnet.graph import explanation
from tests.graph.reference import COLLIDER, ladder


def group(letter, size):
    return "{" + " ".join(f"{letter}{number}" for number in range(size)) + "}"


def test_the_edges_of_groups_are_counted_before_they_are_made():
    assert len(DAG(f"{group('a', 30)} -> {group('b', 40)}").edges) == 1200
    with pytest.raises(FormatError, match="at most 1,000,000 edges"):
        DAG(f"{group('a', 5000)} -> {group('b', 5000)}")


@pytest.mark.parametrize("method", [DAG.moral_graph, DAG.v_structures])
def test_pairs_of_parents_are_counted_before_they_are_listed(method):
    with pytest.raises(TooLargeError, match="7,998,000 pairs of parents"):
        method(DAG(f"{group('a', 4000)} -> b"))


def test_any_number_of_paths_may_be_asked_for(monkeypatch):
    assert len(COLLIDER.explain("a", "b", most_paths=10**30).paths) == 1
    monkeypatch.setattr(explanation, "_MOST_LISTED", 100)
    assert len(ladder(40).explain("a0", "a39").paths) == 10
    with pytest.raises(TooLargeError, match="most_paths="):
        ladder(40).explain("a0", "a39", most_paths=10**30)
