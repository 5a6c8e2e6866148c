"""Learning the numbers of a given structure.

- `fitting` has `fit` and `update`, which hand `families`, `rows` and `priors` to `em`.
- `em` solves in closed form where it can, and otherwise iterates on the `expectation` step.
- `statistics` says what an estimator does. `tables`, `gaussians` and `words` have one for each kind
  of node, and `estimators` chooses among them.
- `shrinkage` is the default prior of tables.
- `partitioned` is `rows` for a Dask frame.
"""
