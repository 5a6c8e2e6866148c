"""Inference on every row of a table.

- `frames`: `predict_proba`, `predict` and `log_likelihood`, from a user's frame and back.
- `scorer`: the same from `coded.CodedRows` to plain arrays: ``net._scorer``.

Behind them, `leaves` and `evidence` turn numeric and count columns into tables over discrete
variables, and `batches` feeds the rows to the engine, on all cores. `star` needs no engine: it
takes rows whose evidence is all on the target's leaves. `partitions` is the layer over Dask.
"""
