"""Networks over time: one slice, repeated with the same tables."""
