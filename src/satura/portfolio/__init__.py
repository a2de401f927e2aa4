"""Which engine and order get a question, and the workers that run them."""
