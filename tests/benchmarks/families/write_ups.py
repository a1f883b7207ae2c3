"""Commands that prove and write up."""

COMMANDS = {}
