"""Grouping variables into levels, ordering the levels, and judging an order."""
