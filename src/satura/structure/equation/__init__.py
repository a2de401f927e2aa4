"""The state equation: a reachable marking is the initial one plus the effects of what fired."""
