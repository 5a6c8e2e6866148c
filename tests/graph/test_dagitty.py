import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnet import DAG, BnetError, FormatError


@pytest.mark.parametrize(
    "text",
    [
        "a -> c <- b; c -> d",
        "a->c,b->c,c->d;",
        "a → c ← b\nc → d",
        "{a, b} -> c -> d",
        "dag { a -> c b -> c c -> d }",
        "dag { {a; b} -> c; c -> {d} }",
        '\ufeffdag {\r\nbb="0"\r\n"a" -> c [beta=-1e-3]\r\nb -> c [pos="1,2"]\r\nc -> d\r\n}\r\n',
        'strict dag "my graph" { graph [bb="0,0,1,1"] a -> c <- b c -> d }',
        "digraph G { node [shape=box]; rankdir=LR; a -> c; b -> c; c -> d }",
    ],
)
def test_spellings_of_one_graph(text):
    assert DAG(text) == DAG([("a", "c"), ("b", "c"), ("c", "d")])


def test_a_node_may_be_named_like_a_header():
    assert DAG("dag -> graph; größe -> 1.5").edges == (("dag", "graph"), ("größe", "1.5"))


def test_a_double_arrow_is_a_hidden_common_cause():
    dag = DAG("b <-> a; a <-> b; a -> c")
    assert dag.bidirected == {"U(a,b)": ("a", "b")}
    assert dag.unobserved == {"U(a,b)"}
    assert not dag.d_separated("b", "c")
    assert dag.separator("a", "b") is None
    assert dag.to_dagitty() == "dag {\nb\na\nc\na -> c\na <-> b\n}"


def test_short_and_long_role_names_are_read():
    dag = DAG('dag { x [e] y [outcome, pos="1.5,-2"] {p q} [unobserved] }')
    assert dag.roles == {"x": ("exposure",), "y": ("outcome",), "p": ("latent",), "q": ("latent",)}
    assert dag.positions == {"y": (1.5, -2)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a ->", "line 1, column 5: Expected a node's name, but the text ends"),
        ("a -> b\nb => c", "line 2, column 3: .*'='"),
        ("a -> -> b", "line 1, column 6: Expected a node's name"),
        ("wet grass -> slip", "line 1, column 5: .*double quotes"),
        ("a, b -> c", "column 4: The comma before this is ambiguous"),
        ("a -> b, c", "column 9: The comma before this is ambiguous"),
        ("dag { x-ray -> b }", "line 1, column 8: .*double quotes"),
        ("dag {\n a -- b\n}", "line 2, column 4: A DAG has no '--' edge"),
        ("dag { a @-> b }", "column 9: A DAG has no '@->' edge"),
        ("dag { a -> b", "column 13: Expected '}'"),
        ("dag { a } b", "column 11: Expected the end"),
        ("a -> b }", "column 8: Expected the end"),
        ("pdag { a -> b }", "only a dag"),
        ('a -> "b', "column 6: This quote is never closed"),
        ("a [latnet]", "column 4: 'latnet' is not one of the roles"),
        ("u -> a [latent]", "column 9: An edge cannot be latent"),
        ('a [pos="1"]', "column 4: A position is two numbers"),
        ("a [latent", "column 10: Expected an attribute"),
        ("a <-> a", "column 3: .*with itself"),
        ('a <-> b; "U(a,b)"', "column 3: .*is taken"),
        ("https://example.org/dags.html\ndag { a }", "line 1, column 6"),
        ("{" * 5000, "nested at most"),
    ],
)
def test_bad_text_gets_an_error_with_its_position(text, message):
    with pytest.raises(FormatError, match=message):
        DAG(text)


def test_only_a_quote_is_escaped_as_in_dagitty():
    dag = DAG([(r"\beta", 'a "b"')], roles={r"\beta": "latent"})
    assert r'"\beta" -> "a \"b\""' in dag.to_dagitty()
    with pytest.raises(FormatError, match="ends in a backslash"):
        DAG(nodes="a\\").to_dagitty()


def test_a_node_named_graph_keeps_its_role():
    assert DAG("graph [latent]").unobserved == DAG('dag { "graph" [u] }').unobserved == {"graph"}


NAMES = st.text('ab "\\{}[]=-<>;é.1', max_size=5).filter(lambda name: not name.endswith("\\"))


@given(st.lists(NAMES, min_size=3, max_size=3, unique=True))
def test_any_name_is_written_and_read_back(names):
    a, b, c = names
    dag = DAG([(a, b), (b, c)], unobserved=[b], roles={a: "exposure"})
    back = DAG(dag.to_dagitty())
    assert (back, back.nodes, back.roles) == (dag, dag.nodes, dag.roles)


@given(st.lists(st.sampled_from(["dag", "a", "b", "->", "<->", "pos", *'{}[]=";\n ']), max_size=12))
def test_any_text_is_refused_clearly_or_survives_a_round_trip(pieces):
    try:
        dag = DAG("".join(pieces))
    except BnetError:
        return
    assert DAG(dag.to_dagitty()) == dag


def test_integer_names_are_not_silently_turned_into_text():
    with pytest.raises(FormatError, match="integer name 1"):
        DAG([(1, 2)]).to_dagitty()


def test_real_files_have_their_known_sizes_and_are_written_back(data_folder):
    corpus = data_folder / "corpus"
    known = json.loads((corpus / "expected.json").read_text(encoding="utf-8"))
    files = sorted((corpus / "dagitty").iterdir())
    assert files
    for file in files:
        expected = known[f"dagitty/{file.name}"]
        dag = DAG(file.read_text(encoding="utf-8"))
        causes = dag.bidirected
        assert len(causes) == expected["bidirected"]
        assert len(dag.nodes) - len(causes) == expected["variables"]
        assert len(dag.edges) - 2 * len(causes) == expected["edges"]
        assert {n: list(r) for n, r in dag.roles.items() if n not in causes} == expected["roles"]
        back = DAG(dag.to_dagitty())
        assert (back, back.roles, back.positions) == (dag, dag.roles, dag.positions)
