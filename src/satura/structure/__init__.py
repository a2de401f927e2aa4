"""What follows from a Model's structure alone: dependencies, invariants and bounds."""
