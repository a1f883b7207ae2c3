"""Commands that give formulas."""

COMMANDS = {}
