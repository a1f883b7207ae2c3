"""A rule read as formulas in its symbols."""
