"""The notebook widget. Graphviz draws it once, and Python answers every click."""
