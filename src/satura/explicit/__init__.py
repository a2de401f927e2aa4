"""Searches that visit states one at a time, on the compiled stepper."""
