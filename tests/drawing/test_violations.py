import pandas as pd
import pytest

import bnet

FRAME = {"a": list("yn" * 40), "b": list("yynn" * 20), "c": list("yn" * 40)}


def test_a_violation_is_a_dashed_line_beside_the_edges():
    source = bnet.draw(bnet.check_dag("a -> b -> c", FRAME)).source
    dashed = [line for line in source.splitlines() if "style=dashed" in line]
    assert [line.split()[:3] for line in dashed] == [["n0", "->", "n2"]]
    assert source.count(" -> ") == 3
    assert "1 violation in 1 test." in source


def test_a_graph_that_passes_says_so_and_keeps_its_hidden_causes():
    source = bnet.draw(bnet.check_dag("a <-> c; b", FRAME)).source
    assert "does not prove the graph" in source
    assert "dir=both" in source


def test_some_rows_of_a_report_and_a_part_of_the_graph_can_be_drawn():
    report = bnet.check_dag("a -> b -> c", FRAME)
    assert "style=dashed" in bnet.draw(report[report["violated"]]).source
    assert "style=dashed" not in bnet.draw(report, around="a").source


def test_another_frame_is_refused():
    with pytest.raises(bnet.ModelError, match="check_dag"):
        bnet.draw(pd.DataFrame(FRAME))
