"""Many slices in turn: the interface algorithm (Murphy, 2002), with a kept plan for each kind."""
