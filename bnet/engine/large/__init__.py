"""Plans that are worth improving before they run, and worth running on all cores.

`heavy` is the front for sums, and `explanation` for maxima.
"""
