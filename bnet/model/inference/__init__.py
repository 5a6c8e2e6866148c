"""From names to the engine's integers and back: evidence, queries, rows and sampling."""
