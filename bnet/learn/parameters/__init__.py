"""Learning the numbers of a given structure.

- `fitting` has `fit` and `update`, which state a `problem` in `families`, `rows` and `priors`.
- A problem is solved in closed form where it can be. Else `em` iterates on the `expectation` step.
- `statistics` says what an estimator does. `tables`, `gaussians` and `words` have one for each kind
  of node, and `estimators` chooses among them.
- `shrinkage` is the default prior of tables, and `measuring` finds where values lie in their bins.
- `partitioned` is `rows` for a Dask frame.
"""
