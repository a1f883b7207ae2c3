"""The immutable description of a roll, which every other layer reads."""
