"""CTL verdicts and their traces, over the sets of states of any engine."""
