"""Estimates for questions that are too wide to eliminate.

`factors` is what the findings leave of the network. `mini_buckets` splits variables into unlinked
copies until elimination fits, and `proposal` has the engine tune and solve that split network.
`particles` draws from it and corrects for the splits, and `cutset` is the other way to draw.
`choosing` picks among them, and `estimator` is the front.
"""
