"""The elimination of a question's Gaussian variables, in names."""

from dataclasses import replace

from bnet.engine.gaussian.groups import NONE, clique_span
from bnet.model.gaussian import GaussianCPD
from bnet.model.inference.gaussian.plan import GaussianPlan
from bnet.model.inference.query_plan import QueryPlan, Step


def with_gaussian_steps(discrete: QueryPlan, plan: GaussianPlan) -> QueryPlan:
    """Put before a discrete plan the steps that make its likelihood tables L.

    Such a step's size is the number of times that it runs: once for each combination.
    """
    nodes, tree, start = plan.system.nodes, plan.arrays.tree, plan.arrays.layout.table_start
    steps: list[Step] = []
    results: dict[int, str] = {}
    for group, scope in enumerate(plan.scopes()):
        discrete_parents = ", ".join(str(plan.system.discrete_names[parent]) for parent in scope)
        members, size = plan.members(group).tolist(), int(start[group + 1] - start[group])
        if not plan.is_hidden(members[0]):
            steps.append(Step((), (_density(nodes[members[0]]),), f"L({discrete_parents})", size))
        for node in filter(plan.is_hidden, members):
            tables, element = [], tree.first_input.item(node)
            while element != NONE:
                tables.append(results.get(element) or _density(nodes[element]))
                element = tree.next_input.item(element)
            clique = tree.nodes[clique_span(tree, node)]
            rest = ", ".join(str(nodes[at].variable) for at in clique[1:])
            result = f"g{len(steps) + 1}({rest})" if rest else f"L({discrete_parents})"
            results[len(nodes) + node] = result
            steps.append(Step((nodes[node].variable,), tuple(tables), result, size))
    return replace(
        discrete,
        steps=(*steps, *(replace(step, _work_out=None) for step in discrete.steps)),
        width=None,
        operations=discrete.operations + plan.operations(),
        memory=discrete.memory + plan.memory(),
    )


def _density(node: GaussianCPD) -> str:
    parents = ", ".join(map(str, node.parents))
    return f"p({node.variable} | {parents})" if parents else f"p({node.variable})"
