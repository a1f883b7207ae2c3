"""The trusted part of the prover. It checks, never searches, and imports no tactic."""
