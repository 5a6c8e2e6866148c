"""Running a plan: `load_factors`, `contract` them step by step, and read the `results`.

`executor` is the front.
"""
