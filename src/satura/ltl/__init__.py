"""LTL: from a formula to an automaton, and the search for a path that it accepts."""
