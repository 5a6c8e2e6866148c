"""Decision networks: their nodes, the model, and its solution."""
