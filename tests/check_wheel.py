"""The main job, from an installed bnet. `.ci/run` runs this outside the checkout."""

import math
from importlib.resources import files

import bnet

assert "site-packages" in bnet.__file__
assert files("bnet").joinpath("py.typed").is_file()

net = bnet.example("cancer_test")
assert math.isclose(net.query("cancer", {"test": "+"})["yes"], 0.00784 / 0.0376)

# Enough work to compile the engine.
states, link = ["on", "off"], [[0.9, 0.1], [0.2, 0.8]]
links = [bnet.CPT(child, states, link, [child - 1]) for child in range(1, 20_000)]
chain = bnet.BayesianNetwork([bnet.CPT(0, states, [0.5, 0.5]), *links])
assert math.isclose(chain.query(19_999, {0: "on"})["on"], 2 / 3)

fitted = bnet.fit(net.dag, net.sample(5_000, seed=0))
assert abs(fitted.probability({"test": "+"}) - 0.0376) < 0.015

widget = bnet.explore(net, {"test": "+"})
assert math.isclose(widget.marginals["cancer"]["yes"], 0.00784 / 0.0376)
assert "<svg" in widget.scene["svg"]
print("The installed package works.")
