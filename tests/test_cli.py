import io
import json
import subprocess
import sys

import pytest

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD
from bnet.cli import main
from tests.networks import chain, fog, joint_table


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command that must succeed, in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def succeed(command):
        status = main(command.split())
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    return succeed


def test_a_posterior_is_shown_with_bars(run):
    # P(lung, xray) = 0.055 x 0.98, and P(xray) = 0.11029004.
    assert run("query asia lung --given xray=yes").splitlines() == [
        "P(lung | xray=yes)",
        "  yes  0.488711     " + "█" * 15,
        "  no   0.511289     " + "█" * 15,
    ]


def test_names_and_states_are_matched_as_in_evidence(run):
    assert run("query asia LUNG -g Xray=YES xray=yes") == run("query asia lung -g xray=yes")
    bnet.save(BayesianNetwork([CPT("die", [1, 2], [0.5, 0.5])]), "die.json")
    assert json.loads(run("query die.json die --json -g die=2.0")) == {"die": {"1": 0, "2": 1}}


def test_json_refuses_two_states_that_it_would_spell_alike(tmp_path, capsys):
    bnet.save(BayesianNetwork([CPT("x", [1, "1"], [0.25, 0.75])]), path := tmp_path / "a.json")
    assert main(["query", str(path), "--json"]) == 2
    assert "two names or states would be '1'" in capsys.readouterr().err


def test_json_has_every_digit_of_every_unobserved_variable(run):
    bnet.save(fog(), "fog.net")
    answer = json.loads(run("query fog.net --json -g F=y"))
    joint = joint_table(fog())[..., 0] / 0.426
    assert list(answer) == ["W", "D"]
    assert answer["W"] == pytest.approx({"calm": joint[0].sum(), "gale": joint[1].sum()}, rel=1e-12)


def test_the_most_probable_explanation(run):
    bnet.save(fog(), "fog.bif")
    assert run("query fog.bif --map --given F=y") == "W=gale\nD=hi\nprobability 0.446009\n"
    answer = json.loads(run("query fog.bif --map D --json --given F=y"))
    assert answer["states"] == {"D": "hi"}
    assert answer["probability"] == pytest.approx(0.28 / 0.426)


def test_a_long_explanation_is_not_cut_short(run):
    bnet.save(chain(100), "chain.bif")
    assert "x99=on" in run("query chain.bif --map")


def test_typed_text_finds_labels_of_any_type(run):
    nodes = [
        CPT(7, [True, False], [0.5, 0.5]),
        CPT("a=b", [">=5", 3], [[0.75, 0.25], [0.5, 0.5]], [7]),
        GaussianCPD("x", [0, 2], 1, [7]),
    ]
    bnet.save(BayesianNetwork(nodes), "a.json")
    assert json.loads(run("query a.json 7 --json -g a=b=>=5"))["7"]["true"] == pytest.approx(0.6)
    assert "False  0.666667" in run("query a.json 7 -g a=b=3 x=1.0")
    assert json.loads(run("query a.json x --json -g 7=false")) == {"x": {"mean": 2, "std": 1}}
    assert "P(x)" in run("query a.json")
    assert run("query a.json 7 -g A=B=3") == run("query a.json 7 -g a=b=3")


def test_nan_is_no_number(capsys, tmp_path):
    bnet.save(BayesianNetwork([GaussianCPD("x", 0, 1)]), path := tmp_path / "a.json")
    assert main(["query", str(path), "-g", "x=nan"]) == 2
    assert "'x' takes a number, not 'nan'" in capsys.readouterr().err


def test_evidence_comes_from_a_uai_file(run, tmp_path):
    run("convert asia asia.uai --numbered")
    (tmp_path / "a.evid").write_text("1 6 0")
    assert "0.488711" in run("query asia.uai 3 --evidence a.evid")


def test_info_lists_states_and_parents(run):
    assert run("info cancer_test").splitlines() == [
        "cancer_test: 2 variables, 1 edge",
        "  cancer (yes, no)",
        "  test (+, -) <- cancer",
    ]


def test_dsep_explains_itself(run):
    assert "are d-separated" in run("dsep burglary burglary earthquake")
    opened = run("dsep burglary burglary earthquake --given john_calls")
    assert "are d-connected" in opened
    assert "its descendant john_calls is given" in opened


def test_convert_keeps_the_network(run):
    run("convert asia a.txt --to net")
    run("convert a.txt b.xdsl.gz --format net")
    assert bnet.load("b.xdsl.gz") == bnet.example("asia")


def test_draw_shows_the_evidence(run, tmp_path):
    run("draw asia asia.dot --given xray=yes")
    expected = bnet.draw(bnet.example("asia"), evidence={"xray": "yes"}).source
    assert (tmp_path / "asia.dot").read_text("utf-8") == expected


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("", 2, "required: COMMAND"),
        ("query asia --colour", 2, "unrecognized"),
        ("query asai", 1, "no such file, and 'asai' is not an example network. Did you mean"),
        ("query gone.bif", 1, "gone.bif: No such file"),
        ("query asia lungs", 1, "Did you mean 'lung'"),
        ("query asia --given xray=yse", 1, "Did you mean 'yes'"),
        ("query asia --given xray=yes lung", 2, "NAME=STATE, not 'lung'"),
        ("query asia --given xray=yes xray=no", 2, "as 'yes' and as 'no'"),
        ("query asia --given either=no lung=yes", 1, "either"),
        ("dsep asia lung lung", 1, "lung"),
        ("convert asia a.uai", 1, "Pass --numbered"),
        ("convert asia a.txt", 1, "Pass --to as one of"),
        ("convert asia gone/a.bif", 1, "gone/a.bif: No such file"),
        ("info latin.bif", 1, "such as --encoding cp1252."),
        ("info latin.txt", 1, "Pass --format as one of"),
    ],
)
def test_a_mistake_gets_one_line(command, status, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "latin.bif").write_bytes(b"variable \xe9 { type discrete [1] { a }; }")
    assert main(command.split()) == status
    printed = capsys.readouterr()
    [line] = printed.err.splitlines()
    assert message in line
    assert not printed.out


def test_names_cannot_drive_the_terminal_or_break_its_encoding(tmp_path, monkeypatch):
    bnet.save(BayesianNetwork([CPT("\x1b[2Jé", ["a"], [1])]), path := tmp_path / "a.json")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := io.BytesIO(), "ascii"))
    assert main(["query", str(path)]) == 0
    assert output.getvalue().split() == [rb"P(\x1b[2J\xe9)", b"a", b"1", b"#" * 30]


def test_a_first_query_imports_nothing_heavy():
    script = "import sys, bnet.cli; bnet.cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "query", "asia", "lung", "--given", "xray=yes"]
    words = set(subprocess.run(command, capture_output=True, check=True).stdout.split())
    assert b"0.488711" in words
    assert not words & {b"numba", b"pandas", b"scipy", b"networkx", b"graphviz"}


def test_words_may_be_integers(run):
    text = bnet.MultinomialCPD("text", [7, 8], [[0.8, 0.2], [0.4, 0.6]], ["kind"])
    bnet.save(BayesianNetwork([CPT("kind", ["a", "b"], [0.5, 0.5]), text]), "mail.json")
    answer = json.loads(run('query mail.json kind --json -g text={"7":2}'))
    assert answer["kind"]["a"] == pytest.approx(0.64 / (0.64 + 0.16))


def test_a_binned_variable_takes_a_number_or_a_range_and_shows_its_mean(run):
    bnet.save(BayesianNetwork([CPT("age", bnet.Bins([0, 20, 60]), [0.5, 0.5])]), "age.json")
    assert run("query age.json age -g age=37").splitlines()[::3] == [
        "P(age | age=37)",
        "  mean 37, std 0",
    ]
    ranged = json.loads(run("query age.json age --json -g age=10..30"))["age"]
    assert ranged == pytest.approx({"0 to 20": 2 / 3, "20 to 60": 1 / 3})
    assert "mean 50," in run("query age.json age -g age=40..")


def test_draw_takes_the_options_of_a_figure(run, tmp_path):
    run(
        "draw asia a.dot -g xray=yes --do Smoke=no --beliefs lung --prior --tables either "
        "--around either --steps 2 --highlight tub --blanket lung --layout right --title Asia "
        "--beliefs tub --colour asia=red --no-legend"
    )
    expected = bnet.draw(
        bnet.example("asia"),
        {"xray": "yes"},
        interventions={"smoke": "no"},
        beliefs=["lung", "tub"],
        prior=True,
        tables=["either"],
        around="either",
        steps=2,
        highlight="tub",
        blanket="lung",
        layout="right",
        style=bnet.Style(title="Asia", colours={"asia": "red"}, legend=False),
    )
    assert (tmp_path / "a.dot").read_text("utf-8") == expected.source
    run("draw asia a.dot --beliefs")
    assert "5.5%" in (tmp_path / "a.dot").read_text("utf-8")


def test_a_temporal_network_is_unrolled_where_slices_matter(run, capsys, tmp_path):
    states, before = ["yes", "no"], bnet.Previous("rain")
    rain = CPT("rain", states, [[0.7, 0.3], [0.3, 0.7]], [before])
    model = bnet.TemporalNetwork(first=[CPT("rain", states, [0.5, 0.5])], step=[rain])
    bnet.save(model, "rain.json")
    assert run("info rain.json").splitlines() == [
        "1 variable, 1 edge, over time",
        "first:",
        "  rain (yes, no)",
        "step:",
        "  rain (yes, no) <- rain[t-1]",
    ]
    assert "yes  0.58 " in run("query rain.json rain_2 --slices 3 -g rain_0=yes")
    assert "d-separated" in run("dsep rain.json rain_0 rain_2 --slices 3 -g rain_1")
    run("draw rain.json a.dot")
    run("draw rain.json a.dot --slices 3 -g rain_0=yes")
    assert "58.0%" in (tmp_path / "a.dot").read_text("utf-8")
    run("convert rain.json a.bif --slices 3")
    assert bnet.load("a.bif") == model.unroll(3)
    for command in "query", "convert a.bif", "draw a.dot -g rain=yes", "draw a.dot --tables":
        name, *rest = command.split()
        assert main([name, "rain.json", *rest]) == 1
        assert "--slices" in capsys.readouterr().err


def test_solve(run, capsys):
    assert run("solve oil_wildcatter").startswith("The expected utility is 22.5.\n\ntest ")
    run("convert oil_wildcatter oil.net")
    answer = json.loads(run("solve oil.net -g test=no --order test drill --json"))
    assert answer["expected_utility"] == pytest.approx(20)
    worths = pytest.approx({"yes": 20, "no": 0})
    assert answer["policy"] == {
        "drill": [
            {"situation": {"seismic": "unknown"}, "best": "yes", "expected_utilities": worths}
        ]
    }
    assert "drill (Decision: yes, no) <- test, seismic" in run("info oil.net")
    assert "profit (Utility) <- drill, oil" in run("info oil.net")
    assert main(["query", "oil.net"]) == main(["solve", "asia"]) == 2
    assert "Use 'bnet solve'" in capsys.readouterr().err
