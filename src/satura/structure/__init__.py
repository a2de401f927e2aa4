"""What follows from a Model's structure alone: invariants, reductions, the state equation."""
