"""Standard questions about a whole net: its class, its behaviour, and soundness."""
