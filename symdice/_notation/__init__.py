"""From typed text to rolls and formulas. No text is ever evaluated as Python."""
