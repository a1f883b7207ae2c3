"""Keeps, deals and weights by rank."""

FAMILIES = {}
