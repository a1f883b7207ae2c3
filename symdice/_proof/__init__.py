"""Proofs: a kernel that checks steps, and tactics that find them."""
