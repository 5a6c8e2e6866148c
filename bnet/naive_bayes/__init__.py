"""The classifiers: networks behind scikit-learn's interface.

- `classifier`, `forms` and `network_classifier` are the estimators, and `base` is what they share.
- `settings`, `table`, `features` and `classes` take the arguments, X and y as users pass them.
- `model` is a fitted classifier, which puts X to its network's scorer.
- For naive Bayes, `tally` and `categories` add up each batch with the estimators of `bnet.fit`,
  `star` makes the network of those sums, and `contributions` takes one answer apart.
- For `NetworkClassifier`, `selection` and `blending` judge networks on the held-out `folds`.
"""
