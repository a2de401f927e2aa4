"""The engines on decision diagrams."""
