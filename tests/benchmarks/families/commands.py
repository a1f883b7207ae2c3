"""Commands that give numbers."""

COMMANDS = {}
