"""Linked Gaussian nodes: their plan, their posterior, and the mixtures that follow."""
