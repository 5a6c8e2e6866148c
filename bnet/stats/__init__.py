"""Statistics of arrays, for fitting, scores and tests: counts, Gaussian moments, least squares.

Nothing here knows a name or a label. A row's *group* is a number from 0, such as that of its
combination of the parents' states. A row in a negative group, or with a NaN, is left out.
"""
