import os
import sys
from pathlib import Path

import pandas as pd
import pytest

import bnet
from bnet.drawing.notebook import mimebundle
from tests.drawing.rendered import needs_dot
from tests.networks import chain, lamp

EXAMPLES = Path(__file__).parents[2] / "examples"


@needs_dot
@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph")],
)
def test_the_extension_chooses_the_format(tmp_path, name, start):
    bnet.draw(lamp(), {"Moth": "yes"}).save(tmp_path / name)
    assert [file.read_bytes()[: len(start)] for file in tmp_path.iterdir()] == [start]


def test_without_graphviz_dot_source_works_and_images_say_how_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    picture = bnet.draw(lamp())
    picture.save(tmp_path / "lamp.dot")
    assert (tmp_path / "lamp.dot").read_text("utf-8") == picture.source
    with pytest.raises(bnet.BnetError, match="apt install graphviz"):
        picture.save(tmp_path / "lamp.png")
    assert not (tmp_path / "lamp.png").exists()
    assert list(picture._repr_mimebundle_()) == ["text/plain"]
    assert mimebundle(lamp())["text/plain"].startswith("<BayesianNetwork")


@needs_dot
def test_a_notebook_shows_a_small_graph_and_sums_up_a_large_one():
    assert "Moth" in lamp().dag._repr_mimebundle_()["image/svg+xml"]
    summary = mimebundle(chain(5000))
    assert list(summary) == ["text/plain"]
    assert "5,000 variables" in summary["text/plain"]


@needs_dot
@pytest.mark.parametrize("name", ["tour", "lesson"])
def test_an_example_notebook_runs_and_shows_pictures_and_tables(name, tmp_path, monkeypatch):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbclient.execute(
        nbformat.read(EXAMPLES / f"{name}.ipynb", 4), cwd=tmp_path, timeout=120
    )
    shown = [set(cell.outputs[-1].data) for cell in notebook.cells if cell.cell_type == "code"]
    assert all(kinds & {"image/svg+xml", "text/html"} for kinds in shown)
    assert set.union(*shown) >= {"image/svg+xml", "text/html"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bnet.draw("a -> b"), "not a str"),
        (lambda: bnet.draw(lamp().dag, {"Moth": "yes"}), "need a network"),
        (lambda: bnet.draw(lamp(), {"Mouth": "yes"}), "Did you mean 'Moth'"),
        (lambda: bnet.draw(lamp(), {"Mains": "off", "Lamp": "on"}), "impossible"),
        (lambda: bnet.draw(lamp(), highlight="lamp"), "Did you mean 'Lamp'"),
        (lambda: bnet.draw(bnet.value_of_information(lamp(), "Lamp"), around="Lamp"), "not charts"),
        (lambda: bnet.draw(pd.DataFrame({"a": [0.5], "b": [0.5]}), highlight="a"), "not charts"),
        (lambda: bnet.draw(lamp(), around="Lamp", steps=-1), "steps must be"),
        (lambda: bnet.draw(lamp(), most_states=0), "most_states must be"),
        (lambda: bnet.draw(lamp(), layout="LR"), "not a layout"),
        (lambda: bnet.draw(lamp(), layout="saved"), "No position was saved for 'Mains'"),
        (lambda: bnet.draw(lamp()).save("lamp.jpg"), "must end in .svg"),
        (lambda: bnet.draw(chain(2000)), "Draw a part"),
    ],
)
def test_what_cannot_be_drawn_is_refused(call, message):
    with pytest.raises(bnet.BnetError, match=message):
        call()
