"""Whether to test and whether to drill (Raiffa, Decision Analysis, 1968).

Sums are in thousands of dollars. Seismic soundings cost 10, and say something about the oil.
"""

import math

import bnet

TOLERANCE = 200  # of risk, in an exponential utility

model = bnet.example("oil_wildcatter")
best = model.solve()
print(model.next_action(), end="\n\n")
print(best.policy["drill"], end="\n\n")
print(best.utility_distribution(), end="\n\n")
print(f"Knowing the oil beforehand would be worth {best.value_of_knowing('oil'):.1f} more.")

own = model.solve(
    policy={"test": "yes", "drill": lambda test, seismic: "yes" if seismic == "closed" else "no"}
)
print(f"Drilling only on a closed structure is worth {own.expected_utility:.1f}.")


def felt(test, drill, oil):
    """The utility of all the money together, to someone who dislikes risk."""
    return -math.exp(-(model["test_cost"][test] + model["profit"][drill, oil]) / TOLERANCE)


parents = {name: model.states(name) for name in ["test", "drill", "oil"]}
world = [node for node in model.nodes if node.variable not in model.utilities]
wary = bnet.DecisionNetwork([*world, bnet.Utility.from_function("felt", felt, parents)]).solve()
sure_sum = -TOLERANCE * math.log(-wary.expected_utility)
print(f"A wary wildcatter would sell the rights for a sure {sure_sum:.1f}.")
