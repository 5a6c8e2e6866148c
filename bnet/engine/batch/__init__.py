"""One question for many rows of evidence, on the same planner and the same steps."""
