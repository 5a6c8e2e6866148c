"""Variable elimination on integers and arrays.

`engine` is the front. It has a question planned by `plan`, and the plan run by `run`. Costly plans
go through `large` first, and many rows at once through `batch`. `gaussian` turns the evidence on
Gaussian nodes into likelihoods for all of those. The glossary is in docs/architecture.md.
"""
