"""Questions whose plans are costly. Run under a released version, this writes `plan_costs.json`."""

import json
import os
from pathlib import Path

import bnet
from bnet import _jit

RELEASED = Path(__file__).with_suffix(".json")


def cost(net, target, evidence):
    """The operations and bytes of a query's plan, with the planner at its full effort."""
    with _jit.forced("compiled"), bnet.limits(memory=2**40):
        plan = net.plan(target, evidence)
    return [float(plan.operations), float(plan.memory)]


def childless(net):
    parents = {parent for node in net.nodes for parent in node.parents}
    return [variable for variable in net.variables if variable not in parents]


def likelihoods(net, variables):
    """Findings that cut no loop and rule out no state, so that a plan is as hard as can be."""
    return {
        variable: bnet.Likelihood({state: 1 + at for at, state in enumerate(net.states(variable))})
        for variable in variables
    }


def costs(file):
    net = bnet.load(file)
    findings = [likelihoods(net, childless(net)[::step]) for step in (1, 4)]
    if file.suffix == ".uai":
        findings.append(bnet.load_evidence(f"{file}.evid"))
    return [cost(net, next(v for v in net if v not in each), each) for each in findings]


if __name__ == "__main__":
    folder = Path(os.environ["BNET_DATA"])
    files = sorted([*folder.glob("networks/*.bif.gz"), *folder.glob("hard/*.uai")])
    lines = [f'"{file.relative_to(folder)}": {json.dumps(costs(file))}' for file in files]
    RELEASED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
