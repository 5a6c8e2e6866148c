import pickle

import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, Bins, GaussianCPD, ModelError, MultinomialCPD, NoisyMax

YES_NO = ["yes", "no"]


def clinic():
    """A node of every kind, and all that a network can say about its variables."""
    effects = {"flu": {"yes": [0.5, 0.3, 0.2]}, "season": {"winter": [0, 0.4, 0.6]}}
    nodes = [
        CPT("season", ["winter", "spring", "summer"], [0.5, 0.3, 0.2]),
        CPT("flu", YES_NO, [[0.4, 0.6], [0.2, 0.8], [0.1, 0.9]], ["season"]),
        CPT("age", Bins([0, 18, 65, 120]), [0.2, 0.6, 0.2]),
        NoisyMax("fever", ["high", "mild", "none"], effects, leak=[0.01, 0.04, 0.95]),
        GaussianCPD("weight", [40, 80, 70], [10, 12, 9], ["age"]),
        GaussianCPD("dose", [1, 2, 4], [1, 2, 3], ["season"], {"weight": [0.1, 0.2, 0.5]}),
        MultinomialCPD("note", ["ill", "well"], [[0.9, 0.1], [0.3, 0.7]], ["flu"], length=3),
    ]
    return BayesianNetwork(
        nodes,
        name="Clinic",
        titles={"flu": "流感", "age": "Age"},
        comments={"flu": "By swab"},
        positions={"flu": (1, 2)},
        hidden=["flu"],
    )


def test_renaming_keeps_every_number_and_all_that_is_said(tmp_path):
    old = clinic()
    names = {name: name.upper() for name in old}
    labels = {"flu": {"yes": "no", "no": "yes"}, "fever": {"none": 7}, "age": {"0 to 18": "child"}}
    new = old.rename(names, labels)
    assert new.variables == tuple(names.values())
    assert (new.name, new.titles) == ("Clinic", {"FLU": "流感", "AGE": "Age"})
    assert (new.comments, new.positions) == ({"FLU": "By swab"}, {"FLU": (1, 2)})
    assert new.hidden == {"FLU"}
    assert new["FEVER"].absent == 7
    assert new.query("AGE", {"AGE": 5})["child"] == 1
    before = {"flu": "yes", "fever": "none", "age": 5, "dose": 9.0, "note": {"ill": 2}}
    after = {"FLU": "no", "FEVER": 7, "AGE": "child", "DOSE": 9.0, "NOTE": {"ill": 2}}
    assert new.log_probability(after) == pytest.approx(old.log_probability(before))
    bnet.save(new, tmp_path / "new.json")
    assert bnet.load(tmp_path / "new.json") == new == pickle.loads(pickle.dumps(new))
    assert old == clinic()


def test_two_variables_can_swap_names():
    new = clinic().rename({"flu": "season", "season": "flu"})
    assert new["season"].parents == ("flu",)
    assert np.array_equal(new["season"].rows, clinic()["flu"].rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"variables": {"flu": "age"}}, "'flu', 'age' cannot share the name 'age'"),
        ({"variables": {"flue": "x"}}, "Did you mean 'flu'"),
        ({"variables": {"flu": 1.5}}, "a string or an integer"),
        ({"variables": ["a"]}, "maps old names to new ones"),
        ({"states": {"flu": {"yes": "no"}}}, "the state 'no' twice"),
        ({"states": {"flu": {"ja": "x"}}}, "not a state of 'flu'"),
        ({"states": {"flu": ["a", "b"]}}, "maps old labels to new ones"),
        ({"states": {"dose": {"a": "b"}}}, "has no states"),
    ],
)
def test_a_bad_renaming_is_refused(arguments, message):
    with pytest.raises((ModelError, bnet.UnknownNameError), match=message):
        clinic().rename(**arguments)
