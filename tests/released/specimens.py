"""Things that users keep, and what they ask of them.

Run as a script under a released version, this writes `files/`: each specimen saved by that version,
and its answers there. Never run it under a later one.
"""

import gzip
import json
import pickle
from collections import Counter
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD, MultinomialCPD, NoisyMax

FILES = Path(__file__).with_name("files")


def numbers(rows, columns, modulus, shift=0):
    """Irregular whole numbers that no change to a random generator can alter."""
    cells = np.arange(rows * columns).reshape(rows, columns) + 1000 * shift
    return (np.sin(cells * cells % 9973) * 1e4).astype(int) % modulus


def frame(shift=0, rows=60):
    cells = numbers(rows, 7, 30, shift)
    plan = np.array(["stay", "walk", "ride"])[cells[:, 0] % 3]
    return pd.DataFrame(
        {
            "plan": plan,
            "sky": [["sun", "rain", "fog", None][each] for each in cells[:, 1] % 4],
            "wind": np.where(cells[:, 2] == 0, np.nan, cells[:, 2] / 7 + (plan == "stay")),
            "warm": cells[:, 3] % 2 == 0,
            "tea": cells[:, 4] % 5,
            "ice": cells[:, 5] % 4,
            "note": [Counter(["hat", "coat", "map"][: each % 4]) for each in cells[:, 6]],
        }
    )


def networks():
    cases, yes_no = frame(), ["yes", "no"]
    rain = CPT("rain", yes_no, [0.2, 0.8])
    causes = [CPT(f"cause{i}", yes_no, [0.1 * i + 0.1, 0.9 - 0.1 * i]) for i in range(8)]
    strengths = {each.variable: 0.3 + 0.05 * i for i, each in enumerate(causes)}
    return {
        "discrete": BayesianNetwork(
            [
                rain,
                CPT(7, [True, False], [[0.9, 0.1], [0.3, 0.7]], ["rain"]),
                CPT("dial", range(40), np.eye(40)[:2] / 2 + 1 / 80, [7]),
            ],
            name="Wetter in Köln",
            positions={"rain": (10, 20.5)},
        ),
        "noisy": BayesianNetwork([*causes, NoisyMax.noisy_or("effect", strengths, leak=0.01)]),
        "hybrid": BayesianNetwork(
            [
                rain,
                GaussianCPD("flow", [3, 1], [0.5, 0.25], ["rain"]),
                GaussianCPD("level", 1, 2, [], {"flow": 0.5}),
                MultinomialCPD("words", ["wet", "dry"], [[0.8, 0.2], [0.1, 0.9]], ["rain"]),
            ]
        ),
        "fitted": bnet.fit("sky <- plan -> wind", cases[["plan", "sky", "wind"]]),
    }


MIXED = {"warm": "bernoulli", ("tea", "ice"): "multinomial", "note": "multinomial"}
LOSS = {"go": {"stay": 3, "walk": 0, "ride": 0}, "wait": {"stay": 0, "walk": 2, "ride": 1}}

# Each classifier, and its X for a batch.
CLASSIFIERS = {
    "mixed": (
        lambda: bnet.NaiveBayes(kinds=MIXED, loss=LOSS, class_alpha=1),
        lambda shift: frame(shift).drop(columns="plan"),
    ),
    "inferred": (bnet.NaiveBayes, lambda shift: frame(shift)[["sky", "wind", "warm", "tea"]]),
    "categorical": (lambda: bnet.CategoricalNB(alpha=0.5), lambda shift: numbers(60, 4, 3, shift)),
    "gaussian": (bnet.GaussianNB, lambda shift: numbers(60, 4, 50, shift) / 7),
    "multinomial": (bnet.MultinomialNB, lambda shift: sparse.csr_array(numbers(60, 9, 3, shift))),
    "bernoulli": (bnet.BernoulliNB, lambda shift: sparse.csr_array(numbers(60, 9, 2, shift))),
    "dense_bernoulli": (lambda: bnet.BernoulliNB(binarize=1), lambda s: numbers(60, 5, 4, s)),
}

_ATTRIBUTES = (
    *("classes_", "class_count_", "class_prior_", "n_features_in_", "feature_names_in_", "target_"),
    *("theta_", "var_", "feature_log_prob_", "feature_count_", "category_count_", "categories_"),
)


def network_answers(net):
    first, last = net.variables[0], net.variables[-1]
    evidence = {"words": {"wet": 2}, "level": 2.0} if last == "words" else {"wind": 2.0}
    if last not in ("words", "wind"):
        evidence = {last: net.states(last)[0]}
    answers = {
        "variables": net.variables,
        "nodes": [[type(node).__name__, node.parents, str(node)] for node in net.nodes],
        "name": net.name,
        "positions": list(net.positions.items()),
        "posterior": list(net.query(first, evidence).items()),
        "evidence": net.log_probability(evidence),
    }
    return plain(answers)


def classifier_answers(name, classifier):
    features, answers = CLASSIFIERS[name][1], {}
    for stage in "as saved", "after another batch":
        unseen = features(2)[:5]
        answers[stage] = {
            "predict": classifier.predict(unseen),
            "joint": classifier.predict_joint_log_proba(unseen),
            "kinds": list(classifier.kinds_.items()),
            "variables": classifier.network_.variables,
            "parameters": repr(classifier.get_params()),
            **{each: getattr(classifier, each, None) for each in _ATTRIBUTES},
        }
        answers[stage] = plain(answers[stage])
        classifier.partial_fit(features(1), frame(1)["plan"])
    return answers


def results():
    """One of each other thing that a call returns or takes."""
    asia, hybrid, cases = bnet.example("asia"), networks()["hybrid"], frame()
    seen, loss = {"dysp": "yes", "xray": "no"}, {"treat": [0, 1], "wait": [9, 0]}
    data = bnet.Dataset(cases[["plan", "sky", "tea", "ice"]], kinds={"tea": "gaussian"})
    bnet.fit("plan -> sky; tea; ice", data)
    classifier = bnet.NaiveBayes().fit(cases[["sky", "wind"]], cases["plan"])
    dag = bnet.DAG("x <- z -> y; x -> y")
    return {
        "distribution": asia.query(["lung", "tub"], seen),
        "marginals": asia.marginals(seen),
        "assignment": asia.map_query(evidence=seen),
        "plan": asia.plan("lung", seen),
        "estimate": bnet.approximate(asia, "lung", seen, seed=0),
        "mixture": hybrid.query("flow", {"level": 2.0}),
        "joint mixture": hybrid.query(["flow", "level"]),
        "hybrid marginals": hybrid.marginals({"level": 2.0}),
        "findings": [bnet.OneOf("a", "b"), bnet.NoneOf("a"), bnet.Likelihood({"a": 1, "b": 0.5})],
        "test": bnet.independence_test(cases, "plan", "sky", given=["warm"]),
        "length": bnet.description_length("plan -> sky", cases.dropna()),
        "decision": bnet.decide(asia, "lung", loss, seen),
        "influence": bnet.influence(asia, "lung", seen),
        "information": bnet.value_of_information(asia, "lung", seen),
        "sensitivity": bnet.sensitivity(asia, "lung", "yes", seen),
        "explanations": bnet.top_explanations(asia, seen, k=2),
        "contributions": classifier.contributions({"sky": "sun", "wind": 2.0}),
        "independencies": asia.dag.implied_independencies(),
        "class": asia.dag.cpdag(),
        "paths": dag.explain("x", "y"),
        "picture": bnet.draw(dag),
        "error": bnet.DataError("No rows."),
        "dataset": data,
        "array dataset": bnet.Dataset(numbers(30, 2, 3)),
    }


def shelf():
    """Classifiers as they are kept: tuned in a pipeline, in containers, unfitted, and odd ones."""
    X, y = CLASSIFIERS["multinomial"][1](0), frame()["plan"]
    pipeline = make_pipeline(TfidfTransformer(), bnet.MultinomialNB())
    search = GridSearchCV(pipeline, {"multinomialnb__alpha": [0.1, 1]}, cv=2).fit(X, y)
    gappy = bnet.NaiveBayes(kinds={"flag": "bernoulli"}, priors="uniform")
    gappy.partial_fit(GAPPY, ["a", "a", "b", "b"], classes=["a", "b", "c"])
    gappy.set_params(alpha=7)  # It counts from the next batch on.
    return {"search": search, "twice": (gappy, gappy), "unfitted": [bnet.GaussianNB()]}


GAPPY = {"flag": [1, None, 0, 1], "late": [None] * 4, "size": [1.5, 1.5, 2.5, None]}


def shelf_answers(shelf):
    gappy, X = shelf["twice"][0], CLASSIFIERS["multinomial"][1](2)[:5]
    answers = [shelf["search"].best_params_, shelf["search"].predict_proba(X), repr(shelf["twice"])]
    answers += [gappy is shelf["twice"][1], repr(shelf["unfitted"]), gappy.predict_proba(GAPPY)]
    later = {"flag": [0, 1, 1], "late": [0.5, 1.5, 4.5], "size": [1.5, 3.5, 0.5]}
    return plain([*answers, gappy.partial_fit(later, ["a", "c", "c"]).predict_proba(later)])


def plain(answers):
    return json.loads(json.dumps(answers, default=lambda array: array.tolist()))


def main():
    expected = {}
    for name, net in networks().items():
        expected[name] = network_answers(net)
        bnet.save(net, FILES / f"{name}.json")
        (FILES / f"{name}.pickle").write_bytes(pickle.dumps(net))
    expected["report"] = [net.log_likelihoods, net.objectives, net.converged, net.kinds]
    dag = bnet.DAG('dag { x [exposure] y [outcome] u [latent,pos="1,2"] x <- u -> y  x -> m -> y }')
    dag.d_separated("x", "y")
    (FILES / "dag.pickle").write_bytes(pickle.dumps(dag))
    expected["dag"] = dag.to_dagitty()
    for name, (make, features) in CLASSIFIERS.items():
        classifier = make().fit(features(0), frame(0)["plan"])
        classifier.predict(features(2))
        (FILES / f"{name}.pickle").write_bytes(pickle.dumps(classifier))
        expected[name] = classifier_answers(name, classifier)
    kept = results()
    (FILES / "results.pickle.gz").write_bytes(gzip.compress(pickle.dumps(kept), mtime=0))
    expected["results"] = {name: repr(each) for name, each in kept.items()}
    joblib.dump(shelf(), FILES / "shelf.joblib")
    joblib.dump(shelf(), FILES / "compressed.joblib", compress=3)
    expected["shelf"] = shelf_answers(shelf())
    (FILES / "answers.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
