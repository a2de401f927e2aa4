"""Formulas: their syntax tree, parsing and rewriting."""
