"""Satura: exact state counts and CTL for Petri nets."""
