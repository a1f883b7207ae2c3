"""Families of work, whose inputs are drawn from a seed so that none can be tuned for."""

from families import arithmetic, commands, formulas, pools, processes, requests, write_ups

FAMILIES = arithmetic.FAMILIES | pools.FAMILIES | requests.FAMILIES | processes.FAMILIES
COMMANDS = commands.COMMANDS | formulas.COMMANDS | write_ups.COMMANDS
