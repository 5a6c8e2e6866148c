"""The Gaussian eliminator: variable elimination on linear equations, in square-root form.

Gaussian nodes that hidden values link form `groups`. A group is planned and solved for each
combination of its discrete parents, and its evidence becomes one likelihood over those parents.
"""
