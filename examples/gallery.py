"""Draw each kind of picture, into the folder named or the current one.

The manual's pictures come from: python examples/gallery.py docs/images
"""

import shutil
import sys
from pathlib import Path

import bnet
from bnet import CPT, BayesianNetwork, GaussianCPD

asia = bnet.example("asia")
findings = {"smoke": "yes", "xray": "yes", "dysp": "no"}

# A naive Bayes model, with made-up figures. A fitted classifier is drawn in the same way.
fruit = BayesianNetwork(
    [
        CPT("fruit", ["apple", "lemon", "pear"], [0.5, 0.2, 0.3]),
        CPT("colour", ["green", "yellow"], [[0.7, 0.3], [0.1, 0.9], [0.5, 0.5]], ["fruit"]),
        CPT("skin", ["smooth", "rough"], [[0.95, 0.05], [0.2, 0.8], [0.6, 0.4]], ["fruit"]),
        GaussianCPD("grams", [170, 100, 190], [20, 12, 25], ["fruit"]),
        GaussianCPD("pH", [3.5, 2.3, 4.0], 0.2, ["fruit"]),
        GaussianCPD("length", [7, 8, 10], 1, ["fruit"]),
    ]
)

report = bnet.Style(
    title="A visit to Asia",
    groups={"Diseases": ["tub", "lung", "bronc"], "Signs": ["xray", "dysp"]},
    tiers=[["asia", "smoke"], ["tub", "lung", "bronc"], ["xray", "dysp"]],
    colours={"asia": "yellow", "smoke": "yellow", "Diseases": "red", "Signs": "green"},
    legend={"risk factor": "yellow"},
    edge_widths={("smoke", "lung"): 9, ("smoke", "bronc"): 30},
    edge_labels={("smoke", "lung"): "+9 points", ("smoke", "bronc"): "+30 points"},
)
seen_and_set = {"Seen": {"evidence": {"bronc": "yes"}}, "Set": {"interventions": {"bronc": "yes"}}}

pictures = {
    "beliefs": bnet.draw(asia, {"smoke": "yes", "xray": "yes"}),
    "prior": bnet.draw(asia, {"xray": "yes"}, prior=True, around="either"),
    "scenarios": bnet.draw(asia, scenarios=seen_and_set, beliefs=["smoke", "bronc", "lung"]),
    "report": bnet.draw(asia, style=report),
    "blanket": bnet.draw(asia, blanket="lung"),
    "tables": bnet.draw(bnet.example("sprinkler"), tables=True),
    "paths": bnet.draw(asia.dag.explain("tub", "smoke", given=["bronc", "xray"])),
    "star": bnet.draw(fruit, {"colour": "yellow", "length": 8.5}, highlight="fruit", layout="star"),
    "influence": bnet.draw(bnet.influence(asia, "lung", findings)),
    "information": bnet.draw(bnet.value_of_information(asia, "lung", {"dysp": "yes"}), most_bars=4),
    "tornado": bnet.draw(bnet.sensitivity(asia, "lung", "yes", findings), most_bars=6),
}

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
extension = "svg" if shutil.which("dot") else "dot"  # Images need Graphviz.
for name, picture in pictures.items():
    path = folder / f"{name}.{extension}"
    picture.save(path)
    print("Saved", path)
