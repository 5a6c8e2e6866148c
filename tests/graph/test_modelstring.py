import pytest

from bnet import DAG, FormatError, ModelError


def test_a_model_string_is_read_and_written():
    dag = DAG(" [C|A:M. Work]\n  [A][M. Work][D] ")
    assert dag == DAG([("A", "C"), ("M. Work", "C")], nodes=["D"])
    assert DAG(dag.to_modelstring()) == dag
    assert DAG("b -> a").to_modelstring() == "[b][a|b]"


@pytest.mark.parametrize("text", ["[A][B|", "[A][A]", "[A|B]", "[A] B", "[]", "[A|B][B|A]"])
def test_a_damaged_one_is_refused(text):
    with pytest.raises((FormatError, ModelError)):
        DAG(text)


@pytest.mark.parametrize("dag", [DAG([("a:b", "c")]), DAG([(1, 2)]), DAG("a <-> b")])
def test_what_it_cannot_say_is_refused(dag):
    with pytest.raises(FormatError, match="model string cannot"):
        dag.to_modelstring()
