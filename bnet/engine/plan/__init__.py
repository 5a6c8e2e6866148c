"""From a question to a plan, by looking at scopes and not at probabilities.

`prune` keeps what matters, `order` picks the order of elimination, `forward` and `backward` turn
that into products of two tables, and `memory` places those in one buffer. `planner` is the front.
Only `witness` and `arc_consistency` look at which probabilities are zero, through `supports`.
"""
