"""Naive Bayes: a star-shaped network behind scikit-learn's interface.

- `classifier` and `forms` are the estimators, which hand their arguments over as `settings`.
- `table`, `features` and `classes` take X and y as scikit-learn's users pass them.
- `tally` adds up each batch's statistics, with the estimators of `bnet.fit`.
- `star` makes the network of a tally, and puts X, read as `evidence`, to that network's scorer.
- `contributions` takes one answer apart.
"""
