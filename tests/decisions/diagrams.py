"""Decision networks for tests, and their answers by enumeration."""

from collections import defaultdict
from itertools import product
from math import prod

import numpy as np

from bnet import CPT, Decision, DecisionNetwork, NoisyMax, Utility


def random_diagram(seed, size=6, most_states=3):
    """Zeros, ties, noisy-MAX and one-state nodes are common. Also gives the decisions' order."""
    random, nodes, sizes = np.random.default_rng(seed), [], {}

    def some(most):
        return random.permutation(list(sizes))[: random.integers(most + 1)].tolist()

    for number in range(size):
        name, kind, parents = f"v{number}", random.random(), some(3)
        count = 1 if random.random() < 0.05 else int(random.integers(2, most_states + 1))
        states = [f"s{state}" for state in range(count)]
        if kind < 0.35:
            nodes.append(Decision(name, states, parents[:2]))
        elif kind < 0.5 and count > 1 and parents:
            effects = {p: random.dirichlet(np.ones(count), sizes[p]) for p in parents}
            nodes.append(NoisyMax(name, states, effects, random.dirichlet(np.ones(count))))
        else:
            weights = random.integers(3, size=(prod(sizes[p] for p in parents), count))
            weights[weights.sum(axis=1) == 0, 0] = 1
            nodes.append(CPT(name, states, weights / weights.sum(axis=1, keepdims=True), parents))
        sizes[name] = count
    order = [node.variable for node in nodes if isinstance(node, Decision)]
    for number in range(random.integers(1, 5)):
        parents = some(3)
        table = random.integers(-3, 4, [sizes[parent] for parent in parents]) / 10
        nodes.append(Utility(f"u{number}", table, parents))
    return DecisionNetwork([nodes[at] for at in random.permutation(len(nodes))], order=order)


def stages(count, seed=0, observed=True, states=3, options=3, signals=3):
    """A Markov decision process, whose state is seen either itself or through a noisy signal."""
    random, nodes = np.random.default_rng(seed), []
    for t in range(count):
        state, act, before = f"state{t}", f"act{t}", [f"state{t - 1}", f"act{t - 1}"] * (t > 0)
        rows = random.dirichlet(np.ones(states), (states, options) if t else ())
        nodes.append(CPT(state, range(states), rows, before))
        if not observed:
            rows = random.dirichlet(np.ones(signals), states)
            nodes.append(CPT(f"signal{t}", range(signals), rows, [state]))
        nodes.append(Decision(act, range(options), [state if observed else f"signal{t}"]))
        nodes.append(Utility(f"reward{t}", random.normal(size=(states, options)), [state, act]))
    return DecisionNetwork(nodes)


def worlds(model, weights=()):
    """Each possible (assignment, weight, total utility). Decisions have the weight 1."""
    names = [name for name in model if name not in model.utilities]
    chance = [model[name] for name in names if name not in model.decisions]
    tables = [(node, node.table) for node in chance]
    found = []
    for states in product(*map(model.states, names)):
        world = dict(zip(names, states, strict=True))
        at = {name: model.states(name).index(state) for name, state in world.items()}
        weight = prod(t[tuple(at[v] for v in (*n.parents, n.variable))] for n, t in tables)
        if weight := weight * prod(weights[name][at[name]] for name in weights):
            total = sum(
                model[u][tuple(world[p] for p in model[u].parents)] for u in model.utilities
            )
            found.append((world, weight, total))
    return found


def histories(model):
    """For each decision, everything known when it is made."""
    known, found = {}, {}
    for decision in model.decisions:
        known |= dict.fromkeys(model[decision].parents)
        found[decision] = list(known)
        known[decision] = None
    return found


def best_of_all_policies(model, most=3000):
    """The greatest expected utility, or None if there are more policies than `most`."""
    found, known = worlds(model), histories(model)
    keys = [[(d, *(world[v] for v in known[d])) for d in known] for world, _, _ in found]
    situations = list(dict.fromkeys(key for each in keys for key in each))
    options = [range(len(model.states(decision))) for decision, *_ in situations]
    if prod(map(len, options)) > most:
        return None
    policies = np.array(list(product(*options)))
    values = np.zeros(len(policies))
    for (world, weight, total), own in zip(found, keys, strict=True):
        taken = [model.states(decision).index(world[decision]) for decision in known]
        follows = (policies[:, [situations.index(key) for key in own]] == taken).all(axis=1)
        values += follows * weight * total
    return values.max()


def rolled_back(found, known):
    """The (weight times utility, weight) of the best branches of the decision tree."""
    if not known:
        return np.array([sum(w * total for _, w, total in found), sum(w for _, w, _ in found)])
    (decision, seen), *later = known.items()
    branches = defaultdict(lambda: defaultdict(list))
    for each in found:
        branches[tuple(each[0][v] for v in seen)][each[0][decision]].append(each)
    return sum(
        max((rolled_back(part, dict(later)) for part in options.values()), key=lambda x: x[0])
        for options in branches.values()
    )


def tree_value(found, known):
    total, weight = rolled_back(found, known)
    return total / weight
