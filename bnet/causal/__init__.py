"""Causal effects estimated from a frame, where a DAG identifies them."""
