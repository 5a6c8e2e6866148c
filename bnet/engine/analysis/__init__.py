"""Analyses of one variable's posterior that are read from the engine's derivatives."""
