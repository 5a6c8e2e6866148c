"""Each example script prints the figures of its textbook, of a closed form or of a peer."""

import re
import runpy
import sys
from collections import Counter
from itertools import product
from math import comb, exp, log, log2, prod
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB

EXAMPLES = Path(__file__).parent.parent / "examples"
ASIA = ["asia", "tub", "smoke", "lung", "bronc", "xray", "dysp"]


@pytest.fixture
def example(request, tmp_path, monkeypatch, capsys):
    """What the script that a test is named after prints, with single spaces, and its variables."""
    script = EXAMPLES / f"{request.node.name.removeprefix('test_')}.py"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script)])
    variables = runpy.run_path(str(script), run_name="__main__")
    return " ".join(capsys.readouterr().out.split()), variables


def asia(**findings):
    """The probability of some findings, summed from Lauritzen and Spiegelhalter's tables."""
    total = 0
    for states in product([0, 1], repeat=len(ASIA)):
        case = dict(zip(ASIA, states, strict=True))
        if findings.items() <= case.items():
            visit, tub, smoke, lung, bronc, _, _ = states
            either = tub | lung
            chances = [0.01, [0.01, 0.05][visit], 0.5, [0.01, 0.1][smoke], [0.3, 0.6][smoke]]
            chances += [[0.05, 0.98][either], [[0.1, 0.7], [0.8, 0.9]][bronc][either]]
            total += prod(p if yes else 1 - p for p, yes in zip(chances, states, strict=True))
    return total


def entropy(*chances):
    return -sum(p * log2(p) for p in chances)


def test_every_script_has_a_test_here():
    assert {f"test_{script.stem}" for script in EXAMPLES.glob("*.py")} <= globals().keys()


def test_quickstart(example):
    printed, _ = example
    given = asia(smoke=1, xray=1)
    assert f"yes {asia(lung=1, smoke=1, xray=1) / given:.6g} no" in printed
    best = asia(asia=0, tub=0, smoke=1, lung=1, bronc=1, xray=1, dysp=1) / given
    assert f"tub no lung yes bronc yes either yes dysp yes probability {best:.6g}" in printed


def test_bayes_rule(example):
    printed, _ = example
    sick, well = 0.008 * 0.98, 0.992 * 0.03
    cancer = sick / (sick + well)
    assert f"P(+) = {sick + well:.4f} Bayes' rule: P(cancer | +) = {cancer:.10f}" in printed
    assert "MAP hypothesis: no cancer Maximum-likelihood hypothesis: cancer" in printed
    assert printed.endswith(f"expected_loss cancer {1 - cancer:.6g} no cancer {10 * cancer:.6g}")


def test_chain_fork_collider(example):
    printed, _ = example
    verdicts = re.findall(r"d-(separated|connected)", printed)
    assert verdicts == ["connected", "separated"] * 2 + ["separated", "connected", "connected"]
    echo = np.array([[0.9, 0.1], [0.2, 0.8]])
    coin = np.diag([0.4, 0.6])
    for title, joint in ("a -> c -> b", coin @ echo @ echo), ("a <- c -> b", echo.T @ coin @ echo):
        bits = entropy(*joint.sum(0)) + entropy(*joint.sum(1)) - entropy(*joint.flat)
        assert f"{title} given nothing d-connected {bits:.4f} bits" in printed


def test_description_length(example):
    printed, variables = example
    rows = variables["rows"]
    per_parameter = log2(len(rows)) / 2
    data = len(rows) * sum(entropy(*rows[name].value_counts(normalize=True)) for name in rows)
    assert f"no edges 0 {8 * per_parameter:.0f} {data:.0f} " in printed
    whole = len(rows) * entropy(*(n / len(rows) for n in Counter(map(tuple, rows.values)).values()))
    model = 255 * per_parameter + log2(comb(8 * 7, 28))
    assert f"every edge 28 {model:.0f} {whole:.0f} " in printed
    assert "sample best: every edge Shortest description: the shortest found" in printed


def test_diagnosis(example):
    printed, _ = example

    def least_loss(**findings):
        sick, well = (asia(lung=lung, dysp=1, **findings) / asia(dysp=1) for lung in (1, 0))
        return min(10 * sick + 15 * well, 100 * sick)

    saved = least_loss() - least_loss(xray=0) - least_loss(xray=1)
    assert f"Observe xray next. variable value cost net_value xray {saved:.6g} 2 " in printed
    lung = asia(lung=1, dysp=1, xray=1) / asia(dysp=1, xray=1)
    assert f"P(lung=yes) went from 0.055 to {lung:.4g}." in printed
    assert f"refer {10 * lung + 15 * (1 - lung):.6g} send home {100 * lung:.6g}" in printed


def test_gallery(example):
    _, variables = example
    saved = {path.stem: path for path in Path().iterdir()}
    assert saved.keys() == {path.stem for path in EXAMPLES.parent.glob("docs/images/*.svg")}
    beliefs = saved["beliefs"].read_text("utf-8")
    assert f"{asia(lung=1, smoke=1, xray=1) / asia(smoke=1, xray=1):.1%}" in beliefs
    if variables["extension"] == "svg":
        assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in saved.values())


def test_gaussian_naive_bayes(example):
    printed, variables = example
    # The mean petal lengths in Fisher's table.
    assert re.search(r"setosa 1\.462 \S+ 50 versicolor 4\.26 \S+ 50 virginica 5\.552", printed)
    accuracy = cross_val_score(GaussianNB(), variables["X"], variables["y"]).mean()
    assert f"Accuracy in five folds: {accuracy:.3f}" in printed


def test_maximum_likelihood(example):
    printed, _ = example
    assert f"0.25 0.75 16 coin side=H side=T n 1 0.5 0.5 4 2 {8 / 12:.6g} {4 / 12:.6g}" in printed
    by_numpy = re.search(r"lstsq: (\S+) \+ (\S+) rain \+ (\S+) sun", printed).groups()
    assert "std n {} {} {} ".format(*by_numpy) in printed


def test_naive_bayes(example):
    printed, _ = example
    assert re.findall(r"= (\d+/\d+)", printed) == ["1/45", "1/15", "5/153", "28/459"]  # Li Hang's
    assert re.findall(r"says (\S+)\.", printed) == ["-1"] * 4


def test_spam_filter(example):
    printed, _ = example
    verdicts = re.findall(r"(keep|junk) P\(spam\) = (\S+) '(\w+)", printed)
    assert [(action, word) for action, _, word in verdicts] == [
        ("keep", "Agenda"),
        ("junk", "FREE"),
        ("keep", "A"),
    ]
    # Junking good mail costs nine times as much as keeping spam.
    assert all((action == "junk") == (float(spam) > 0.9) for action, spam, _ in verdicts)


def test_word_senses(example):
    printed, variables = example
    peer = MultinomialNB(alpha=1).fit(variables["counts"], variables["senses"])
    for sentence in "ask the bank for a loan", "the boat lay on the bank of the river":
        money, river = peer.predict_log_proba(variables["vectorizer"].transform([sentence]))[0]
        won, lost = ("money", "river") if money > river else ("river", "money")
        bits = abs(money - river) / np.log(2)
        assert f'"{sentence}": {won} For {won} against {lost}: {bits:.4g} bits' in printed


def test_oil_wildcatter(example):
    printed, _ = example
    assert "yes 22.5 no 20" in printed  # Raiffa's figures
    assert f"worth {0.3 * 50 + 0.2 * 200 - 22.5:.1f} more" in printed
    assert f"closed structure is worth {0.24 * 87.5 - 10:.1f}" in printed
    outcomes = {-80: 0.2, -10: 0.41, 40: 0.21, 190: 0.18}
    felt = sum(chance * exp(-money / 200) for money, chance in outcomes.items())
    assert f"a sure {-200 * log(felt):.1f}" in printed


def test_machine_monitoring(example):
    printed, _ = example
    # One reading alone, two deviations apart, is right on about 86% of the days.
    assert int(printed.partition("is right on ")[2].partition("%")[0]) > 90
