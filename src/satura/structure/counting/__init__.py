"""Counting the markings of a net from those of a smaller one."""
