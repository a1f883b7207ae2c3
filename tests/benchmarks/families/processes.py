"""Markov chains and decision processes."""

FAMILIES = {}
