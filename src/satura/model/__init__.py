"""What every engine shares: the Model, traces, budgets and errors."""
